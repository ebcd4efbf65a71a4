"""Conversion of a call's arguments to trimmed samples, one for each slice along an axis."""

import math
import warnings
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from sharptrim.numerics import FloatArray, IndexArray
from sharptrim.results import Counts
from sharptrim.trimmed.model import DegenerateDataError
from sharptrim.trimmed.sample import Tails, TrimmedSample, count_trimmed
from sharptrim.validation import find_missing, to_float_array, validate_number

type Trim = float | tuple[float, float]

BLOCK_SIZE = 30_000  # Slices are solved about this many values at a time, to stay in the CPU cache.


def validate_trim(trim: Any, name: str = "trim") -> Tails:
    """Return the proportions to trim from the lower and the upper tail."""
    pair = trim if np.ndim(trim) else (trim, trim)
    if len(pair) != 2:
        raise ValueError(f"{name} must be one proportion or a pair (lower, upper), not {trim!r}")
    for proportion in pair:
        if not 0 <= validate_number(proportion, name) < 0.5:
            hint = (
                f"; for {proportion:g}% pass {proportion / 100:g}" if 1 <= proportion < 50 else ""
            )
            raise ValueError(
                f"{name} is the proportion trimmed from each tail, at least 0 and below 0.5, "
                f"not {proportion:g}{hint}"
            )
    # Convert by the decimal digits, since a float32 0.29 is well below the float64.
    lower, upper = map(np.format_float_positional, pair)
    return float(lower), float(upper)


def warn_caller(message: str, category: type[Warning] = UserWarning) -> None:
    """Issue a warning that points at the line that called this subpackage."""
    warnings.warn(message, category, skip_file_prefixes=(str(Path(__file__).parent),))


class InputSample:
    """One argument of a call, with its observations along the last axis of `values`.

    Error messages call it by its `name`. In a batch, its `counts` may differ between the slices.
    """

    def __init__(
        self, values: Any, name: str, tails: Tails, axis: int | None, nan_policy: str
    ) -> None:
        array = to_float_array(values, name)
        if array.ndim == 0:
            raise ValueError(f"{name} must be a sample of values, not the single value {array}")
        if array.size == 0:
            raise ValueError(f"{name} is empty")
        self.name, self.tails, self.shape = name, tails, array.shape
        self.axis = None if axis is None else normalize_axis_index(axis, array.ndim, name)
        array = array.ravel() if axis is None or array.ndim == 1 else np.moveaxis(array, axis, -1)
        # A copy, so that a result's weights are right even if the caller's array changes later.
        self.values = array.copy()
        missing = find_missing(self.values, name, nan_policy)
        self.length = self.values.shape[-1]
        dropped: Any = 0 if missing is None else missing.sum(-1)
        if np.ndim(dropped):
            count: Any = np.vectorize(count_trimmed, excluded=[1])
        else:
            count, dropped = count_trimmed, int(dropped)
        n = self.length - dropped
        low, high = count(n, tails)
        self.counts = Counts(n - low - high, low, high, dropped)

    def restore_shape(self, values: FloatArray) -> FloatArray:
        """Give an array that is laid out like `values` the shape that the caller passed."""
        if self.axis is None:
            return values.reshape(self.shape)
        return np.moveaxis(values, -1, self.axis - len(self.shape))


class Block(NamedTuple):
    """The `samples` of the slices in `rows`, which have equal sizes, with a row for each slice."""

    rows: IndexArray
    samples: list[TrimmedSample]


class Batch:
    """The slices of some `inputs`, which are solved in blocks. Each must retain `min_size` values.

    A degenerate slice is refused if it is the only slice. Otherwise it is in no block, and its
    results are NaN.
    """

    block_size = BLOCK_SIZE

    def __init__(self, inputs: list[InputSample], min_size: int = 2) -> None:
        self.inputs, self.min_size = inputs, min_size
        shapes = [x.values.shape[:-1] for x in inputs]
        try:
            self.shape = np.broadcast_shapes(*shapes)
        except ValueError:
            raise ValueError(
                f"apart from the axis, the samples' shapes must match, but they are {shapes}"
            ) from None
        self.slice_count = math.prod(self.shape)
        # For each input, a matrix with a row for each slice.
        self.matrices = [
            np.broadcast_to(x.values, (*self.shape, x.length)).reshape(-1, x.length) for x in inputs
        ]

    def split_slices(self) -> Iterator[IndexArray]:
        """Yield the indices of the slices, in blocks that have equal numbers of missing values."""
        dropped = np.array([np.isnan(matrix).sum(-1) for matrix in self.matrices])
        order = np.lexsort(dropped)
        step = self.block_size // sum(x.length for x in self.inputs) or 1
        for rows in np.split(order, 1 + np.flatnonzero(np.diff(dropped[:, order]).any(0))):
            yield from np.split(rows, range(step, len(rows), step))

    def create_block(self, rows: IndexArray) -> Block:
        """Sort and trim the slices in `rows`."""
        samples = []
        for source, matrix in zip(self.inputs, self.matrices, strict=True):
            ordered = matrix[rows]
            ordered.sort()
            n = int(ordered[0].searchsorted(np.nan))  # Missing values come last.
            sample = TrimmedSample(ordered[:, :n], source.tails)
            if sample.m < self.min_size:
                raise DegenerateDataError(
                    f"{source.name} is too short: trimming retains {sample.m} of its {n} "
                    f"usable value(s), and at least {self.min_size} are required"
                )
            samples.append(sample)
        return Block(rows, samples)

    def map_blocks[T](self, function: Callable[[Block], T]) -> list[T]:
        """Apply `function` to each block, and list in `blocks` those that are not degenerate."""
        results, self.blocks = [], []
        for rows in self.split_slices() if self.shape else [np.arange(1)]:
            try:
                results.append(function(block := self.create_block(rows)))
                self.blocks.append(block)
            except DegenerateDataError:
                if not self.shape:
                    raise
        if count := self.slice_count - sum(len(block.rows) for block in self.blocks):
            warn_caller(
                f"{count} of {self.slice_count} slices retain too few values, or too little "
                "variation, after trimming; their results are NaN",
                RuntimeWarning,
            )
        return results

    def gather_results(self, results: Iterable[Any], leading_shape: tuple[int, ...] = ()) -> Any:
        """Assemble each block's results, whose last axis is the slice, in the batch's shape."""
        gathered = np.full((*leading_shape, self.slice_count), np.nan)
        for block, result in zip(self.blocks, results, strict=True):
            gathered[..., block.rows] = result
        return gathered.reshape(leading_shape + self.shape)[()]

    def scatter_values(
        self, values: FloatArray, name: str, leading_shape: tuple[int, ...] = ()
    ) -> list[FloatArray]:
        """Broadcast `values` over the slices, after any leading axes, and return each block's."""
        try:
            flat = np.broadcast_to(values, leading_shape + self.shape).reshape(*leading_shape, -1)
        except ValueError:
            raise ValueError(
                f"{name} must have one number for each slice, but its shape is {values.shape} and "
                f"the batch's is {self.shape}"
            ) from None
        return [flat[..., block.rows] for block in self.blocks]
