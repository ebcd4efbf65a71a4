"""Ranks of two samples in the pooled data, and the check that both hold scores."""

from collections.abc import Sequence

import numpy as np

from sharptrim.numerics import FloatArray, IndexArray
from sharptrim.numerics.pooling import Nodes
from sharptrim.numerics.ties import is_tied, merge_round_off

MAX_RELATIVE_GAP = 1e-3  # Except beside 0, values with a larger relative difference are not tied.
MAX_RATING_COUNT = 11  # Distinct values on a rating scale from 0 to 10.
MAX_UNTHINNED_SIZE = 50_000
BLOCKS_PER_ERROR = 20  # Blocks of a thinned sample in one standard error of a proportion.


def thin_sample(x: FloatArray) -> tuple[FloatArray, IndexArray | None]:
    """Return the middle value and the size of each block of ranks; a short sample is unchanged.

    On the arcsine scale every proportion has the standard error 1 / (2 sqrt(n)). So the blocks are
    equal on that scale, which makes them single values in the tails.
    """
    if (n := len(x)) <= MAX_UNTHINNED_SIZE:
        return x, None
    angles = np.linspace(0, np.pi / 2, int(np.pi * np.sqrt(n) * BLOCKS_PER_ERROR))
    edges = np.unique(np.rint(n * np.sin(angles) ** 2)).astype(int)
    sizes = np.diff(edges)
    return np.sort(x)[edges[:-1] + sizes // 2], sizes


def tabulate_ranks(
    samples: Sequence[FloatArray], counts: Sequence[IndexArray | None] = (None, None)
) -> tuple[FloatArray, list[IndexArray], FloatArray]:
    """Return two samples' distinct values, each entry's index among them, and a table of counts.

    The table has a row for each sample, in which an entry stands for `counts` observations. Values
    that differ only by round-off are tied. Scores such as 1e-30 and 1e-20 stay distinct, however
    large the other scores are.
    """
    values, pooled_ranks = np.unique(np.concat(samples), return_inverse=True)
    run_lengths = merge_round_off(Nodes(values, np.ones_like(values))).counts
    if len(run_lengths) < len(values):
        previous = np.roll(values, 1)
        is_distinct = (values - previous > MAX_RELATIVE_GAP * abs(values)) & ~is_tied(
            previous, values
        )
        is_distinct[(run_lengths.cumsum() - run_lengths).astype(int)] = True
        values, pooled_ranks = values[is_distinct], is_distinct.cumsum()[pooled_ranks] - 1
    ranks = np.split(pooled_ranks, [len(samples[0])])
    table = [
        np.bincount(rank, count, len(values)) for rank, count in zip(ranks, counts, strict=True)
    ]
    return values, ranks, np.array(table, float)


def check_not_labels(x: FloatArray, y: FloatArray) -> None:
    """Refuse class labels and their scores, in either order, as in scikit-learn's metrics.

    Labels take two values and are as long as the scores. Two samples of counts or ratings can do
    so by chance, so the scores must take more values than a rating scale has. Fewer suffice if
    the first argument is 0 or 1, as cases seldom are when the controls score higher.
    """
    for labels, scores in (x, y), (y, x):
        classes = negative, positive = labels.min(), labels.max()
        max_value_count = 3 if labels is x and positive == 1 else MAX_RATING_COUNT
        could_be_labels = (
            len(x) == len(y) and negative < positive and np.isin(labels, classes).all()
        )
        if could_be_labels and len(np.union1d(classes, scores)) > max_value_count:
            raise ValueError(
                "expected the scores of the cases and the scores of the controls, got class labels "
                f"and scores; pass scores[labels == {positive:g}], scores[labels == {negative:g}]"
            )
