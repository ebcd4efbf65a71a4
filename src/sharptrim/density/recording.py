"""Recovering the latent sample from recorded values (chapter 15).

Rounding and heaping move observations to favoured values, so each tied value is spread back over
the interval that it came from. Duplicated rows, weights and irregular heaps leave the counts
noisier than those of independent observations, so they are then divided by their dispersion.
"""

from typing import NamedTuple

import numpy as np
lazy from scipy.interpolate import CubicHermiteSpline, CubicSpline
lazy from scipy.ndimage import maximum_filter1d

from sharptrim.density.default import fit_pilot
from sharptrim.density.mixture import TINY, Bounds, Mixture
from sharptrim.numerics import FloatArray
from sharptrim.numerics.pooling import Nodes, merge_nodes
from sharptrim.numerics.ties import compute_gaps, get_neighbour_counts

MIN_FINE_COUNT = 20  # On fewer distinct values, the density's slope can mimic a half cell.
MAX_RANK_RADIUS = 8  # Half a value's interval holds at most this many times its count.
MIN_HEAP_Z = 1.5  # In standard errors. A missed heap does far more harm than a false one.
PILOT_KERNEL_RANGE = 12, 24  # Fewer kernels blur real modes, and more fit the heaps.
LAYER_EXPONENTS = np.linspace(0, 1, 12)  # The layers' numbers of values are a geometric sequence.
MAX_PERIOD = 12  # Of heaping, in distinct values.
EXCESS_FACTOR = 2 / 3  # Narrow modes also exceed the pilot, and the whole excess would blur them.
MIN_NODE_COUNT = 256  # Cells are subdivided until the latent sample has this many nodes.

MIN_BLOCK_COUNT = 10  # In fewer blocks, noise cannot be told from the density's shape.
WINDOW_RADIUS = 128  # The dispersion is estimated from this many values on each side of the middle.
NULL_MEDIAN = 0.4  # That of chi-squared is 0.45, and the minimum over the lags lowers it.
MIN_DISPERSION = 1.5  # A smaller estimate is within the sampling error of 1.
DISPERSION_MARGIN = 6  # Over the root of the number of values: the estimate's relative error.


class LatentSample(NamedTuple):
    """The sample before recording, in two versions with the same values."""

    smooth: Nodes  # A spline gives the shape within each cell, which is the more accurate.
    flat: Nodes  # The density is constant within each cell, so it cannot overshoot beside a jump.
    steps: FloatArray  # The mean rounding step at each value.


def recover_latent_sample(data: Nodes, unit_weights: FloatArray, bounds: Bounds) -> LatentSample:
    """Spread the tied values of `data`, and divide the counts by their dispersion.

    `unit_weights` is the count of one observation at each value: 1 without sampling weights.
    """
    is_tied = data.counts > 1.001 * unit_weights
    unchanged = LatentSample(data, data, 0 * data.values)
    if is_tied.sum() < 2:
        return unchanged
    data = adjust_boundary_counts(data, bounds)
    tied, n = restore_lattice(data.select(is_tied)), data.size
    dispersion = estimate_dispersion(tied)
    if dispersion > 1 and not is_tied.all():  # The untied values may complete the grid.
        dispersion = min(dispersion, estimate_dispersion(data, threshold=1))
    if dispersion == 1 and data.counts.max() < n**0.5 / 2:
        return unchanged  # So few ties are lost in the sampling error of the cdf.

    edges, cumulative, steps, is_heaped = spread_ties(tied, data, bounds)
    values, fine_counts = subdivide_cells(edges, cumulative)
    values = blur_ends(values, edges[[0, -1]], steps[[0, -1]], bounds)
    smooth, flat = (merge_nodes(Nodes(values, row), data.select(~is_tied)) for row in fine_counts)

    block_count = count_blocks(data)
    if is_heaped and block_count > MIN_BLOCK_COUNT:
        # Irregular heaps leave lumps, which show in the lengths of blocks of equal count.
        ranks = np.linspace(0, n, block_count + 2)[1:-1]
        blocks = Nodes(np.interp(ranks, smooth.midranks, smooth.values), np.gradient(ranks))
        residual = estimate_dispersion(blocks, threshold=1, lag_quantile=0.25)
        max_dispersion = data.counts @ (data.counts / unit_weights) / n  # One observation a value.
        dispersion = min(max(dispersion, residual), max_dispersion)
    else:
        dispersion = 1
    return LatentSample(
        Nodes(smooth.values, smooth.counts / dispersion),
        Nodes(flat.values, flat.counts / dispersion),
        np.interp(smooth.values, tied.values, steps * tied.size / n),
    )


def count_blocks(data: Nodes) -> int:
    """Return the sample size over the count at the value of a typical observation."""
    return round(data.size**2 / (data.counts @ data.counts))


def adjust_boundary_counts(data: Nodes, bounds: Bounds) -> Nodes:
    """Halve a count on a bound if it stands for a whole cell, half of which lies outside.

    So it does for ages and counts. A measurement that cannot pass the bound fills half a cell,
    and on a fine grid it has about half the count of its neighbour.
    """
    values, counts = data
    is_on_bound = np.abs(values[:, None] - bounds).min(axis=1) < 1e-6 * np.diff(values).min()
    is_whole_cell = (counts > 0.75 * get_neighbour_counts(data)) | (len(values) < MIN_FINE_COUNT)
    return Nodes(values, np.where(is_on_bound & is_whole_cell & (counts > 1), counts / 2, counts))


def restore_lattice(tied: Nodes) -> Nodes:
    """Move `tied` on to evenly spaced values, if all lie within a third of a step of them.

    This undoes the second rounding of converted units, as of whole inches to whole centimetres.
    """
    values, counts = tied
    gaps = np.diff(values)
    mean_gap = np.average(gaps, weights=counts[1:] * counts[:-1])
    index = np.append(0, np.rint(gaps / mean_gap).clip(1).cumsum())
    index -= index.mean()
    step = index @ values / (index @ index)  # The least-squares slope.
    lattice = values.mean() + step * index
    return Nodes(lattice, counts) if np.abs(lattice - values).max() < step / 3 else tied


def spread_ties(
    tied: Nodes, data: Nodes, bounds: Bounds
) -> tuple[FloatArray, FloatArray, FloatArray, bool]:
    """Spread the `tied` part of `data` over cells that extend half way to each neighbour.

    Return the cells' edges, the cumulative count at them, the mean rounding step at each tied
    value, and whether there were heaps to spread beyond their own cells.
    """
    values, counts = tied
    max_radii = compute_max_radii(tied, data)
    radii = np.minimum(compute_gaps(values) / 2, max_radii)
    lower, upper = np.clip([values - radii[0], values + radii[1]], *bounds)
    ends, lengths, steps = np.ravel([lower, upper], "F"), upper - lower, 2 * radii.min(axis=0)
    is_distinct = np.diff(ends, prepend=-np.inf) > 1e-6 * steps.repeat(2)  # Beyond round-off.
    edges = ends[is_distinct]
    if not has_heaps(counts, lengths):
        return edges, accumulate_counts(counts)[is_distinct], steps, False

    pilot = fit_pilot(data, np.clip(count_blocks(tied), *PILOT_KERNEL_RANGE), bounds)
    density = data.size * pilot.pdf(values) + 1e-200
    widths = counts / density  # Equation (5).
    # The highest heaps lie on every grid, so their width beyond noise shows the mean step.
    excesses = np.minimum(widths - lengths - 2 * np.sqrt(counts) / density, 2 * max_radii)
    mean_steps = steps + EXCESS_FACTOR * maximum_filter1d(excesses.clip(0), MAX_PERIOD + 1)
    # Where the step changes, as in 99, 100, 110, a large count only fills a large cell.
    is_step_change = (lengths > 2.5 * steps) & (widths < 1.5 * lengths)
    max_radii = np.where(is_step_change, steps / 2, max_radii)
    return edges, spread_layers(tied, widths, max_radii, edges, pilot), mean_steps, True


def compute_max_radii(tied: Nodes, data: Nodes) -> FloatArray:
    """Return how far each tied value may be spread, so that none crosses a gap in the `data`."""
    values, ranks = data.values, data.midranks
    offsets = np.outer([-MAX_RANK_RADIUS, MAX_RANK_RADIUS], tied.counts)
    margin = 5 * np.median(np.diff(tied.values))  # Beyond the data, room for heaps ten steps apart.
    targets = np.interp(tied.values, values, ranks) + offsets
    limits = np.interp(targets, ranks, values, values[0] - margin, values[-1] + margin)
    return np.abs(limits - tied.values).min(axis=0)


def compute_curvatures(heights: FloatArray, variances: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the second differences of log `heights`, and their variances from the logs'."""
    return np.diff(np.log(heights), 2), np.convolve(variances, [1, 4, 1])[2:-2]


def has_heaps(counts: FloatArray, lengths: FloatArray) -> bool:
    """Whether the log count per length is convex, beyond noise, in two separate intervals."""
    curvatures, variances = compute_curvatures(counts / lengths, 1 / counts)
    is_convex = curvatures > MIN_HEAP_Z * np.sqrt(variances)
    return bool(np.sum(np.diff(is_convex, prepend=False) & is_convex) >= 2)


def accumulate_counts(counts: FloatArray) -> FloatArray:
    """Return the cumulative count at the lower and upper end of each interval, interleaved."""
    return np.concat([[0], counts.cumsum().repeat(2)[:-1]])


def spread_layers(
    tied: Nodes, widths: FloatArray, max_radii: FloatArray, edges: FloatArray, pilot: Mixture
) -> FloatArray:
    """Return the cumulative count at `edges` once the heaps have been spread.

    The `widths` are cut into horizontal layers. The values that reach the middle of a layer form a
    grid. Each spreads its part of the layer half way to its nearer neighbour in that grid, and as
    far on the other side, in proportion to the `pilot`.
    """
    # The bottom layer has every value, and the top one has three, the fewest that make a grid.
    grid_sizes = np.rint(3 * (len(widths) / 3) ** LAYER_EXPONENTS).astype(int)
    levels = np.unique(np.sort(widths)[-grid_sizes])[:, None]
    thicknesses = np.diff(levels, axis=0, prepend=0)
    layers = thicknesses * (widths >= levels - thicknesses / 2)
    probabilities = pilot.cdf(edges) + 1e-9 * np.arange(len(edges))  # Strictly increasing.
    cumulative = 0 * edges
    for counts in layers * tied.counts / layers.sum(axis=0):
        index = counts.nonzero()
        grid = tied.values[index]
        radii = np.minimum(compute_gaps(grid).min(axis=0) / 2, max_radii[index])
        ends = np.interp(np.ravel([grid - radii, grid + radii], "F"), edges, probabilities)
        cumulative += np.interp(probabilities, ends, accumulate_counts(counts[index]))
    return cumulative


def subdivide_cells(edges: FloatArray, cumulative: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return fine nodes, and their counts by cubic and by linear interpolation of `cumulative`."""
    part_count, indices = MIN_NODE_COUNT // len(edges) + 1, np.arange(len(edges))
    t = np.interp(np.arange(indices[-1] * part_count + 1) / part_count, indices, edges)
    # Hyman's filter: a cubic is monotone if its end slopes are from 0 to 3 times its mean slope.
    max_slopes = 3 * np.min(compute_gaps(cumulative) / compute_gaps(edges), axis=0)
    slopes = CubicSpline(edges, cumulative, bc_type="natural")(edges, 1).clip(0, max_slopes)
    spline = CubicHermiteSpline(edges, cumulative, slopes)
    counts = np.diff([spline(t), np.interp(t, edges, cumulative)])
    is_used = counts.min(axis=0) > 1e-13 * cumulative[-1]
    return (t[1:] + t[:-1])[is_used] / 2, counts[:, is_used]


def blur_ends(
    values: FloatArray, ends: FloatArray, steps: FloatArray, bounds: Bounds
) -> FloatArray:
    """Move `values` so that a jump at each of the two `ends` becomes a logistic cdf.

    Smooth kernels would oscillate beside the jump. No value moves by two `steps`, so an end that
    is nearer to its bound is left as it is.
    """
    scales = steps / 4
    distances = np.abs(values[:, None] - ends) / scales + 1e-3
    has_room = np.abs(ends - bounds) > 2 * steps
    return values + np.log1p(-np.exp(-distances)) @ (has_room * scales * [1, -1])


def estimate_dispersion(
    data: Nodes, threshold: float = MIN_DISPERSION, lag_quantile: float = 0
) -> float:
    """Return an upper limit for the dispersion of equation (6) if that passes `threshold`, or 1.

    Heaping repeats, so a difference of curvatures cancels it if the lag is its period. Noise
    cancels at no lag, so by default the lag with the least median is used; a larger `lag_quantile`
    counts periodic variation too. Each gap is paired with the count on either side, and the lags
    wrap around.
    """
    start = max(len(data.values) // 2 - WINDOW_RADIUS, 0)
    values, counts = np.array(data)[:, start : len(data.values) - start]
    if (value_count := len(values)) < MIN_BLOCK_COUNT:
        return 1
    counts, gaps = np.append(counts[:-1], counts[1:]), np.tile(np.diff(values) + TINY, 2)
    # The variance of the log of a gamma variable is about 1 / counts, but 1.64 for one observation.
    curvatures, variances = compute_curvatures(counts / gaps, (1 + 0.64 / counts) / counts)
    lags = np.arange(1, min(MAX_PERIOD, value_count // 3) + 1)
    lagged = np.add.outer(lags, np.arange(len(curvatures))) % len(curvatures)
    squares = (curvatures[lagged] - curvatures) ** 2 / (variances[lagged] + variances)
    medians = np.sort(squares)[:, len(curvatures) // 2]
    estimate = np.sort(medians)[int(lag_quantile * len(lags))] / NULL_MEDIAN
    return estimate * (1 + DISPERSION_MARGIN / value_count**0.5) if estimate > threshold else 1
