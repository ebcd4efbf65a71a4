"""Choosing one bandwidth, or a number of steps, by the risk: equation (2) of chapter 3."""

import math

import numpy as np

from sharptrim.density.em import iterate_em
from sharptrim.density.filters import peak_gain
from sharptrim.density.kernels import build_kde
from sharptrim.density.methods import apply_method
from sharptrim.density.mixture import Bounds, Mixture
from sharptrim.density.moves import FourthOrderMixture
from sharptrim.density.rules import compute_sj_bandwidth
from sharptrim.numerics import FloatArray
from sharptrim.numerics.pooling import Nodes, compress_nodes

PENALTY = 2.5  # 2 would make the risk unbiased, but undersmoothing does more harm.
FOLD_COUNT = 10


def compute_roughness(mixture: Mixture) -> float:
    """Return the integral of the squared estimate: two kernels convolve to one sqrt 2 as wide."""
    convolved = mixture.scale_widths(math.sqrt(2)).reflect_kernels()
    coefficients = [1, 0, -1 / 2, 0, 1 / 16] if isinstance(mixture, FourthOrderMixture) else [1]
    derivatives = convolved.evaluate_derivatives(mixture.centres, len(coefficients) - 1)
    return coefficients @ derivatives @ mixture.weights


def estimate_risk(data: Nodes, mixture: Mixture) -> tuple[float, float]:
    """Return the integral of f^2 less twice the mean of f over `data`, and that integral."""
    roughness = compute_roughness(mixture)
    return roughness - 2 * mixture.reflect_kernels().pdf(
        data.values
    ) @ data.counts / data.size, roughness


def build_bandwidth_grid(data: Nodes) -> FloatArray:
    """Return three bandwidths an octave, from just below the Sheather-Jones bandwidth."""
    exponents = np.arange(-2, 4 + math.log10(data.size)) / 3
    return compute_sj_bandwidth(data, approximate=True) * 2**exponents


def evaluate_risks(
    train: Nodes, test: Nodes, grid: FloatArray, method: str, steps: int, bounds: Bounds
) -> FloatArray:
    """Fit `train` at each bandwidth of `grid`; return the two rows of `estimate_risk` on `test`."""
    train, test = (compress_nodes(part, grid[0] / 2, 0) for part in (train, test))
    fits = (apply_method(compress_nodes(train, h / 2, 0), method, h, steps, bounds) for h in grid)
    return np.transpose([estimate_risk(test, mixture) for mixture in fits])


def choose_bandwidth(data: Nodes, method: str, steps: int, bounds: Bounds) -> float:
    """Average log h over a grid, favouring low risk; the minimiser alone would be much noisier."""
    grid, n = build_bandwidth_grid(data), data.size
    risks, roughness = evaluate_risks(data, data, grid, method, steps, bounds)
    risks += PENALTY * peak_gain(method, steps) / (n * grid)
    weights = np.exp(-n * (risks - risks.min()) / (2 * roughness[risks.argmin()]))
    return math.exp(np.average(np.log(grid), weights=weights))


def choose_steps(data: Nodes, h: float, bounds: Bounds) -> int:
    """Double the number of EM steps, from 1 up to 64, for as long as the risk falls."""
    data = compress_nodes(data, h / 2)
    mixture, min_risk = build_kde(data, h, bounds), math.inf
    for steps in 1, 2, 4, 8, 16, 32, 64:
        mixture = iterate_em(data, mixture, steps - steps // 2)
        penalty = PENALTY * peak_gain("em", steps) / (data.size * h)
        risk = estimate_risk(data, mixture)[0] + penalty
        if risk >= min_risk:
            return steps // 2
        min_risk = risk
    return steps


def choose_cv_bandwidth(data: Nodes, method: str, steps: int, bounds: Bounds) -> float:
    """Return the bandwidth that best predicts values which took no part in the sharpening."""
    # The folds are random, but the same for any order, units or direction of the data.
    direction = 1 if data.counts @ (data.values - data.middle) >= 0 else -1
    counts = np.diff(np.rint(data.counts[::direction].cumsum() + 1e-6), prepend=0).astype(int)
    folds = np.random.default_rng(0).multinomial(counts, np.full(FOLD_COUNT, 1 / FOLD_COUNT))
    grid = build_bandwidth_grid(data)
    total = 0
    for held_out in folds.T[:, ::direction]:
        parts = counts[::direction] - held_out, held_out
        train, test = (Nodes(data.values, part).select(part > 0) for part in parts)
        if train.size and test.size:
            total += test.size * evaluate_risks(train, test, grid, method, steps, bounds)[0]
    return grid[np.argmin(total)]
