"""The sample and the grids that confidence bands and tests of modes share."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sharptrim.density.mixture import Bounds, Mixture
from sharptrim.density.rules import compute_sj_bandwidth
from sharptrim.density.sample import MIN_BANDWIDTH_PER_STEP, DensitySample
from sharptrim.numerics import FloatArray
from sharptrim.numerics.pooling import Nodes
from sharptrim.numerics.ties import estimate_rounding_steps

type DensityFunction = Callable[[FloatArray], FloatArray]


class InferenceSample(NamedTuple):
    """The flat latent sample, and the bandwidth that inference starts from."""

    nodes: Nodes
    variances: FloatArray  # Of the counts: the sums of squared sampling weights, or the counts.
    min_bandwidths: FloatArray
    bounds: Bounds
    bandwidth: float
    rounding_ratio: float  # The least bandwidth that the rounding allows, over `bandwidth`.


def prepare_inference(
    sample: DensitySample, max_bandwidth: float, is_binned: bool
) -> InferenceSample:
    """Take the Sheather-Jones bandwidth up to `max_bandwidth`, or more if the rounding needs it."""
    if sample.nodes.size < 2:
        raise ValueError("the weights amount to fewer than 2 observations, too few for inference")
    try:
        smooth = sample.remove_point_masses()
    except ValueError as error:  # Its advice, to pass a bandwidth, does not apply to inference.
        raise ValueError(
            "x has a point mass, so it has no density to make inferences on"
        ) from error
    nodes, steps = sample.latent.flat, sample.latent.steps
    if is_binned:  # The bins of a large sample round its values, coarsely in a heavy tail.
        steps = np.maximum(steps, estimate_rounding_steps(nodes))
    variances = nodes.counts * np.interp(nodes.values, sample.recorded.values, sample.unit_weights)
    min_bandwidths, min_bandwidth = MIN_BANDWIDTH_PER_STEP * steps, sample.min_bandwidth
    h = max(min(compute_sj_bandwidth(smooth, approximate=True), max_bandwidth), min_bandwidth)
    return InferenceSample(nodes, variances, min_bandwidths, sample.bounds, h, min_bandwidth / h)


def build_lattice(
    centres: FloatArray, sample: InferenceSample, step: float, radius: int
) -> FloatArray:
    """Return the points, `step` apart, within `radius` steps of the `centres` or of the origin.

    The origin is the middle of the `sample`, so the lattice follows any change of units or sign.
    Its size does not depend on the gaps between the centres.
    """
    origin = sample.nodes.middle
    indices = np.union1d(np.rint((centres - origin) / step), 0)
    return np.unique(origin + step * np.add.outer(indices, np.arange(-radius, radius + 1)))


def build_kernel_grid(mixture: Mixture) -> FloatArray:
    """Return increasing points that resolve every kernel, to at least one width from its centre.

    That range includes every mode, since the density is concave there. The steps are powers of 2,
    so that similar kernels share their points.
    """
    steps = 2 ** np.floor(np.log2(mixture.widths / 3))
    return np.unique(np.clip(steps * (mixture.centres // steps + np.c_[-7:9]), *mixture.bounds))
