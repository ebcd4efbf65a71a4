"""Sums of Gaussian kernels: evaluating them, and reflecting them at bounds."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, ndtr

from sharptrim.numerics import FloatArray, IndexArray
from sharptrim.numerics.pooling import find_run_edges

type Bounds = tuple[float, float]
UNBOUNDED = (-math.inf, math.inf)
SQRT_2PI = math.sqrt(math.tau)
KERNEL_RADIUS = 8.0  # In widths. A kernel has fallen to 1e-14 of its maximum there.
MAX_DISTANCE = 35.0  # Distances are clipped here, because an exponential that underflows is slow.
TINY = 1e-280  # Added to a divisor that can underflow, and too small to change any other.
BLOCK_LENGTH = 200  # A block ends when it has passed this many points and kernels.


def evaluate_gaussian(u: FloatArray) -> FloatArray:
    """Return exp(-u^2 / 2), clipping `u` in place at MAX_DISTANCE."""
    exponent = u.clip(-MAX_DISTANCE, MAX_DISTANCE, out=u) * u
    exponent *= -0.5
    return np.exp(exponent, out=exponent)


def compute_truncated_moments(limits: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the mean and variance of a standard normal between the two rows of `limits`."""
    below, above = ndtr(limits)
    heights = evaluate_gaussian(limits) / (SQRT_2PI * (above - below))
    mean, excess = np.subtract(*heights), np.subtract(*limits * heights)
    return mean, 1 + excess - mean**2


class Mixture(NamedTuple):
    """Weighted normal kernels in increasing order, whose sum is evaluated only within `bounds`.

    The part of a kernel past a bound is lost. So the sum is a density if the `masses` add up to 1,
    or after `reflect_kernels` if the `weights` do.
    """

    centres: FloatArray
    weights: FloatArray
    widths: FloatArray
    bounds: Bounds = UNBOUNDED

    @property
    def heights(self) -> FloatArray:
        """Each weighted kernel's value at its own centre."""
        return self.weights / (self.widths * SQRT_2PI)

    @property
    def masses(self) -> FloatArray:
        """Each weighted kernel's integral within the bounds."""
        below, above = ndtr(self.standardize_bounds())
        return self.weights * (above - below)

    @property
    def typical_width(self) -> float:
        """The geometric mean of the widths."""
        return math.exp(np.average(np.log(self.widths), weights=self.masses))

    def scale_widths(self, factor: float) -> Mixture:
        """Return the same kernels, `factor` times as wide."""
        return self._replace(widths=factor * self.widths)

    def standardize_bounds(self) -> FloatArray:
        """Return the two bounds in widths from the centre of each kernel."""
        return np.subtract.outer(self.bounds, self.centres) / self.widths

    def find_images(self) -> tuple[Mixture, IndexArray, IndexArray | int]:
        """Return the kernels with their mirror images in the bounds.

        Also return the index of each one's source kernel, and a sign that is -1 if it is mirrored.
        """
        centres, weights, widths, bounds = self
        if bounds == UNBOUNDED:
            return self, np.arange(len(centres)), 1
        low, high = bounds
        radius, mirror = KERNEL_RADIUS * widths.max(), low if math.isfinite(low) else high
        images = np.array([[centres, 2 * mirror - centres]])
        if math.isfinite(period := 2 * (high - low)):  # Two bounds give periodic images.
            repeats = radius // period + 2
            images = np.add.outer(period * np.arange(-repeats, repeats + 1), images[0])
        is_near = images == images.clip(low - radius, high + radius)
        order = images[is_near].argsort()
        _, is_mirrored, source = np.argwhere(is_near)[order].T
        kernels = type(self)(images[is_near][order], weights[source], widths[source], bounds)
        return kernels, source, 1 - 2 * is_mirrored

    def reflect_kernels(self) -> Mixture:
        """Add the mirror images, which return the mass past each bound."""
        return self.find_images()[0]

    def iterate_blocks(
        self, points: FloatArray, radius: float = KERNEL_RADIUS
    ) -> Iterator[tuple[slice, slice, FloatArray]]:
        """Yield runs of the sorted `points`, their kernels, and u = (point - centre) / width.

        Every kernel sum is built on this, so empty intervals cost nothing and no matrix is large.
        """
        is_small = len(points) * len(self.centres) <= BLOCK_LENGTH**2
        blocks = [(slice(0, None),) * 2] if is_small else self._partition_blocks(points, radius)
        for rows, columns in blocks:
            u = points[rows, None] - self.centres[columns]
            u /= self.widths[columns]
            yield rows, columns, u

    def _partition_blocks(self, points: FloatArray, radius: float) -> Iterator[tuple[slice, slice]]:
        """Pair each point with the kernel on either side, and those whose `radius` reaches them."""
        centres, radii = self.centres, radius * self.widths
        above = centres.searchsorted(points)
        left, right = centres.take([above - 1, above], mode="clip")
        first = np.maximum.accumulate(centres + radii).searchsorted(left)
        last = np.minimum.accumulate((centres - radii)[::-1])[::-1].searchsorted(right, "right")
        block_labels = (first + np.arange(len(points))) // BLOCK_LENGTH
        for start, stop in pairwise(find_run_edges(block_labels)):
            yield slice(start, stop), slice(first[start], last[stop - 1])

    def evaluate_derivatives(self, points: FloatArray, max_order: int) -> FloatArray:
        """Return h^r times the r-th derivative at sorted `points`, for r from 0 to `max_order`."""
        heights, sums = self.heights, np.empty((max_order + 1, len(points)))
        for rows, columns, u in self.iterate_blocks(points):
            previous, term = np.zeros(1), evaluate_gaussian(u)
            for order in range(max_order + 1):
                sums[order, rows] = term @ heights[columns]
                if order < max_order:  # Hermite's recurrence, with the sign of the derivative.
                    previous, term = term, -order * previous - u * term
        return sums

    def pdf(self, points: FloatArray) -> FloatArray:
        """Return the sum of the kernels at sorted `points`."""
        return self.evaluate_derivatives(points, 0)[0]

    def logpdf(self, points: FloatArray) -> FloatArray:
        """Return the log density at sorted `points`, however far they are from every kernel."""
        heights, logs = self.heights, np.empty(len(points))
        # Far enough out, a wide kernel outweighs a narrow one that is nearer by any distance.
        radius = math.inf if np.ptp(self.widths) else KERNEL_RADIUS
        for rows, columns, u in self.iterate_blocks(points, radius):
            logs[rows] = logsumexp(abs(u).clip(max=1e150) ** 2 / -2, 1, heights[columns])
        return logs

    def cdf(self, points: FloatArray) -> FloatArray:
        """Return the mass between the lower bound and each of the sorted `points`."""
        cumulative = np.cumulative_sum(self.weights, include_initial=True)
        mass = np.empty(len(points))
        for rows, columns, u in self.iterate_blocks(points):
            mass[rows] = cumulative[columns.start] + ndtr(u) @ self.weights[columns]
        mass -= ndtr(self.standardize_bounds()[0]) @ self.weights
        return mass * (points > self.bounds[0])

    def average_by_responsibility(self, feature: FloatArray, points: FloatArray) -> FloatArray:
        """Average one `feature` of each kernel, by the responsibilities for sorted `points`."""
        return self._replace(weights=self.weights * feature).pdf(points) / self.pdf(points)


def reflect_points(points: FloatArray, bounds: Bounds) -> FloatArray:
    """Reflect finite `points` until they lie within `bounds`."""
    while (overshoot := points - (clipped := points.clip(*bounds))).any():
        points = clipped - overshoot
    return points
