"""A joint test of q parameters of one sample, from as many estimating functions (chapter 6).

"el-chi2" refers -2 log R to chi-square with q degrees of freedom. "el" divides it by a Bartlett
factor, 1 + (kurtosis - 3) / n, and refers it to q times F with q and n - 1 degrees of freedom.

The kurtosis is the mean of D^4 / q, where D is an observation's Mahalanobis distance from the
*other* observations. An outlier inflates the covariance and so masks itself: the usual kurtosis is
far too small for a long tail, and smallest in the samples that cause type I errors.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, fdtrc

from sharptrim.likelihood.calibration import clip_pvalue
from sharptrim.likelihood.evaluation import ScoreFunction
from sharptrim.likelihood.solver import solve_dual
from sharptrim.numerics import FloatArray

MIN_ROWS_PER_PARAMETER = 3  # With no more rows than this, "el" has neither its level nor power.
# The only 1 in a column of 0s is infinitely far from the other rows. This bound on one row's term
# of the Bartlett factor keeps it from masking every effect.
MAX_BARTLETT_TERM = 4
MIN_EIGENVALUE = 1e-13  # A correlation matrix with a smaller eigenvalue is singular.
MAX_DISTANCE = 1e5  # In standard deviations. Beyond it, the statistic is extended quadratically.
MAX_NULL_DISTANCE = 1e13  # In standard errors. Beyond it, round-off would make the scores equal.
MIN_SLACK = 1e-12  # Keeps the dual bounded. Its penalty is negligible inside the convex hull.


@dataclass(eq=False)
class JointTest:
    """The likelihood ratio test of all the parameters of one sample."""

    compute_scores: ScoreFunction
    estimate: FloatArray
    standard_error: FloatArray
    calibrated: bool

    def __post_init__(self) -> None:
        (psi,) = self.compute_scores(self.estimate)
        q, n = psi.shape
        if np.isnan(compute_whitening(psi)).any():
            raise ValueError("a column is constant, or follows from the others; leave it out")
        if self.calibrated and n <= MIN_ROWS_PER_PARAMETER * q:
            raise ValueError(
                f"x has too few rows, {n}, for a joint test of {q} values: it needs more than "
                f"{MIN_ROWS_PER_PARAMETER} rows for each. Test fewer at once"
            )
        self.df = n - 1 if self.calibrated else np.inf

    def test_null(self, null: FloatArray, alternative: str) -> tuple[FloatArray, FloatArray]:
        """Return the statistic and the p-value of each vector along the last axis."""
        if alternative != "two-sided":
            raise ValueError('a joint test has no direction, so alternative must be "two-sided"')
        if null.shape[-1:] != (q := len(self.estimate),):
            raise ValueError(f"values must be vectors of {q}, but the shape is {null.shape}")
        statistic = np.apply_along_axis(lambda theta: self._fit_null(theta)[0], -1, null)
        pvalue = fdtrc(q, self.df, statistic / q) if self.calibrated else chdtrc(q, statistic)
        return statistic, clip_pvalue(pvalue, statistic)

    def compute_sample_weights(self, null: FloatArray) -> list[FloatArray]:
        """Return the weights under the null hypothesis."""
        return [self._fit_null(null)[1]]

    def _fit_null(self, null: FloatArray) -> tuple[float, FloatArray]:
        radius = MAX_NULL_DISTANCE * self.standard_error
        (psi,) = self.compute_scores(null.clip(self.estimate - radius, self.estimate + radius))
        return fit_zero_mean(psi, self.calibrated)


def fit_zero_mean(psi: FloatArray, calibrated: bool = False) -> tuple[float, FloatArray]:
    """Return the statistic and the weights for the hypothesis that each row has a mean of zero."""
    (q, n), mean, whitening = psi.shape, psi.mean(1), compute_whitening(psi)
    if np.isnan(whitening).any():
        return np.inf, psi[0]
    rows, mean = whitening @ (psi - mean[:, None]), whitening @ mean
    scale = max(abs(mean).max() / MAX_DISTANCE, 1)
    # The convex hull of few points in many dimensions is far too small. So "el" moves the
    # fraction q / n of the variance from the observations to the penalty.
    slack = q if calibrated else MIN_SLACK
    weights, penalty = solve_dual(rows * np.sqrt(1 - slack / n), -mean / scale, slack)
    statistic = max(-2 * np.log(weights).sum(), 0)
    if not calibrated:
        return statistic if penalty < 0.5 else np.inf, weights / n
    if np.isnan(penalty):
        raise ValueError("the dual problem did not converge for these data and this null value")
    return (statistic + penalty) * scale**2 / compute_bartlett_factor(rows), weights / n


def compute_bartlett_factor(rows: FloatArray) -> float:
    """Return 1 + (kurtosis - 3) / n, for the whitened observations in the columns of `rows`."""
    q, n = rows.shape
    squared_distances = (rows**2).sum(0)
    # The Sherman-Morrison formula leaves each observation out of the covariance.
    squared_distances /= np.maximum(1 - squared_distances / (n - 1), MIN_EIGENVALUE)
    return 1 + np.minimum(squared_distances**2 / (q * n**2), MAX_BARTLETT_TERM).sum() - 3 / n


@np.errstate(all="ignore")
def compute_whitening(psi: FloatArray) -> FloatArray:
    """Return the matrix that makes the rows uncorrelated with variance 1; NaN if singular."""
    variances, axes = np.linalg.eigh(np.atleast_2d(np.nan_to_num(np.corrcoef(psi))))
    is_regular = variances[0] > MIN_EIGENVALUE and np.ptp(psi, axis=1).all()
    return np.where(is_regular, (axes / np.sqrt(variances)).T / psi.std(1), np.nan)
