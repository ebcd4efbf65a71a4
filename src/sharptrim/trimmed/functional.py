"""Trimmed means as functionals of the weights, for the likelihood engine (chapter 9)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from sharptrim.numerics import FloatArray, IndexArray

# The winsorizing limit lies this many standard deviations, over the number of values that define
# them, beyond the innermost winsorized value.
LIMIT_DISTANCE = 20
# A group's standard deviation for that limit is at least this proportion of another group's.
MIN_RELATIVE_SPREAD = 1 / 2
# How far a cut point typically moves within a confidence interval, in standard errors. It is both
# the width of the smoothing and the length of the trial step.
CUT_MOVEMENT = 1.25


type Problems = IndexArray | slice
ALL = slice(None)


class SampleStack(NamedTuple):
    """Sorted samples about their trimmed means. The axes are (problems, groups, ...)."""

    values: FloatArray
    counts: FloatArray  # The number of observations at each value; 0 pads a short sample.
    trimmed_counts: FloatArray  # For the lower and the upper tail.
    cut_points: FloatArray  # The extremes of the retained values.
    inner_limits: FloatArray  # The extremes after winsorizing half of each trimmed count.

    def compute_winsorized_norms(self) -> FloatArray:
        """Return the root of each winsorized sample's sum of squared deviations."""
        low, high = self.cut_points[..., :1], self.cut_points[..., 1:]
        unit = np.where(high > low, high - low, 1)
        deviations = accumulate_gaps(np.diff(self.values.clip(low, high)) / unit, self.counts)
        return unit[..., 0] * np.sqrt(np.vecdot(deviations**2, self.counts))


def winsorize_outliers(stack: SampleStack, scales: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the values times `scales`, clipped as in equation (5), and their unit."""
    limits = stack.inner_limits * scales[..., None]
    unit = (limits[..., 1] - limits[..., 0]).max(-1)[:, None, None]
    unit[unit == 0] = 1e-150  # Every group is constant, so any other null value is rejected.
    with np.errstate(over="ignore"):
        values, limits = stack.values * (scales[..., None] / unit), limits / unit
    low, high = limits[..., :1], limits[..., 1:]
    inner, n = values.clip(low, high), stack.counts.sum(-1)
    inner -= (np.vecdot(inner, stack.counts) / n)[..., None]
    spread = np.sqrt(np.vecdot(inner**2, stack.counts) / n)
    spread = np.maximum(spread, MIN_RELATIVE_SPREAD * spread.max(-1, keepdims=True))
    inner_count = n - np.ceil(stack.trimmed_counts / 2).sum(-1)
    distance = (LIMIT_DISTANCE * spread / inner_count)[..., None]
    return values.clip(low - distance, high + distance, out=values), unit[:, 0, 0]


def accumulate_gaps(gaps: FloatArray, counts: FloatArray) -> FloatArray:
    """Return the values, with a mean of 0, whose successive differences are `gaps`."""
    values = np.cumulative_sum(gaps, axis=-1, include_initial=True)
    return values - (np.vecdot(values, counts) / counts.sum(-1))[..., None]


class TrimmedMeans:
    """The trimmed mean of each group times its entry in `scales`, in units of `unit`.

    Summed by parts, a trimmed mean is linear in the gaps between the order statistics, and depends
    on the weights only through the distribution function at those gaps: equation (1).
    """

    def __init__(self, stack: SampleStack, scales: FloatArray) -> None:
        self.stack = stack
        self.values, self.unit = winsorize_outliers(stack, scales)
        self.counts = np.broadcast_to(stack.counts, self.values.shape)
        n = self.counts.sum(-1, keepdims=True)
        tails = stack.trimmed_counts / n
        self.lower, self.upper = tails[..., :1], 1 - tails[..., 1:]
        self.cut_errors = np.maximum(np.sqrt(tails * (1 - tails) / n), 1e-12)
        self.gaps = (self.values[..., 1:] - self.values[..., :-1]) / (self.upper - self.lower)
        self.cdf = self.counts[..., :-1].cumsum(-1) / n
        self.baseline = np.vecdot(self.gaps, self.cdf.clip(self.lower, self.upper))
        self.influence = self.compute_influence(self.cdf)

    def compute_retention(
        self, cdf: FloatArray, width: float = CUT_MOVEMENT, problems: Problems = ALL
    ) -> FloatArray:
        """Return the probability that each gap lies between the cut points: equation (3)."""
        widths = width * self.cut_errors[problems]
        above_lower = ndtr((cdf - self.lower[problems]) / widths[..., :1])
        return above_lower - ndtr((cdf - self.upper[problems]) / widths[..., 1:])

    def compute_influence(self, cdf: FloatArray) -> FloatArray:
        """Return the smoothed influence values, when the gaps lie at the levels `cdf`."""
        return accumulate_gaps(self.gaps * self.compute_retention(cdf), self.counts)

    def compute_shifts(self, masses: FloatArray, problems: IndexArray) -> FloatArray:
        """Return the change in each trimmed mean, when the values have the probability `masses`."""
        cdf = masses[..., :-1].cumsum(-1)
        cdf.clip(self.lower[problems], self.upper[problems], out=cdf)
        return self.baseline[problems] - np.vecdot(self.gaps[problems], cdf)


class IndependentUnits:
    """The map between observations and units, where each observation is a unit of its own."""

    def count_units(self, counts: FloatArray) -> FloatArray:
        """Return the number of units in each group's stratum."""
        return counts.sum(-1)

    def sum_influence(self, influence: FloatArray, counts: FloatArray) -> list[FloatArray]:
        """Return the influence values of each stratum's units, and their counts."""
        return [influence, counts]

    def estimate_errors(
        self, influence: FloatArray, counts: FloatArray
    ) -> tuple[FloatArray, FloatArray | None]:
        """Return the standard error of each group's estimate, and their correlation if any."""
        return np.sqrt(np.vecdot(influence**2, counts)) / counts.sum(-1), None

    def expand_masses(self, masses: FloatArray) -> FloatArray:
        """Return the probability mass at each group's values, given that of the units."""
        return masses


class TrimmedContrast:
    """The `Functional` that sums the trimmed `means`, each times its entry in `coefficients`."""

    def __init__(
        self,
        estimate: FloatArray,
        means: TrimmedMeans,
        coefficients: FloatArray,
        units: IndependentUnits,
    ) -> None:
        self.estimate, self.scale = estimate, means.unit
        self.means, self.coefficients, self.units = means, coefficients, units
        influence = means.influence * coefficients[..., None]
        self.influence, self.counts = units.sum_influence(influence, means.counts)

    def compute_influence(self, masses: FloatArray) -> FloatArray:
        """Return the units' influence values, when the values have the probability `masses`."""
        influence = self.means.compute_influence(masses[..., :-1].cumsum(-1))
        influence *= self.coefficients[..., None]
        return self.units.sum_influence(influence, self.means.counts)[0]

    def compute_directions(self, signs: Sequence[int] = (-1, 1)) -> FloatArray:
        """Return the influence values after a trial step towards each of `signs`.

        A gap that the cut points move away from then stops steering the tilt.
        """
        n = self.counts.sum(-1, keepdims=True)
        masses, terms = self.counts / n, self.influence / n
        error = np.sqrt(np.vecdot(terms**2, self.counts).sum(-1))[:, None, None]
        step = masses * terms * (CUT_MOVEMENT / (error + 1e-300))
        trials = (self.units.expand_masses(masses + sign * step) for sign in signs)
        return np.array([*map(self.compute_influence, trials)])

    def compute_shift(self, masses: FloatArray, problems: IndexArray) -> FloatArray:
        """Return the change in the contrast, when the units have the probability `masses`."""
        shifts = self.means.compute_shifts(self.units.expand_masses(masses), problems)
        return np.vecdot(shifts, self.coefficients[problems])
