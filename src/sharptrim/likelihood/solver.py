"""The dual problem of empirical likelihood for a vector of means (chapter 6).

Each column of `rows` belongs to one observation, and each row to one mean. A row of ones is added,
so that the weights add up to 1. Then observation i gets n p_i = 1 / (1 + multiplier . rows[:, i]),
where the multiplier maximises the concave dual

    sum(log(1 + multiplier . rows)) - n multiplier . means - slack |multiplier|^2 / 2.

A positive slack is penalised empirical likelihood: each constraint has a residual of slack / n
times its multiplier, with a quadratic penalty. Twice the dual's maximum is -2 log R plus that
penalty.
"""

import numpy as np
lazy from scipy.optimize import brentq

from sharptrim.numerics import FloatArray
from sharptrim.numerics.stacking import pool_sorted_values

MAX_ITERATIONS = 300
TOLERANCE = 1e-6  # On the last relative change of any weight. The error left is near its square.
# A step that reduces no denominator by more than this fraction always increases the dual.
MAX_REDUCTION = 0.6


@np.errstate(all="ignore")
def solve_dual(rows: FloatArray, means: FloatArray, slack: float) -> tuple[FloatArray, float]:
    """Return each n p_i, and the penalty: NaN unless the damped Newton steps converge.

    The shapes are (q, n) for `rows` and (q,) for `means`.
    """
    q, n = rows.shape
    weights, multiplier = np.ones(n), np.zeros(q + 1)
    # The first constraint, which has no slack, is that the weights sum to 1.
    rows, totals = np.vstack([weights, rows]), n * np.append(1, means)
    slacks = np.repeat([0, slack], [1, q])
    for _ in range(MAX_ITERATIONS):
        weighted = rows * weights
        gradient = weighted.sum(1) - totals - slacks * multiplier
        hessian = weighted @ weighted.T
        # The small ridge keeps the matrix invertible near the boundary of the convex hull.
        step = np.linalg.solve(hessian + np.diag(slacks + 1e-15 * hessian.diagonal()), gradient)
        change = step @ weighted
        damping = max(change.min() / -MAX_REDUCTION, 1)
        multiplier += step / damping
        weights /= 1 + change / damping
        if abs(change).max() <= TOLERANCE:
            return weights, multiplier**2 @ slacks
    return weights, np.nan


def compute_scalar_statistic(psi: FloatArray) -> float:
    """Return -2 log R for a mean of zero, by a root search, which is faster than `solve_dual`."""
    nodes, counts = pool_sorted_values(np.sort(psi))
    if not -np.inf < nodes[0] < 0 < nodes[-1] < np.inf:
        return np.inf
    # No weight exceeds 1, which brackets the multiplier.
    low, high = (1 / len(psi) - 1) / nodes[[-1, 0]]
    multiplier = brentq(
        lambda x: nodes / (1 + x * nodes) @ counts, low, high, xtol=1e-8 * min(-low, high)
    )
    return max(2 * np.log1p(multiplier * nodes) @ counts, 0)
