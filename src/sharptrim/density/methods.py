"""Running any method at a given bandwidth, on as few nodes as accuracy allows."""

from typing import Literal, get_args

import numpy as np

from sharptrim.density.em import iterate_em
from sharptrim.density.kernels import build_kde
from sharptrim.density.mixture import TINY, Bounds, Mixture, reflect_points
from sharptrim.density.moves import MOVES, FourthOrderMixture, build_multiplicative
from sharptrim.density.squarem import MAX_STEPS, run_squarem
from sharptrim.numerics import FloatArray
from sharptrim.numerics.pooling import Nodes, compress_nodes, count_values, merge_nodes

type Method = Literal[
    "em",
    "kde",
    "explicit",
    "choi-hall",
    "order6",
    "local-likelihood",
    "fourth-order",
    "multiplicative",
]
METHODS = get_args(Method.__value__)
MAX_COARSE_STEPS = 16  # More steps separate neighbouring values, which then need finer cells.
UNTIL_CONVERGED = MAX_STEPS + 1  # Stands for iterations="converge" among the numbers of steps.
MAX_WORK = 10**8  # Steps times nodes.


def apply_method(data: Nodes, method: str, h: float, steps: int, bounds: Bounds) -> Mixture:
    """Return the kernels of any method, before their reflection."""
    kde = build_kde(data, h, bounds)
    if method == "multiplicative":
        return build_multiplicative(kde)
    if method == "fourth-order":
        return FourthOrderMixture(*kde)
    if method in MOVES:
        return kde._replace(centres=reflect_points(MOVES[method](kde), bounds))
    return iterate_em(data, kde, steps)


def run_method(
    sample: Nodes, method: str, h: float, steps: int, bounds: Bounds
) -> tuple[Nodes, Mixture, int, bool | None]:
    """Pool `sample` and apply `method`. `steps` may be UNTIL_CONVERGED.

    Return the nodes, the kernels before their reflection, the number of steps taken and
    whether EM converged.
    """
    data = compress_nodes(sample, h / (6 if steps <= MAX_COARSE_STEPS else 16))
    if steps == UNTIL_CONVERGED:
        return data, *run_squarem(data, build_kde(data, h, bounds))
    if steps * len(data.values) > MAX_WORK:
        raise ValueError(
            f"at this bandwidth the data fill {len(data.values):,} nodes, and iterations times "
            f"nodes is limited to {MAX_WORK:,}; use fewer iterations or a larger bandwidth"
        )
    return data, apply_method(data, method, h, steps, bounds), steps, None


def move_by_em(x: FloatArray, data: Nodes, h: float, steps: int, bounds: Bounds) -> FloatArray:
    """Return where EM on `data` moves the values `x`, which were pooled into those nodes.

    Many steps can send the values of one cell to different atoms. So they are followed by much
    finer kernels of negligible weight, which move as any other and have no effect on the rest.
    """
    probes = compress_nodes(count_values(x, np.full(x.size, TINY)), h / 64)
    start = build_kde(merge_nodes(data, probes), h, bounds)
    return x + np.interp(x, start.centres, iterate_em(data, start, steps).centres - start.centres)
