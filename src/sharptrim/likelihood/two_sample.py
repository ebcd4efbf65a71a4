"""Empirical likelihood for two samples, from any pair of estimating equations."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from sharptrim.likelihood.assembly import (
    Method,
    NanPolicy,
    build_result,
    is_calibrated,
    to_samples,
)
from sharptrim.likelihood.equations import EquationSystem, ProfileTest
from sharptrim.likelihood.evaluation import evaluate_equations
from sharptrim.results import Alternative, ELResult
from sharptrim.validation import to_float_array, validate_number


def el_2samp(
    x: ArrayLike,
    y: ArrayLike,
    null: float,
    *,
    equations: Sequence[Callable[..., ArrayLike]],
    start: tuple[float, float] | None = None,
    method: Method = "el",
    alternative: Alternative = "two-sided",
    nan_policy: NanPolicy = "raise",
) -> ELResult:
    """Test a parameter delta that two estimating equations define, with theta profiled out.

    Parameters
    ----------
    x, y : array_like
        Independent samples of three or more observations: numbers, or rows of numbers. With
        ``method="el"``, one of them may be constant.
    null : float
        The value of delta under the null hypothesis.
    equations : pair of callables
        ``psi1(x, theta, delta)`` and ``psi2(y, theta, delta)``. Each takes a whole sample and two
        numbers, and returns one number for each observation, with mean zero at the true values.
        Both should be continuous, and monotone in the nuisance parameter theta.
    start : pair of float, optional
        A guess at ``(theta, delta)``. It is needed only to choose among several solutions.
    method : {"el", "el-chi2"}, default: "el"
        "el-chi2" refers -2 log R to chi-square, as published. "el" is calibrated for small
        samples as in `trimmed_2samp`, and stays finite outside the convex hull.
    alternative : {"two-sided", "less", "greater"}, default: "two-sided"
        The alternative hypothesis. "less" is a true value below `null`, and gives a one-sided
        confidence interval.
    nan_policy : {"raise", "omit"}, default: "raise"
        Whether observations with a missing value are refused or dropped.

    Returns
    -------
    ELResult
        The estimate of delta, with its test and its confidence interval.

    Raises
    ------
    ValueError
        If an equation returns the wrong shape, or if the equations have no solution or do not
        determine both parameters.
    TypeError
        If `equations` is not a pair of callables.

    See Also
    --------
    el_1samp : Estimating equations for one sample.
    trimmed_2samp, huber_2samp : Differences of robust locations.

    References
    ----------
    .. [1] Vēliņa, M. (2012). Empirical likelihood-based methods for the difference of two trimmed
       means. Latvijas Universitāte.

    Examples
    --------
    The ratio of two means:

    >>> import sharptrim as st
    >>> x, y = [12, 15, 9, 22, 17, 14, 30, 11], [7, 9, 4, 8, 12, 6, 5, 10]
    >>> psi1 = lambda x, theta, delta: x - theta * delta
    >>> psi2 = lambda y, theta, delta: y - theta
    >>> result = st.el_2samp(x, y, 1, equations=(psi1, psi2))
    >>> low, high = result.confidence_interval()
    >>> print(f"{result.estimate:.2f} ({low:.2f} to {high:.2f})")
    2.13 (1.34 to 3.23)
    """
    calibrated, null = is_calibrated(method, alternative), validate_number(null, "null")
    if not np.iterable(equations) or [*map(callable, equations)] != [True, True]:
        raise TypeError(f"equations must be two functions, one for each sample, got {equations!r}")
    guess = to_float_array((0, 0) if start is None else start, "start")
    if guess.shape != (2,) or not np.isfinite(guess).all():
        raise ValueError(f"start must be a pair of finite numbers, (theta, delta), got {start!r}")
    samples = to_samples(
        {"x": x, "y": y}, nan_policy, at_least=3, vectors=True, allow_constant=calibrated
    )
    values = [rows.values for rows in samples.values()]
    compute_scores = partial(evaluate_equations, equations, values, unpack=True)
    test = ProfileTest(EquationSystem(compute_scores, guess), 1, calibrated)
    subject = "parameter delta of the equations for {} and {}".format(*samples)
    return build_result(test, samples, null, alternative, method, subject)
