"""Tests and confidence intervals for one trimmed mean, the difference of two, and any contrast."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sharptrim.groups import Groups, to_groups
from sharptrim.numerics import FloatArray
from sharptrim.results import Alternative, Result
from sharptrim.trimmed.analysis import Analysis, Method, NanPolicy, collect_samples
from sharptrim.trimmed.batch import Trim
from sharptrim.trimmed.bootstrap import run_bootstrap
from sharptrim.trimmed.default import create_contrast_test
from sharptrim.trimmed.published import create_published_test
from sharptrim.trimmed.reporting import METHOD_NAMES, BatchTest, describe_estimator
from sharptrim.validation import check_choice, to_sample

# Weights whose sum is nonzero, but within this proportion of their absolute sum, were rounded.
ROUNDED_SUM = 0.02


def trimmed_1samp(
    x: ArrayLike | Groups,
    null: ArrayLike = 0,
    *,
    trim: Trim = 0.2,
    method: Method = "el",
    alternative: Alternative = "two-sided",
    axis: int | None = 0,
    nan_policy: NanPolicy = "raise",
    rng: Any = None,
    n_resamples: int = 599,
) -> Result:
    """Test the trimmed mean of one population, and compute a confidence interval for it.

    Parameters
    ----------
    x : array_like or Groups
        The sample. A `Groups` with one group may have clusters and sampling weights.
    null : float or array_like, default: 0
        The trimmed mean under the null hypothesis, or one for each slice.
    trim : float or pair of float, default: 0.2
        The proportion trimmed from each tail, or ``(lower, upper)``. Each is in [0, 0.5). Of n
        values, ``floor(n * trim)`` are trimmed.
    method : {"el", "el-chi2", "yuen", "bootstrap-t", "bootstrap-percentile"}, default: "el"
        Empirical likelihood calibrated for small samples (chapter 9) or as published (chapters 7
        and 8), Yuen's test (chapter 5), or a bootstrap (chapter 16). Only "el" and "yuen" support
        pairs, clusters, sampling weights and covariates.
    alternative : {"two-sided", "less", "greater"}, default: "two-sided"
        The alternative hypothesis: that the true value differs from `null`, or is less or greater.
    axis : int or None, default: 0
        The axis of the observations. Each slice along it is analysed separately; None flattens.
    nan_policy : {"raise", "omit"}, default: "raise"
        Whether missing values are refused, or dropped before trimming.
    rng : int or numpy.random.Generator, optional
        The seed or the generator of a bootstrap.
    n_resamples : int, default: 599
        The number of bootstrap resamples.

    Returns
    -------
    Result
        An `ELResult`, with weights and a profile, for the likelihood methods. In a batch, a
        degenerate slice gives NaN, and one warning counts such slices.

    Raises
    ------
    ValueError
        If a sample has missing or infinite values, retains fewer than two values or has fewer than
        three clusters; if no sample varies; or if `method` does not support the design.

    See Also
    --------
    trimmed_2samp : Two independent or paired samples.
    el_1samp : A vector of means, or any estimating equation.

    References
    ----------
    Qin, G. and Tsao, M. (2002). Empirical likelihood confidence interval for the trimmed mean.

    Examples
    --------
    >>> import sharptrim as st
    >>> result = st.trimmed_1samp([2, 4, 5, 7, 8, 9, 11, 13, 16, 400], 5)
    >>> low, high = result.confidence_interval()
    >>> print(f"{result.estimate:.1f}, from {low:.1f} to {high:.1f}")
    8.8, from 5.3 to 15.5
    """
    analysis = Analysis(collect_samples([x]), [trim], method, axis, nan_policy)
    return run_contrast(analysis, np.ones(1), null, alternative, rng, n_resamples)


def trimmed_2samp(
    x: ArrayLike | Groups,
    y: ArrayLike | None = None,
    null: ArrayLike = 0,
    *,
    paired: bool = False,
    trim: Trim = 0.2,
    trim_y: Trim | None = None,
    method: Method = "el",
    alternative: Alternative = "two-sided",
    axis: int | None = 0,
    nan_policy: NanPolicy = "raise",
    rng: Any = None,
    n_resamples: int = 599,
) -> Result:
    """Test the trimmed mean of x minus that of y, and compute a confidence interval for it.

    For paired samples this is the difference of the marginal trimmed means. For the trimmed mean
    of the differences, pass ``x - y`` to `trimmed_1samp`.

    Parameters
    ----------
    x, y : array_like
        The two samples, whose spreads may differ. Alternatively, `x` is a `Groups`, a mapping or a
        groupby with two groups, and `y` is omitted.
    null : float or array_like, default: 0
        The difference under the null hypothesis, or one for each slice.
    paired : bool, default: False
        Whether `x` and `y` are measurements on the same subjects. pandas objects are aligned by
        index. With ``nan_policy="omit"``, a subject with one missing value keeps the other.
    trim : float or pair of float, default: 0.2
        The proportion trimmed from each tail, or ``(lower, upper)``. Each is in [0, 0.5). Of n
        values, ``floor(n * trim)`` are trimmed.
    trim_y : float or pair of float, optional
        The same for the second sample. The default is `trim`.
    method : {"el", "el-chi2", "yuen", "bootstrap-t", "bootstrap-percentile"}, default: "el"
        Empirical likelihood calibrated for small samples (chapter 9) or as published (chapters 7
        and 8), Yuen's test (chapter 5), or a bootstrap (chapter 16). Only "el" and "yuen" support
        pairs, clusters, sampling weights and covariates.
    alternative : {"two-sided", "less", "greater"}, default: "two-sided"
        The alternative hypothesis: that the true value differs from `null`, or is less or greater.
    axis : int or None, default: 0
        The axis of the observations. Each slice along it is analysed separately; None flattens.
    nan_policy : {"raise", "omit"}, default: "raise"
        Whether missing values are refused, or dropped before trimming.
    rng : int or numpy.random.Generator, optional
        The seed or the generator of a bootstrap.
    n_resamples : int, default: 599
        The number of bootstrap resamples.

    Returns
    -------
    Result
        An `ELResult`, with weights and a profile, for the likelihood methods. In a batch, a
        degenerate slice gives NaN, and one warning counts such slices.

    Raises
    ------
    ValueError
        If a sample has missing or infinite values, retains fewer than two values or has fewer than
        three clusters; if no sample varies; or if `method` does not support the design.

    See Also
    --------
    trimmed_ratio : The ratio of the two trimmed means.
    estimate_effect_size : Their standardised difference.
    split_groups : Describes clusters, sampling weights and covariates.

    References
    ----------
    Yuen, K. K. (1974). The two-sample trimmed t for unequal population variances.

    Vēliņa, M. (2012). Empirical likelihood-based methods for the difference of two trimmed means.

    Examples
    --------
    >>> import sharptrim as st
    >>> a = [3, 4, 4.5, 5, 6, 6.5, 7, 8, 9, 30]
    >>> c = [1, 5, 8, 10, 13, 15, 19, 24, 28, 33, 40, 90]
    >>> result = st.trimmed_2samp(a, c)
    >>> low, high = result.confidence_interval()
    >>> print(f"{result.estimate:.1f}, from {low:.1f} to {high:.1f}; p = {result.pvalue:.3f}")
    -12.6, from -26.7 to -4.3; p = 0.007
    """
    trims = [trim] if trim_y is None else [trim, trim_y]
    analysis = Analysis(collect_samples([x, y], paired), trims, method, axis, nan_policy)
    return run_contrast(analysis, np.array([1.0, -1.0]), null, alternative, rng, n_resamples)


def trimmed_contrast(
    groups: Any,
    weights: Any,
    null: ArrayLike = 0,
    *,
    trim: Trim = 0.2,
    method: Method = "el",
    alternative: Alternative = "two-sided",
    axis: int | None = 0,
    nan_policy: NanPolicy = "raise",
    rng: Any = None,
    n_resamples: int = 599,
) -> Result:
    """Test a linear combination of the groups' trimmed means, and compute an interval for it.

    Parameters
    ----------
    groups : Groups, mapping, pandas groupby or DataFrame
        Each label's values. A `Groups` from `split_groups` also carries the design.
    weights : array_like or mapping
        The coefficient of each group, in order, or ``{label: coefficient}``. Those of a contrast
        sum to zero, but any combination is allowed. A group with no coefficient is used only to
        fit the slopes of covariates.
    null : float or array_like, default: 0
        The combination's value under the null hypothesis, or one for each slice.
    trim : float or pair of float, default: 0.2
        The proportion trimmed from each tail, or ``(lower, upper)``. Each is in [0, 0.5). Of n
        values, ``floor(n * trim)`` are trimmed.
    method : {"el", "el-chi2", "yuen", "bootstrap-t", "bootstrap-percentile"}, default: "el"
        Empirical likelihood calibrated for small samples (chapter 9) or as published (chapters 7
        and 8), Yuen's test (chapter 5), or a bootstrap (chapter 16). Only "el" and "yuen" support
        pairs, clusters, sampling weights and covariates.
    alternative : {"two-sided", "less", "greater"}, default: "two-sided"
        The alternative hypothesis: that the true value differs from `null`, or is less or greater.
    axis : int or None, default: 0
        The axis of the observations. Each slice along it is analysed separately; None flattens.
    nan_policy : {"raise", "omit"}, default: "raise"
        Whether missing values are refused, or dropped before trimming.
    rng : int or numpy.random.Generator, optional
        The seed or the generator of a bootstrap.
    n_resamples : int, default: 599
        The number of bootstrap resamples.

    Returns
    -------
    Result
        An `ELResult`, with weights and a profile, for the likelihood methods. In a batch, a
        degenerate slice gives NaN, and one warning counts such slices.

    Raises
    ------
    ValueError
        As for `trimmed_2samp`, and if `weights` sum nearly but not exactly to zero.

    See Also
    --------
    trimmed_pairs : Every pairwise difference, adjusted for multiplicity.
    trimmed_anova : The joint test that all the groups are equal.

    References
    ----------
    Wilcox, R. R. (2005). Introduction to Robust Estimation and Hypothesis Testing, 2nd edition.

    Examples
    --------
    The highest dose against the mean of the other two:

    >>> import sharptrim as st
    >>> doses = st.load_dataset("tooth_growth").groupby("dose")["len"]
    >>> result = st.trimmed_contrast(doses, {2: 1, 0.5: -0.5, 1: -0.5})
    >>> low, high = result.confidence_interval()
    >>> print(f"{result.estimate:.1f}, from {low:.1f} to {high:.1f}")
    11.2, from 8.8 to 13.6
    """
    groups = to_groups(groups)
    labels = list(groups)
    if hasattr(weights, "keys"):
        check_labels(labels := list(weights.keys()), groups, "weights")
        weights = [*map(weights.get, labels)]
    numbers = to_sample(weights, "weights", "raise", at_least=0)
    if len(numbers) != len(labels) or not numbers.any():
        raise ValueError(f"weights must hold a number for each of {labels}, and not only zeros")
    if 1e-7 < abs(numbers.sum()) / abs(numbers).sum() < ROUNDED_SUM:
        raise ValueError(
            f"weights sum to {numbers.sum():.3g}, which is nearly but not exactly zero, so the "
            "result would depend on the origin of the data. Pass exact fractions, such as -1/3, "
            "or use trimmed_ratio to test a ratio"
        )
    coefficients = {label: x for label, x in zip(labels, numbers, strict=True) if x}
    if groups.covariates:
        coefficients = dict.fromkeys(groups, 0) | coefficients
    analysis = Analysis(groups.select(coefficients), [trim], method, axis, nan_policy)
    numbers = np.array([*coefficients.values()])
    return run_contrast(analysis, numbers, null, alternative, rng, n_resamples)


def check_labels(labels: list[Any], groups: Groups, name: str) -> None:
    """Refuse a label that is not one of the groups', or that is repeated."""
    for label in labels:
        if label not in groups:
            raise ValueError(f"{name} names {label!r}, but the groups are {list(groups)}")
        if labels.count(label) > 1:
            raise ValueError(f"{name} names {label!r} twice")


def run_contrast(
    analysis: Analysis,
    coefficients: FloatArray,
    null: ArrayLike,
    alternative: str,
    rng: Any,
    n_resamples: int,
) -> Result:
    """Test one linear combination of the groups, in each slice."""
    method = analysis.method
    check_choice(method, "method", METHOD_NAMES)
    if method == "el-chi2":
        tests: list[Any] = analysis.map_blocks(
            lambda block: create_published_test(block.samples, coefficients)
        )
    elif "bootstrap" in method:
        tests = run_bootstrap(analysis, coefficients, n_resamples, rng)
    else:
        tests = analysis.map_blocks(
            lambda block: create_contrast_test(analysis.build_model(block), coefficients)
        )
    if coefficients.tolist() in ([1], [1, -1]):
        subject = " minus ".join(describe_means(analysis))
    else:
        terms = zip(coefficients, analysis.labels, strict=True)
        combination = " ".join(f"{x:+.3g} [{label}]" for x, label in terms if x)
        estimator = describe_estimator(analysis.inputs[0].tails)
        subject = f"contrast of each group's {estimator}: {combination}"
    return BatchTest(analysis, tests, null, alternative).create_result(subject)


def describe_means(analysis: Analysis) -> list[str]:
    """Name each group's trimmed mean."""
    pairs = zip(analysis.inputs, analysis.labels, strict=True)
    return [f"{describe_estimator(sample.tails)} of {label}" for sample, label in pairs]
