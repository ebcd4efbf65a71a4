"""Empirical likelihood for the area under the ROC curve, from placement values (chapter 19).

A case's placement value is the proportion of the controls below it, and a control's is the
proportion of the cases above it, with a tie counting half. In either group their mean is the
estimate A. Tilting both groups with one Lagrange multiplier lowers these means to mu_1 and mu_2,
and the area to theta, where

    theta / A = (mu_1 / A) (mu_2 / A).

That is for a null value below A. Above it, the same is done for 1 - theta.
"""

import numpy as np
from scipy.special import stdtr, stdtrit

from sharptrim.curves.ranks import tabulate_ranks
from sharptrim.likelihood.engine import compute_log_ratio
from sharptrim.likelihood.locations import LocationTest, Mean
from sharptrim.numerics import FloatArray, IndexArray

MIN_TAIL = 1e-100  # A smaller p-value is not adjusted, since it could underflow.


def compute_placements(cases: FloatArray, controls: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the placement values of the cases and of the controls."""
    _, (case_ranks, control_ranks), table = tabulate_ranks([cases, controls])
    cases_below, controls_below = table.cumsum(1) - table / 2
    return controls_below[case_ranks] / len(controls), 1 - cases_below[control_ranks] / len(cases)


def create_locations(u: FloatArray, v: FloatArray) -> tuple[Mean, Mean]:
    """Return two means whose sum changes as the area does, to first order: Proposition 19.1."""
    return Mean(u), Mean(v - v.mean())


class AreaTest(LocationTest):
    """The test of the area, from the placement values `u` and `v`: equations (3) and (4)."""

    tolerance = 1e-4

    def __init__(self, u: FloatArray, v: FloatArray, alternative: str) -> None:
        super().__init__(*create_locations(u, v))
        self.alternative, self.df = alternative, len(u) + len(v) - 2
        self.standard_error = np.sqrt(u.var(ddof=1) / len(u) + v.var(ddof=1) / len(v))
        # Without overlap the standard error is 0, so the path needs another unit.
        self.unit = max(self.standard_error, 1 / self.df)
        self.error = self.unit / self.functional.scale
        self.placements = self.estimate + self.functional.scale * self.functional.influence

    @np.errstate(all="ignore")
    def compute_weights(self, multiplier: FloatArray, problems: IndexArray) -> FloatArray:
        """Return the weights 1 / (nu + lambda u), with nu >= 0.

        At nu = 0 they add up to less than 1. The rest goes to an unobserved placement value of 0,
        which is why groups that do not overlap still get a confidence interval.
        """
        lambdas = multiplier[:, None, None] / self.unit
        max_weights = 1 / abs(lambdas * ((lambdas > 0) - self.placements))
        return np.fmin(super().compute_weights(multiplier, problems), max_weights)

    @np.errstate(all="ignore")
    def evaluate_path(self, multiplier: FloatArray, problems: IndexArray) -> list[FloatArray]:
        """Return the distance from the estimate, and the statistic."""
        weights, sides = self.compute_weights(multiplier, problems), multiplier > 0
        u, estimates = abs(sides[:, None, None] - self.placements), abs(sides - self.estimate)
        areas = np.fmin(np.vecdot(weights * u, self.counts).prod(1) / estimates, estimates)
        roots = np.sqrt(compute_log_ratio(weights, self.counts, self.sizes).sum(1))
        if self.alternative == "two-sided":
            # In the opposite tail, no sample has a larger root than one without overlap.
            max_roots = np.sqrt(-2 * self.sizes.min() * np.log1p(-areas))
            roots = adjust_for_bounded_tail(roots, max_roots, self.df)
        return [np.sign(multiplier) * (estimates - areas) / self.unit, roots**2]


def adjust_for_bounded_tail(root: FloatArray, max_root: FloatArray, df: float) -> FloatArray:
    """Return the root of the two-sided p-value, if the opposite tail ends at `max_root`."""
    tail, unattainable = stdtr(df, [-root, -max_root])
    opposite_tail = np.fmax((tail - unattainable) / (1 - 2 * unattainable), 0)
    return np.where(tail > MIN_TAIL, -stdtrit(df, (tail + opposite_tail) / 2), root)
