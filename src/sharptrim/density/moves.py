"""Reducing the bias in one move (chapter 1): Kang's explicit formula and its relatives.

Each move takes the ordinary estimate f, whose centres are the data, and returns the moved points.
"""

import math

import numpy as np

from sharptrim.density.kernels import build_kde
from sharptrim.density.mixture import (
    KERNEL_RADIUS,
    UNBOUNDED,
    Mixture,
    compute_truncated_moments,
    evaluate_gaussian,
    reflect_points,
)
from sharptrim.numerics import FloatArray
from sharptrim.numerics.pooling import compress_nodes, count_values

BISECTION_STEPS = 2.0 ** np.arange(1, -40, -1)


def compute_derivative_ratios(kde: Mixture, max_order: int) -> FloatArray:
    """Return h^r times the r-th derivative of f over f, at the data, for r from 1."""
    derivatives = kde.reflect_kernels().evaluate_derivatives(kde.centres, max_order)
    return derivatives[1:] / derivatives[0]


def move_explicit(kde: Mixture) -> FloatArray:
    """Move each point by h^2 f' / 2f: equation (2) with A = f' / f."""
    return kde.centres + kde.widths * compute_derivative_ratios(kde, 1)[0] / 2


def move_choi_hall(kde: Mixture) -> FloatArray:
    """Move each point to its local mean under a kernel of width h / sqrt 2."""
    narrow = kde.scale_widths(math.sqrt(0.5))
    return kde.centres + narrow.widths * compute_derivative_ratios(narrow, 1)[0]


def move_order6(kde: Mixture) -> FloatArray:
    """Add to the explicit move the term that cancels the bias of order h^4 as well."""
    a1, a2, a3 = compute_derivative_ratios(kde, 3)
    return kde.centres + kde.widths * (a1 / 2 - 3 * a3 / 8 + a1 * a2 / 2 - a1**3 / 8)


def move_local_likelihood(kde: Mixture) -> FloatArray:
    """Move each point by h^2 / 2 times the slope of a local log-linear fit.

    A kernel tilted by that slope and truncated at the bounds has the same mean as the data under
    the kernel. Without bounds the slope is f' / f; with them it is found by bisection.
    """
    if kde.bounds == UNBOUNDED:
        return move_explicit(kde)
    local_means = compute_derivative_ratios(kde._replace(bounds=UNBOUNDED), 1)[0]
    limits, slopes = kde.standardize_bounds(), 0.0
    for step in BISECTION_STEPS:
        means = slopes + compute_truncated_moments(limits - slopes)[0]
        slopes += step * np.sign(local_means - means)
    return kde.centres + kde.widths * slopes / 2


MOVES = {
    "explicit": move_explicit,
    "choi-hall": move_choi_hall,
    "order6": move_order6,
    "local-likelihood": move_local_likelihood,
}


class FourthOrderMixture(Mixture):
    """The estimate with the kernel (3 - u^2) phi(u) / 2, which moves no point."""

    def pdf(self, points: FloatArray) -> FloatArray:
        """Return f - h^2 f'' / 2 at sorted `points`, where f is the sum of the normal kernels."""
        return [1, 0, -1 / 2] @ self.evaluate_derivatives(points, 2)


def build_multiplicative(kde: Mixture) -> Mixture:
    """Multiply the ordinary estimate f by the mean of K_h(x - X_i) / f(X_i), and renormalise.

    Two kernels multiply to one of width h / sqrt 2 midway between them, so this too is a mixture.
    """
    values, h = kde.centres, kde.widths[0]
    corrections = kde.weights / kde.reflect_kernels().pdf(values)
    pairs, blocks = kde.scale_widths(math.sqrt(2)).reflect_kernels(), []
    for rows, columns, u in pairs.iterate_blocks(values):
        midpoints = np.add.outer(values[rows], pairs.centres[columns]) / 2
        weights = evaluate_gaussian(u) * np.outer(corrections[rows], pairs.weights[columns])
        blocks.append(np.array([midpoints, weights])[:, abs(u) < KERNEL_RADIUS])
    midpoints, weights = np.hstack(blocks)
    products = count_values(reflect_points(midpoints, kde.bounds), weights)
    return build_kde(compress_nodes(products, h / 16), h / math.sqrt(2), kde.bounds)
