"""The one detector of ties: floating-point round-off, rounded readings and point masses."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sharptrim.numerics import FloatArray
from sharptrim.numerics.pooling import Nodes

MAX_ULPS = 512  # The error of a subtraction and a change of units, in units in the last place.
MIN_EXACT_BIT = 2.0**-10  # A value whose lowest set bit is at least this is taken as exact.
DOUBLE_TOLERANCE = 1e-12  # Error of arithmetic after a subtraction, relative to the data's spread.
SINGLE_TOLERANCE = 1e-4  # The same, if the subtraction was of 32-bit numbers.
MAX_RESIDUE = 5e-13  # A smaller value with only a few bits is the difference of two equal numbers.
MIN_SEPARATION = 1000  # The distance from a tie to other values, over the tie's own range.
MIN_READING_COUNT = 8  # Fewer tight clusters may each have a shape of their own.
MAX_STEP_RATIO = 5.5  # Rounding can coarsen tenfold, as in 99, 100, 110. A wider gap is no step.
MIN_MASS_RATIO = 4  # The count of a point mass, over that of either neighbour.
MIN_MASS_COUNT = 6  # Fewer ties can come from rounding.


def estimate_round_off(values: ArrayLike) -> FloatArray:
    """Return a bound on the floating-point error of each finite value.

    A difference keeps the error of its operands, which can be far larger than its own last place.
    But its significand then ends in zeros, and the lowest set bit shows the operands' precision.
    """
    magnitude = np.abs(np.asarray(values, dtype=float))
    bits = magnitude.view(np.int64)
    lowest_bit = magnitude - (bits & (bits - 1)).view(float)  # The mask clears the lowest set bit.
    inherited = np.where(lowest_bit < MIN_EXACT_BIT * np.minimum(magnitude, 1), 2 * lowest_bit, 0)
    is_residue = (magnitude < MAX_RESIDUE) & (magnitude < 16 * lowest_bit)
    error = np.maximum(MAX_ULPS * 2.0**-52 * magnitude, np.where(is_residue, magnitude, inherited))
    # Distinct integers, such as timestamps, stay distinct up to 2^53.
    return np.where(magnitude < 2.0**53, np.minimum(error, 1 / 4), error)


def is_tied(low: ArrayLike, high: ArrayLike) -> NDArray[np.bool_]:
    """Whether `low` and `high`, say the ends of sorted rows, are equal but for round-off."""
    errors = estimate_round_off(np.array([low, high]))
    return high - errors[1] <= low + errors[0]


def merge_round_off(data: Nodes, tolerance: float = DOUBLE_TOLERANCE) -> Nodes:
    """Replace each run of values that differ only by round-off by its middle value."""
    values, gaps = data.values, np.diff(data.values)
    spread = values[-1 - len(values) // 4] - values[len(values) // 4]
    errors = np.maximum(estimate_round_off(values), tolerance * spread)
    is_joined = gaps <= errors[1:] + errors[:-1]
    if not is_joined.any():
        return data
    first = np.flatnonzero(np.append(True, ~is_joined))
    last = np.append(first[1:], len(values)) - 1
    ranges, outer_gaps = values[last] - values[first], np.pad(gaps, 1, constant_values=np.inf)
    # A dense sample far from zero also has such neighbours, but in long runs or close to others.
    is_noise = ranges <= 2 * np.maximum.reduceat(errors, first)
    is_noise &= MIN_SEPARATION * ranges < np.minimum(outer_gaps[first], outer_gaps[last + 1])
    is_joined &= is_noise.repeat(last - first + 1)[1:]
    starts = np.flatnonzero(np.append(True, ~is_joined))
    middles = (starts + np.append(starts[1:], len(values)) - 1) // 2
    return Nodes(values[middles], np.add.reduceat(data.counts, starts))


def merge_readings(data: Nodes) -> Nodes:
    """Merge round-off and, if most values are tied, the coarser error of 32-bit arithmetic."""
    if data.counts @ (data.counts > 1) > data.size / 2:
        merged = merge_round_off(data, SINGLE_TOLERANCE)
        if len(merged.values) >= MIN_READING_COUNT:
            return merged
    return merge_round_off(data)


def compute_gaps(values: FloatArray) -> FloatArray:
    """Return two rows: the gap below each value, and the gap above. An end repeats its one gap."""
    gaps = values[1:] - values[:-1]
    padded = np.concat([gaps[:1], gaps, gaps[-1:]])
    return np.array([padded[:-1], padded[1:]])


def estimate_rounding_steps(data: Nodes) -> FloatArray:
    """Return the mean distance from each tied value to its neighbours, and 0 for other values."""
    gaps = compute_gaps(data.values)
    steps = np.minimum(gaps.mean(axis=0), MAX_STEP_RATIO * gaps.min(axis=0))
    # The gap before a far value, such as a code for a missing one, is no step.
    steps[[0, -1]] = np.minimum(steps[[0, -1]], MAX_STEP_RATIO * steps[[1, -2]])
    return np.where(data.counts > 1, steps, 0)


def get_neighbour_counts(data: Nodes) -> FloatArray:
    """Return the larger of the counts on either side of each value."""
    padded = np.r_[0, data.counts, 0]
    return np.maximum(padded[:-2], padded[2:])


def find_point_masses(data: Nodes) -> NDArray[np.bool_]:
    """Mark the values that are repeated often, and far more often than their neighbours.

    Fewer ties than half the root of n are lost in the sampling error of a distribution function.
    """
    is_frequent = data.counts >= max(MIN_MASS_COUNT, data.size**0.5 / 2)
    return is_frequent & (data.counts > MIN_MASS_RATIO * get_neighbour_counts(data))
