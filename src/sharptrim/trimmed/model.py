"""The groups of one analysis, in the form that Yuen's test and the likelihood both use."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from sharptrim.numerics import FloatArray, IndexArray
from sharptrim.numerics.stacking import MAX_EXACT_SIZE, pool_sorted_values, stack_padded
from sharptrim.trimmed.functional import IndependentUnits, SampleStack
from sharptrim.trimmed.sample import TrimmedSample, find_limit_ranks
from sharptrim.trimmed.yuen import Moments

MAX_DEVIATION = 1e50  # In ranges of the retained values, so that pooling cannot overflow a cube.


class DegenerateDataError(ValueError):
    """The data have too few values, or too little variation, for the test."""


class Calibration(NamedTuple):
    """The small-sample constants of each group: chapter 9, equations (7) and (8)."""

    yuen_df: Any
    likelihood_df: Any
    floor_df: Any
    floor_factor: Any


def compute_calibration(
    n: Any, low: Any, high: Any, unit_count: Any, df_ratio: float = 1
) -> Calibration:
    """Return the constants for `n` observations in `unit_count` independent units.

    `low` and `high` observations are trimmed. Clustering and unequal sampling weights make the
    effective `unit_count` less than `n`, which adds to the reciprocal of each df: chapter 17.
    Covariates multiply each df by `df_ratio`.
    """
    m = n - low - high
    c, excess = m / n, 1 / (unit_count - 1) - 1 / (n - 1)
    factors = 1, 1 + 4.0 * low * high, np.sqrt(c)  # In integers, the df could overflow.
    dfs = (df_ratio / (1 / ((m - 1) * factor) + excess) for factor in factors)
    return Calibration(*dfs, floor_factor=c ** (unit_count / n))  # type: ignore[misc]


class Model(NamedTuple):
    """Yuen's `moments` of the groups and, for the likelihood, their `stack` and `calibration`.

    With covariates there are two columns for each group, and `loadings` maps a contrast of the
    groups to one of the columns. `factor` then multiplies each statistic, for the fitted slopes.
    """

    moments: Moments
    stack: Any = None
    calibration: Any = None
    units: IndependentUnits = IndependentUnits()
    loadings: FloatArray | None = None
    factor: float = 1.0

    @property
    def means(self) -> FloatArray:
        """The trimmed mean of each group, adjusted for any covariates."""
        return self.moments.means if self.loadings is None else self.moments.means @ self.loadings.T

    def compute_errors(self) -> FloatArray:
        """Return Yuen's standard error of each of the `means`."""
        if self.loadings is None:
            return self.moments.errors
        return self.moments.test_contrast(self.loadings).standard_error[None]

    def select_groups(self, indices: IndexArray) -> Model:
        """Return the problems whose groups are the rows of `indices`, which count across problems.

        A dependent design has one problem, which serves every row by broadcasting.
        """
        if self.moments.strata is not None:
            return self

        def select_rows(table: Any) -> Any:
            arrays = (x.reshape(-1, *x.shape[2:])[indices] for x in table if x is not None)
            return type(table)(*arrays)

        return Model(*(table and select_rows(table) for table in self[:3]))


def build_independent_model(samples: Sequence[TrimmedSample], method: str) -> Model:
    """Return the model of independent `samples`, each with a row for each problem."""
    means = np.array([x.mean for x in samples]).T
    n, low, high = np.array([(x.n, *x.trimmed_counts) for x in samples]).T[:, None] + 0 * means
    calibration = compute_calibration(n, low, high, n)
    df = calibration.yuen_df
    if method == "yuen":
        # For one group SciPy and R use the nominal trimming proportion, otherwise the realised one.
        errors = np.array([x.yuen_error if samples[1:] else x.standard_error for x in samples]).T
        return Model(Moments(means, errors, df))
    stack = stack_samples(samples)
    errors = stack.compute_winsorized_norms() / np.sqrt(df * (df + 1))
    return Model(Moments(means, errors, df), stack, calibration)


def stack_samples(samples: Sequence[TrimmedSample]) -> SampleStack:
    """Centre each sample on its trimmed mean, pool it if it is long, and stack them all."""
    nodes, extremes = [], []
    for sample in samples:
        low, high = sample.trimmed_counts
        values = sample.ordered - sample.mean[:, None]
        extremes.append(values[:, find_limit_ranks(sample.n, low, high)])
        if sample.n > MAX_EXACT_SIZE:
            unit = (sample.unit + (sample.unit == 0))[:, None]
            values /= unit
            values.clip(-MAX_DEVIATION, MAX_DEVIATION, out=values)
            values, counts = pool_sorted_values(values, 0, low, sample.n - high, sample.n)
            nodes.append((values * unit, counts))
        else:
            nodes.append((values, np.ones(values.shape)))
    limits = np.array(extremes).swapaxes(0, 1)
    trimmed_counts = np.array([x.trimmed_counts for x in samples]) + np.zeros((len(limits), 1, 1))
    all_values, all_counts = zip(*nodes, strict=True)
    return SampleStack(
        stack_padded(all_values),
        stack_padded(all_counts, 0),
        trimmed_counts,
        limits[..., :2],
        limits[..., 2:],
    )
