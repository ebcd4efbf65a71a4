"""Profile empirical likelihood for one parameter of a system of estimating equations (chapter 10).

Each independent sample k has an estimating function psi_k(X, theta) with mean zero at the true
theta. One entry of theta is tested, and the others are nuisance parameters. Write z(theta) for the
sample means of all the functions, whitened by their covariance at the estimate.

"el-chi2" minimises the sum of the samples' -2 log R over the nuisance parameters.

"el" minimises |z|^2 over them, which is the same to first order. At the minimum, z is orthogonal
to the effect of every nuisance parameter. So the projected scores, z . psi_k(X_i) after whitening,
have means that add up to zero under the null hypothesis, and chapter 9's test of means applies.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy.optimize import direct, leastsq

from sharptrim.likelihood.calibration import RootTest
from sharptrim.likelihood.evaluation import ScoreFunction, generate_candidates
from sharptrim.likelihood.joint import compute_whitening, fit_zero_mean
from sharptrim.likelihood.locations import CalibratedLocationTest, Mean
from sharptrim.likelihood.solver import compute_scalar_statistic
from sharptrim.numerics import FloatArray, IndexArray
from sharptrim.numerics.paths import solve_increasing
from sharptrim.numerics.roots import find_nearest_root

# Far from the estimate, a bounded function's scores become constant, and a regression's spread as
# fast as their mean moves. Neither could reject a distant null value. So "el" keeps their standard
# deviation within this factor of its value at the estimate.
MAX_SPREAD_RATIO = 3
CONSTANT_SPREAD = 1e-5  # The standard deviation given to a constant sample, over the largest score.
MAX_DISTANCE = 1e9  # In standard errors. A more distant confidence limit is infinite.
MAX_DECADES = 80  # A parameter with no effect over this range of steps is not determined.
INFEASIBLE = 1e40  # Multiplies z outside the convex hull, which directs the search back into it.
MIN_ROOT = 1e-7  # A shorter z is round-off, and has no direction.
CONVEXITY_GRID = np.linspace(-2, 2, 9)  # In multiples of the minimum of |z|.
MIN_CURVATURE = 0.05  # Second differences of |z|^2 over its minimum: 0.5 for linear equations.


class EquationSystem:
    """Estimating equations, with their whitening and their Jacobian at a solution near `guess`."""

    @np.errstate(all="ignore")
    def __init__(self, compute_scores: ScoreFunction, guess: ArrayLike) -> None:
        self.compute_scores = compute_scores
        for estimate, tolerance in generate_candidates(compute_scores, np.ravel(guess)):
            self.estimate, self.scores = estimate, compute_scores(estimate)
            max_score = max(abs(psi).max() for psi in self.scores)
            if not max_score:
                raise ValueError("each equation is zero for every observation: it has no variation")
            constant = 1 / (CONSTANT_SPREAD * max_score)
            self.whitening = [
                np.nan_to_num(compute_whitening(psi), nan=constant) * np.sqrt(psi.shape[1])
                for psi in self.scores
            ]
            if abs(self.compute_z(estimate)).max() <= tolerance:
                break
        else:
            raise ValueError(
                "no parameters were found at which each equation has a mean of zero on these data; "
                "check the equations, or pass a guess as start"
            )
        self.jacobian = np.column_stack([*map(self._compute_slope, np.eye(len(estimate)))])
        if not np.isfinite(np.linalg.slogdet(self.jacobian).logabsdet):
            raise ValueError("these data and equations do not determine every parameter")
        self.standard_errors = np.linalg.norm(np.linalg.inv(self.jacobian), axis=1)

    def compute_z(self, theta: FloatArray, exact: bool = False) -> FloatArray:
        """Return the whitened means, with a row for each sample.

        If `exact`, each row is scaled to the length sqrt(-2 log R).
        """
        scores = self.compute_scores(theta)
        z = np.matvec(self.whitening, [psi.mean(1) for psi in scores])
        if exact:
            statistics = [
                fit_zero_mean(psi)[0] if len(psi) > 1 else compute_scalar_statistic(*psi)
                for psi in scores
            ]
            z *= np.fmin(np.sqrt(statistics / np.vecdot(z, z)), INFEASIBLE)[:, None]
        return z

    def create_projected_test(self, theta: FloatArray) -> CalibratedLocationTest:
        """Return the test of the sum of the samples' mean projected scores at `theta`."""
        coefficients, locations = np.vecmat(self.compute_z(theta), self.whitening), []
        for c, *psi in zip(coefficients, self.compute_scores(theta), self.scores, strict=True):
            projected, reference = c @ np.array(psi)
            ratio, mean = projected.std() / reference.std(), projected.mean()
            deviations = (projected - mean) * np.fmin(MAX_SPREAD_RATIO / ratio, 1)
            deviations += np.fmax(1 / MAX_SPREAD_RATIO - ratio, 0) * reference
            locations.append(Mean(mean + deviations))
        return CalibratedLocationTest(*locations)

    def _compute_slope(self, axis: FloatArray) -> FloatArray:
        """Return the slope of z along `axis`, over the step that changes z by about 1."""

        def compute_ends(step: float) -> FloatArray:
            return np.array([self.compute_z(self.estimate + side * axis) for side in (step, -step)])

        # A tie at the estimate makes z jump there, which says nothing about the scale.
        guess = abs(self.estimate @ axis) or 1
        jump = abs(compute_ends(1e-13 * guess)).max()

        def compute_log_size(log_step: float) -> float:
            size = abs(compute_ends(guess * 10 ** min(log_step, MAX_DECADES))).max() - jump
            # Most functions are linear on a log-log scale, and rounding ends the search at once.
            return np.log(np.fmin(size, 1e9).clip(1e-9)).round(2)

        step = guess * 10 ** find_nearest_root(compute_log_size, 0.0, 1, 1e-3)
        return np.subtract(*compute_ends(step)).ravel() / (2 * step)


class ProfileTest(RootTest):
    """The test of the parameter with this `index`, whose signed root is standard normal."""

    df, power = np.inf, 2

    def __init__(self, system: EquationSystem, index: int, calibrated: bool) -> None:
        self.system, self.index, self.calibrated = system, index, calibrated
        self.estimate, self.standard_error = system.estimate[index], system.standard_errors[index]
        # The nuisance parameters get coordinates in which z moves at unit speed.
        orthonormal, triangular = np.linalg.qr(np.delete(system.jacobian, index, axis=1))
        self.directions = np.insert(np.linalg.inv(triangular), index, 0, axis=0)
        self.nuisance_slopes = -system.jacobian[:, index] @ orthonormal

    def compute_root(self, null: FloatArray) -> FloatArray:
        return np.copysign(np.vectorize(self._compute_size, [float])(null), self.estimate - null)

    def invert_root(self, root: FloatArray) -> FloatArray:
        units = -np.sign(root) * self.standard_error

        def evaluate_path(distance: FloatArray, index: IndexArray) -> tuple[FloatArray, FloatArray]:
            return abs(self.compute_root(self.estimate + distance * units[index])), distance

        distances, _ = solve_increasing(evaluate_path, abs(root), MAX_DISTANCE, 1e-6)
        if (distances >= MAX_DISTANCE).any():  # A ratio's confidence set can pass through infinity.
            is_unbounded = abs(self.compute_root(self.estimate + MAX_DISTANCE * units)) < abs(root)
            distances[is_unbounded] = np.inf
        return self.estimate + distances * units

    def compute_sample_weights(self, null: float) -> list[FloatArray]:
        """Return each sample's weights under the null hypothesis."""
        theta, _ = self._minimize_nuisance(null)
        if self.calibrated:
            return self.system.create_projected_test(theta).compute_sample_weights(0)
        return [fit_zero_mean(psi)[1] for psi in self.system.compute_scores(theta)]

    @np.errstate(all="ignore")
    def _compute_size(self, null: float) -> ArrayLike:
        """Return the absolute value of the signed root."""
        theta, size = self._minimize_nuisance(null)
        if not size**2 < INFEASIBLE:
            return np.inf
        if self.calibrated and size > MIN_ROOT:
            return abs(self.system.create_projected_test(theta).compute_root(np.zeros(())))
        return size

    @np.errstate(all="ignore")
    def _minimize_nuisance(self, null: float) -> tuple[FloatArray, float]:
        """Return the best theta under the null hypothesis, and the length of z there."""
        max_shift, origin = MAX_DISTANCE * self.standard_error, self.system.estimate.copy()
        shift = np.clip(null - self.estimate, -max_shift, max_shift)
        origin[self.index] += shift

        def compute_z(nuisance: FloatArray, exact: bool = not self.calibrated) -> FloatArray:
            return self.system.compute_z(origin + self.directions @ nuisance, exact).ravel()

        start = shift * self.nuisance_slopes
        if not start.size:
            return origin, np.linalg.norm(compute_z(start))
        best, size = minimize_norm(compute_z, start)
        # Ties, gaps and bounded functions can make several minima or a plateau. Search globally
        # unless |z|^2 is strictly convex around this minimum.
        sums = np.square([compute_z(best + size * x, exact=False) for x in CONVEXITY_GRID]).sum(1)
        is_convex = np.diff(sums, 2).min() > MIN_CURVATURE * sums.min() - 1e-9
        if not (is_convex and size**2 < INFEASIBLE):
            radius = 2 + 2 * abs(shift) / self.standard_error
            bounds = [(centre - radius, centre + radius) for centre in start]
            result = direct(lambda x, *_: np.square(compute_z(x)).sum(), bounds, len_tol=3e-4)
            if not result.fun >= size**2:
                best, size = minimize_norm(compute_z, result.x)
        return origin + self.directions @ best, size


def minimize_norm(
    function: Callable[[FloatArray], FloatArray], start: FloatArray
) -> tuple[FloatArray, float]:
    """Return a local minimiser of the Euclidean norm of `function`, and the norm there."""
    # MINPACK's finite differences are relative, so the offset keeps their steps near 1e-5.
    offset = 1000
    evaluate = cache(lambda *x: function(np.subtract(x, offset)))  # `start` is evaluated thrice.
    point, _, info, *_ = leastsq(
        lambda x, *_: evaluate(*x), start + offset, full_output=True, ftol=1e-8, xtol=1e-14
    )
    return point - offset, np.linalg.norm(info["fvec"])
