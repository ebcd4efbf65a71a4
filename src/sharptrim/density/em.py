"""Kang's iteration (chapter 2): EM for the centres z_j of a mixture with equal weights.

Tied values share one kernel, so the data have counts and the kernels have weights. Distances are
kept in units of the kernel's width: u[i, j] = (X_i - z_j) / h.
"""

import numpy as np

from sharptrim.density.mixture import TINY, Mixture, evaluate_gaussian
from sharptrim.numerics import FloatArray
from sharptrim.numerics.pooling import Nodes


def run_e_step(u: FloatArray, heights: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return each kernel's relative height at each X_i, and the estimate there.

    `heights` are the kernels' values at their centres. The responsibilities of equation (6) are
    r_ij = kernels[i, j] * heights[j] / density[i]. It is quicker not to form that matrix.
    """
    kernels = evaluate_gaussian(u)
    return kernels, kernels @ heights + TINY


def run_em_step(data: Nodes, mixture: Mixture) -> tuple[Mixture, FloatArray]:
    """Take an E step and an M step. Also return the estimate at the data before the move."""
    kernels, source, signs = mixture.find_images()  # At a bound, a kernel has a mirror image.
    heights, density = kernels.heights, np.empty(len(data.values))
    totals, moments = np.zeros((2, len(heights)))  # Sums of r_ij and r_ij u[i, j], over heights[j].
    for rows, columns, u in kernels.iterate_blocks(data.values):  # It skips distant pairs.
        terms, density[rows] = run_e_step(u, heights[columns])
        ratios = data.counts[rows] / density[rows]
        totals[columns] += ratios @ terms
        moments[columns] += ratios @ (terms * u)
    # The M step, equation (7), moves each centre to the mean of the data it is responsible for.
    shifts = np.bincount(source, signs * moments) / np.bincount(source, totals + TINY)
    return mixture._replace(centres=mixture.centres + mixture.widths * shifts), density


def iterate_em(data: Nodes, mixture: Mixture, steps: int) -> Mixture:
    """Take a number of EM steps. By Proposition 2.1, none lowers the log-likelihood (4)."""
    for _ in range(steps):
        mixture = run_em_step(data, mixture)[0]
    return mixture
