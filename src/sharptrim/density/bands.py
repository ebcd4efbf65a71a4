"""Confidence bands for a density (chapter 14).

At a point t the debiased kernel estimate is a mean of kernel values, so empirical likelihood gives
a confidence interval for its expectation. Near the Sheather-Jones bandwidth its bias is small
relative to its standard error, so that interval also covers the density.
"""

import math

import numpy as np
from scipy.integrate import cumulative_trapezoid
from scipy.ndimage import convolve1d, gaussian_filter1d, laplace, maximum_filter1d
from scipy.optimize import brentq
from scipy.special import ndtr

from sharptrim.density.lattice import DensityFunction, InferenceSample, build_lattice
from sharptrim.density.mixture import SQRT_2PI, Bounds, reflect_points
from sharptrim.likelihood.engine import compute_log_ratio
from sharptrim.numerics import FloatArray, IndexArray
from sharptrim.numerics.paths import solve_increasing
from sharptrim.numerics.pooling import find_run_edges

# Tuned by simulation. Biases are in standard errors.
BANDWIDTH_FACTOR = 0.8  # The Sheather-Jones rule can oversmooth a small multimodal sample.
ALLOWED_BIAS = 0.55  # The critical value allows for this bias.
TARGET_BIAS = 0.1  # The bandwidth shrinks where the fit, which understates bias, predicts more.
MAX_PREDICTED_BIAS = 1.0  # Limits the shrinkage, since an undersmoothed fit predicts any bias.
ROUNDING_ALLOWANCE = 1.5  # Times the fit's second derivative and the squared minimum bandwidth.
PSEUDO_COUNT = 0.1  # Of each of two pseudo-observations, which give an interval a positive length.
# A few nearby observations rarely include a large sampling weight, so their design effect is shrunk
# towards that of the whole sample. This is the variance of three observations, 3 L(0)^2.
DESIGN_PRIOR = 0.8

MAX_MULTIPLIER = 1e12  # This Lagrange multiplier puts nearly all weight on the extreme value.
KERNEL_RADIUS = 7  # In bandwidths. There the kernel is 2e-5 of its maximum.
KNOTS_PER_BANDWIDTH = 6  # The band is computed at knots, and interpolated linearly.
BIAS_WINDOW = 9  # In knots: the standard deviation of the window that averages the squared bias.
LATTICE_RADIUS = 64  # In knots: the kernel's radius, and two BIAS_WINDOWs, and a margin.
BATCH_SIZE = 1000  # Knots whose intervals are solved together, which bounds the memory.


def evaluate_kernel(u: FloatArray) -> FloatArray:
    """Return L(u), the fourth-order kernel of the debiased estimate: equation (2)."""
    gaussian = np.exp(-(u**2) / 4)
    return gaussian * (gaussian + (2 - u**2) / math.sqrt(128)) / SQRT_2PI


KERNEL_FILTER = evaluate_kernel(np.arange(-42, 43) / KNOTS_PER_BANDWIDTH) / KNOTS_PER_BANDWIDTH
ROUGHNESS = 0.368  # R(L), the integral of L^2.
ANGLE_PER_BANDWIDTH = 0.789  # sqrt(R(L') / R(L)), in equation (5).


def compute_band(
    sample: InferenceSample,
    pdf: DensityFunction,
    t: FloatArray,
    level: float,
    simultaneous: bool,
) -> tuple[FloatArray, FloatArray]:
    """Return the lower and upper confidence limits at points `t` within the bounds.

    The fitted density `pdf` only predicts the bias; the limits are not centred on it.
    """
    max_bandwidth = BANDWIDTH_FACTOR * sample.bandwidth
    step = max_bandwidth / KNOTS_PER_BANDWIDTH
    grid = build_lattice(t, sample, step, LATTICE_RADIUS)
    fitted = pdf(reflect_points(grid, sample.bounds))
    shrinkage = compute_shrinkage(sample.nodes.size * max_bandwidth * fitted)
    min_bandwidths = np.interp(grid, sample.nodes.values, sample.min_bandwidths)
    h = np.maximum(max_bandwidth * shrinkage, min_bandwidths)

    total_angles = cumulative_trapezoid(ANGLE_PER_BANDWIDTH / h, grid, initial=0)
    angles = np.diff(np.interp(np.sort(t) if simultaneous else [], grid, total_angles))
    critical_value = compute_critical_value(level, angles)

    bins, knots = bin_sample(sample, step), build_lattice(t, sample, step, 1)
    lower, upper = np.hstack(
        [
            compute_intervals(bins, sample.bounds, batch, np.interp(batch, grid, h), critical_value)
            for batch in np.array_split(knots, len(knots) // BATCH_SIZE + 1)
        ]
    )
    # No sample shows the shape within a rounding step, so the limits allow for the curvature there.
    second_differences = laplace(gaussian_filter1d(fitted, KNOTS_PER_BANDWIDTH))
    curvatures = maximum_filter1d(abs(second_differences), 4 * KNOTS_PER_BANDWIDTH + 1) / step**2
    allowance = np.interp(t, grid, ROUNDING_ALLOWANCE * min_bandwidths**2 * curvatures)
    return np.interp(t, knots, lower) - allowance, np.interp(t, knots, upper) + allowance


def compute_shrinkage(expected_counts: FloatArray) -> FloatArray:
    """Return the factor by which the bandwidth shrinks at each knot: equation (6).

    `expected_counts` is n h times the fitted density. Convolving it with L gives the bias that the
    debiased estimate would have if the fit were the true density.
    """
    bias = convolve1d(expected_counts, KERNEL_FILTER) - expected_counts
    variance = ROUGHNESS * (abs(expected_counts) + 1)
    standardized_bias = np.sqrt(gaussian_filter1d(bias**2 / variance, BIAS_WINDOW, truncate=2))
    return np.sqrt(TARGET_BIAS / standardized_bias.clip(TARGET_BIAS, MAX_PREDICTED_BIAS))


def compute_critical_value(level: float, angles: FloatArray) -> float:
    """Solve equation (5) for the bound that the signed root keeps with probability `level`.

    `angles` are those between neighbouring points; with none, the interval is pointwise. Each
    crossing probability is capped by Bonferroni's bound, which is the smaller for distant points.
    """

    def compute_excess_noncoverage(critical_value: float) -> float:
        margins = np.array([critical_value - ALLOWED_BIAS, critical_value + ALLOWED_BIAS])
        pointwise = ndtr(-margins).sum()
        crossings = angles * np.exp(-(margins**2) / 2).sum() / math.tau
        return pointwise + np.minimum(crossings, pointwise).sum() - (1 - level)

    return brentq(compute_excess_noncoverage, -1, 40)


def bin_sample(sample: InferenceSample, step: float) -> FloatArray:
    """Pool the nodes in bins of width `step`. Rows: mean, count and sum of squared weights."""
    values, counts = sample.nodes
    starts = find_run_edges(np.rint((values - sample.nodes.middle) / step))[:-1]
    bins = np.add.reduceat([values * counts, counts, sample.variances], starts, axis=1)
    bins[0] /= bins[1]
    return bins


def compute_intervals(
    bins: FloatArray, bounds: Bounds, t: FloatArray, h: FloatArray, critical_value: float
) -> FloatArray:
    """Return the limits of the empirical likelihood interval at each of `t`: equation (4).

    The arrays have a row for each point. Their columns are the bins within the kernel's radius,
    a pseudo-observation at the point, and another that is pooled with all the remaining bins.
    """
    means, sums = bins[0], bins[1:]
    starts, stops = means.searchsorted(t + np.outer([-KERNEL_RADIUS, KERNEL_RADIUS], h))
    length = np.max(stops - starts)
    windows = np.add.outer(starts.clip(max=len(means) - length), np.arange(length))

    centres = np.c_[means[windows], t]
    reflections = [2 * bound - centres for bound in bounds if math.isfinite(bound)]
    kernel_values = evaluate_kernel((t[:, None] - [centres, *reflections]) / h[:, None]).sum(axis=0)
    kernel_values = np.c_[kernel_values, 0 * t]

    pseudo_sums = np.full((2, len(t)), PSEUDO_COUNT)
    remaining_sums = sums.sum(axis=1, keepdims=True) - sums[:, windows].sum(axis=2)
    column_sums = np.dstack([sums[:, windows], pseudo_sums, pseudo_sums + remaining_sums])
    return np.array(
        [
            sign * maximize_means(sign * kernel_values, column_sums, critical_value) / h
            for sign in (-1, 1)
        ]
    )


def maximize_means(values: FloatArray, sums: FloatArray, critical_value: float) -> FloatArray:
    """Maximize the weighted mean of each row of `values`, subject to -2 log R <= critical_value^2.

    `sums` holds the counts and the sums of squared sampling weights. Sampling weights multiply the
    variance by a design effect, and the bound is multiplied by the same factor.
    """
    counts = sums[0]
    deviations = values - np.average(values, 1, counts, keepdims=True)
    variances, design_variances = np.vecdot(deviations**2, sums)
    design_effects = (design_variances + DESIGN_PRIOR) / (variances + DESIGN_PRIOR)
    distances = (values.max(axis=1, keepdims=True) - values) / np.sqrt(variances)[:, None]

    def evaluate_profile(
        multipliers: FloatArray, rows: IndexArray
    ) -> tuple[FloatArray, FloatArray]:
        """Return the signed root and the mean, for the weights that the `multipliers` give."""
        p, row_counts = 1 / (1 + multipliers[:, None] * distances[rows]), counts[rows]
        p /= np.vecdot(p, row_counts)[:, None]
        signed_roots = np.sqrt(compute_log_ratio(p, row_counts, row_counts.sum(axis=1)))
        return signed_roots, np.vecdot(p * row_counts, values[rows])

    targets = critical_value * np.sqrt(design_effects)
    return solve_increasing(evaluate_profile, targets, MAX_MULTIPLIER, tolerance=1e-3)[1]
