"""The modes of a fitted density, and tests of their number (chapter 14).

Smoothing with a normal kernel never adds a mode, so the tests use the ordinary kernel estimate.
The statistic for a k-th mode is the k-th largest prominence of that estimate's square root. Its
null distribution is simulated from the nearest curve with k - 1 modes.
"""

from functools import partial
from itertools import pairwise

import numpy as np
from scipy.ndimage import gaussian_filter, gaussian_filter1d
from scipy.optimize import isotonic_regression
from scipy.signal import find_peaks

from sharptrim.density.lattice import (
    DensityFunction,
    InferenceSample,
    build_kernel_grid,
    build_lattice,
)
from sharptrim.density.mixture import Mixture
from sharptrim.density.recording import accumulate_counts
from sharptrim.numerics import FloatArray, IndexArray
from sharptrim.numerics.ties import compute_gaps

BINS_PER_BANDWIDTH = 2
ANCHOR_COUNT = 128
LATTICE_RADIUS = 6  # In bins, on each side of an anchor.
COUNT_OFFSET = 0.1  # Added under the square root, which does not stabilize the variance near 0.
# The isotonic fit slopes where the true density may be constant, so it yields too few spurious
# modes. The variance of the simulated counts is multiplied by this factor to compensate.
VARIANCE_INFLATION = 1.1
BATCH_SIZE = 100
MAX_SIMULATIONS = 500  # The smallest p-value is 1 / 501.
MAX_EXCEEDANCES = 30  # With this many, the p-value cannot end below 0.05, so the simulation stops.
MAX_PVALUE = 0.5  # After a larger p-value the remaining modes are not tested, and get 1.

smooth_counts = partial(gaussian_filter1d, sigma=BINS_PER_BANDWIDTH)


def locate_modes(pdf: DensityFunction, mixture: Mixture) -> FloatArray:
    """Return the local maxima of `pdf`, the density of `mixture`, in increasing order."""
    t = build_kernel_grid(mixture)
    indices = find_peaks(np.pad(perturb_ties(pdf(t)), 1), height=0)[0] - 1
    locations = t[indices]
    below, above = t.take([indices - 1, indices + 1], mode="clip") - locations
    offsets = np.linspace(below, above, 33)
    for magnification in 1, 16, 256:
        candidates = locations + offsets / magnification
        locations = np.choose(pdf(candidates).argmax(axis=0), candidates)
    return locations


def perturb_ties(heights: FloatArray) -> FloatArray:
    """Add a negligible slope to each row, so that round-off cannot split a plateau into modes."""
    return heights * (1 + 1e-9 * np.arange(heights.shape[-1]))


def compute_mode_pvalues(
    sample: InferenceSample,
    locations: FloatArray,
    heights: FloatArray,
    rng: np.random.Generator,
) -> tuple[IndexArray, FloatArray]:
    """Sort the fit's modes by decreasing prominence. Return that order, and the p-values in it."""
    centres, counts, dispersions = build_histogram(sample)
    # The square root of a weighted count has a variance proportional to its dispersion.
    prominences = compute_prominences(counts[None])[0] / np.sqrt(dispersions)
    mode_bins = np.argsort(-prominences)[: np.count_nonzero(prominences)]

    # Assign each mode of the kernel estimate to the highest of the fit's modes under its kernel.
    distances = (centres[mode_bins, None] - locations) / sample.bandwidth
    assignments = np.argmax(np.log(heights) - distances**2 / 2, axis=1)
    statistics = np.zeros(len(locations))
    np.maximum.at(statistics, assignments, prominences[mode_bins])
    order = np.lexsort([-heights, -statistics])

    # The simulation smooths the null curve again, which would shorten a plateau of a few rounding
    # steps and give too few spurious modes. So this smoothing omits what spreading has done.
    curve = gaussian_filter(counts, BINS_PER_BANDWIDTH * (1 - sample.rounding_ratio))
    pvalues, simulated = np.append(0, np.ones(len(order) - 1)), np.array([np.inf])
    for k in range(1, np.count_nonzero(statistics)):
        statistic = statistics[order[k]]
        # A null curve with more modes yields smaller spurious ones. So if the statistic exceeds
        # every value of the previous simulation, that simulation is reused.
        if statistic <= simulated.max():
            null_counts = fit_null_curve(curve, np.sort(mode_bins[:k]))
            simulated = simulate_statistics(null_counts, dispersions, k, statistic, rng)
        pvalues[k] = max(pvalues[k - 1], np.append(simulated >= statistic, True).mean())
        if pvalues[k] > MAX_PVALUE:
            break
    return order, pvalues


def build_histogram(sample: InferenceSample) -> tuple[FloatArray, ...]:
    """Return the bins' centres, their counts per `step`, and each count's variance over its mean.

    Each node is spread over one `step` plus its rounding interval, but at most half way to each
    neighbour, so that rounded values do not alias with the bins. The bins are one `step` wide near
    the anchors, whose spacing is proportional to 1 / sqrt(density). Between those runs, which
    usually overlap, there is one wider bin. So a gap or a heavy tail adds few bins.
    """
    (values, counts), step = sample.nodes, sample.bandwidth / BINS_PER_BANDWIDTH
    spans = np.minimum(compute_gaps(values), step + 4 * sample.min_bandwidths).T
    endpoints = np.clip(values[:, None] + spans * [-0.5, 0.5], *sample.bounds).ravel()

    lengths = np.sqrt(spans.sum(axis=1) * counts)
    positions = np.linspace(0, lengths.sum(), ANCHOR_COUNT)
    anchors = np.interp(positions, lengths.cumsum() - lengths / 2, values)
    edges = np.unique(
        build_lattice(anchors, sample, step, LATTICE_RADIUS).clip(*endpoints[[0, -1]])
    )
    widths = np.maximum(np.diff(edges) / step, 0.5)  # Limits the noise of a narrow outermost bin.

    cumulative = [
        np.interp(edges, endpoints, accumulate_counts(row)) for row in (counts, sample.variances)
    ]
    bin_sums = np.diff(cumulative) / widths
    means, variances = smooth_counts(bin_sums) + COUNT_OFFSET
    dispersions, centres = variances / means, (edges[1:] + edges[:-1]) / 2
    # Count in units of the largest sampling weight, so that COUNT_OFFSET is not negligible there.
    return centres, bin_sums[0] / dispersions.max(), dispersions / dispersions.max()


def compute_prominences(counts: FloatArray) -> FloatArray:
    """Return the prominence of each bin in each row of `counts`: equation (7), or 0 off a mode."""
    roots = perturb_ties(np.sqrt(smooth_counts(counts, mode="constant") + COUNT_OFFSET))
    # Pad the rows with 0 and separate them with inf, for one `find_peaks` call.
    padded = np.pad(roots, [(0, 0), (2, 1)])
    padded[:, 0] = np.inf
    indices, properties = find_peaks(padded.ravel(), height=(0, roots.max()), prominence=0)
    prominences = np.zeros(padded.shape)
    prominences.flat[indices] = properties["prominences"]
    return prominences[:, 2:-1]


def fit_null_curve(curve: FloatArray, mode_bins: IndexArray) -> FloatArray:
    """Return the least-squares fit to `curve` that is monotone between its modes and antimodes."""
    antimode_bins = [left + curve[left:right].argmin() for left, right in pairwise(mode_bins)]
    segments = np.split(curve, np.sort([*mode_bins, *antimode_bins]))
    return np.hstack(
        [
            isotonic_regression(segment, increasing=index % 2 == 0).x
            for index, segment in enumerate(segments)
        ]
    )


def simulate_statistics(
    null_counts: FloatArray,
    dispersions: FloatArray,
    mode_count: int,
    statistic: float,
    rng: np.random.Generator,
) -> FloatArray:
    """Simulate the largest prominence after the first `mode_count`, from scaled Poisson counts.

    Sampling stops early once MAX_EXCEEDANCES values have reached the observed `statistic`.
    """
    simulated, scales = np.empty(0), VARIANCE_INFLATION * dispersions
    while np.sum(simulated >= statistic) < MAX_EXCEEDANCES and len(simulated) < MAX_SIMULATIONS:
        counts = scales * rng.poisson(null_counts / scales, (BATCH_SIZE, len(scales)))
        prominences = compute_prominences(counts) / np.sqrt(dispersions)
        simulated = np.append(simulated, np.sort(prominences)[:, ~mode_count])
    return simulated
