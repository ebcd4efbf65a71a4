"""The robust standardised difference of Algina, Keselman and Penfield (chapter 13)."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from sharptrim.groups import Groups
from sharptrim.likelihood.engine import CalibratedTest
from sharptrim.numerics import FloatArray, IndexArray
from sharptrim.results import Alternative, Result
from sharptrim.trimmed.analysis import Analysis, NanPolicy, collect_samples
from sharptrim.trimmed.default import estimate_moments
from sharptrim.trimmed.functional import (
    ALL,
    CUT_MOVEMENT,
    Problems,
    TrimmedContrast,
    TrimmedMeans,
    accumulate_gaps,
)
from sharptrim.trimmed.model import Model
from sharptrim.trimmed.reporting import BatchTest
from sharptrim.validation import validate_number

# In standard errors of a cut point's rank. It is narrow, so that the spread is nearly exact.
SPREAD_WIDTH = 0.25
MIN_VARIANCE_RATIO = 1e-4  # Extreme weights on tied values would make the effect size infinite.
RANK_STEP = 1e-4  # The finite-difference step in the distribution function, in those errors.


def compute_normal_spread(trim: float) -> float:
    """Return the winsorized standard deviation of the standard normal distribution."""
    z = -ndtri(max(trim, 1e-300))
    return np.sqrt(
        1 - 2 * trim - 2 * z * np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi) + 2 * trim * z**2
    )


class EffectSize(TrimmedContrast):
    """The `Functional` that divides the difference of trimmed means by the pooled spread.

    The winsorized variance jumps whenever a cut point passes an observation. So its relative
    change under the weights is taken from a smoothed version.
    """

    def __init__(self, model: Model, constant: float) -> None:
        ones = np.ones_like(model.moments.means)
        means = TrimmedMeans(model.stack, ones)
        coefficients = [1, -1] @ (np.eye(2) if model.loadings is None else model.loadings)
        self.difference = model.moments.means @ coefficients / means.unit
        super().__init__(self.difference, means, coefficients * ones, model.units)
        sizes = np.asarray(means.counts.sum(-1))
        self.pooling_weights = sizes / sizes[:, :2].sum(-1, keepdims=True)
        self.pooling_weights[:, 2:] = 0  # The columns of the covariates.
        squares = (model.stack.compute_winsorized_norms() / means.unit[:, None]) ** 2
        self.scale = constant * np.sqrt((sizes[:, :2] - 1).sum(-1) / squares[:, :2].sum(-1))
        self.estimate = self.difference * self.scale
        masses = means.counts / sizes[..., None]
        self.variance = self.winsorize_smoothly(masses, SPREAD_WIDTH)[1]
        self.influence = self.compute_influence(masses)

    def winsorize_smoothly(
        self, masses: FloatArray, width: float, problems: Problems = ALL
    ) -> list[FloatArray]:
        """Return the centred, smoothly winsorized values, and their pooled variance."""
        retention = self.means.compute_retention(masses[..., :-1].cumsum(-1), width, problems)
        centred = accumulate_gaps(self.means.gaps[problems] * retention, masses)
        variance = np.vecdot(np.vecdot(centred**2, masses), self.pooling_weights[problems])
        return [centred, variance + 1e-300]

    def compute_influence(self, masses: FloatArray) -> FloatArray:
        means, cdf = self.means, masses[..., :-1].cumsum(-1)
        centred, variance = self.winsorize_smoothly(masses, CUT_MOVEMENT)
        # Weight on an observation adds its squared deviation, and also moves the cut points.
        step = RANK_STEP * means.cut_errors.min(-1, keepdims=True)
        above, below = means.compute_retention(cdf + np.array([step, -step]))
        sums_below = (centred * masses)[..., :-1].cumsum(-1)
        gaps = np.diff(centred**2) + sums_below * means.gaps * (above - below) / step
        factors = self.pooling_weights * (self.difference / (2 * variance))[:, None]
        spread = accumulate_gaps(gaps, means.counts) * factors[..., None]
        return super().compute_influence(masses) - self.units.sum_influence(spread, means.counts)[0]

    def compute_shift(self, masses: FloatArray, problems: IndexArray) -> FloatArray:
        """Return the change in the effect size, when the units have the probability `masses`."""
        variance = self.winsorize_smoothly(
            self.units.expand_masses(masses), SPREAD_WIDTH, problems
        )[1]
        difference = self.difference[problems]
        shifted = difference + super().compute_shift(masses, problems)
        ratio = np.maximum(variance / self.variance[problems], MIN_VARIANCE_RATIO)
        return shifted / np.sqrt(ratio) - difference


def create_effect_size_test(model: Model, trim: float) -> CalibratedTest:
    """Return the test of the effect size. Its floor is that of the difference, in the same unit."""
    functional = EffectSize(model, compute_normal_spread(trim))
    coefficients, means = functional.coefficients, functional.means
    floor_moments = estimate_moments(model, means, np.ones_like(coefficients))[1]
    floor = floor_moments.test_contrast(coefficients * (functional.scale / means.unit)[:, None])
    test = CalibratedTest(functional, None, floor, model.factor, functional.compute_directions())
    test.standard_error = test.unit
    return test


def estimate_effect_size(
    x: ArrayLike | Groups,
    y: ArrayLike | None = None,
    null: ArrayLike = 0,
    *,
    paired: bool = False,
    trim: float = 0.2,
    alternative: Alternative = "two-sided",
    axis: int | None = 0,
    nan_policy: NanPolicy = "raise",
) -> Result:
    """Estimate a robust Cohen's d, with an empirical likelihood test and confidence interval.

    It is the difference of the trimmed means over the pooled winsorized standard deviation, scaled
    to equal Cohen's d for normal populations. The estimate is that of WRS2's ``akp.effect``.

    Parameters
    ----------
    x, y : array_like
        The two samples, whose spreads may differ. Alternatively, `x` is a `Groups`, a mapping or a
        groupby with two groups, and `y` is omitted.
    null : float or array_like, default: 0
        The effect size under the null hypothesis, or one for each slice.
    paired : bool, default: False
        Whether `x` and `y` are measurements on the same subjects. pandas objects are aligned by
        index. With ``nan_policy="omit"``, a subject with one missing value keeps the other.
    trim : float, default: 0.2
        The proportion trimmed from each tail, in [0, 0.5).
    alternative : {"two-sided", "less", "greater"}, default: "two-sided"
        The alternative hypothesis: that the true value differs from `null`, or is less or greater.
    axis : int or None, default: 0
        The axis of the observations. Each slice along it is analysed separately; None flattens.
    nan_policy : {"raise", "omit"}, default: "raise"
        Whether missing values are refused, or dropped before trimming.

    Returns
    -------
    ELResult
        Covariates adjust the difference, but not the standard deviation.

    Raises
    ------
    ValueError
        As for `trimmed_2samp`, and if both winsorized samples are constant.

    See Also
    --------
    trimmed_2samp : The difference in the units of the data.
    el_auc : The probability that a value of `x` exceeds one of `y`.

    References
    ----------
    Algina, J., Keselman, H. J. and Penfield, R. D. (2005). An alternative to Cohen's standardized
    mean difference effect size.

    Examples
    --------
    >>> import sharptrim as st
    >>> result = st.estimate_effect_size(st.load_dataset("tooth_growth").groupby("supp")["len"])
    >>> low, high = result.confidence_interval()
    >>> print(f"{result.estimate:.2f}, from {low:.2f} to {high:.2f}")
    0.64, from 0.02 to 1.35
    """
    trim = validate_number(trim, "trim")
    analysis = Analysis(
        collect_samples([x, y], paired), [trim], "el", axis, nan_policy, needs_spread=True
    )

    subject = "robust standardised difference, {} minus {}".format(*analysis.labels)
    tests = analysis.map_blocks(
        lambda block: create_effect_size_test(analysis.build_model(block), trim)
    )
    return BatchTest(analysis, tests, null, alternative).create_result(subject)
