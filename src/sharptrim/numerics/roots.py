"""A root search for a function whose scale is unknown."""

from collections.abc import Callable
from functools import cache

import numpy as np
lazy from scipy.optimize import brentq

MIN_STEP, GROWTH_FACTOR, STEP_COUNT = 1e-40, 8, 90  # By default the steps span 1e-40 to 1e40.
MAX_ITERATIONS = 5000  # Enough to bisect a jump at 0 down to the smallest float.


def find_nearest_root(
    function: Callable[[float], float], start: float, step: float = 0.0, xtol: float = 1e-300
) -> float:
    """Bracket a root by growing steps on both sides of `start`, and return it; NaN if none.

    A point where `function` is undefined can be returned as a root, so callers check the result.
    """
    evaluate, previous = cache(function), {-1: start, 1: start}
    step = step or max(1e-13 * abs(start), MIN_STEP)
    for _ in range(STEP_COUNT):
        for side, left in previous.items():
            previous[side] = point = start + side * step
            # Many equations have a pole or a boundary at 0, so evaluate beside it and on it first.
            crosses_zero = start * left > 0 >= start * point
            for right in [start * 1e-15, 0.0, point] if crosses_zero else [point]:
                if np.sign(evaluate(left)) * evaluate(right) <= 0:
                    return brentq(
                        lambda x: np.nan_to_num(evaluate(x)),
                        left,
                        right,
                        xtol=xtol,
                        maxiter=MAX_ITERATIONS,
                    )
                left = right
        step *= GROWTH_FACTOR
    return np.nan
