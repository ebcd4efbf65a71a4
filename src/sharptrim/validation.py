"""Convert, align and validate arguments. Code below the public functions takes clean arrays."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sharptrim.numerics import FloatArray
from sharptrim.numerics.ties import is_tied


def to_float_array(values: ArrayLike, name: str) -> FloatArray:
    """Return `values` as float64, with NaN wherever one is missing; float64 is not copied."""
    try:
        array = np.asarray(values)
    except ValueError:
        raise ValueError(f"{name} must be an array of numbers with rows of one length") from None
    if np.ma.isMaskedArray(values):
        array = np.where(np.ma.getmaskarray(values), np.nan, array)
    if array.dtype.kind in "OUS":
        return np.vectorize(_convert_entry, [float])(np.array(values, dtype=object), name)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} must hold real numbers, not {array.dtype}")
    return array.astype(np.float64, copy=False)


def _convert_entry(entry: Any, name: str) -> float:
    if hasattr(entry, "__float__") and not isinstance(entry, str | bytes):
        return float(entry)
    if repr(entry) in ("None", "<NA>"):  # The latter is pandas.NA, which needs no import here.
        return np.nan
    raise TypeError(f"{name} must hold numbers, but it has the entry {entry!r}")


def find_missing(values: FloatArray, name: str, nan_policy: str) -> NDArray[np.bool_] | None:
    """Refuse infinite values and apply `nan_policy`; return the mask of NaN values, if any."""
    check_choice(nan_policy, "nan_policy", ("raise", "omit"))
    if np.isfinite(values).all():
        return None
    if infinite := np.isinf(values).sum():
        raise ValueError(f"{name} has {infinite} infinite value(s); remove or replace them")
    missing = np.isnan(values)
    if nan_policy == "raise":
        raise ValueError(
            f'{name} has {missing.sum()} missing value(s); pass nan_policy="omit" to drop them'
        )
    return missing


class Rows(NamedTuple):
    """A read-only copy of the complete rows of an input, and the mask that selects them."""

    values: FloatArray
    used: NDArray[np.bool_]

    @property
    def dropped(self) -> int:
        return len(self.used) - len(self.values)


def to_sample(
    values: ArrayLike, name: str, nan_policy: str, *, at_least: int, vectors: bool = False
) -> FloatArray:
    """Return at least `at_least` finite values. With `vectors`, each may be a row of numbers."""
    array = to_float_array(values, name)
    if not 1 <= array.ndim <= 1 + vectors:
        expected = "one- or two-dimensional" if vectors else "one-dimensional"
        raise ValueError(f"{name} must be {expected}, but its shape is {array.shape}")
    if (missing := find_missing(array, name, nan_policy)) is not None:
        array = np.delete(array, missing.nonzero()[0], axis=0)
    if len(array) < at_least:
        raise ValueError(f"{name} has {len(array)} usable value(s); it needs at least {at_least}")
    return array


def to_rows(
    values: ArrayLike, name: str, nan_policy: str, *, allow_constant: bool = False, **options: Any
) -> Rows:
    """Return the result of `to_sample`, which takes the `options`, with the mask of its rows."""
    array = to_float_array(values, name)
    rows = to_sample(array, name, nan_policy, **options).copy(order="F")
    if not allow_constant and is_tied(rows.min(0), rows.max(0)).all():
        raise ValueError(f"the values of {name} are all equal, so they show no variation")
    rows.flags.writeable = False
    return Rows(rows, ~np.isnan(array).reshape(len(array), -1).any(axis=1))


def get_name(values: object, default: str) -> str:
    """Return the name of a pandas or polars Series, or `default` if it has none."""
    name = getattr(values, "name", None)
    # On a DataFrame, the attribute is the column called "name".
    return str(name) if isinstance(name, str | tuple) and name else default


def get_column_names(values: Any) -> list[Any] | None:
    """Return the column names of a pandas or polars DataFrame, or None for any other input."""
    return list(values.columns) if hasattr(values, "columns") else None


def align_by_index(values: Any, reference: Any, name: str, reference_name: str) -> Any:
    """Return `values` in the row order of `reference` if both are pandas objects, else unchanged.

    The two indexes must be identical, or hold the same unique labels.
    """
    if not (hasattr(values, "iloc") and hasattr(reference, "iloc")):
        return values
    index, expected = values.index, reference.index
    if index.equals(expected):
        return values
    if len(index) != len(expected) or not expected.is_unique or not expected.isin(index).all():
        raise ValueError(
            f"{name} and {reference_name} cannot be aligned: their indexes must hold the same "
            f"unique labels. Select the same rows of both, or pass {name}.to_numpy() to match "
            "them by position"
        )
    return values.reindex(expected)


def align_to_labels(values: Any, labels: list[Any] | None, name: str) -> Any:
    """Return a pandas Series' entries, or a DataFrame's columns, in the order of `labels`.

    Unlabelled input, including a Series with the default index, is returned unchanged.
    """
    columns = get_column_names(values)
    if labels is None or not (columns or hasattr(values, "iloc")):
        return values
    actual = columns or list(values.index)
    if actual in (labels, list(range(len(labels)))):
        return values
    if set(actual) != set(labels) or not len(actual) == len(labels) == len(set(labels)):
        raise ValueError(f"{name} is labelled {actual}, but the columns are {labels}")
    return values[labels] if columns else values.loc[labels]


def to_scores(*samples: Any) -> Sequence[Any]:
    """Replace pandas' ordered categories, such as grades, by their integer codes."""
    x, y = (getattr(sample, "array", sample) for sample in samples)
    if not (getattr(x, "ordered", False) or getattr(y, "ordered", False)):
        return samples
    if getattr(x, "dtype", None) != getattr(y, "dtype", None):
        raise ValueError("the two samples must have the same ordered categories, or none")
    return [np.ma.masked_less(sample.codes, 0) for sample in (x, y)]


def to_positive_pair(values: ArrayLike, name: str) -> list[float]:
    """Return a positive number for each of two samples; a single number serves for both."""
    pair = to_float_array(values, name)
    if pair.shape not in ((), (2,)):
        raise ValueError(f"{name} must be a pair of numbers, one for x and one for y")
    return [validate_number(entry, name, positive=True) for entry in np.broadcast_to(pair, 2)]


def check_unique(labels: Iterable[Hashable], name: str) -> None:
    """Refuse duplicate `labels`, of which a dictionary would keep only the last."""
    for label, count in Counter(labels).items():
        if count > 1:
            raise ValueError(f"{name} has {count} columns called {label!r}; rename all but one")


def check_choice(value: object, name: str, choices: Collection[str]) -> None:
    """Refuse a `value` that is not one of the named `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")


def validate_number(value: Any, name: str, *, positive: bool = False) -> float:
    """Return one finite number."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    if not np.isfinite(float(value)) or (positive and value <= 0):
        raise ValueError(f"{name} must be finite{' and positive' * positive}, not {value}")
    return float(value)


def validate_integer(value: Any, name: str, *, low: int, high: int) -> int:
    """Return an integer from `low` to `high`."""
    if validate_number(value, name) % 1 or not low <= value <= high:
        raise ValueError(f"{name} must be a whole number from {low} to {high:,}, not {value}")
    return int(value)


def validate_confidence_level(confidence_level: Any) -> float:
    """Return a confidence level strictly between 0 and 1."""
    level = validate_number(confidence_level, "confidence_level")
    if not 0 < level < 1:
        hint = f"; for {level:g}% pass {level / 100:g}" if 1 < level < 100 else ", such as 0.95"
        raise ValueError(f"confidence_level is {level:g} but must lie between 0 and 1{hint}")
    return level
