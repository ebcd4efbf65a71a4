"""A curve's tests and confidence limits, from those of the two samples (chapter 10)."""

from functools import partial

import numpy as np

from sharptrim.curves.binomial import MAX_DISTANCE, Distribution
from sharptrim.curves.kinds import KindName, compute_levels, evaluate_curve
from sharptrim.likelihood.calibration import RootTest
from sharptrim.numerics import FloatArray, IndexArray
from sharptrim.numerics.paths import solve_increasing
from sharptrim.results import compute_pvalue

REFERENCE_ROOT = 1.96  # The root at which the angle is chosen and the support is checked.
# A limit is constant on a point mass. Solving for this fraction of the distance to the null value
# finds the smallest root at which the limit attains it.
TARGET_FRACTION = 1 - 1e-6
BATCH_COUNT, BATCH_SIZE = 20, 100  # Draws for a simultaneous band, in batches to bound the memory.


class CurveTest(RootTest):
    """The test of a curve's value at each of the points `at`, which run along the last axis.

    A limit divides the statistic r^2 between the samples: r1 = r cos(angle), r2 = r sin(angle).
    """

    df, power = np.inf, 2

    def __init__(self, kind: KindName, F: Distribution, G: Distribution, at: FloatArray) -> None:
        self.at, self.distributions, self.levels = at, (F, G), compute_levels(kind, F, G, at)
        self.evaluate = partial(evaluate_curve, kind, F, G)
        self.estimate = self.evaluate(at)
        # Each side's angle would be optimal if each limit were linear in its root. An exact search
        # would select the largest gaps in the data, and so overcover.
        roots = np.multiply.outer(np.eye(2), [[-REFERENCE_ROOT], [REFERENCE_ROOT]])
        from_x, from_y = abs(self.evaluate(at, *roots) - self.estimate)
        self.angles = np.arctan2(from_y, from_x)

    def compute_limit(self, root: FloatArray, index: IndexArray) -> FloatArray:
        """Return the confidence limit at ``at[index]``: the upper one for a positive `root`."""
        angle = self.angles[1 * (root > 0), index]
        return self.evaluate(self.at[index], root * np.cos(angle), root * np.sin(angle))

    def invert_root(self, root: FloatArray) -> FloatArray:
        return self.compute_limit(-root, np.arange(len(self.at)))

    def compute_root(self, null: FloatArray) -> FloatArray:
        distance = null - self.estimate
        sign = np.sign(distance)

        def evaluate_path(root: FloatArray, index: IndexArray) -> tuple[FloatArray, FloatArray]:
            limit = self.compute_limit(sign[index] * root, index)
            return (limit - self.estimate[index]) / distance[index], root

        targets = TARGET_FRACTION * abs(sign)  # A null value at the estimate needs no search.
        roots, _ = solve_increasing(evaluate_path, targets, MAX_DISTANCE, 1e-7)
        return -sign * roots

    def simulate_pointwise_level(self, level: float, rng: np.random.Generator) -> float:
        """Return the pointwise confidence level that gives the simultaneous coverage `level`.

        In large samples a point's root is cos(angle) A + sin(angle) B, where A and B are the
        standardised errors of the two distribution functions.
        """
        angle, maxima = self.angles.mean(0), []
        for _ in range(BATCH_COUNT):
            a, b = map(simulate_errors, self.distributions, self.levels, (rng, rng), strict=True)
            maxima.append(abs(np.cos(angle) * a + np.sin(angle) * b).max(1))
        return max(level, 1 - float(compute_pvalue(np.quantile(maxima, level), np.inf)))


def simulate_errors(sample: Distribution, s: FloatArray, rng: np.random.Generator) -> FloatArray:
    """Draw standardised errors at the levels `s`: a Brownian bridge, linear across each tie."""
    s = sample.clip_level(s)
    low, high = sample.edges[sample.locate_level(s) + [[0], [1]]]
    times = np.union1d([low, high], 1)
    motion = rng.normal(0, np.diff(times, prepend=0) ** 0.5, (BATCH_SIZE, len(times))).cumsum(1)
    errors = [np.interp(s, times, path) for path in motion - times * motion[:, -1:]]
    return errors / np.sqrt(s * (1 - s) - (s - low) * (high - s) / (high - low))
