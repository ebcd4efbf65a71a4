"""Empirical likelihood for one sample: a mean, a vector of means, or any estimating equation."""

from collections.abc import Callable
from functools import partial
from typing import cast

import numpy as np
from numpy.typing import ArrayLike
lazy import pandas as pd

from sharptrim.likelihood.assembly import (
    Method,
    NanPolicy,
    build_result,
    is_calibrated,
    to_samples,
)
from sharptrim.likelihood.equations import EquationSystem, ProfileTest
from sharptrim.likelihood.evaluation import evaluate_equations
from sharptrim.likelihood.joint import JointTest
from sharptrim.likelihood.locations import CalibratedLocationTest, LocationTest, Mean
from sharptrim.numerics import FloatArray
from sharptrim.numerics.ties import is_tied
from sharptrim.results import Alternative, ELResult
from sharptrim.validation import align_to_labels, get_column_names, to_float_array

type TestFactory = Callable[[int], LocationTest | ProfileTest]

MAX_PARAMETER_COUNT = 100


def el_1samp(
    x: ArrayLike,
    null: ArrayLike,
    *,
    equation: Callable[..., ArrayLike] | None = None,
    start: ArrayLike | None = None,
    method: Method = "el",
    alternative: Alternative = "two-sided",
    nan_policy: NanPolicy = "raise",
) -> ELResult:
    """Test the mean of one sample, or the parameters that an estimating equation defines.

    Parameters
    ----------
    x : array_like
        One observation in each row: a number, or a vector.
    null : array_like
        The parameter under the null hypothesis: a number, or a vector of up to 100, which is
        tested jointly. With `equation`, the index of a pandas Series names the coefficients.
    equation : callable, optional
        ``equation(x, theta)`` takes the whole sample as an array, and returns for each observation
        as many numbers as theta has, with mean zero at the true theta. The default is
        ``x - theta``.
    start : array_like, optional
        Where the search for the estimate begins. The default is `null`.
    method : {"el", "el-chi2"}, default: "el"
        "el-chi2" refers -2 log R to chi-square, as published. "el" is calibrated for small
        samples, and stays finite outside the convex hull. Its joint test needs more than three
        rows for each value in `null`.
    alternative : {"two-sided", "less", "greater"}, default: "two-sided"
        The alternative hypothesis. "less" is a true value below `null`, and gives a one-sided
        confidence interval. A joint test is two-sided.
    nan_policy : {"raise", "omit"}, default: "raise"
        Whether observations with a missing value are refused or dropped.

    Returns
    -------
    ELResult
        For a vector, `pvalue` is that of the joint test. Its ``to_frame()`` has each component's
        own confidence interval and p-value, with the other components profiled out.

    Raises
    ------
    ValueError
        If `x` is constant or has too few rows, if its columns are collinear, or if `equation`
        returns the wrong shape or has no solution.
    TypeError
        If `equation` is not callable.

    See Also
    --------
    el_2samp : Estimating equations for two samples.
    trimmed_1samp : The test of a trimmed mean, which accepts clusters and sampling weights.

    References
    ----------
    .. [1] Owen, A. B. (2001). Empirical Likelihood. Chapman and Hall/CRC.

    Examples
    --------
    A mean:

    >>> import numpy as np
    >>> import sharptrim as st
    >>> x = [12, 15, 9, 22, 17, 14, 30, 11]
    >>> print(np.round(st.el_1samp(x, 12, method="el-chi2").confidence_interval(), 1))
    [12.7 21.5]

    The intercept and the slope of a least-squares line, without assuming a constant variance:

    >>> def least_squares(rows, beta):
    ...     residuals = rows[:, 1] - beta[0] - beta[1] * rows[:, 0]
    ...     return np.column_stack([residuals, residuals * rows[:, 0]])
    >>> result = st.el_1samp(st.load_dataset("engel"), [0, 0], equation=least_squares)
    >>> print(result.to_frame()["estimate"].round(2).tolist())
    [147.48, 0.49]
    """
    calibrated = is_calibrated(method, alternative)
    labels = get_column_names(x)
    if equation is not None:
        if not callable(equation):
            raise TypeError(f"equation must be callable, got {type(equation).__name__}")
        labels = list(cast("pd.Series", null).index) if hasattr(null, "iloc") else None
    theta = _validate_parameter(null, labels, "null")
    guess = theta if start is None else _validate_parameter(start, labels, "start")
    if guess.size != (size := theta.size):
        raise ValueError(f"start has size {guess.size}; expected null.size={size}")
    samples = to_samples({"x": x}, nan_policy, at_least=size + 1, vectors=True)
    ((values, _),) = samples.values()

    create_test: TestFactory
    compute_scores = partial(
        evaluate_equations, [equation or np.subtract], [values], unpack=not theta.ndim
    )
    if equation is None:
        subject, columns = "mean of {}".format(*samples), np.atleast_2d(values.T)
        if len(columns) != size:
            raise ValueError(f"x has {len(columns)} column(s), but null has {size} value(s)")
        for index in np.flatnonzero(is_tied(columns.min(1), columns.max(1))):
            label = labels[index] if labels else int(index + 1)
            raise ValueError(f"column {label!r} of x is constant; leave it out")
        estimate, errors = columns.mean(1), columns.std(1, ddof=calibrated) / np.sqrt(len(values))
        create_test = partial(_create_mean_test, columns, calibrated=calibrated)
    else:
        subject = "parameter theta of the equation for {}".format(*samples)
        system = EquationSystem(compute_scores, guess)
        estimate, errors = system.estimate, system.standard_errors
        create_test = partial(ProfileTest, system, calibrated=calibrated)

    if size == 1:
        return build_result(create_test(0), samples, theta.item(), alternative, method, subject)
    return build_result(
        JointTest(compute_scores, estimate, errors, calibrated),
        samples,
        theta,
        alternative,
        method,
        subject,
        estimate=estimate,
        standard_error=errors,
        labels=labels,
        _interval=None,
        _component_tests=partial(_test_components, create_test, theta),
    )


def _validate_parameter(values: ArrayLike, labels: list[object] | None, name: str) -> FloatArray:
    parameter = to_float_array(align_to_labels(values, labels, name), name).copy()
    if parameter.ndim > 1 or not 1 <= parameter.size <= MAX_PARAMETER_COUNT:
        raise ValueError(f"{name} must be a number, or a vector of up to {MAX_PARAMETER_COUNT}")
    if not np.isfinite(parameter).all():
        raise ValueError(f"{name} must be finite, got {parameter}")
    return parameter


def _create_mean_test(columns: FloatArray, index: int, calibrated: bool) -> LocationTest:
    return (CalibratedLocationTest if calibrated else LocationTest)(Mean(columns[index]))


def _test_components(create_test: TestFactory, nulls: FloatArray, level: float) -> list[FloatArray]:
    """Return the rows of `Result.to_frame`, from the separate test of each component."""
    rows = []
    for index, null in enumerate(nulls):
        test = create_test(index)
        statistic, pvalue = test.test_null(null, "two-sided")
        limits = test.compute_interval(level, "two-sided")
        rows.append(
            np.hstack([test.estimate, *limits, statistic, test.df, pvalue, test.standard_error])
        )
    return rows
