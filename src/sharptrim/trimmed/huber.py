"""The difference of two Huber locations (chapter 10).

Huber's location of a sample with scale s solves mean(psi((X - theta) / s)) = 0. "el-chi2" takes
the two scales as known, and profiles this pair of estimating equations. "el" treats the location
as a functional of the weights, which also determine the scale.
"""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from sharptrim.likelihood.assembly import (
    Method,
    NanPolicy,
    build_result,
    is_calibrated,
    to_samples,
)
from sharptrim.likelihood.equations import EquationSystem, ProfileTest
from sharptrim.likelihood.locations import CalibratedLocationTest, Location
from sharptrim.numerics import FloatArray
from sharptrim.numerics.roots import find_nearest_root
from sharptrim.numerics.stacking import pool_sorted_values
from sharptrim.numerics.ties import is_tied
from sharptrim.results import Alternative, ELResult
from sharptrim.validation import to_positive_pair, validate_number

SIDES = np.array([-1, 1])
NORMAL_MAD = ndtri(0.75)
MAX_DEVIATION = 1e30  # In scales. Pooling a larger deviation could overflow.


def huber_2samp(
    x: ArrayLike,
    y: ArrayLike,
    null: float = 0,
    *,
    k: float = 1.35,
    scale: ArrayLike | None = None,
    smoothing: ArrayLike | None = None,
    method: Method = "el",
    alternative: Alternative = "two-sided",
    nan_policy: NanPolicy = "raise",
) -> ELResult:
    """Test Huber's location of `x` minus that of `y`.

    Huber's location is the mean of a sample whose values are clipped to within `k` scales of it.

    Parameters
    ----------
    x, y : array_like
        Independent samples of three or more values.
    null : float, default: 0
        The difference under the null hypothesis.
    k : float, default: 1.35
        Where values are clipped, in scales. The default is 95% efficient for normal data.
    scale : float or pair of float, optional
        Each sample's scale, in the data's units. The default is its median absolute deviation
        times 1.4826, and "el" allows for the error of that estimate.
    smoothing : float or pair of float, optional
        The standard deviation, in scales, of the normal kernel that smooths the clipping. The
        default, ``1 / sqrt(n)``, has a negligible effect on the estimand.
    method : {"el", "el-chi2"}, default: "el"
        As in `el_2samp`. "el-chi2" takes the scales as known.
    alternative : {"two-sided", "less", "greater"}, default: "two-sided"
        The alternative hypothesis. "less" is a true value below `null`, and gives a one-sided
        confidence interval.
    nan_policy : {"raise", "omit"}, default: "raise"
        Whether missing values are refused or dropped.

    Returns
    -------
    ELResult
        The estimate of the difference, with its test and its confidence interval.

    Raises
    ------
    ValueError
        If a sample is constant, or if its median absolute deviation is zero and no `scale` is
        given.

    See Also
    --------
    trimmed_2samp : The difference of two trimmed means, which needs no scale.

    Notes
    -----
    With "el", the scale moves with the weights. So if the data cannot show that a group of outliers
    is a minority, which takes fewer than about ``n / 2 - sqrt(n)`` of them, the confidence interval
    extends towards them, as that of a median does.

    References
    ----------
    .. [1] Huber, P. J. (1964). Robust estimation of a location parameter. Annals of Mathematical
       Statistics, 35, 73-101.

    Examples
    --------
    >>> import sharptrim as st
    >>> result = st.huber_2samp([2, 4, 5, 7, 8, 9, 11, 13, 16, 400], [3, 4, 4.5, 5, 6, 7, 8, 9])
    >>> print(f"{result.estimate:.2f}")
    3.47
    """
    calibrated, null = is_calibrated(method, alternative), validate_number(null, "null")
    k = validate_number(k, "k", positive=True)
    samples = to_samples({"x": x, "y": y}, nan_policy, at_least=3)
    scales = [None, None] if scale is None else to_positive_pair(scale, "scale")
    widths = [None, None] if smoothing is None else to_positive_pair(smoothing, "smoothing")
    # The difference is the sum of the locations of x and of -y.
    arguments = zip(samples.items(), (1, -1), scales, widths, strict=True)
    first, second = (
        HuberLocation(sign * rows.values, name, k, sample_scale, width)
        for (name, rows), sign, sample_scale, width in arguments
    )
    test: CalibratedLocationTest | ProfileTest
    if calibrated:
        test = CalibratedLocationTest(first, second)
    else:
        estimate = second.estimate, first.estimate + second.estimate
        system = EquationSystem(partial(_compute_scores, first, second), estimate)
        test = ProfileTest(system, 1, calibrated=False)
    subject = "Huber location of {} minus that of {}, k = {:g}".format(*samples, k)
    return build_result(test, samples, null, alternative, method, subject)


def _compute_scores(
    first: HuberLocation, second: HuberLocation, theta: FloatArray
) -> list[FloatArray]:
    """Return both samples' scores at `theta`: the second location, and the sum of the two."""
    location, total = theta
    return [first.compute_scores(total - location), second.compute_scores(location)]


def compute_psi(u: FloatArray, k: float, smoothing: float) -> FloatArray:
    """Return the mean of clip(u + smoothing * Z, -k, k) for a standard normal Z."""
    psi = u.clip(-k, k)
    for sign in -1, 1:  # Smoothing changes the clipped function only near its two corners.
        near = abs(u - sign * k) < 8 * smoothing
        z = abs(u[near] - sign * k) / smoothing
        psi[near] -= sign * smoothing * (np.exp(-z * z / 2) / np.sqrt(2 * np.pi) - z * ndtr(-z))
    return psi


class HuberLocation(Location):
    """One sample's Huber location."""

    def __init__(
        self, values: FloatArray, name: str, k: float, scale: float | None, smoothing: float | None
    ) -> None:
        n, median = len(values), np.median(values)
        mad = np.median(abs(values - median))
        if not scale and is_tied(median - mad, median + mad):
            raise ValueError(
                f"more than half of the values of {name} are equal, so its median absolute "
                "deviation is zero; pass scale=(for x, for y), or use trimmed_2samp"
            )
        self.median, self.known_scale = median, scale
        self.scale = sigma = scale or mad / NORMAL_MAD
        self.psi = psi = partial(compute_psi, k=k, smoothing=smoothing or n**-0.5)
        self.deviations = (values - median).clip(*sigma * MAX_DEVIATION * SIDES)
        shift = self._solve_location(self.deviations, sigma)
        self.estimate = median + shift

        # Keep single observations at the ranks where psi and the scale are not smooth.
        ordered = np.sort(self.deviations)
        corners = ordered.searchsorted([0, *mad * SIDES, *shift + k * sigma * SIDES])
        self.nodes, self.counts = pool_sorted_values(ordered, 0, n, *corners)
        masses = self.counts / n
        self.baseline = self._compute_location(masses)

        # The influence value is psi, plus the effect through the scale, over the mean slope of psi.
        u = (self.nodes - shift) / sigma
        scores, slopes = psi(u), (psi(u + 1e-4) - psi(u - 1e-4)) / 2e-4
        if not scale:  # An error in the log scale moves the mean of psi at the rate -E[u psi'(u)].
            scores -= masses @ (u * slopes) * compute_mad_influence(self.nodes / mad, masses, n)
        self.influence = (scores - masses @ scores) * sigma / max(masses @ slopes, 1 / n)

    def compute_shift(self, masses: FloatArray) -> FloatArray:
        return np.array([*map(self._compute_location, masses)]) - self.baseline

    def compute_scores(self, location: float) -> FloatArray:
        """Return psi as a row, at this `location` and the sample's scale."""
        return self.psi((self.deviations - (location - self.median)) / self.scale)[None]

    def _compute_location(self, masses: FloatArray) -> float:
        """Return the location of the nodes under the weights `masses`, with their own scale."""
        scale = self.known_scale or compute_mad(self.nodes, masses) / NORMAL_MAD
        return self._solve_location(self.nodes, max(scale, 1e-9 * self.scale), masses)

    def _solve_location(
        self, x: FloatArray, scale: float, masses: FloatArray | None = None
    ) -> float:
        # Between two distant clusters the mean of psi is zero on an interval. Its midpoint is the
        # median, 0, and rounding the mean ends the search there.
        def compute_mean(theta: float) -> float:
            return np.average(self.psi((x - theta) / scale), weights=masses).round(13)

        return find_nearest_root(compute_mean, 0.0, self.scale, 1e-10 * self.scale)


def compute_mad(
    nodes: FloatArray, masses: FloatArray, centre_level: float = 0.5, level: float = 0.5
) -> float:
    """Return the weighted median absolute deviation, or its analogue for other quantile levels."""
    distances = abs(nodes - np.interp(centre_level, masses.cumsum() - masses / 2, nodes))
    order = distances.argsort()
    return np.interp(level, masses[order].cumsum() - masses[order] / 2, distances[order])


def compute_mad_influence(u: FloatArray, masses: FloatArray, n: int) -> FloatArray:
    """Return the influence on the log of the MAD of each `u`, a deviation from the median in MADs.

    A value moves the MAD by lying inside or outside it, and by lying below or above the median.
    Each effect is measured by moving that quantile's level by two standard errors either way.
    Unlike the usual formula, this needs no density, and it detects a gap beyond the MAD.
    """
    levels = 0.5 + SIDES / np.sqrt(n)
    # Rounding keeps a value that lies exactly on a step from falling to either side by chance.
    outside, above = np.sign(np.round([abs(u) - 1, u], 5))
    level_effect = SIDES @ [compute_mad(u, masses, level=level) for level in levels]
    centre_effect = SIDES @ [compute_mad(u, masses, level) for level in levels]
    return (outside * level_effect + above * centre_effect) * np.sqrt(n) / 4
