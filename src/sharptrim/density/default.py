"""The default estimate (chapter 15): EM from coarse and fine starts, averaged by their scores.

The functions from `compute_layout` to `weight_candidates` are the whole definition.
`fit_segments` applies it to each segment of the data, so that outliers do not disturb the rest.
"""

import math
from functools import cache, partial
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from sharptrim.density.em import iterate_em, run_e_step
from sharptrim.density.filters import peak_gain
from sharptrim.density.kernels import build_kde
from sharptrim.density.mixture import TINY, UNBOUNDED, Bounds, Mixture, compute_truncated_moments
from sharptrim.density.rules import compute_nrd0_bandwidth
from sharptrim.numerics import FloatArray
from sharptrim.numerics.pooling import Nodes, pool_nodes

# These four were tuned by simulation. The study "density_default" uses other samples.
PRIOR_COUNT = 2.0  # A kernel's least variance so far has the weight of this many observations.
PENALTY = 2.5  # Per unit of complexity, in equation (3).
HALF_PENALTY_SIZE = 5  # Small samples get a lower penalty: half, at this size.
TEMPERATURE = 3.0  # A candidate that scores this much less has 1 / e of the weight.

# Each series of kernel counts ends at a start whose score is so far below the best one.
SEARCHES = ((32, 64, 128, 256, 512), 0), ((32, 16, 8, 1), 6)
SCORED_STEPS = (0, 2, 6, 14, 30)
MIN_LONG_SIZE = 20_000  # In smaller samples, step 30 costs time and ends the search too soon.
MIN_RELATIVE_WEIGHT = 0.02  # Lighter candidates would only slow down evaluation.
MIN_CELL_COUNT = 32
MIN_WIDTH_PER_GAP = 2 / 3  # Kernels this wide, summed over a lattice, are flat to 0.03%.
MAX_OVERHANG = 3.0  # In widths. Farther outside a bound, a kernel hardly changes its shape.
MIN_TRUNCATED_VARIANCE = 1e-3  # Relative to the whole kernel's. By then it is level within bounds.
MIN_GAP_RATIO = 10  # A gap so many times the range of the observations beside it splits a sample.
RESCALED_STEPS = 8
POINT_MASS_WIDTH = 1 / 64  # As a proportion of the rule-of-thumb bandwidth.

type Resolution = tuple[FloatArray, FloatArray]  # Increasing points, and the least width at each.
EXACT = np.zeros(1), np.zeros(1)


class Candidate(NamedTuple):
    """The fit after some steps from one start, whose kernels had a typical `bandwidth`."""

    bandwidth: float
    steps: int
    score: float
    mixture: Mixture
    share: float = 1.0


get_best = partial(max, key=attrgetter("score"))


def compute_layout(data: Nodes) -> FloatArray:
    """Map the values into (-1/2, 1/2), where the kernels will be evenly spaced: equation (1)."""
    (values, counts), n = data, data.size
    lengths = np.append(0, np.sqrt(np.diff(values) * (counts[1:] + counts[:-1]))).cumsum()
    by_gap = 0.5 + (n - 1) / lengths[-1] * lengths
    centred = (by_gap + data.midranks) / n - 1  # Ranks keep a long tail in check.
    curvature = n / (n + 100)  # A large sample shows how sharply its density ends.
    return np.arcsin(curvature * centred) / (2 * np.arcsin(curvature))


def pool_by_layout(data: Nodes, layout: FloatArray, cell_count: float) -> tuple[Nodes, FloatArray]:
    """Pool `data` into `cell_count` equal cells of its `layout`; return the nodes and theirs."""
    pooled = pool_nodes(data, layout * cell_count) if len(layout) > 2 * cell_count else data
    return pooled, np.interp(pooled.values, data.values, layout)


def run_m_step(
    values: FloatArray, ratios: FloatArray, kernels: FloatArray
) -> tuple[FloatArray, ...]:
    """Return the total weight of `values` under each of `kernels`, their mean and their variance.

    `ratios` are the values' counts over the estimate, so a total times its kernel's height is N_j.
    """
    totals = ratios @ kernels
    scale = values[-1] - values[0]  # A ratio times an unscaled value could overflow.
    means = ratios * (values / scale) @ kernels / totals * scale
    squares = values[:, None] - means
    squares *= squares
    squares *= kernels
    return totals, means, ratios @ squares / totals + TINY


def compute_start(data: Nodes, layout: FloatArray, kernel_count: int) -> tuple[FloatArray, ...]:
    """Return the counts, centres and variances of kernels that are evenly spaced in the layout."""
    distances = np.subtract.outer(kernel_count * (layout + 0.5), np.arange(0.5, kernel_count))
    kernels, density = run_e_step(distances / 2, np.ones(kernel_count))
    return run_m_step(data.values, data.counts / density, kernels)


def compute_min_widths(data: Nodes, centres: FloatArray, resolution: Resolution) -> FloatArray:
    """Return the widths that keep kernels from collapsing on to a node or a rounded value."""
    gaps = np.diff(data.values, prepend=-math.inf, append=math.inf)
    local_gaps = np.interp(centres, data.values, np.minimum(gaps[1:], gaps[:-1]))
    return np.maximum(MIN_WIDTH_PER_GAP * local_gaps, np.interp(centres, *resolution))


def truncate_kernels(moments: Mixture, guess: Mixture, iteration_count: int) -> Mixture:
    """Improve on `guess` at kernels that have the means and widths of `moments` within its bounds.

    A truncated kernel can slope at a bound, where a reflected one is always level.
    """
    means, masses, deviations, (low, high) = moments
    for _ in range(iteration_count):
        mean, variance = compute_truncated_moments(guess.standardize_bounds())
        widths = deviations / np.sqrt(variance.clip(MIN_TRUNCATED_VARIANCE))
        overhang = MAX_OVERHANG * widths
        centres = np.clip(means - widths * mean, low - overhang, high + overhang)
        guess = guess._replace(centres=centres, widths=widths)
    return guess._replace(weights=masses * guess.weights / guess.masses)


def fit_start(
    data: Nodes,
    layout: FloatArray,
    kernel_count: int,
    last_step: int,
    bounds: Bounds,
    resolution: Resolution = EXACT,
) -> list[Candidate]:
    """Take steps of equation (2), with Nesterov's momentum, until the score falls."""
    (values, multiplicities), n = data, data.size
    counts, centres, variances = compute_start(data, layout, kernel_count)
    min_widths = compute_min_widths(data, centres, resolution)
    bandwidth = math.exp(counts @ np.log(variances) / (2 * n))
    candidates, prior_sums, previous = [], PRIOR_COUNT * variances, np.zeros(1)
    mixture: Mixture | None = None
    for step in range(last_step + 1):
        variances = (counts * variances + prior_sums) / (counts + PRIOR_COUNT - 1)
        prior_sums = np.minimum(prior_sums, PRIOR_COUNT * variances)
        updated = np.array([centres, np.log(variances) / 2, np.log(counts)])
        extrapolated = updated + max(step - 1, 0) / (step + 2) * (updated - previous)
        previous, centres, (widths, weights) = updated, extrapolated[0], np.exp(extrapolated[1:])
        weights /= weights.sum()
        guess, mixture = mixture, Mixture(centres, weights, np.maximum(widths, min_widths), bounds)
        if bounds != UNBOUNDED:
            mixture = truncate_kernels(mixture, guess or mixture, 2 if step else 12)

        u, heights = values[:, None] - mixture.centres, mixture.heights
        u *= 1 / mixture.widths  # Multiplying a matrix is faster than dividing it.
        kernels, density = run_e_step(u, heights)
        if step in SCORED_STEPS:
            influence = peak_gain("adaptive", step) * np.sum(weights / mixture.widths)
            complexity = influence * n / (multiplicities @ density)
            penalty = PENALTY * n / (n + HALF_PENALTY_SIZE) * complexity
            score = float(multiplicities @ np.log(density) - penalty)  # Equation (3).
            candidates.append(Candidate(bandwidth, step, score, mixture))
            if step == last_step or score < get_best(candidates).score:
                break
        totals, centres, variances = run_m_step(values, multiplicities / density, kernels)
        counts = totals * heights + TINY
    return candidates


def generate_candidates(
    data: Nodes, bounds: Bounds = UNBOUNDED, resolution: Resolution = EXACT
) -> list[Candidate]:
    """Fit finer starts while the best score rises, and then coarser ones while they are near it."""
    n, pool = data.size, cache(partial(pool_by_layout, data, compute_layout(data)))
    max_steps = SCORED_STEPS[-1 if n >= MIN_LONG_SIZE else -2]
    min_cell_count = max(MIN_CELL_COUNT, 2 * math.cbrt(n))
    candidates, best_fits = [], {}
    for kernel_counts, tolerance in SEARCHES:
        last_step = max_steps
        for kernel_count in kernel_counts:
            if kernel_count > min(n + 1e-6, len(data.values)):
                continue
            if kernel_count not in best_fits:
                # Kernels that take steps can narrow, and need more cells than those that do not.
                cell_count = max(kernel_count if last_step else kernel_count / 2, min_cell_count)
                fits = fit_start(*pool(cell_count), kernel_count, last_step, bounds, resolution)
                candidates += fits
                best_fits[kernel_count] = get_best(fits)
            best = get_best(candidates)
            if best_fits[kernel_count].score < best.score - tolerance:
                break
            if not tolerance and not best.steps:  # Steps would not improve a finer start either.
                last_step = 0
    return candidates


def weight_candidates(candidates: list[Candidate], total: float = 1.0) -> list[Candidate]:
    """Divide `total` among the candidates according to their scores: equation (4)."""
    scores = np.array([candidate.score for candidate in candidates])
    weights = np.exp((scores - scores.max()) / TEMPERATURE)
    weights[weights < MIN_RELATIVE_WEIGHT] = 0
    pairs = zip(candidates, total * weights / weights.sum(), strict=True)
    return [candidate._replace(share=float(share)) for candidate, share in pairs if share]


def combine_candidates(candidates: list[Candidate]) -> Mixture:
    """Return the weighted sum of the candidates as one mixture."""
    kernels = np.hstack([np.multiply(c.mixture[:3], [[1], [c.share], [1]]) for c in candidates])
    centres, weights, widths = kernels[:, kernels[0].argsort()]
    return Mixture(centres, weights, widths, candidates[0].mixture.bounds)


def fit_pilot(data: Nodes, kernel_count: int, bounds: Bounds) -> Mixture:
    """Return the mixture after two steps, too few for its kernels to narrow on to heaps."""
    pooled = pool_by_layout(data, compute_layout(data), MIN_CELL_COUNT)
    return combine_candidates(fit_start(*pooled, kernel_count, 2, bounds)[-1:])


def rescale_widths(data: Nodes, mixture: Mixture, factor: float) -> Mixture:
    """Return Kang's estimate with `factor` times the local widths of `mixture`.

    Scaling the mixture's own few kernels would show their spacing, and not the data.
    """
    cell_count = np.clip(2 * len(mixture.widths) / factor, MIN_CELL_COUNT, 512)
    nodes = pool_by_layout(data, compute_layout(data), cell_count)[0]
    log_widths = mixture.average_by_responsibility(np.log(mixture.widths), nodes.values)
    start = build_kde(nodes, factor * np.exp(log_widths), mixture.bounds)
    return iterate_em(nodes, start, RESCALED_STEPS)


def build_unscored(kernels: Mixture, steps: int, share: float) -> Candidate:
    """Return a candidate whose `share` is fixed, with its `kernels` reflected at the bounds."""
    return Candidate(kernels.typical_width, steps, -math.inf, kernels.reflect_kernels(), share)


def split_segments(data: Nodes) -> list[Nodes]:
    """Split `data` at gaps that dwarf the range of the n^(1/3) observations on one side."""
    values, counts = data
    ranks = Nodes(values, counts.clip(max=1)).midranks  # Ties would make any range tiny.
    offset = max(round(math.cbrt(data.size)), 5)  # A range of fewer can be tiny by chance.
    targets = ranks - offset, ranks + offset
    below, above = abs(np.interp(targets, ranks, values, math.inf, math.inf) - values)
    starts = 1 + np.flatnonzero(np.diff(values) > MIN_GAP_RATIO * np.minimum(below[:-1], above[1:]))
    return list(map(Nodes, np.split(values, starts), np.split(counts, starts), strict=True))


def fit_segments(
    data: Nodes, total: float, bounds: Bounds, resolution: Resolution, bandwidth_factor: float
) -> list[Candidate]:
    """Return the candidates whose weighted sum is the estimate, with `total` as its integral."""
    candidates = []
    for segment in split_segments(data):
        share = total * segment.size / data.size
        if len(segment.values) == 1 or segment.size < 1.5:  # It has no shape to fit.
            kernels = build_kde(segment, bandwidth_factor * compute_nrd0_bandwidth(data), bounds)
            candidates.append(build_unscored(kernels, 0, share))
            continue
        weighted = weight_candidates(generate_candidates(segment, bounds, resolution), share)
        if bandwidth_factor != 1:
            kernels = rescale_widths(segment, combine_candidates(weighted), bandwidth_factor)
            weighted = [build_unscored(kernels, RESCALED_STEPS, share)]
        candidates += weighted
    return candidates


def fit_point_masses(data: Nodes, masses: dict[float, float], bounds: Bounds) -> list[Candidate]:
    """Return a candidate with a kernel on each of `masses`, far narrower than those of `data`."""
    if not masses:
        return []
    nodes = Nodes(*np.transpose(sorted(masses.items())))
    kernels = build_kde(nodes, POINT_MASS_WIDTH * compute_nrd0_bandwidth(data), bounds)
    return [build_unscored(kernels, 0, nodes.size)]
