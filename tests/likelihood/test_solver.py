"""The solver against a general-purpose optimiser, and against its own optimality conditions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize

from sharptrim.likelihood.solver import compute_scalar_statistic, solve_dual

ROWS = np.random.default_rng(1).gamma(2, size=(2, 25))
MEANS, ONES = np.array([1.7, 1.7]), np.ones(25)


def test_the_dual_gives_the_primal_maximum():
    totals = 25 * np.append(MEANS, 1)
    primal = optimize.minimize(
        lambda p: -2 * np.log(p).sum(),
        ONES,
        jac=lambda p: -2 / p,
        bounds=[(1e-6, None)] * 25,
        constraints=optimize.LinearConstraint(np.vstack([ROWS, ONES]), totals, totals),
        tol=1e-13,
    )
    weights, penalty = solve_dual(ROWS, MEANS, 0)
    assert penalty == 0
    assert_allclose(-2 * np.log(weights).sum(), primal.fun)
    assert_allclose(weights, primal.x, atol=1e-5)


@pytest.mark.parametrize("mean", [0.5, 1.7, 3])
def test_the_scalar_statistic_equals_the_dual_solution(mean):
    weights, _ = solve_dual(ROWS[:1], np.array([mean]), 0)
    assert_allclose(compute_scalar_statistic(ROWS[0] - mean), -2 * np.log(weights).sum())


@pytest.mark.parametrize("last", [0, 3, np.inf, -np.inf, np.nan])
def test_the_scalar_statistic_is_infinite_without_finite_scores_on_both_sides(last):
    assert compute_scalar_statistic(np.array([1, 2, last])) == np.inf


def test_the_penalty_is_the_squared_residual_over_the_slack():
    weights, penalty = solve_dual(ROWS, -MEANS, 0.5)
    assert_allclose(weights.sum(), 25)
    assert_allclose(penalty, np.square(ROWS @ weights + 25 * MEANS).sum() / 0.5)


def test_the_penalty_is_large_outside_the_convex_hull():
    assert solve_dual(ROWS, -MEANS, 1e-12)[1] > 1e12
