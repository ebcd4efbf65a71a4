"""The likelihood with fixed tail weights, as published: method "el-chi2" (chapters 7 and 8).

It reweights the retained values alone. The scaling constant a is the ratio of the variance that
this likelihood assumes to the true one.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import chdtrc
lazy from scipy.optimize.elementwise import find_root

from sharptrim.likelihood.calibration import clip_pvalue
from sharptrim.likelihood.engine import LikelihoodTest
from sharptrim.numerics import FloatArray, IndexArray
from sharptrim.numerics.ties import is_tied
from sharptrim.trimmed.default import JointTest
from sharptrim.trimmed.functional import TrimmedContrast, TrimmedMeans
from sharptrim.trimmed.model import Model, build_independent_model
from sharptrim.trimmed.sample import TrimmedSample
from sharptrim.trimmed.yuen import Johansen


def compute_errors(samples: Sequence[TrimmedSample]) -> FloatArray:
    """Return the assumed standard errors sigma / sqrt(m), and the true ones tau / sqrt(n).

    The variances are equations (2) and (3) of chapter 5. As in the authors' own code, the
    proportions are the nominal ones and the cut points are the outermost retained values.
    """
    errors = []
    for sample in samples:
        (alpha, beta), n = sample.tails, sample.n
        low, high = sample.deviations.T[[0, -1]]
        c = 1 - alpha - beta
        sigma2 = sample.sum_of_squares / (n * c)
        tails = alpha * low**2 + beta * high**2 - (alpha * low + beta * high) ** 2
        tau2 = (c * sigma2 + tails) / c**2
        m = sample.m if len(samples) > 1 else n * c  # For one group, m is nominal too.
        errors.append(sample.unit * np.sqrt([sigma2 / m, tau2 / n]))
    return np.stack(errors, axis=-1)


def build_retained_model(samples: Sequence[TrimmedSample]) -> Model:
    """Return the model of the retained values, as untrimmed samples."""
    return build_independent_model([TrimmedSample(x.values, (0, 0)) for x in samples], "el-chi2")


def create_mean_test(
    model: Model, coefficients: FloatArray | float, a: FloatArray | float
) -> LikelihoodTest:
    """Return the test of a contrast of the means in `model`, whose statistic is scaled by `a`."""
    coefficients = np.full_like(model.means, coefficients)
    means, signs = TrimmedMeans(model.stack, abs(coefficients)), np.sign(coefficients)
    estimate = np.vecdot(coefficients, model.means)
    return LikelihoodTest(TrimmedContrast(estimate, means, signs, model.units), a)


def create_published_test(
    samples: Sequence[TrimmedSample], coefficients: FloatArray
) -> LikelihoodTest:
    """Return the test of Qin and Tsao (2002) for one group, or of Vēliņa (2012) for two.

    The constant a is that of chapter 7, equations (3) and (4), or of chapter 8, equation (5).
    """
    errors: Any = np.hypot.reduce(coefficients * compute_errors(samples), axis=-1)
    assumed, true = errors
    return create_mean_test(build_retained_model(samples), coefficients, (assumed / true) ** 2)


def run_published_anova(samples: Sequence[TrimmedSample]) -> tuple[JointTest, FloatArray]:
    """Return the profile likelihood test of a common mean, and that mean for every group.

    The statistic is scaled by a constant that for two groups is Vēliņa's.
    """
    model, count = build_retained_model(samples), len(samples)
    means = model.means
    assumed, true = (
        Johansen(model.moments._replace(errors=errors), np.ones((count, 1))).statistic
        for errors in compute_errors(samples)
    )
    a = np.divide(true, assumed, out=np.ones_like(true), where=assumed > 0)
    # In this test, each group of each slice is a problem of its own.
    test = create_mean_test(model.select_groups(np.arange(means.size)[:, None]), 1, 1)
    nulls = means.copy()

    def sum_multipliers(common_mean: FloatArray, rows: IndexArray) -> FloatArray:
        """Return the sum that is 0 at the best common mean: Proposition 8.1."""
        nulls[rows] = common_mean[:, None]
        multipliers = test.solve_null(nulls.ravel())[0] / test.unit
        return multipliers.reshape(means.shape)[rows].sum(-1)

    # The common mean lies in every group's convex hull, and between the groups' means.
    lowest, highest = np.transpose([x.values[:, [0, -1]] for x in samples])
    low = np.maximum(lowest.max(-1), means.min(-1))
    high = np.minimum(highest.min(-1), means.max(-1))
    root = find_root(sum_multipliers, (low, np.maximum(low, high)), args=(np.arange(len(low)),))
    common_mean = np.where(root.success, root.x, low)
    # A constant group fits a common mean that differs from its own only by round-off.
    is_fitted = is_tied(lowest, highest) & is_tied(high, low)[:, None]
    nulls = np.where(is_fitted, means, common_mean[:, None]).ravel()
    statistic = a * (test.solve_null(nulls)[1] ** 2).reshape(means.shape).sum(-1)
    pvalue = clip_pvalue(chdtrc(count - 1, statistic), statistic)
    nulls[np.isinf(statistic).repeat(count)] = np.inf  # Then no group has weights.
    return JointTest(statistic, pvalue, np.inf, test), nulls
