"""Pairs, repeated measures, clusters and sampling weights: one weight a unit (chapter 17)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
lazy from scipy.sparse import coo_array
lazy from scipy.sparse.csgraph import connected_components

from sharptrim.numerics import FloatArray, IndexArray
from sharptrim.numerics.stacking import stack_padded
from sharptrim.numerics.ties import is_tied
from sharptrim.trimmed.functional import IndependentUnits, SampleStack
from sharptrim.trimmed.model import DegenerateDataError, Model, compute_calibration
from sharptrim.trimmed.sample import Tails, count_trimmed, find_limit_ranks
from sharptrim.trimmed.yuen import Moments, split_covariance

MIN_CLUSTERS = 3
MIN_EFFECTIVE_UNITS = 1.5  # With fewer, one unit holds most of a group's weight.


class WeightedSample(NamedTuple):
    """One group's sorted `values`, their `weights` with a mean of 1, and their `clusters`."""

    name: str
    values: FloatArray
    weights: FloatArray
    clusters: IndexArray
    tails: Tails

    def average_ranks(self, *rank_ranges: tuple[int, int]) -> list[float]:
        """Return the mean of the weighted quantile function over each range of ranks."""
        # Rounding keeps round-off in the sum from giving an outlier a nonzero weight.
        ranks = np.cumulative_sum(self.weights, include_initial=True).round(8)
        means = []
        for first, last in rank_ranges:
            start, stop = ranks.searchsorted(first, "right") - 1, ranks.searchsorted(last)
            weights = np.diff(ranks[start : stop + 1].clip(first, last))
            means.append(float(weights @ self.values[start:stop] / weights.sum()))
        return means


class Summary(NamedTuple):
    """A group's trimmed `mean`, with its `values` and `limits` about that mean."""

    mean: float
    values: FloatArray
    influence: FloatArray  # Yuen's influence values: the winsorized values, centred and scaled.
    trimmed_counts: tuple[int, int]
    limits: FloatArray  # The values at the ranks of `find_limit_ranks`.


class ClusteredUnits(IndependentUnits):
    """The map between observations and units, where a unit is a cluster of observations.

    A stratum is a connected set of groups that share clusters.
    """

    def __init__(self, samples: Sequence[WeightedSample]) -> None:
        clusters, group_count = [x.clusters for x in samples], len(samples)
        codes = np.concat(clusters)
        groups = np.repeat(np.arange(group_count), [*map(len, clusters)])
        # Link each observation's group to one other group that has its cluster.
        group_of_cluster = np.full(codes.max() + 1, -1)
        group_of_cluster[codes] = groups
        is_linked = np.zeros((group_count, group_count), bool)
        is_linked[groups, group_of_cluster[codes]] = True
        stratum_count, strata = connected_components(coo_array(is_linked), directed=False)
        self.strata = np.eye(stratum_count)[strata]

        unit_of_cluster = np.zeros_like(group_of_cluster)
        stratum_of_cluster = np.where(group_of_cluster < 0, -1, strata[group_of_cluster])
        counts = []
        for stratum in range(stratum_count):
            members = np.flatnonzero(stratum_of_cluster == stratum)
            unit_of_cluster[members] = np.arange(len(members))
            counts.append(np.ones(len(members)))
        self.counts = stack_padded(counts, 0)
        units, length = stack_padded([unit_of_cluster[x] for x in clusters]), self.counts.shape[1]
        self.index_by_group = units + length * np.arange(group_count)[:, None]
        self.index_by_stratum = units + length * strata[:, None]
        self.weights = stack_padded([x.weights for x in samples], 0)

    def count_units(self, counts: FloatArray) -> FloatArray:
        return self.strata @ self.counts.sum(-1)

    def sum_by_unit(self, values: FloatArray, counts: FloatArray) -> FloatArray:
        """Return each unit's term in the weighted mean of each group's `values`."""
        terms = values * counts / counts.sum(-1, keepdims=True)
        shape = len(self.strata), self.counts.shape[1]
        index = self.index_by_group.ravel()
        sums = [np.bincount(index, problem.ravel(), shape[0] * shape[1]) for problem in terms]
        return np.reshape(sums, (-1, *shape))

    def sum_influence(self, influence: FloatArray, counts: FloatArray) -> list[FloatArray]:
        totals = self.strata.T @ self.sum_by_unit(influence, counts)
        return [totals * self.counts.sum(-1)[:, None], np.broadcast_to(self.counts, totals.shape)]

    def estimate_errors(
        self, influence: FloatArray, counts: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        terms = self.sum_by_unit(influence, counts)
        unit = abs(terms).max(initial=1e-300)
        terms /= unit
        errors, correlation = split_covariance(terms @ terms.mT * (self.strata @ self.strata.T))
        return unit * errors, correlation

    def expand_masses(self, masses: FloatArray) -> FloatArray:
        products = masses.reshape(len(masses), -1).take(self.index_by_stratum, axis=1)
        products *= self.weights
        return products / products.sum(-1, keepdims=True)


def count_effective_units(sample: WeightedSample) -> float:
    """Return the number of equal units that would estimate a variance as precisely."""
    totals = np.bincount(sample.clusters, sample.weights)
    count = totals.sum() ** 2 / (totals @ totals)
    cluster_count = np.count_nonzero(totals)
    if cluster_count < min(MIN_CLUSTERS, len(sample.values)) or count < MIN_EFFECTIVE_UNITS:
        raise DegenerateDataError(
            f"{sample.name} has too few clusters: {cluster_count} independent unit(s), with an "
            f"effective number of {count:.1f}. A test needs at least {MIN_CLUSTERS}, of comparable "
            "weight"
        )
    # That is Kish's count. A variance sums squared terms, so for sampling weights take the
    # geometric mean of Kish's count for the weights and that for their squares.
    squares = sample.weights**2
    kish_ratio_of_squares = squares.sum() ** 2 / (squares @ squares) / len(squares)
    penalty = np.sqrt(kish_ratio_of_squares * squares.mean())
    return max(count * penalty, MIN_EFFECTIVE_UNITS)


def summarise_sample(sample: WeightedSample) -> Summary:
    """Return the weighted trimmed mean of `sample`, and what the tests need about it."""
    n = len(sample.values)
    low, high = count_trimmed(n, sample.tails)
    ranks = find_limit_ranks(n, low, high)
    mean, *extremes = sample.average_ranks((low, n - high), *((r, r + 1) for r in ranks))
    values, limits = sample.values - mean, np.array(extremes) - mean
    winsorized = values.clip(*limits[:2])
    influence = (winsorized - winsorized @ sample.weights / n) * n / (n - low - high)
    return Summary(mean, values, influence, (low, high), limits)


def build_dependent_model(
    samples: Sequence[WeightedSample],
    method: str,
    predictors: Sequence[WeightedSample] = (),
    covariate_count: int = 0,
) -> Model:
    """Return the model of one problem. Its covariance is that of the units' winsorized totals.

    With covariates, each group has a second column in `predictors`, with the group's calibration.
    """
    columns = [*samples, *predictors]
    means, values, influence, trimmed_counts, limits = zip(
        *map(summarise_sample, columns), strict=True
    )
    unit_counts = np.array([*map(count_effective_units, samples)])
    extremes = np.array(limits)[:, slice(2) if method == "yuen" else slice(2, 4)].T + means
    if is_tied(*extremes).all():
        raise DegenerateDataError(
            "trimming leaves no variation: in every group, one value has all the retained sampling "
            "weight. Pass trim=0 to test the mean"
        )
    units = ClusteredUnits(columns)
    # Fitted slopes cost degrees of freedom. They also shrink the residuals and add error.
    df_ratio = 1 - covariate_count / (units.counts.sum() - len(units.counts))
    groups = np.arange(len(columns))[None] % len(samples)  # The group of each column.
    sizes = np.array([len(x.values) for x in samples])[groups]
    low, high = np.transpose(trimmed_counts)[:, groups]
    calibration = compute_calibration(sizes, low, high, unit_counts[groups], df_ratio)
    errors, correlation = units.estimate_errors(stack_padded(influence)[None], units.weights)
    errors *= np.sqrt(1 + 1 / calibration.yuen_df) / df_ratio
    moments = Moments(np.array([means]), errors, calibration.yuen_df, units.strata, correlation)
    arrays = stack_padded(values), units.weights, trimmed_counts, *np.hsplit(np.array(limits), 2)
    stack = None if method == "yuen" else SampleStack(*(np.asarray(x)[None] for x in arrays))
    return Model(moments, stack, calibration, units, factor=df_ratio)
