"""Two weighted nodes in place of many values: how both methods get a cost that is free of n."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sharptrim.numerics import FloatArray, IndexArray

MAX_UNPOOLED_SIZE = 500  # Up to this many distinct values, formulas are applied without pooling.
MIN_DIVISOR = 5e-324  # The smallest positive float. It turns 0 / 0 into 0, for a block of ties.


class Nodes(NamedTuple):
    """Increasing values, and the number of observations that each stands for."""

    values: FloatArray
    counts: FloatArray

    @property
    def size(self) -> float:
        return float(self.counts.sum())

    @property
    def middle(self) -> float:
        """A central value that follows any shift, scaling or reflection of the data."""
        index = len(self.values) // 2
        return self.values[[index, ~index]].mean()

    @property
    def midranks(self) -> FloatArray:
        """The count below each value, plus half its own."""
        return self.counts.cumsum() - self.counts / 2

    def select(self, mask: NDArray[np.bool_]) -> Nodes:
        """Return the nodes where `mask` is true."""
        return Nodes(self.values[mask], self.counts[mask])

    def compute_quantiles(self, levels: FloatArray) -> FloatArray:
        """Return what `numpy.quantile` would for the repeated values."""
        rank, cumulative = levels * (self.size - 1), self.counts.cumsum()[:-1]
        below, above = (
            self.values[cumulative.searchsorted(rank // 1 + k, "right")] for k in (0, 1)
        )
        return below + rank % 1 * (above - below)


def count_values(x: FloatArray, weights: FloatArray | None) -> Nodes:
    """Return the distinct values with their total weights."""
    if weights is None:
        values, counts = np.unique(x, return_counts=True)
        return Nodes(values, counts.astype(float))
    values, inverse = np.unique(x, return_inverse=True)
    return Nodes(values, np.bincount(inverse, weights).astype(float))


def merge_nodes(*parts: Nodes) -> Nodes:
    """Return the nodes of all `parts` in order, adding the counts of equal values."""
    return count_values(*np.hstack(parts))


def find_run_edges(labels: np.ndarray) -> IndexArray:
    """Return the index at which each run of equal `labels` starts, and then their length."""
    padded = np.concatenate([[np.nan], labels, [np.nan]])
    return np.flatnonzero(padded[1:] != padded[:-1])


def compress_nodes(nodes: Nodes, width: float, max_unpooled_size: int = MAX_UNPOOLED_SIZE) -> Nodes:
    """Keep at most two nodes in each cell of length `width`, unless they are few already."""
    if len(nodes.values) <= max_unpooled_size:
        return nodes
    return pool_nodes(nodes, (nodes.values - nodes.middle) / width)


def pool_nodes(nodes: Nodes, position: FloatArray) -> Nodes:
    """Replace the nodes whose `position` rounds alike by two."""
    edges = find_run_edges(np.rint(position))
    # Measured from each cell's first value, a cell with one node keeps every digit.
    firsts = nodes.values[edges[:-1]]
    offsets, counts = compute_quadrature_nodes(
        nodes.values - firsts.repeat(np.diff(edges)), nodes.counts, edges
    )
    return Nodes(offsets + firsts.repeat(2), counts).select(counts > 0)


def compute_quadrature_nodes(
    values: FloatArray, counts: FloatArray | None, edges: IndexArray
) -> tuple[FloatArray, FloatArray]:
    """Replace each block of the last axis by two nodes with its count and first three moments.

    This is Gaussian quadrature. Its error falls as the fourth power of a block's width, so blocks
    can be some twenty times wider than the bins of a histogram that is as accurate. To save
    memory, `values` is overwritten.
    """
    starts, lengths = edges[:-1], np.diff(edges)
    count = lengths if counts is None else np.add.reduceat(counts, starts)

    def average_blocks(terms: FloatArray) -> FloatArray:
        return np.add.reduceat(terms if counts is None else terms * counts, starts, axis=-1) / count

    mean = average_blocks(values)
    values -= mean.repeat(lengths, axis=-1)
    powers = values * values
    variance = average_blocks(powers)
    powers *= values
    skew_shift = average_blocks(powers) / (2 * variance + MIN_DIVISOR)
    half_distance = np.sqrt(variance + skew_shift**2)
    upper = count * (half_distance - skew_shift) / (2 * half_distance + MIN_DIVISOR)
    midpoint = mean + skew_shift
    pairs = np.array([[midpoint - half_distance, midpoint + half_distance], [count - upper, upper]])
    nodes, weights = np.moveaxis(pairs, 1, -1).reshape(2, *mean.shape[:-1], 2 * len(starts))
    return nodes, weights
