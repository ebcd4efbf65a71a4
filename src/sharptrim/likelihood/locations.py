"""Chapter 9's likelihood for a sum of independent samples' locations, such as their means."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from sharptrim.likelihood.engine import CalibratedTest, LikelihoodTest
from sharptrim.numerics import FloatArray, IndexArray
from sharptrim.numerics.stacking import pool_sorted_values, stack_padded


class Location(Protocol):
    """One sample's location, as a functional of the probability masses at its nodes."""

    estimate: np.floating
    deviations: FloatArray  # The observations, from any origin.
    nodes: FloatArray  # The sorted deviations, pooled if there are many.
    counts: FloatArray  # The number of observations at each node.
    influence: FloatArray  # The centred influence value of each node.

    def compute_shift(self, masses: FloatArray) -> FloatArray:
        """Return the change in the location for each row of `masses`."""


class Mean(Location):
    """One sample's mean."""

    def __init__(self, values: FloatArray) -> None:
        self.estimate = values.mean()
        self.deviations = values - self.estimate
        self.nodes, self.counts = pool_sorted_values(np.sort(self.deviations))
        self.influence = self.nodes

    def compute_shift(self, masses: FloatArray) -> FloatArray:
        return masses @ self.nodes


class LocationSum:
    """The engine's `Functional` for the sum of several `locations`, each in its own stratum."""

    def __init__(self, locations: Sequence[Location]) -> None:
        self.locations = locations
        self.estimate = np.array([sum(location.estimate for location in locations)])
        influence = stack_padded([location.influence for location in locations])[None]
        self.scale = np.array([abs(influence).max() or 1])
        self.influence = influence / self.scale
        self.counts = stack_padded([location.counts for location in locations], 0)[None]

    def compute_shift(self, masses: FloatArray, problems: IndexArray) -> FloatArray:
        """Return the change in the sum, in units of `scale`."""
        shifts = (
            location.compute_shift(masses[:, k, : len(location.nodes)])
            for k, location in enumerate(self.locations)
        )
        return sum(shifts) / self.scale


class LocationTest(LikelihoodTest):
    """The method "el-chi2" for a sum of `locations`, at null values of any shape."""

    def __init__(self, *locations: Location) -> None:
        super().__init__(LocationSum(locations))
        self.locations = locations

    def compute_root(self, null: FloatArray) -> FloatArray:
        return super().compute_root(null).reshape(null.shape)

    def compute_sample_weights(self, null: float) -> list[FloatArray]:
        """Return each sample's weights under the null hypothesis, in the order of its values."""
        (node_weights,) = self.compute_null_weights(np.array([null]))
        # The reciprocal of a weight is linear in the influence value.
        return [
            1 / np.interp(location.deviations, location.nodes, 1 / row[: len(location.nodes)])
            for location, row in zip(self.locations, node_weights, strict=True)
        ]


class CalibratedLocationTest(LocationTest, CalibratedTest):
    """The method "el" for a sum of `locations`."""
