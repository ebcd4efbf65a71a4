"""The percentile bootstrap and the bootstrap-t (chapter 16)."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sharptrim.likelihood.calibration import apply_alternative
from sharptrim.numerics import FloatArray
from sharptrim.trimmed.analysis import Analysis
from sharptrim.trimmed.model import MAX_DEVIATION
from sharptrim.trimmed.sample import TrimmedSample
from sharptrim.validation import validate_integer

MAX_RESAMPLED_VALUES = 10**10
RESAMPLING_BLOCK_SIZE = 40_000  # Resampled values that are drawn in one step.
TIE_TOLERANCE = 1e-9  # In standard errors. On discrete data a resample often ties with the null.


def run_bootstrap(
    analysis: Analysis, coefficients: FloatArray, n_resamples: int, rng: Any
) -> list[Bootstrap]:
    """Return the bootstrap of a contrast in each block.

    Every slice of a batch is resampled at the same ranks, so that it gets the result that it would
    get alone from the same seed.
    """
    count = validate_integer(n_resamples, "n_resamples", low=19, high=10**6)
    if (draws := count * sum(map(np.size, analysis.matrices))) > MAX_RESAMPLED_VALUES:
        raise ValueError(
            f"the bootstrap would draw {draws:.2g} values, and its limit is "
            f'{MAX_RESAMPLED_VALUES:.0e}; with this much data use method="el"'
        )
    seed = np.random.default_rng(rng).integers(2**63)
    is_studentized = analysis.method == "bootstrap-t"
    return analysis.map_blocks(
        lambda block: Bootstrap(block.samples, coefficients, count, seed, is_studentized)
    )


class Bootstrap:
    """Refer the estimate's distance from the null to the same quantity in the resamples.

    The studentized test is Wilcox's bootstrap-t, which is symmetric when two-sided. The other is
    the percentile bootstrap.
    """

    df = np.nan

    def __init__(
        self,
        samples: Sequence[TrimmedSample],
        coefficients: FloatArray,
        resample_count: int,
        seed: Any,
        is_studentized: bool,
    ) -> None:
        rng, self.is_studentized = np.random.default_rng(seed), is_studentized
        observed = [(x.mean, x.standard_error) for x in samples]
        self.estimate, self.standard_error = combine_groups(observed, coefficients)
        resampled = [draw_resamples(x, resample_count, rng) for x in samples]
        shifts, errors = combine_groups(resampled, coefficients) / self.standard_error
        self.pivots = -shifts
        if is_studentized:
            # A resample of equal values has no error: it counts as extreme unless it is exact.
            with np.errstate(divide="ignore"):
                np.divide(shifts, errors, out=self.pivots, where=abs(shifts) > TIE_TOLERANCE)

    def test_null(self, null: FloatArray, alternative: str) -> tuple[FloatArray, FloatArray]:
        """Return the statistic, and the proportion of the resamples as extreme, counting itself."""
        statistic = (self.estimate - null) / self.standard_error
        upper, lower, tails = self._get_pivots(alternative)
        as_high = (upper >= statistic - TIE_TOLERANCE).sum(0)
        as_low = (lower <= statistic + TIE_TOLERANCE).sum(0)
        as_extreme = {"greater": as_high, "less": as_low}.get(
            alternative, np.minimum(as_high, as_low)
        )
        return statistic, np.minimum(tails * (1 + as_extreme) / (1 + len(upper)), 1)

    def compute_interval(self, level: float, alternative: str) -> tuple[FloatArray, FloatArray]:
        """Return the range of the nulls that `test_null` does not reject."""
        upper, lower, tails = self._get_pivots(alternative)
        count = len(upper)
        rank = min(int((1 - level) / tails * (count + 1) + 1e-9), count)
        if rank == 0:
            raise ValueError(
                f"{count} resamples are too few for a confidence level of {level:g}; "
                f"pass n_resamples={np.ceil(10 / (1 - level)):.0f} or more"
            )
        low, high = self.estimate - self.standard_error * [upper[-rank], lower[rank - 1]]
        return apply_alternative(low, high, alternative)

    def _get_pivots(self, alternative: str) -> tuple[FloatArray, FloatArray, int]:
        """Return the sorted pivots for a high statistic and for a low one, and the tail count."""
        is_two_sided = alternative == "two-sided"
        if is_two_sided and self.is_studentized:
            distances = np.sort(abs(self.pivots), 0)
            return distances, -distances[::-1], 1
        pivots = np.sort(self.pivots, 0)
        return pivots, pivots, 1 + is_two_sided


def combine_groups(moments: Any, coefficients: FloatArray) -> FloatArray:
    """Return a contrast and its standard error, from each group's mean and standard error."""
    means, errors = np.moveaxis(moments, 0, -1) * coefficients
    return np.array([means.sum(-1), np.hypot.reduce(errors, -1, initial=0)])


def draw_resamples(sample: TrimmedSample, count: int, rng: np.random.Generator) -> FloatArray:
    """Return each resample's trimmed mean, less the sample's, and its standard error.

    The shape is (2, `count`, slices).
    """
    n, (low, high) = sample.n, sample.trimmed_counts
    unit = (sample.unit + (sample.unit == 0))[:, None]
    powers = np.stack([(sample.ordered - sample.mean[:, None]) / unit] * 2)
    powers.clip(-MAX_DEVIATION, MAX_DEVIATION, out=powers)
    powers[1] **= 2

    def draw_block(size: int) -> list[FloatArray]:
        ranks = rng.integers(n, size=(size, n), dtype=np.int32)
        ranks.sort()
        ranks = ranks[:, low : n - high]
        # With how often each rank is retained, one product of matrices serves every slice.
        offsets = n * np.arange(size)[:, None]
        frequencies = np.bincount(np.ravel(ranks + offsets), minlength=n * size)
        sums = powers @ frequencies.reshape(-1, n).T.astype(float)
        lowest, highest = powers[..., ranks[:, 0]], powers[..., ranks[:, -1]]
        total, squares = sums + low * lowest + high * highest
        # The variance of equal values must be 0, and not the round-off of this difference.
        variances = (lowest[0] < highest[0]) * abs(squares - total**2 / n) / (n - 1)
        return [sums[0] / sample.m, np.sqrt(variances / n) / (1 - sum(sample.tails))]

    step = RESAMPLING_BLOCK_SIZE // n or 1
    blocks = [draw_block(min(step, count - first)) for first in range(0, count, step)]
    return (unit * np.concat(blocks, axis=-1)).mT
