"""A sample as the estimators see it: counted into nodes, with the recording undone."""

from typing import NamedTuple

import numpy as np

from sharptrim.density.mixture import Bounds
from sharptrim.density.recording import LatentSample, recover_latent_sample
from sharptrim.numerics import FloatArray, ties
from sharptrim.numerics.binning import CHUNK_SIZE, PROBE_SIZE, count_or_bin_values, draw_probe
from sharptrim.numerics.pooling import Nodes, merge_nodes

MAX_MAGNITUDE = 1e80  # Cubes of lengths, and of their reciprocals, must not overflow.
MIN_BANDWIDTH_PER_STEP = 2 / 3  # Kernels this wide, summed over a lattice, are flat to 0.03%.
MIN_REFUSED_COUNT = 8  # In a small sample, fewer ties can be a fifth of the data by chance.
MAX_CATEGORY_COUNT = 11  # As in a rating from 0 to 10.


class DensitySample(NamedTuple):
    """The data of a fit.

    Attributes
    ----------
    recorded : Nodes
        The distinct values, or fine bins of a very large sample. Sampling weights are scaled to
        add up to Kish's effective size.
    unit_weights : ndarray
        The count of one observation at each of `recorded`: 1 without sampling weights.
    latent : LatentSample
        The sample before rounding and heaping, without the point masses.
    nodes : Nodes
        The latent sample with the point masses. Its counts add up to the effective sample size.
    bounds : (float, float)
        The limits of the values, infinite where there is none.
    min_bandwidths : ndarray
        At each of `nodes`, the least bandwidth that smooths over the rounding, or 0.
    point_masses : dict
        Each value that holds a point mass, with its proportion of the sample.
    """

    recorded: Nodes
    unit_weights: FloatArray
    latent: LatentSample
    nodes: Nodes
    bounds: Bounds
    min_bandwidths: FloatArray
    point_masses: dict[float, float]

    @property
    def min_bandwidth(self) -> float:
        """The value of `min_bandwidths` at the median."""
        return float(np.interp(self.nodes.size / 2, self.nodes.midranks, self.min_bandwidths))

    def remove_point_masses(self) -> Nodes:
        """Return the latent sample, which omits the point masses lest they attract a bandwidth.

        A point mass that holds a fifth of the data is refused, and so is any majority value.
        """
        (values, counts), n = self.recorded, self.recorded.size
        top_count, value = counts.max(), values[counts.argmax()]
        is_large_mass = value in self.point_masses and top_count >= max(n / 5, MIN_REFUSED_COUNT)
        if is_large_mass or top_count > max(n / 2, 2):
            advice = f"Report that fraction, and fit the rest with x[x != {value:.10g}]"
            if len(values) <= MAX_CATEGORY_COUNT and np.allclose(np.diff(values, 2), 0):
                advice = (
                    f"Its {len(values)} values look like ratings or counts, which have no "
                    "density: draw a bar chart of their frequencies, or pass a bandwidth"
                )
            raise ValueError(
                f"x has a point mass: {top_count:,.0f} of its {n:,.0f} values equal "
                f"{value:.10g}, so no bandwidth can be chosen. {advice}"
            )
        return self.latent.smooth


def build_sample(
    x: FloatArray,
    weights: FloatArray | None,
    is_sampling: bool,
    bounds: Bounds,
    bin_width: float | None,
) -> DensitySample:
    """Count `x` into nodes. `weights` are frequencies or, if `is_sampling`, sampling weights."""
    if weights is not None and not weights.all():
        x, weights = x[weights > 0], weights[weights > 0]
    recorded = count_or_bin_values(x, weights, bin_width)
    first, last = recorded.values[[0, -1]]
    if ties.is_tied(first, last):
        raise ValueError(f"the values of x are all equal, to {first:g}, so they have no density")
    if max(-first, last) > MAX_MAGNITUDE or last - first < 1 / MAX_MAGNITUDE:
        raise ValueError(f"x runs from {first:g} to {last:g}; rescale it to less extreme units")
    values, counts = ties.merge_readings(recorded)

    unit_weights = np.ones(len(values))  # The count of one observation at each value.
    if weights is not None and is_sampling:
        squared = count_or_bin_values(x, weights * weights, bin_width)
        nearest = (values[1:] + values[:-1]).searchsorted(2 * squared.values)
        scale = recorded.size / squared.size  # The counts will add up to (sum w)^2 / sum w^2.
        unit_weights = scale * np.bincount(nearest, squared.counts, len(values)) / counts
        counts = scale * counts
    nodes = recorded = Nodes(values, counts)
    latent, point_masses = LatentSample(recorded, recorded, 0 * values), {}

    # Bins look like ties, so a subsample of a binned sample is checked for real ones.
    is_probed = x.size > CHUNK_SIZE and (weights is None or is_sampling)
    is_tied = counts > 1.001 * unit_weights
    has_ties = len(np.unique(x[draw_probe(x.size)])) < PROBE_SIZE if is_probed else is_tied.any()
    if has_ties:
        mass_counts = is_tied * count_point_masses(recorded)
        is_mass, is_kept = mass_counts > 0, mass_counts < counts
        point_masses = dict(np.c_[values, mass_counts / recorded.size][is_mass].tolist())
        continuous = Nodes(values, counts - mass_counts).select(is_kept)
        latent = recover_latent_sample(continuous, unit_weights[is_kept], bounds)
        masses = Nodes(values, mass_counts * latent.smooth.size / continuous.size).select(is_mass)
        nodes = merge_nodes(latent.smooth, masses) if point_masses else latent.smooth
    steps = np.interp(nodes.values, latent.smooth.values, latent.steps)
    min_bandwidths = MIN_BANDWIDTH_PER_STEP * steps
    return DensitySample(
        recorded, unit_weights, latent, nodes, bounds, min_bandwidths, point_masses
    )


def count_point_masses(data: Nodes) -> FloatArray:
    """Return the count of each point mass in excess of its neighbours, and 0 at other values.

    A heap belongs to a grid of at least three comparable heaps, and a point mass does not.
    """
    ratios = np.full(len(data.values), ties.MIN_MASS_RATIO, dtype=float)
    ratios[[0, -1]] = 1  # Heaps are small in the tails, and censoring is common.
    is_mass = ties.find_point_masses(data) & (data.counts > ratios * np.sort(data.counts)[-3:][0])
    return is_mass * (data.counts - (ties.get_neighbour_counts(data) - 1).clip(0))
