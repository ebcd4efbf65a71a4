"""Wald tests of trimmed means: Yuen's, and Johansen's for several restrictions (chapters 5, 13)."""

from typing import Any, NamedTuple

import numpy as np
from scipy import special

from sharptrim.likelihood.calibration import WaldTest, clip_pvalue
from sharptrim.numerics import FloatArray

# Lower bounds on a standard error, relative to the largest, so that a constant group has a finite
# weight. A model with several columns would lose the other groups to round-off beside 1e-30.
MIN_ERROR_ONE_COLUMN, MIN_ERROR = 1e-30, 1e-7
RIDGE = 1e-12  # Added to a correlation matrix, so that it has a Cholesky factor.


class Moments(NamedTuple):
    """Estimates with their standard errors and degrees of freedom, shaped (problems, groups).

    For dependent groups, `strata` is the indicator matrix of each group's stratum, and
    `correlation` is that of the estimates. Both are None for independent groups.
    """

    means: FloatArray
    errors: FloatArray
    df: FloatArray
    strata: FloatArray | None = None
    correlation: Any = None

    def combine_strata(self, coefficients: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the standard error and the df of each stratum's part of a contrast.

        A stratum's df are the harmonic mean of its groups', weighted by their variances.
        """
        errors = coefficients * self.errors
        if self.strata is None:
            return errors, self.df
        unit = abs(errors).max() or 1
        errors /= unit
        variances = errors * np.matvec(self.correlation, errors) @ self.strata
        weights = errors**2 + 1e-100
        df = weights @ self.strata / (weights / self.df @ self.strata)
        return unit * np.sqrt(np.maximum(variances, 0)), df

    def test_contrast(self, coefficients: FloatArray) -> WaldTest:
        """Return the Wald test of a linear combination of the means."""
        return WaldTest(np.vecdot(coefficients, self.means), *self.combine_strata(coefficients))

    def combine_groups(self, loadings: FloatArray | None) -> Moments:
        """Return the moments of `loadings` @ means, where each row stays within one stratum."""
        if loadings is None or self.strata is None:
            return self
        unit, count = self.errors.max(), len(loadings)
        scaled = loadings * self.errors[:, None] / unit
        errors, correlation = split_covariance(scaled @ self.correlation @ scaled.mT)
        means = self.means @ loadings.T
        return Moments(means, unit * errors, self.df[:, :count], self.strata[:count], correlation)


def split_covariance(covariance: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the standard deviations and the correlation matrix; a constant is uncorrelated."""
    errors = np.sqrt(np.maximum(np.linalg.diagonal(covariance), 0))
    divisors = np.where(errors > 0, errors, 1)
    correlation = covariance / divisors[..., None] / divisors[..., None, :]
    return errors, np.where(np.eye(errors.shape[-1], dtype=bool), 1, correlation)


class Johansen:
    """The test that the means are a linear combination of the columns of `model`.

    `statistic` is the generalised least squares Q: chapter 13, equation (2). It is also the largest
    squared Wald statistic among the contrasts that the model sets to zero. `coefficients` are
    those of that contrast.
    """

    def __init__(self, moments: Moments, model: FloatArray) -> None:
        means, errors, df, strata, correlation = moments
        self.restriction_count = q = len(model) - model.shape[1]
        errors = errors / (unit := errors.max(-1, keepdims=True))
        errors = np.maximum(errors, MIN_ERROR_ONE_COLUMN if model.shape[1] == 1 else MIN_ERROR)
        # Every model contains a common shift. This origin avoids cancellation in the residuals.
        origin = np.take_along_axis(means, errors.argmin(-1)[..., None], -1)
        scores, columns = (means - origin) / unit / errors, model / errors[..., None]
        if correlation is not None:
            whitening = np.linalg.inv(np.linalg.cholesky(correlation + RIDGE * np.eye(len(model))))
            scores, columns = np.matvec(whitening, scores), whitening @ columns
        basis = np.linalg.qr(columns).Q
        residuals = scores - np.matvec(basis, np.vecmat(scores, basis))
        self.statistic = np.vecdot(residuals, residuals)
        leverages = 1 - (basis**2).sum(-1)
        traces = leverages**2
        if strata is not None:
            residuals = np.vecmat(residuals, whitening)
            projection = np.eye(len(model)) - basis @ basis.mT
            products = leverages[..., None] * leverages[..., None, :] + projection**2
            traces = np.vecdot(products, strata @ strata.T) / 2 @ strata
            df = moments.combine_strata(np.ones_like(means))[1]
        self.coefficients = residuals / errors
        self.correction = (traces / df).sum(-1)  # Johansen's A.
        self.df = q * (q + 2) / (3 * self.correction)

    def compute_f_test(self, statistic: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return Welch's F for a `statistic` on the scale of Q, and its p-value."""
        q, correction = self.restriction_count, self.correction
        ratio = statistic / (q + 2 * correction - 6 * correction / (q + 2))
        return ratio, clip_pvalue(special.fdtrc(q, self.df, ratio), ratio)

    def compute_chi_square_test(self, statistic: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return `statistic`, and its p-value by Johansen's adjusted critical value."""
        # A chi-square critical value x is adjusted to linear * x + square * x^2. Solve for x.
        linear, square = 1 + self.correction / (2 * self.restriction_count), 1 / (2 * self.df)
        x = 2 * statistic / (linear + np.sqrt(linear**2 + 4 * square * statistic))
        return statistic, clip_pvalue(special.chdtrc(self.restriction_count, x), statistic)
