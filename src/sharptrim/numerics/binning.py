"""Counting a very large sample into fine bins, in one pass and without sorting it."""

import numpy as np

from sharptrim.numerics import FloatArray, IndexArray
from sharptrim.numerics.pooling import Nodes, count_values, merge_nodes

CHUNK_SIZE = 2**16  # Larger samples are binned, in chunks of this size so as to stay in the cache.
PROBE_SIZE = 4096  # The size of the subsample that locates the bulk of the data.
QUANTILE_LEVELS = np.linspace(0, 1, 33)
BINS_PER_SEGMENT = 32  # Bins between the two closest of those quantiles.
BIN_COUNT = 2**15


def draw_probe(size: int) -> IndexArray:
    """Return the indices of a subsample without replacement, seeded so as to be repeatable."""
    return np.random.default_rng(0).choice(size, PROBE_SIZE, replace=False)


@np.errstate(over="ignore", invalid="ignore")  # The caller refuses values that large.
def count_or_bin_values(
    x: FloatArray,
    weights: FloatArray | None,
    bin_width: float | None,
    max_unbinned_size: int = CHUNK_SIZE,
) -> Nodes:
    """Count the distinct values, or bin a large sample: by `bin_width`, or by its densest segment.

    The bins cover the densest segment and as much around it as they can. Values beyond them are
    counted recursively, so long tails and far clusters get bins of their own.
    """
    if x.size <= max_unbinned_size:
        return count_values(x, weights)
    probe = draw_probe(x.size)
    probe_weights = None if weights is None else weights[probe]
    quantiles = np.quantile(x[probe], QUANTILE_LEVELS, weights=probe_weights, method="inverted_cdf")
    lengths = np.diff(quantiles)
    densest = np.where(lengths > 0, lengths, np.inf).argmin()
    width = bin_width or lengths[densest] / BINS_PER_SEGMENT
    if not 0 < width * BIN_COUNT < np.inf:
        return count_values(x, weights)
    low = max(quantiles[densest] - width * BIN_COUNT / 2, 1.5 * quantiles[0] - quantiles[-1] / 2)
    bins, outside = _bin_values(x, weights, low, width)
    # Sorting is quicker than another pass if this one binned only a small part of the sample.
    limit = PROBE_SIZE if outside.size < 0.75 * x.size else x.size
    outside_weights = None if weights is None else weights[outside]
    remainder = count_or_bin_values(x[outside], outside_weights, bin_width, limit)
    return merge_nodes(bins, remainder)


def _bin_values(
    x: FloatArray, weights: FloatArray | None, low: float, width: float
) -> tuple[Nodes, IndexArray]:
    """Replace each bin by its mean, and return the indices of the values in the two end bins."""
    counts, totals, outside = np.zeros(BIN_COUNT), np.zeros(BIN_COUNT), [np.arange(0)]
    for start in range(0, x.size, CHUNK_SIZE):
        weight = 1.0 if weights is None else weights[start : start + CHUNK_SIZE]
        position = x[start : start + CHUNK_SIZE] - low
        position *= 1 / width
        index = position.clip(0, BIN_COUNT - 1, out=position).astype(np.intp)
        np.add.at(counts, index, weight)
        np.add.at(totals, index, position if weights is None else position * weight)
        if counts[0] or counts[-1]:
            outside.append(start + np.flatnonzero((index == 0) | (index == BIN_COUNT - 1)))
            counts[0] = counts[-1] = 0
    used = np.flatnonzero(counts > 0)
    return Nodes(low + width * totals[used] / counts[used], counts[used]), np.concatenate(outside)
