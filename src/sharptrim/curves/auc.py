"""The area under the ROC curve of one marker, and the difference for two (chapter 19)."""

import numpy as np
from numpy.typing import ArrayLike

from sharptrim.curves.placements import AreaTest, compute_placements, create_locations
from sharptrim.curves.ranks import check_not_labels
from sharptrim.likelihood.assembly import NanPolicy, build_result, to_samples
from sharptrim.likelihood.locations import CalibratedLocationTest
from sharptrim.results import ALTERNATIVES, Alternative, ELResult
from sharptrim.validation import (
    align_to_labels,
    check_choice,
    get_column_names,
    to_scores,
    validate_number,
)

MIN_SAMPLE_SIZE = 5
# DeLong's variance of a difference is too large, by a fraction of order 1 / n. Uncorrected, Welch's
# test would hold the coverage above 99% for two good markers at n = 15. Chosen by simulation.
VARIANCE_BIAS = 4


def el_auc(
    cases: ArrayLike,
    controls: ArrayLike,
    null: float = 0.5,
    *,
    alternative: Alternative = "two-sided",
    nan_policy: NanPolicy = "raise",
) -> ELResult:
    """Estimate and test the area under the ROC curve: P(case > control), a tie counting half.

    Parameters
    ----------
    cases, controls : array_like
        Independent samples of five or more scores. Only their order matters, so they may be
        ordered categories.
    null : float, default: 0.5
        The area under the null hypothesis, strictly between 0 and 1. A useless marker has 0.5.
    alternative : {"two-sided", "less", "greater"}, default: "two-sided"
        The alternative hypothesis. "less" is a true area below `null`, and gives a one-sided
        confidence interval.
    nan_policy : {"raise", "omit"}, default: "raise"
        Whether missing values are refused or dropped.

    Returns
    -------
    ELResult
        The Mann-Whitney estimate, with DeLong's standard error. Its `weights` give the null area to
        first order. If some weight goes to a score beyond all those observed, a group's weights
        add up to less than 1.

    Raises
    ------
    ValueError
        If a sample is too small, or if the arguments are class labels and scores, as for
        scikit-learn's ``roc_auc_score``. Pass ``scores[labels == 1], scores[labels == 0]``.

    See Also
    --------
    compare_aucs : The difference between two markers measured on the same subjects.
    el_curve : The ROC curve, with a confidence band.

    References
    ----------
    .. [1] Qin, G. and Zhou, X.-H. (2006). Empirical likelihood inference for the area under the ROC
       curve. Biometrics, 62.

    Examples
    --------
    >>> import sharptrim as st
    >>> urine = st.load_dataset("urine")
    >>> result = st.el_auc(urine.calc[urine.r == 1], urine.calc[urine.r == 0])
    >>> low, high = result.confidence_interval()
    >>> print(f"{result.estimate:.3f} ({low:.3f} to {high:.3f})")
    0.795 (0.670 to 0.881)
    """
    null = _validate_options(null, 0, alternative)
    cases, controls = to_scores(cases, controls)
    inputs = {"cases": cases, "controls": controls}
    samples = to_samples(inputs, nan_policy, at_least=MIN_SAMPLE_SIZE, allow_constant=True)
    scores = [rows.values for rows in samples.values()]
    check_not_labels(*scores)
    test = AreaTest(*compute_placements(*scores), alternative)
    return build_result(test, samples, null, alternative, "el", "area under the ROC curve", (0, 1))


def compare_aucs(
    cases: ArrayLike,
    controls: ArrayLike,
    null: float = 0,
    *,
    alternative: Alternative = "two-sided",
    nan_policy: NanPolicy = "raise",
) -> ELResult:
    """Test the first marker's area under the ROC curve minus the second's, on the same subjects.

    Parameters
    ----------
    cases, controls : array_like of shape (n, 2)
        Independent samples of five or more subjects, with a column of scores for each marker. A
        higher score must suggest a case. The columns of two data frames are matched by name.
    null : float, default: 0
        The difference under the null hypothesis, strictly between -1 and 1.
    alternative : {"two-sided", "less", "greater"}, default: "two-sided"
        The alternative hypothesis. "less" is a true difference below `null`, and gives a one-sided
        confidence interval.
    nan_policy : {"raise", "omit"}, default: "raise"
        Whether subjects with a missing score are refused, or dropped for both markers.

    Returns
    -------
    ELResult
        The difference of the two Mann-Whitney estimates, with DeLong's standard error.

    Raises
    ------
    ValueError
        If a sample is too small or does not have two columns, or if the difference has no sampling
        variation, as when both markers separate the groups completely.

    See Also
    --------
    el_auc : The area for one marker.

    References
    ----------
    .. [1] DeLong, E. R., DeLong, D. M. and Clarke-Pearson, D. L. (1988). Comparing the areas under
       two or more correlated receiver operating characteristic curves: a nonparametric approach.
       Biometrics, 44, 837-845.

    Examples
    --------
    >>> import sharptrim as st
    >>> pima = st.load_dataset("pima")
    >>> markers, has_diabetes = pima[["glu", "bmi"]], pima["type"] == "Yes"
    >>> result = st.compare_aucs(markers[has_diabetes], markers[~has_diabetes])
    >>> print(f"{result.estimate:.3f}, p = {result.pvalue:.3f}")
    0.113, p = 0.004
    """
    null, names = _validate_options(null, -1, alternative), get_column_names(cases)
    inputs = {"cases": cases, "controls": align_to_labels(controls, names, "controls")}
    samples = to_samples(
        inputs, nan_policy, at_least=MIN_SAMPLE_SIZE, vectors=True, allow_constant=True
    )
    for name, (values, _) in samples.items():
        if values.shape[1:] != (2,):
            raise ValueError(
                f"{name} must have two columns, one for each marker, got shape {values.shape}. "
                "With class labels, pass scores[labels == 1], scores[labels == 0]"
            )
    first, second = map(compute_placements, *(x.values.T for x in samples.values()), strict=True)
    u, v = map(np.subtract, first, second, strict=True)
    if np.ptp(u) + np.ptp(v) < 1e-12:
        raise ValueError(
            "the difference of the areas has no sampling variation: the markers order the cases "
            "and the controls alike. Use el_auc for each"
        )
    test = CalibratedLocationTest(*create_locations(u, v))
    test.floor.standard_error = test.standard_error * np.sqrt(1 - VARIANCE_BIAS / test.sizes.min())
    subject = "area under the ROC curve, {} minus {}".format(*names or ["first marker", "second"])
    return build_result(test, samples, null, alternative, "el", subject, (-1, 1))


def _validate_options(null: float, min_null: int, alternative: Alternative) -> float:
    check_choice(alternative, "alternative", ALTERNATIVES)
    if not min_null < validate_number(null, "null") < 1:
        raise ValueError(f"null is {null:g}, but must lie between {min_null} and 1")
    return float(null)
