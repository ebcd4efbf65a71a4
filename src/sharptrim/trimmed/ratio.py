"""The ratio of two trimmed means, by Fieller's argument (chapter 13)."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from sharptrim.groups import Groups
from sharptrim.likelihood.calibration import apply_alternative
from sharptrim.numerics import FloatArray, IndexArray
from sharptrim.numerics.paths import solve_increasing
from sharptrim.results import Alternative, Result, compute_critical_value
from sharptrim.trimmed.analysis import (
    DESIGN_METHODS,
    Analysis,
    DesignMethod,
    NanPolicy,
    collect_samples,
)
from sharptrim.trimmed.batch import Trim
from sharptrim.trimmed.default import create_contrast_test
from sharptrim.trimmed.inference import describe_means
from sharptrim.trimmed.model import Model
from sharptrim.trimmed.reporting import BatchTest
from sharptrim.validation import check_choice

SIDES = np.array([[-1], [1]])  # The directions of the lower and the upper confidence limit.
UNBOUNDED = (
    "the denominator may be zero, so the 95% interval is the whole line, even if some ratios can "
    "be rejected. A difference would say more"
)


class RatioTest:
    """The ratio is rho if the contrast with the coefficients (1, -rho) is zero: equation (5)."""

    df: Any

    @np.errstate(all="ignore")
    def __init__(self, model: Model) -> None:
        self.model, self.problems = model, np.arange(len(model.means))
        numerator, self.denominator = model.means.T
        self.estimate = numerator / self.denominator
        at_estimate = self.create_test(np.nan_to_num(self.estimate, posinf=0, neginf=0))
        self.standard_error = at_estimate.standard_error / abs(self.denominator)

    def create_test(self, rho: Any, problems: Any = slice(None), numerator: float = 1) -> Any:
        """Return the test of a contrast that is positive if the ratio is above `rho`."""
        rho, problems = map(np.ravel, np.broadcast_arrays(rho, self.problems[problems]))
        signs = np.copysign(1, self.denominator[problems])
        model = self.model.select_groups(2 * problems[:, None] + [0, 1])
        return create_contrast_test(model, np.transpose([signs * numerator, -signs * rho]))

    @np.errstate(all="ignore")
    def test_null(self, null: FloatArray, alternative: str, **options: Any) -> Any:
        """Return the statistic and its p-value. The `options` are those of `create_test`."""
        statistic, pvalue = self.create_test(null, **options).test_null(0, alternative)
        # With a constant numerator, Yuen's standard error is 0 at the null value 0.
        return np.where(np.isnan(pvalue), [[0], [1]], [statistic, pvalue]).reshape(2, *null.shape)

    def is_bounded(self, level: float, alternative: str) -> Any:
        """Return whether the denominator differs from 0, so that an infinite ratio is rejected."""
        direction = alternative if alternative == "two-sided" else "greater"
        return self.test_null(-np.ones_like(self.estimate), direction, numerator=0)[1] < 1 - level

    def compute_interval(self, level: float, alternative: str) -> tuple[FloatArray, FloatArray]:
        """Return the smallest range that holds every null value that is not rejected."""
        root = compute_critical_value(level, np.inf, alternative)
        bounded = self.problems[self.is_bounded(level, alternative)]
        estimate, errors = self.estimate[bounded], self.standard_error[bounded]
        # Yuen's standard error is 0 for ties, where only the likelihood's has the right scale.
        steps = np.where(errors > 0, errors, abs(estimate) / 10 + 0.1) * SIDES * np.sign(root)

        def compute_score(distance: FloatArray, index: IndexArray) -> tuple[FloatArray, FloatArray]:
            problems = bounded[index % len(bounded)]
            nulls = self.estimate[problems] + distance * steps.flat[index]
            return -ndtri(self.test_null(nulls, "two-sided", problems=problems)[1] / 2), distance

        distances = solve_increasing(compute_score, np.full_like(steps, abs(root)))[0]
        low, high = limits = SIDES * np.full_like(self.estimate, np.inf)
        limits[:, bounded] = estimate + distances * steps
        return apply_alternative(low, high, alternative)


def trimmed_ratio(
    x: ArrayLike | Groups,
    y: ArrayLike | None = None,
    null: ArrayLike = 1,
    *,
    paired: bool = False,
    trim: Trim = 0.2,
    trim_y: Trim | None = None,
    method: DesignMethod = "el",
    alternative: Alternative = "two-sided",
    axis: int | None = 0,
    nan_policy: NanPolicy = "raise",
) -> Result:
    """Test the trimmed mean of x over that of y, and compute a confidence interval for it.

    If the denominator may be zero at the requested level, the interval is the whole line.

    Parameters
    ----------
    x, y : array_like
        The two samples, whose spreads may differ. Alternatively, `x` is a `Groups`, a mapping or a
        groupby with two groups, and `y` is omitted.
    null : float or array_like, default: 1
        The ratio under the null hypothesis, or one for each slice.
    paired : bool, default: False
        Whether `x` and `y` are measurements on the same subjects. pandas objects are aligned by
        index. With ``nan_policy="omit"``, a subject with one missing value keeps the other.
    trim : float or pair of float, default: 0.2
        The proportion trimmed from each tail, or ``(lower, upper)``. Each is in [0, 0.5). Of n
        values, ``floor(n * trim)`` are trimmed.
    trim_y : float or pair of float, optional
        The same for the second sample. The default is `trim`.
    method : {"el", "yuen"}, default: "el"
        Empirical likelihood (chapter 9), or the Wald test with the winsorized covariance.
    alternative : {"two-sided", "less", "greater"}, default: "two-sided"
        The alternative hypothesis: that the true value differs from `null`, or is less or greater.
    axis : int or None, default: 0
        The axis of the observations. Each slice along it is analysed separately; None flattens.
    nan_policy : {"raise", "omit"}, default: "raise"
        Whether missing values are refused, or dropped before trimming.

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
    trimmed_2samp : The difference of the two trimmed means.

    References
    ----------
    Fieller, E. C. (1954). Some problems in interval estimation.

    Examples
    --------
    >>> import sharptrim as st
    >>> result = st.trimmed_ratio([12, 15, 9, 22, 17, 14, 30, 11], [7, 9, 4, 8, 12, 6, 5, 10])
    >>> low, high = result.confidence_interval()
    >>> print(f"{result.estimate:.1f}, from {low:.1f} to {high:.1f}")
    2.0, from 1.3 to 3.3
    """
    check_choice(method, "method", DESIGN_METHODS)
    trims = [trim] if trim_y is None else [trim, trim_y]
    analysis = Analysis(collect_samples([x, y], paired), trims, method, axis, nan_policy)
    tests = analysis.map_blocks(lambda block: RatioTest(analysis.build_model(block)))
    batch_test = BatchTest(analysis, tests, null, alternative)
    # The degrees of freedom and the weights are those of the contrast at the null value.
    likelihoods = []
    for test, rho in zip(tests, batch_test.nulls, strict=True):
        contrast = test.create_test(rho)
        test.df = contrast.df
        likelihoods.append((contrast, 0))
    is_bounded = all(test.is_bounded(0.95, alternative).all() for test in tests)
    subject = " over ".join(describe_means(analysis))
    return batch_test.create_result(subject, [] if is_bounded else [UNBOUNDED], likelihoods)
