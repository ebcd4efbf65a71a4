"""Evaluate a user's estimating functions, and search for the parameters that solve them."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy.optimize import root

from sharptrim.numerics import FloatArray
from sharptrim.numerics.roots import find_nearest_root

# From theta to each sample's scores psi(X_i, theta), with shape (components, observations).
type ScoreFunction = Callable[[FloatArray], list[FloatArray]]

# The largest mean of an equation at a solution, in standard errors: for a smooth equation, and for
# a step function, which may have no exact root.
SMOOTH_TOLERANCE, STEP_TOLERANCE = 1e-4, 0.7


@np.errstate(all="ignore")
def evaluate_equations(
    functions: Sequence[Callable[..., ArrayLike]],
    samples: Sequence[FloatArray],
    theta: FloatArray,
    *,
    unpack: bool,
) -> list[FloatArray]:
    """Return each sample's scores. With `unpack`, each parameter is a separate argument."""
    arguments, component_count = (theta, 1) if unpack else ([theta], len(theta))
    scores = []
    for function, sample in zip(functions, samples, strict=True):
        psi = np.asarray(function(sample, *arguments), float)
        rows, expected = np.atleast_2d(psi.T), (len(sample), component_count)
        if rows.T.shape != expected:
            raise ValueError(
                f"an equation must return a row for each observation: expected shape {expected}, "
                f"got {psi.shape}"
            )
        scores.append(rows)
    return scores


def generate_candidates(
    compute_scores: ScoreFunction, guess: FloatArray
) -> Iterator[tuple[FloatArray, float]]:
    """Yield possible solutions with their tolerances, from the fastest method to the slowest."""

    def compute_means(theta: FloatArray) -> FloatArray:
        means = np.concat([psi.mean(1) for psi in compute_scores(theta)])
        return np.where(np.isfinite(means), means, np.nan)

    def solve_entry(
        k: int, j: int, theta: FloatArray, adjust: Callable[[FloatArray], FloatArray] = np.asarray
    ) -> FloatArray:
        """Solve equation `k` for ``theta[j]`` if possible, applying `adjust` to each trial."""

        def replace_entry(value: float) -> FloatArray:
            return adjust(np.where(np.arange(len(theta)) == j, value, theta))

        value = find_nearest_root(lambda x: compute_means(replace_entry(x))[k], theta[j])
        return theta if np.isnan(value) else replace_entry(value)

    if len(guess) == 1:
        yield solve_entry(0, 0, guess), STEP_TOLERANCE
    yield root(compute_means, guess, tol=1e-12).x, SMOOTH_TOLERANCE
    # Solving each equation for its own parameter finds the scales, which Powell's method needs.
    theta = guess
    for j in range(len(guess)):
        theta = solve_entry(j, j, theta)
    yield root(compute_means, theta, tol=1e-12).x, SMOOTH_TOLERANCE
    if len(guess) == 2:  # Nested root searches need no derivatives.
        for k in 1, 0:
            yield solve_entry(1 - k, 1, guess, partial(solve_entry, k, 0)), STEP_TOLERANCE
