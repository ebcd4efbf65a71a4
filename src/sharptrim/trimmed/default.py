"""The tests of a contrast and of several restrictions, by "el" or "yuen" (chapters 9 and 13)."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import chdtri

from sharptrim.likelihood.calibration import RootTest
from sharptrim.likelihood.engine import MAX_DISTANCE, CalibratedTest, LikelihoodTest
from sharptrim.numerics import FloatArray
from sharptrim.trimmed.functional import TrimmedContrast, TrimmedMeans
from sharptrim.trimmed.model import DegenerateDataError, Model
from sharptrim.trimmed.yuen import Johansen, Moments

# Ties among the retained values make Yuen's standard error vanish. In the floor, it is at least
# this proportion of the standard error from the influence values.
MIN_RELATIVE_ERROR = 1 / 3
# In a joint test, a group's standard error is at least this proportion of their geometric mean.
MIN_JOINT_ERROR = 0.6
# A joint test of dependent groups also estimates their correlations, so its df are at most this
# many times Yuen's.
MAX_JOINT_DF = 4
JOINT_TOLERANCE = 2e-3  # For the root search, where no confidence interval must agree with it.
CANCELLATION = 1e-6  # A contrast's standard error below this part of a group's is round-off.


class JointTest(NamedTuple):
    """The result of a test of several restrictions."""

    statistic: FloatArray
    pvalue: FloatArray
    df: FloatArray | float
    likelihood: LikelihoodTest | None = None  # The test of the most significant contrast.


def estimate_moments(model: Model, means: TrimmedMeans, scales: FloatArray) -> list[Moments]:
    """Return the moments from the influence values, and those of the floor: equation (8)."""
    yuen, calibration = model.moments, model.calibration
    errors, correlation = model.units.estimate_errors(means.influence, means.counts)
    errors = errors * means.unit[:, None]
    floor = np.maximum(yuen.errors * scales, MIN_RELATIVE_ERROR * errors) * calibration.floor_factor
    scaled_means, n = yuen.means * scales, model.units.count_units(means.counts)
    errors *= np.sqrt(n / (n - 1))
    return [
        Moments(scaled_means, errors, calibration.likelihood_df, yuen.strata, correlation),
        Moments(scaled_means, floor, calibration.floor_df, yuen.strata, yuen.correlation),
    ]


def create_contrast_test(model: Model, coefficients: FloatArray) -> RootTest:
    """Return the test of a contrast: by likelihood, or by Yuen's if `model` has no stack."""
    if model.loadings is not None:
        coefficients = coefficients @ model.loadings
    coefficients = coefficients + np.zeros_like(model.moments.means)
    if model.stack is None:
        check_variation(model.moments, coefficients)
        return model.moments.test_contrast(coefficients)
    scales, signs = abs(coefficients), np.sign(coefficients)
    means = TrimmedMeans(model.stack, scales)
    smoothed, floor_moments = estimate_moments(model, means, scales)
    check_variation(smoothed, signs)
    floor = floor_moments.test_contrast(signs)
    functional = TrimmedContrast(floor.estimate, means, signs, model.units)
    test = CalibratedTest(
        functional,
        smoothed.combine_strata(signs)[1],
        floor,
        model.factor,
        functional.compute_directions(),
    )
    test.standard_error = model.moments.test_contrast(coefficients).standard_error
    return test


def check_variation(moments: Moments, coefficients: FloatArray) -> None:
    """Refuse a contrast of dependent groups in which their variation cancels."""
    if moments.strata is not None:
        error = moments.test_contrast(coefficients).standard_error
        if (error < CANCELLATION * abs(coefficients * moments.errors).max(-1)).any():
            raise DegenerateDataError(
                "the contrast has a standard error of 0: after winsorizing, the differences "
                "between the groups are equal in every pair or cluster"
            )


def run_joint_test(model: Model, columns: FloatArray, *, as_f: bool = True) -> JointTest:
    """Test that the trimmed means are a linear combination of `columns`: chapter 13.

    Without `as_f`, Yuen's method reports Johansen's statistic on the scale of chi-square.
    """
    group_count, column_count = columns.shape
    restriction_count = group_count - column_count
    if model.moments.strata is not None:
        model = reduce_joint_df(model, group_count, restriction_count)
    # For a contrast that sums to 0, each group's mean is its first column minus its second.
    loadings = None if model.loadings is None else np.kron([1, -1], np.eye(group_count))
    if model.stack is None:
        wald = Johansen(model.moments.combine_groups(loadings), columns)
        refer = wald.compute_f_test if as_f else wald.compute_chi_square_test
        return JointTest(*refer(wald.statistic), wald.df)

    scales = np.ones_like(model.moments.means)
    means = TrimmedMeans(model.stack, scales)
    # A test of one restriction must equal the test of that contrast.
    min_error = MIN_JOINT_ERROR if restriction_count > 1 else CANCELLATION
    smoothed, floor = (
        Johansen(raise_small_errors(moments.combine_groups(loadings), min_error), columns)
        for moments in estimate_moments(model, means, scales)
    )
    coefficients = smoothed.coefficients
    coefficients /= np.maximum(abs(coefficients).max(-1, keepdims=True), 1 / MAX_DISTANCE)
    estimate = np.vecdot(coefficients, model.means - model.means[:, :1])
    if loadings is not None:
        coefficients = coefficients @ loadings
    functional = TrimmedContrast(estimate, means, coefficients, model.units)
    directions = functional.compute_directions([-1])  # This contrast's estimate is positive.
    likelihood = LikelihoodTest(functional, model.factor, is_penalised=True, directions=directions)
    if restriction_count > 1:
        likelihood.tolerance = JOINT_TOLERANCE
    statistic = likelihood.solve_null(np.zeros_like(estimate))[1] ** 2
    pvalue = np.maximum(
        smoothed.compute_f_test(statistic)[1], floor.compute_f_test(floor.statistic)[1]
    )
    return JointTest(chdtri(smoothed.restriction_count, pvalue), pvalue, np.inf, likelihood)


def reduce_joint_df(model: Model, group_count: int, restriction_count: int) -> Model:
    """Return the dependent `model`, with its df for a joint test: chapter 17.

    As in Hotelling's test, each further restriction within a stratum costs the floor a df.
    """
    strata: Any = model.moments.strata
    group_counts = strata @ strata[:group_count].sum(0)
    unit_counts = model.units.count_units(group_counts)
    dimensions = np.minimum(group_counts, restriction_count)
    if (is_short := unit_counts <= dimensions).any():
        raise DegenerateDataError(
            f"there are too few clusters: {unit_counts[is_short][0]:.0f}, where a joint test of "
            f"{group_counts[is_short][0]:.0f} groups that share them needs at least "
            f"{dimensions[is_short][0] + 1:.0f}. Use trimmed_contrast or trimmed_pairs"
        )
    if restriction_count == 1:
        return model
    calibration = model.calibration
    likelihood_df = np.minimum(calibration.likelihood_df, MAX_JOINT_DF * calibration.yuen_df)
    # Trimming has lowered the floor's df already, so it weakens this correction.
    lost = ((dimensions - 1) / (unit_counts - 1)) ** (1 / calibration.floor_factor**2)
    floor_df = calibration.floor_df * (1 - lost)
    return model._replace(
        calibration=calibration._replace(likelihood_df=likelihood_df, floor_df=floor_df)
    )


def raise_small_errors(moments: Moments, proportion: float) -> Moments:
    """Raise each standard error to a `proportion` of the geometric mean of the positive ones."""
    is_positive = moments.errors > 0
    logarithms = np.log(np.where(is_positive, moments.errors, 1))
    typical = np.exp(logarithms.sum(-1) / is_positive.sum(-1))
    return moments._replace(errors=np.maximum(moments.errors, proportion * typical[:, None]))
