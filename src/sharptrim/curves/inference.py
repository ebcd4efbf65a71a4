"""Curves that compare two distributions point by point: quantiles, P-P, Q-Q and ROC."""

import warnings

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sharptrim.curves.binomial import Distribution, compute_binomial_root
from sharptrim.curves.kinds import KINDS, RANK_KINDS, VALUE_KINDS, KindName, compute_levels
from sharptrim.curves.limits import REFERENCE_ROOT, CurveTest
from sharptrim.curves.ranks import check_not_labels, tabulate_ranks, thin_sample
from sharptrim.curves.result import Curve
from sharptrim.curves.smoothed import SmoothedTest
from sharptrim.likelihood.assembly import METHODS, Method, NanPolicy, count_rows, to_samples
from sharptrim.numerics import FloatArray
from sharptrim.numerics.pooling import Nodes
from sharptrim.numerics.ties import compute_gaps, estimate_rounding_steps, find_point_masses
from sharptrim.validation import (
    check_choice,
    to_float_array,
    to_positive_pair,
    to_sample,
    to_scores,
)

MAX_POINT_COUNT = 10_000
DEFAULT_POINT_COUNT = 51
MIN_TAIL_COUNT = 3.4  # Values beyond a quantile for its 95% confidence interval to be finite.
UNSUPPORTED = "too few values lie on one side, or many are tied there"


def el_curve(
    x: ArrayLike,
    y: ArrayLike,
    kind: KindName,
    *,
    at: ArrayLike | None = None,
    bandwidth: ArrayLike | None = None,
    method: Method = "el",
    nan_policy: NanPolicy = "raise",
) -> Curve:
    """Compare two distributions along a curve, with tests and confidence bands.

    Parameters
    ----------
    x, y : array_like
        Independent samples of five or more values, with distribution functions F and G.
    kind : {"qdiff", "fdiff", "qq", "pp", "roc"}
        The curve's value at t: ``F^-1(t) - G^-1(t)``, ``F(t) - G(t)``, ``F^-1(G(t))``,
        ``F(G^-1(t))`` or ``1 - F(G^-1(1 - t))``. For "roc", `x` holds the scores of the cases and
        `y` those of the controls.
    at : array_like, optional
        Up to 10,000 values of t: in the data's units for "fdiff" and "qq", and between 0 and 1
        otherwise. The default is up to 51 points at which the data support a confidence band.
    bandwidth : float or pair of float, optional
        By default nothing is smoothed, and "pp" and "roc" depend on the order of the values
        alone. A bandwidth gives the published curve of the two populations smoothed by normal
        kernels with these standard deviations, by the test of `el_2samp` at each point.
    method : {"el", "el-chi2"}, default: "el"
        With a `bandwidth`, the method of `el_2samp`. Without one, the two are the same.
    nan_policy : {"raise", "omit"}, default: "raise"
        Whether missing values are refused or dropped.

    Returns
    -------
    Curve
        The estimate at each point, with methods for tests, confidence bands and plots.

    Raises
    ------
    ValueError
        If a sample is constant or too small, if no point is supported, or if an ROC curve is
        given class labels and scores in place of two samples of scores.

    Warns
    -----
    UserWarning
        If a point of `at` is unsupported. Its results are NaN.

    See Also
    --------
    el_auc : The area under the ROC curve.
    trimmed_2samp : One number for the difference in location.

    Notes
    -----
    Tied values are treated as rounded, and spread uniformly over their rounding interval. So half
    of the values equal to t count as below it, ratings get interpolated quantiles, and an ROC curve
    is linear across a tie. Samples on a common grid share the intervals of the pooled data.

    A point is unsupported if it needs a quantile with too few values beyond it for a 95%
    confidence interval, which takes about three. Except for "pp" and "roc", so is a point on a
    point mass, such as an excess of zeros.

    References
    ----------
    .. [1] Claeskens, G., Jing, B.-Y., Peng, L. and Zhou, W. (2003). Empirical likelihood confidence
       regions for comparison distributions and ROC curves. Canadian Journal of Statistics, 31.

    Examples
    --------
    >>> import sharptrim as st
    >>> urine = st.load_dataset("urine")
    >>> cases, controls = urine.calc[urine.r == 1], urine.calc[urine.r == 0]
    >>> roc = st.el_curve(cases, controls, "roc", at=[0.1, 0.5])
    >>> print(roc.estimate.round(2), roc.confidence_band().low.round(2))
    [0.59 0.88] [0.22 0.74]
    """
    check_choice(kind, "kind", KINDS)
    check_choice(method, "method", METHODS)
    if kind in RANK_KINDS:
        x, y = to_scores(x, y)
    samples = to_samples({"x": x, "y": y}, nan_policy, at_least=5)
    values = [sample.values for sample in samples.values()]
    if kind == "roc":
        check_not_labels(*values)
    bandwidths = None if bandwidth is None else tuple(to_positive_pair(bandwidth, "bandwidth"))
    F, G = _build_distributions(kind, *values)
    points = _choose_points(kind, F, G) if at is None else _validate_points(kind, at)
    supported = _is_supported(kind, F, G, points, smoothed=bool(bandwidths))
    if at is None:
        if not supported.any():
            raise ValueError(f"x and y support no point of the curve: at each, {UNSUPPORTED}")
        points, supported = points[supported], supported[supported]
    elif count := (~supported).sum():
        warnings.warn(
            f"{count} of the {len(points)} point(s) in at are unsupported and give NaN: "
            f"{UNSUPPORTED}",
            stacklevel=2,
        )
    test = CurveTest(kind, F, G, points[supported])
    return Curve(
        kind=kind,
        method=method,
        at=points,
        supported=supported,
        bandwidth=bandwidths,
        counts=count_rows(samples),
        _test=SmoothedTest(kind, test, values, bandwidths, method == "el") if bandwidths else test,
        _unsmoothed=test,
    )


def _build_distributions(kind: KindName, x: FloatArray, y: FloatArray) -> list[Distribution]:
    """Return F and G, treating each tied value alike in both.

    A point mass of either sample is one in both. Samples that are mostly on shared values have a
    common grid, and take their rounding intervals from it.
    """
    (x, x_counts), (y, y_counts) = thin_sample(x), thin_sample(y)
    values, _, table = tabulate_ranks([x, y], [x_counts, y_counts])
    if kind == "roc":  # The table of the negated values.
        table = np.fliplr(table)
    if kind in RANK_KINDS:
        return [Distribution(np.flatnonzero(row), row[row > 0]) for row in table]
    grids = samples = [Nodes(values, row).select(row > 0) for row in table]
    if (table @ table.all(0) > table.sum(1) / 2).all():
        grids = [Nodes(values, table.sum(0))] * 2
    point_masses = np.concat([grid.values[find_point_masses(grid)] for grid in grids])
    distributions = []
    for sample, grid in zip(samples, grids, strict=True):
        steps = estimate_rounding_steps(grid) * ~np.isin(grid.values, point_masses)
        radii = np.minimum(steps, compute_gaps(grid.values)) / 2
        distributions.append(Distribution(*sample, *radii[:, np.isin(grid.values, sample.values)]))
    return distributions


def _validate_points(kind: KindName, at: ArrayLike) -> FloatArray:
    points = to_sample(np.atleast_1d(to_float_array(at, "at")), "at", "raise", at_least=1).copy()
    if len(points) > MAX_POINT_COUNT:
        raise ValueError(f"at has {len(points):,} points; the limit is {MAX_POINT_COUNT:,}")
    if kind not in VALUE_KINDS and (abs(points - 0.5) > 0.5).any():
        raise ValueError(f'for "{kind}", at holds probabilities, which must lie between 0 and 1')
    return points


def _choose_points(kind: KindName, F: Distribution, G: Distribution) -> FloatArray:
    """Cover every level that y supports for P-P and ROC curves; omit the far tails otherwise."""
    if kind in RANK_KINDS:  # These are steepest near 0 and 1, so the points are denser there.
        margin = np.arcsin(min(MIN_TAIL_COUNT / G.n, 0.3) ** 0.5)
        return np.sin(np.linspace(margin, np.pi / 2 - margin, DEFAULT_POINT_COUNT)) ** 2
    margin = np.clip(5 / min(F.n, G.n), 0.05, 0.3)
    levels = np.linspace(margin, 1 - margin, DEFAULT_POINT_COUNT)
    quantiles = G.compute_quantile(levels)
    if kind == "fdiff":
        quantiles = np.sort(np.append(F.compute_quantile(levels), quantiles))[::2]
    return np.unique(quantiles) if kind in VALUE_KINDS else levels


def _is_supported(
    kind: KindName, F: Distribution, G: Distribution, t: FloatArray, *, smoothed: bool
) -> NDArray[np.bool_]:
    """Mark the points that are on no point mass, and whose quantile has finite 95% limits."""
    u, v = compute_levels(kind, F, G, t)
    supported = ~F.is_on_point_mass(u) & ~G.is_on_point_mass(v)
    if smoothed:  # The weights need values on both sides of the point, in both samples.
        supported &= u * (1 - u) * v * (1 - v) > 0
    n = G.n if kind in RANK_KINDS else min(F.n, G.n)
    if kind == "fdiff":
        n, v = F.n + G.n, np.average([u, v], 0, [F.n, G.n])
    tail = np.minimum(v, 1 - v).clip(0.5 / n)
    return supported & (compute_binomial_root(0.5 / n, tail, n) > REFERENCE_ROOT)
