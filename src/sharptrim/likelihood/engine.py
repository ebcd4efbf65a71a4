"""Empirical likelihood for any functional, by tilting along its influence values (chapter 9).

Each independent unit gets one weight, and the weights sum to 1 in each stratum. One Lagrange
multiplier tilts them all, which traces a path of pairs (value of the functional, -2 log R). A test
follows the path to its null value, and a confidence interval to its critical value.

Every array has a leading axis of independent problems, which are solved together.
"""

from typing import Protocol

import numpy as np

from sharptrim.likelihood.calibration import (
    RootTest,
    WaldTest,
    combine_errors,
    convert_normal_to_t,
    convert_t_to_normal,
)
from sharptrim.numerics import FloatArray, IndexArray
from sharptrim.numerics.paths import solve_increasing

TOLERANCE = 1e-8  # On the sum of the weights, before they are rescaled.
MAX_DISTANCE = 1e100  # In standard errors. A larger distance would overflow the statistic.
# A null value that needs a larger multiplier is on the convex hull's boundary, up to round-off.
MAX_MULTIPLIER = 1e13
# The penalty's variance, as a proportion of the estimate's, times the smallest stratum's size.
PENALTY_VARIANCE = 1 / 4
SIDES = np.reshape([-1.0, 1.0], (2, 1, 1, 1))  # The multiplier's signs, on a new leading axis.


class Functional(Protocol):
    """A parameter T(p) of the weights p on independent units."""

    estimate: FloatArray  # T at equal weights, with shape (problems,).
    scale: FloatArray  # The unit of `influence` and of `compute_shift`, with shape (problems,).
    influence: FloatArray  # Centred in each stratum, with shape (problems, strata, units).
    counts: FloatArray  # How many units each influence value stands for; 0 pads a short stratum.

    def compute_shift(self, masses: FloatArray, problems: IndexArray) -> FloatArray:
        """Return T(p) - `estimate` for the selected `problems`; `masses` is p times `counts`."""


def compute_tilted_weights(offsets: FloatArray, counts: FloatArray, n: FloatArray) -> FloatArray:
    """Return 1 / (nu + `offsets`), for the nu at which these weights sum to 1.

    The smallest of `offsets` must be 0. The reciprocal of the sum is concave in nu, so Newton's
    method converges monotonically from a lower bound.
    """
    nu = np.maximum(n - np.vecdot(offsets, counts) / n, 1)
    while True:
        weights = 1 / (nu[..., None] + offsets)
        masses = weights * counts
        total = masses.sum(-1)
        if not (total > 1 + TOLERANCE).any():
            return weights / total[..., None]
        nu += total * (total - 1) / np.vecdot(masses, weights)


def compute_log_ratio(weights: FloatArray, counts: FloatArray, n: FloatArray) -> FloatArray:
    """Return -2 log R, the likelihood ratio statistic of `weights` on `n` units."""
    return np.maximum(-2 * np.vecdot(np.log(n[..., None] * weights), counts), 0)


class LikelihoodTest(RootTest):
    """The test that refers `factor` times -2 log R to chi-square.

    The weights are tilted along the influence values. A functional that is far from linear can
    supply better `directions`: one array for null values below the estimate, and one for above.
    """

    power, df = 2, np.inf
    tolerance = 1e-5  # On the root search's last step. The error left is far smaller.

    def __init__(
        self,
        functional: Functional,
        factor: FloatArray | float = 1.0,
        *,
        is_penalised: bool = False,
        directions: FloatArray | None = None,
    ) -> None:
        self.functional, self.factor, self.estimate = functional, factor, functional.estimate
        influence, self.counts = functional.influence, functional.counts
        # How far each unit's score is below the largest, for a negative and a positive multiplier.
        scores = SIDES * (influence if directions is None else directions)
        self.offsets = np.subtract(scores.max(-1, keepdims=True), scores, out=scores)
        self.sizes = self.counts.sum(-1)
        self.errors = np.sqrt(np.vecdot(influence**2, self.counts)) / self.sizes
        error = np.sqrt(np.vecdot(self.errors, self.errors))
        # With distances and multipliers in this unit, the path starts with a slope of 1.
        self.error = np.where(error > 0, error, 1)
        self.unit = self.error * functional.scale
        self.standard_error = self.unit / np.sqrt(factor)
        self.penalty_variance = is_penalised * PENALTY_VARIANCE / self.sizes.min(-1)
        # The penalty makes every null value feasible.
        self.max_multiplier = np.inf if is_penalised else MAX_MULTIPLIER

    def compute_weights(self, multiplier: FloatArray, problems: IndexArray) -> FloatArray:
        """Return the weights of the units: chapter 9, equation (4)."""
        offsets = self.offsets[(multiplier > 0).astype(int), problems]
        offsets *= (abs(multiplier) / self.error[problems])[:, None, None]
        return compute_tilted_weights(offsets, self.counts[problems], self.sizes[problems])

    def evaluate_path(self, multiplier: FloatArray, problems: IndexArray) -> list[FloatArray]:
        """Return the distance from the estimate and the statistic: chapter 9, equation (6)."""
        weights, counts = self.compute_weights(multiplier, problems), self.counts[problems]
        shift = self.functional.compute_shift(weights * counts, problems) / self.error[problems]
        statistic = compute_log_ratio(weights, counts, self.sizes[problems]).sum(-1)
        residual = self.penalty_variance[problems] * multiplier
        return [shift + residual, statistic + residual * multiplier]

    def compute_root(self, null: FloatArray) -> FloatArray:
        multiplier, root = self.solve_null(null)
        return -np.sign(multiplier) * root

    def invert_root(self, root: FloatArray) -> FloatArray:
        distance = self._solve_path(-root / np.sqrt(self.factor), to_root=True)[1]
        return self.estimate - np.sign(root) * distance * self.unit

    def solve_null(self, null: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the multiplier at `null`, and the statistic's root: infinite outside the hull."""
        with np.errstate(over="ignore"):
            distance = ((null - self.estimate) / self.unit).clip(-MAX_DISTANCE, MAX_DISTANCE)
        multiplier, root = self._solve_path(distance, to_root=False)
        is_feasible = abs(multiplier) < self.max_multiplier
        return multiplier, np.where(is_feasible, root * np.sqrt(self.factor), np.inf)

    def compute_null_weights(self, null: FloatArray) -> FloatArray:
        """Return the weights of the units at `null`, or NaN outside the convex hull."""
        multiplier, root = self.solve_null(null)
        weights = self.compute_weights(multiplier, np.arange(len(root)))
        return np.where(np.isinf(root)[:, None, None], np.nan, weights)

    def _solve_path(self, target: FloatArray, *, to_root: bool) -> tuple[FloatArray, FloatArray]:
        """Return the multiplier at which the distance, or the root, is `target`, and the other."""
        direction = np.sign(target)

        def evaluate_targets(size: FloatArray, index: IndexArray) -> tuple[FloatArray, FloatArray]:
            sign = direction.flat[index]
            distance, statistic = self.evaluate_path(sign * size, index % len(self.estimate))
            pair = sign * distance, np.sqrt(statistic)
            return pair[::-1] if to_root else pair

        size, other = solve_increasing(
            evaluate_targets, abs(target), self.max_multiplier, self.tolerance
        )
        return direction * size, other


class CalibratedTest(LikelihoodTest):
    """The method "el": chapter 9, equations (6) to (8). Its signed root is a normal score.

    The penalised statistic is referred to Student's t, with `stratum_df` degrees of freedom in
    each stratum. The p-value is never below that of the Wald test `floor`, so that its far tail is
    Student's. The defaults suit a mean: n - 1 degrees of freedom, and Welch's test.
    """

    def __init__(
        self,
        functional: Functional,
        stratum_df: FloatArray | None = None,
        floor: RootTest | None = None,
        factor: float = 1.0,
        directions: FloatArray | None = None,
    ) -> None:
        super().__init__(functional, factor, is_penalised=True, directions=directions)
        df = self.sizes - 1
        errors = self.errors * np.sqrt(self.sizes / df)
        self.likelihood_df = combine_errors(errors, df if stratum_df is None else stratum_df)[1]
        self.floor = floor or WaldTest(self.estimate, errors * functional.scale[:, None], df)
        self.standard_error = self.floor.standard_error

    @np.errstate(all="ignore")
    def compute_root(self, null: FloatArray) -> FloatArray:
        likelihood_z = convert_t_to_normal(self.solve_null(null)[1], self.likelihood_df)
        wald_t = np.fmin(abs(self.floor.compute_root(null)), MAX_DISTANCE)
        z = np.minimum(likelihood_z, convert_t_to_normal(wald_t, self.floor.df))
        return np.sign(self.estimate - null) * z

    def invert_root(self, root: FloatArray) -> FloatArray:
        likelihood_null = super().invert_root(convert_normal_to_t(root, self.likelihood_df))
        wald_null = self.floor.invert_root(convert_normal_to_t(root, self.floor.df))
        pair = likelihood_null, wald_null
        return np.where(root > 0, np.minimum(*pair), np.maximum(*pair))
