"""Joint tests on several groups: that all are equal, and each effect of a factorial design."""

import itertools
import math
from collections.abc import Iterator, Sequence
from functools import partial, reduce
from typing import Any, Literal, cast

import numpy as np
lazy import pandas as pd
lazy from scipy.linalg import null_space

from sharptrim.groups import Groups, is_grouped, to_groups
from sharptrim.numerics import FloatArray
from sharptrim.results import Result
from sharptrim.trimmed.analysis import (
    DESIGN_METHODS,
    Analysis,
    DesignMethod,
    Method,
    NanPolicy,
    label_samples,
)
from sharptrim.trimmed.batch import Block, Trim
from sharptrim.trimmed.default import run_joint_test
from sharptrim.trimmed.inference import trimmed_contrast
from sharptrim.trimmed.model import DegenerateDataError
from sharptrim.trimmed.published import run_published_anova
from sharptrim.trimmed.reporting import build_table_model, create_trimmed_result, describe_estimator
from sharptrim.validation import check_choice, get_column_names
lazy from sharptrim.tables import Table

MAX_CELLS = 256  # Each effect costs the cube of the number of cells.


def trimmed_anova(
    *groups: Any,
    trim: Trim = 0.2,
    method: Literal["el", "el-chi2", "yuen"] = "el",
    axis: int | None = 0,
    nan_policy: NanPolicy = "raise",
) -> Result:
    """Test the null hypothesis that two or more groups have the same trimmed mean.

    For two groups the p-value is that of `trimmed_2samp`.

    Parameters
    ----------
    *groups : array_like, or one Groups, mapping, pandas groupby or DataFrame
        The samples. A `Groups` from `split_groups` also carries the design, such as repeated
        measures. The columns of a DataFrame are taken as independent samples.
    trim : float or pair of float, default: 0.2
        The proportion trimmed from each tail, or ``(lower, upper)``. Each is in [0, 0.5). Of n
        values, ``floor(n * trim)`` are trimmed.
    method : {"el", "el-chi2", "yuen"}, default: "el"
        Empirical likelihood calibrated for small samples or with fixed tail weights, or Welch's F
        on trimmed means. "el-chi2" supports independent groups only.
    axis : int or None, default: 0
        The axis of the observations. Each slice along it is analysed separately; None flattens.
    nan_policy : {"raise", "omit"}, default: "raise"
        Whether missing values are refused, or dropped before trimming.

    Returns
    -------
    Result
        Its `estimate` holds the groups' trimmed means. Its table and its plot give each group's
        own confidence interval, and the table its own test against 0. The `profile` of the
        likelihood methods sums the groups' own statistics at a common mean.

    Raises
    ------
    ValueError
        If a sample has missing or infinite values, retains fewer than two values or has fewer than
        three clusters; if no sample varies; or if `method` does not support the design.

    See Also
    --------
    trimmed_pairs : Which groups differ.
    trimmed_factorial : Groups that are defined by several factors.

    References
    ----------
    Johansen, S. (1980). The Welch–James approximation to the distribution of the residual sum of
    squares in a weighted linear regression.

    Examples
    --------
    >>> import sharptrim as st
    >>> groups = [4, 5, 6, 6, 7, 9, 30], [5, 7, 8, 9, 9, 11, 12], [1, 9, 10, 12, 13, 15, 16]
    >>> result = st.trimmed_anova(*groups)
    >>> print(result.estimate, f"{result.pvalue:.3f}")
    [ 6.6  8.8 11.8] 0.341
    """
    check_choice(method, "method", ("el", "el-chi2", "yuen"))
    if len(groups) == 1 and (is_grouped(groups[0]) or get_column_names(groups[0])):
        samples = to_groups(groups[0])
    else:
        samples = label_samples(groups, [f"group {k + 1}" for k in range(len(groups))])
    if (count := len(samples)) < 2:
        raise ValueError("pass two or more groups, as separate arguments or in one mapping")
    analysis = Analysis(samples, [trim], method, axis, nan_policy, is_joint=True)
    moments, likelihoods = [], []

    def run_block(block: Block) -> Any:
        model = analysis.build_model(block)
        if method == "el-chi2":
            test, nulls = run_published_anova(block.samples)
        else:
            test, nulls = run_joint_test(model, np.ones((count, 1))), np.zeros(1)
        moments.append([model.means.T, model.compute_errors().T])
        likelihoods.append((test.likelihood, nulls))
        return test.statistic, test.pvalue, np.full_like(test.pvalue, test.df)

    statistic, pvalue, df = analysis.gather_results(analysis.map_blocks(run_block), (3,))
    estimate, standard_error = analysis.gather_results(moments, (2, count))
    return create_trimmed_result(
        analysis,
        partial(sum_profiles, analysis),
        likelihoods,
        subject=f"{describe_estimator(analysis.inputs[0].tails)} of each of {count} groups",
        estimate=estimate,
        standard_error=standard_error,
        statistic=statistic,
        pvalue=pvalue,
        df=df,
        null=None,
        labels=analysis.labels,
        _interval=None,
        _component_tests=partial(tabulate_group_tests, analysis),
    )


def run_group_tests(analysis: Analysis) -> Iterator[Any]:
    """Yield the test of each group's own trimmed mean, or None if it is degenerate."""
    # Use the analysis' own copies of the values, since the caller's arrays may have changed.
    groups = analysis.groups.copy()
    groups.update(zip(groups, (x.values for x in analysis.inputs), strict=True))
    trim, method = analysis.inputs[0].tails, cast("Method", analysis.method)
    for label in groups:
        try:
            yield trimmed_contrast(
                groups, {label: 1}, trim=trim, method=method, axis=-1, nan_policy="omit"
            )
        except DegenerateDataError:
            yield None


def tabulate_group_tests(analysis: Analysis, level: float) -> list[dict[Any, Any]]:
    """Return a row of `Result.to_frame` for each group's own test."""
    return [x.to_frame(level).iloc[0].to_dict() if x else {} for x in run_group_tests(analysis)]


def sum_profiles(analysis: Analysis, values: FloatArray) -> FloatArray:
    """Return the sum of the groups' own statistics at each common mean in `values`."""
    return np.sum([x.profile(values) for x in run_group_tests(analysis) if x], axis=0)


def trimmed_factorial(
    groups: Any, *, trim: Trim = 0.2, method: DesignMethod = "el", nan_policy: NanPolicy = "raise"
) -> pd.DataFrame:
    """Test each main effect and each interaction of a design whose factors are crossed.

    Parameters
    ----------
    groups : Groups, mapping or pandas groupby
        Each cell's values, labelled by a tuple with one entry for each factor. Every combination
        of levels is required, up to 256 of them. With clusters, factors may vary within subjects.
    trim : float or pair of float, default: 0.2
        The proportion trimmed from each tail, or ``(lower, upper)``. Each is in [0, 0.5). Of n
        values, ``floor(n * trim)`` are trimmed.
    method : {"el", "yuen"}, default: "el"
        "yuen" gives Johansen's statistic: as WRS2's ``t2way`` does for independent groups, and as
        an F ratio, as ``bwtrim`` does, for any other design.
    nan_policy : {"raise", "omit"}, default: "raise"
        Whether missing values are refused, or dropped before trimming.

    Returns
    -------
    pandas.DataFrame
        The ``statistic``, its ``df`` and its ``pvalue``: a row for each factor, and then for each
        interaction. A main effect gives equal weight to every level of the other factors.

    Raises
    ------
    ValueError
        As for `trimmed_2samp`, and if a cell is absent or a factor has one level.

    See Also
    --------
    trimmed_anova : One factor.
    trimmed_contrast : A confidence interval for any one contrast of the cells.

    References
    ----------
    Johansen, S. (1980). The Welch–James approximation to the distribution of the residual sum of
    squares in a weighted linear regression.

    Examples
    --------
    >>> import sharptrim as st
    >>> cells = st.load_dataset("tooth_growth").groupby(["supp", "dose"])["len"]
    >>> print(st.trimmed_factorial(cells, method="yuen")["statistic"].round(1).to_dict())
    {'supp': 13.3, 'dose': 127.8, 'supp:dose': 9.7}
    """
    check_choice(method, "method", DESIGN_METHODS)
    groups = to_groups(groups)
    levels = list_levels(groups)
    sizes = [*map(len, levels)]
    cells = groups.select(itertools.product(*levels))  # This refuses an absent cell by name.
    analysis = Analysis(cells, [trim], method, 0, nan_policy, is_joint=True)
    model = build_table_model(analysis)
    factors = range(len(levels))
    names: Sequence[str] = groups.factor_names
    if len(names) != len(levels):
        names = [f"factor {factor + 1}" for factor in factors]
    rows, effects = [], []
    for order in factors:
        for effect in itertools.combinations(factors, order + 1):
            columns = build_null_model(sizes, effect)
            test = run_joint_test(model, columns, as_f=not analysis.is_independent)
            effects.append(":".join(names[factor] for factor in effect))
            rows.append((test.statistic[0], len(columns) - columns.shape[1], test.pvalue[0]))
    return Table(rows, index=effects, columns=["statistic", "df", "pvalue"])


def list_levels(groups: Groups) -> list[list[Any]]:
    """Return each factor's levels, in order of first appearance."""
    labels = list(groups)
    if not all(isinstance(label, tuple) and len(label) == len(labels[0]) for label in labels):
        raise ValueError(
            f"each label must be a tuple with one entry a factor, but they include {labels[:3]}; "
            "for one factor use trimmed_anova"
        )
    levels = [list(dict.fromkeys(entries)) for entries in zip(*labels, strict=True)]
    if (count := math.prod(map(len, levels))) > MAX_CELLS:
        raise ValueError(f"the design has {count:,} cells; the limit is {MAX_CELLS}")
    if single := [factor[0] for factor in levels if len(factor) < 2]:
        raise ValueError(f"every group has the level {single[0]!r}; leave that factor out")
    return levels


def build_null_model(sizes: Sequence[int], factors: Sequence[int]) -> FloatArray:
    """Return columns that span the cell means without this effect: chapter 13, equation (3)."""
    # Take differences over the effect's own factors, and sums over the others.
    rows: list[Any] = [
        np.diff(np.eye(size), axis=0) if factor in factors else np.ones((1, size))
        for factor, size in enumerate(sizes)
    ]
    return null_space(reduce(np.kron, rows))
