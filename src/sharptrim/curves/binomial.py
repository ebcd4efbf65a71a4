"""One sample's confidence limits for its distribution function and its quantiles (chapter 10).

Under the constraint F(t) = u, the optimal weights are equal below t and equal above it. So the
empirical likelihood is binomial, and depends only on the sample proportion s below t.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit, rel_entr

from sharptrim.numerics import FloatArray, IndexArray
from sharptrim.numerics.paths import solve_increasing

type Values = FloatArray | float

MAX_DISTANCE = 1e6  # In standard errors. The search for a limit stops here if the root is bounded.
MIN_PROPORTION = 1e-15


def compute_binomial_root(s: Values, u: FloatArray, n: Values) -> FloatArray:
    """Return the square root of -2 log R, equation (2), for a proportion `s` of `n` values."""
    return np.sqrt(2 * n * np.abs(rel_entr(s, u) + rel_entr(1 - s, 1 - u)))


class Distribution:
    """A sample's distribution function, interpolated linearly between the order statistics.

    The i-th smallest of n values has the level (i - 1/2) / n. Tied values are first spread
    uniformly over their rounding interval, whose radii are `lower_radii` and `upper_radii`.
    """

    def __init__(
        self,
        values: FloatArray | IndexArray,
        counts: FloatArray,
        lower_radii: Values = 0.5,
        upper_radii: Values = 0.5,
    ) -> None:
        self.n = n = counts.sum()
        self.counts, self.point_masses = counts, values[(counts > 1) & (lower_radii == 0)]
        self.edges = edges = np.append(0, counts.cumsum()) / n
        # Each distinct value has two knots: its first and its last observation after spreading.
        extent = 1 - 1 / counts
        self.knots = np.ravel([values - extent * lower_radii, values + extent * upper_radii], "F")
        self.levels = np.ravel([edges[:-1] + 0.5 / n, edges[1:] - 0.5 / n], "F")

    def compute_cdf(self, t: FloatArray, /, root: Values = 0.0) -> FloatArray:
        """Return the confidence limit for F(`t`) at a signed `root`; 0 gives the estimate."""
        s = np.interp(t, self.knots, self.levels, 0, 1)
        # An empty tail counts as half an observation. Otherwise an expected count of 2 would be
        # rejected, although it gives an empty tail with probability 0.14.
        s = np.where(root * (s - 0.5) < 0, self.clip_level(s), s)
        return self._solve_level(s, root, is_quantile=False)

    def compute_quantile(self, u: FloatArray, /, root: Values = 0.0) -> FloatArray:
        """Return the confidence limit for a quantile at a signed `root`; it may be infinite."""
        s = self._solve_level(u, root, is_quantile=True)
        return np.interp(s, self.levels, self.knots, -np.inf, np.inf)

    def clip_level(self, s: FloatArray) -> FloatArray:
        """Clip `s` to the levels of the smallest and the largest value."""
        return s.clip(*self.levels[[0, -1]])

    def locate_level(self, s: FloatArray) -> IndexArray:
        """Return the index of the distinct value whose levels include `s`."""
        return self.edges[1:-1].searchsorted(s)

    def is_on_point_mass(self, s: FloatArray) -> NDArray[np.bool_]:
        """Return whether the level `s` is among tied values that were not spread."""
        return np.isin(self.compute_quantile(s), self.point_masses)

    def compute_effective_size(self, s: FloatArray) -> FloatArray:
        """Return the n at which a binomial proportion has the variance of `s`, equation (4)."""
        index = self.locate_level(s)
        count, low, high = self.counts[index], self.edges[index], self.edges[index + 1]
        variance_reduction = (s - low) * (high - s) / (high - low) * (1 - 1 / count)
        return self.n / (1 - variance_reduction / (s * (1 - s)))

    def _solve_level(self, fixed: FloatArray, root: Values, *, is_quantile: bool) -> FloatArray:
        """Solve equation (2) for s at a `fixed` u if `is_quantile`, and else for u at a fixed s."""
        active = root * fixed * (1 - fixed) != 0
        levels, root = np.array(np.broadcast_arrays(fixed, root))
        start = levels[active]
        error = np.sign(root[active]) / np.sqrt(self.n * start * (1 - start))

        def evaluate_path(distance: FloatArray, index: IndexArray) -> tuple[FloatArray, FloatArray]:
            level = expit(logit(start[index]) + distance * error[index])
            level = level.clip(MIN_PROPORTION, 1 - MIN_PROPORTION)
            s, u = (level, start[index]) if is_quantile else (start[index], level)
            return compute_binomial_root(s, u, self.compute_effective_size(s)), level

        distance, _ = solve_increasing(evaluate_path, abs(root[active]), MAX_DISTANCE)
        levels[active] = expit(logit(start) + distance * error)
        return levels
