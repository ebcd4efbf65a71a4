"""All pairwise comparisons, with one family-wise error rate (chapter 13)."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from scipy.special import bdtrc, ndtr, ndtri
lazy import pandas as pd
lazy from scipy.optimize import brentq

from sharptrim.groups import to_groups
from sharptrim.numerics import FloatArray, IndexArray
from sharptrim.results import ALTERNATIVES, Alternative
from sharptrim.trimmed.analysis import DESIGN_METHODS, Analysis, DesignMethod, NanPolicy
from sharptrim.trimmed.batch import BLOCK_SIZE, Trim, warn_caller
from sharptrim.trimmed.default import create_contrast_test
from sharptrim.trimmed.inference import check_labels
from sharptrim.trimmed.model import DegenerateDataError, Model
from sharptrim.trimmed.reporting import build_table_model
from sharptrim.validation import check_choice, validate_confidence_level
lazy from sharptrim.tables import Table

MAX_GROUPS = 200
COLUMNS = "first", "second", "estimate", "low", "high", "pvalue"
DIFFERENCE = np.array([1.0, -1.0])


def compute_range_pvalue(pvalue: FloatArray, k: int) -> FloatArray:
    """Return the probability that some pair among `k` equal groups has a p-value this small.

    That is the tail of the range of k normals, equation (4). SciPy's `studentized_range` computes
    it as one minus the distribution function, which loses a small p-value.
    """
    width = -np.sqrt(2) * ndtri(pvalue / 2)[..., None]
    # Given the maximum of the k, each other is `width` below it with probability `exceedance`.
    maximum = np.arange(-8, 8, 0.2) + width / 2
    cdf = ndtr(maximum)
    exceedance = ndtr(maximum - width) / cdf
    density = k * cdf ** (k - 1) * np.exp(-(maximum**2) / 2) / np.sqrt(2 * np.pi)
    return np.minimum(np.trapezoid(density * bdtrc(0, k - 1, exceedance), dx=0.2), 1)


def trimmed_pairs(
    groups: Any,
    *,
    reference: Any = None,
    trim: Trim = 0.2,
    method: DesignMethod = "el",
    confidence_level: float = 0.95,
    alternative: Alternative = "two-sided",
    nan_policy: NanPolicy = "raise",
) -> pd.DataFrame:
    """Compare the trimmed means of every pair of groups, or of each group and one `reference`.

    The confidence intervals are simultaneous, and the p-values are adjusted to match: by the range
    of normal scores for all pairs of independent groups, and otherwise by Šidák's rule. Before
    that adjustment, each row is the `trimmed_2samp` of its two groups.

    Parameters
    ----------
    groups : Groups, mapping, pandas groupby or DataFrame
        Each label's values. A `Groups` from `split_groups` also carries the design.
    reference : label, optional
        The group with which each other group is compared. By default every pair is compared.
    trim : float or pair of float, default: 0.2
        The proportion trimmed from each tail, or ``(lower, upper)``. Each is in [0, 0.5). Of n
        values, ``floor(n * trim)`` are trimmed.
    method : {"el", "yuen"}, default: "el"
        Empirical likelihood (chapter 9), or the Wald test with the winsorized covariance.
    confidence_level : float, default: 0.95
        The probability that all the intervals cover their true differences.
    alternative : {"two-sided", "less", "greater"}, default: "two-sided"
        With a `reference`, the other groups may be tested for being less or greater than it.
    nan_policy : {"raise", "omit"}, default: "raise"
        Whether missing values are refused, or dropped before trimming.

    Returns
    -------
    pandas.DataFrame
        A row for each pair: the labels ``first`` and ``second``, the ``estimate`` of first minus
        second, its interval from ``low`` to ``high``, and the ``pvalue``. A pair with no variation
        has NaN, and a warning names it.

    Raises
    ------
    ValueError
        As for `trimmed_2samp`, and for more than 200 groups or an unknown `reference`.

    See Also
    --------
    plot_pairs : Draws the table.
    trimmed_anova : The joint test that all the groups are equal.

    References
    ----------
    Wilcox, R. R. (2005). Introduction to Robust Estimation and Hypothesis Testing, 2nd edition.

    Examples
    --------
    >>> import sharptrim as st
    >>> doses = st.load_dataset("tooth_growth").groupby("dose")["len"]
    >>> print(st.trimmed_pairs(doses, reference=0.5)["estimate"].round(1).tolist())
    [9.4, 15.8]
    """
    check_choice(method, "method", DESIGN_METHODS)
    check_choice(alternative, "alternative", ALTERNATIVES)
    level, groups = validate_confidence_level(confidence_level), to_groups(groups)
    labels, k = list(groups), len(groups)
    if not 2 <= k <= MAX_GROUPS:
        raise ValueError(f"there are {k:,} group(s); pairs need from 2 to {MAX_GROUPS}")
    if reference is None:
        if alternative != "two-sided":
            raise ValueError("a one-sided alternative needs a reference group")
        pairs = np.transpose(np.triu_indices(k, 1))
    else:
        check_labels([reference], groups, "reference")
        index = labels.index(reference)
        pairs = np.array([(i, index) for i in range(k) if i != index])
    analysis = Analysis(groups, [trim], method, 0, nan_policy, is_joint=True)
    model = build_table_model(analysis)
    strata = model.moments.strata
    uses_range = reference is None and (strata is None or strata.shape[1] == k)

    def adjust_pvalue(pvalue: Any) -> Any:
        # Šidák's rule is the binomial probability of at least one p-value this small.
        return compute_range_pvalue(pvalue, k) if uses_range else bdtrc(0, len(pairs), pvalue)

    pair_level = ndtr(brentq(lambda z: 1 - level - adjust_pvalue(ndtr(-z)), -8, 9))
    results = np.full((4, len(pairs)), np.nan)
    for rows, test in create_pair_tests(analysis, model, pairs):
        pvalue = adjust_pvalue(test.test_null(0, alternative)[1])
        results[:, rows] = test.estimate, *test.compute_interval(pair_level, alternative), pvalue
    first, second = ([labels[i] for i in side] for side in pairs.T)
    if len(untested := np.flatnonzero(np.isnan(results[3]))):
        row = untested[0]
        warn_caller(
            f"{len(untested)} pair(s), such as {first[row]!r} and {second[row]!r}, have no "
            "variation after trimming; their results are NaN"
        )
    return Table(dict(zip(COLUMNS, [first, second, *results], strict=True)))


def create_pair_tests(analysis: Analysis, model: Model, pairs: IndexArray) -> Iterator[Any]:
    """Yield the indices of some of the `pairs` and their test, until all that vary are tested."""
    if analysis.is_independent:
        is_constant = analysis.find_constant(analysis.blocks[0].samples)
        rows = np.flatnonzero(~is_constant[pairs].all(1))
        length = model.stack.values.shape[-1] if model.stack else 1
        for block in np.array_split(rows, 1 + 2 * length * len(rows) // BLOCK_SIZE):
            yield block, create_contrast_test(model.select_groups(pairs[block]), DIFFERENCE)
        return
    trims = [analysis.inputs[0].tails]
    for row, pair in enumerate(pairs):
        groups = analysis.groups.select(analysis.labels[index] for index in pair)
        with suppress(DegenerateDataError):
            pair_analysis = Analysis(groups, trims, analysis.method, 0, "omit")
            (pair_model,) = pair_analysis.map_blocks(pair_analysis.build_model)
            yield [row], create_contrast_test(pair_model, DIFFERENCE)
