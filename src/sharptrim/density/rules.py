"""The classical bandwidth rules for the ordinary estimate, as R defines them (chapter 3)."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np
lazy from scipy.optimize import brentq, minimize_scalar

from sharptrim.density.kernels import build_kde
from sharptrim.density.mixture import SQRT_2PI
from sharptrim.numerics.pooling import MAX_UNPOOLED_SIZE, Nodes, compress_nodes


def compute_spreads(data: Nodes) -> tuple[float, float]:
    """Return the standard deviation, and the interquartile range or infinity if that is 0."""
    deviations = data.values - data.counts @ data.values / data.size
    lower, upper = data.compute_quantiles(np.array([0.25, 0.75]))
    sd = math.sqrt(data.counts @ deviations**2 / max(data.size - 1, 1))
    return sd, upper - lower or math.inf


def sum_pairwise_derivatives(data: Nodes, g: float, order: int) -> float:
    """Return the sum over all pairs (i, j) of the derivative phi^(order)((X_i - X_j) / g)."""
    derivatives = build_kde(data, g).evaluate_derivatives(data.values, order)[order]
    return derivatives @ data.counts * data.size * g


def compute_nrd0_bandwidth(data: Nodes) -> float:
    """Return Silverman's rule of thumb."""
    sd, iqr = compute_spreads(data)
    return 0.9 * min(sd, iqr / 1.34) * data.size**-0.2


def compute_sj_bandwidth(data: Nodes, approximate: bool = False) -> float:
    """Return Sheather and Jones's solve-the-equation bandwidth; if `approximate`, to about 1%."""
    sd, iqr = compute_spreads(data)
    n, scale = data.size, min(sd, iqr / 1.349)  # Lengths below are in units of `scale`.
    cell_width, max_unpooled_size, tolerance = (
        (scale, 0, 0.01) if approximate else (scale / 3, MAX_UNPOOLED_SIZE, 1e-9)
    )

    @cache
    def pool_octave(octave: int) -> Nodes:  # Serves every g from 2^octave to twice that.
        return compress_nodes(data, cell_width * 2.0**octave, max_unpooled_size)

    @cache
    def estimate_functional(order: int, g: float) -> float:  # The mean of that derivative of f.
        total = sum_pairwise_derivatives(pool_octave(math.floor(math.log2(g))), g * scale, order)
        return total / (n * (n - 1) * g ** (order + 1))

    fourth = estimate_functional(4, 1.24 * n ** (-1 / 7))
    sixth = estimate_functional(6, 1.23 * n ** (-1 / 9))
    pilot_factor = 1.357 * (-fourth / sixth) ** (1 / 7)

    def compute_residual(log_h: float) -> float:
        curvature = estimate_functional(4, pilot_factor * math.exp(log_h * 5 / 7))
        return log_h + math.log(2 * math.sqrt(math.pi) * n * curvature) / 5

    # Step from the oversmoothed bandwidth until the root is bracketed.
    log_h = math.log(1.144 * n**-0.2)
    step = -math.copysign(0.7, compute_residual(log_h))
    while compute_residual(log_h + step) * step < 0:
        log_h += step
    return scale * math.exp(brentq(compute_residual, log_h, log_h + step, xtol=tolerance))


def compute_ucv_bandwidth(data: Nodes) -> float:
    """Return the least-squares cross-validation bandwidth, up to the oversmoothed bound."""
    n, plug_in = data.size, compute_sj_bandwidth(data)

    def compute_criterion(multiple: float) -> float:
        h = multiple * plug_in
        nodes = compress_nodes(data, h / 3)
        roughness = sum_pairwise_derivatives(nodes, h * math.sqrt(2), 0) / math.sqrt(2)
        off_diagonal = sum_pairwise_derivatives(nodes, h, 0) - n / SQRT_2PI
        return (roughness - 2 * off_diagonal) / multiple

    # R searches down to a tenth of the bound, which one outlier can put above the minimum.
    high = min(1.144 * compute_spreads(data)[0] * n**-0.2 / plug_in, 8)
    grid = np.geomspace(min(high / 10, 1 / 2), high, 12)
    best = np.argmin([compute_criterion(multiple) for multiple in grid])
    bracket = grid.take([best - 1, best + 1], mode="clip")
    return plug_in * minimize_scalar(compute_criterion, bounds=bracket, options={"xatol": 1e-8}).x


RULES: dict[str, Callable[[Nodes], float]] = {
    "sj": compute_sj_bandwidth,
    "ucv": compute_ucv_bandwidth,
    "nrd0": compute_nrd0_bandwidth,
}
