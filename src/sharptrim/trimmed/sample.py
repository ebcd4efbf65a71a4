"""A trimmed sample, its mean and its standard error (chapter 5)."""

from functools import cached_property

import numpy as np

from sharptrim.numerics import FloatArray

type Tails = tuple[float, float]


def count_trimmed(n: int, tails: Tails) -> tuple[int, int]:
    """Return floor(n * proportion) for each tail as in exact arithmetic: 0.29 of 100 is 29."""
    low, high = (min(int(n * tail * (1 + 1e-13)), max(n - 1, 0) // 2) for tail in tails)
    return low, high


def find_limit_ranks(n: int, low: int, high: int) -> list[int]:
    """Return the ranks of both cut points, then those after trimming half as many, rounded up."""
    return [low, n - 1 - high, (low + 1) // 2, n - 1 - (high + 1) // 2]


class TrimmedSample:
    """The m `values` that trimming retains of n, which are `ordered` along the last axis.

    Variances are computed from `deviations`, the values about their mean in units of their range,
    so that neither the origin nor the unit of measurement costs any precision.
    """

    def __init__(self, ordered: FloatArray, tails: Tails) -> None:
        self.ordered, self.tails, self.n = ordered, tails, ordered.shape[-1]
        self.trimmed_counts = low, high = count_trimmed(self.n, tails)
        self.values, self.m = ordered[..., low : self.n - high], self.n - low - high

    @cached_property
    def mean(self) -> FloatArray:
        """The trimmed mean."""
        return self.values.sum(-1) / self.m

    @cached_property
    def unit(self) -> FloatArray:
        """The range of the retained values."""
        return self.values[..., -1] - self.values[..., 0]

    @cached_property
    def deviations(self) -> FloatArray:
        """The retained values about their mean, in that unit."""
        deviations = self.values - self.mean[..., None]
        deviations /= (self.unit + (self.unit == 0))[..., None]
        return deviations

    @cached_property
    def sum_of_squares(self) -> FloatArray:
        """The sum of the squared deviations."""
        # On long samples a BLAS dot product would spend more time starting its threads.
        return np.einsum("...i,...i", self.deviations, self.deviations)

    @cached_property
    def winsorized_sum_of_squares(self) -> FloatArray:
        """The same for the winsorized sample: (n - 1) s_w^2."""
        (low, high), a, b = self.trimmed_counts, self.deviations[..., 0], self.deviations[..., -1]
        total = self.sum_of_squares + low * a**2 + high * b**2 - (low * a + high * b) ** 2 / self.n
        return np.maximum(total, 0)

    @property
    def standard_error(self) -> FloatArray:
        """The standard error s_w / (c sqrt n) of equation (4), with the nominal c."""
        s_w = self.unit * np.sqrt(self.winsorized_sum_of_squares / (self.n - 1))
        return s_w / ((1 - sum(self.tails)) * np.sqrt(self.n))

    @property
    def yuen_error(self) -> FloatArray:
        """Yuen's standard error, which uses the number of values that were retained."""
        return self.unit * np.sqrt(self.winsorized_sum_of_squares / (self.m * (self.m - 1)))
