"""Split a data frame into groups, with the design that its other columns describe."""

import contextlib
import unicodedata
import warnings
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy import narwhals as nw
lazy import pandas as pd

from sharptrim.groups import Groups, make_factor_names, to_label
from sharptrim.numerics import FloatArray, IndexArray
from sharptrim.validation import check_unique, find_missing, get_column_names, to_float_array

type ColumnNames = Hashable | Sequence[Hashable]

# A text covariate with more levels than this is an identifier, or numbers stored as text.
MAX_COVARIATE_LEVELS = 50


def split_groups(
    data: Any,
    *,
    value: ColumnNames,
    group: ColumnNames = None,
    cluster: ColumnNames = None,
    sampling_weights: Hashable = None,
    covariates: ColumnNames = (),
    paired: bool | None = None,
) -> Groups:
    """Split a data frame into groups, and record the design of the study.

    Parameters
    ----------
    data : pandas.DataFrame or polars.DataFrame
        The table. `value`, `group`, `cluster`, `sampling_weights` and `covariates` name columns.
    value : str or list of str
        The column of measurements, or in a wide frame one column for each condition or visit.
    group : str or list of str, optional
        The column of labels, or one column for each factor, which makes the labels tuples. By
        default each `value` column is one group.
    cluster : str or list of str, optional
        The column that identifies the independent units, such as subjects or litters. Rows that
        share a cluster may be dependent, within a group or across groups. Pass several columns if
        only their combination identifies a unit.
    sampling_weights : str, optional
        The column of inverse probabilities of selection. Rows of weight 0 are left out.
    covariates : str or list of str, default: ()
        Baseline columns by which to adjust a comparison of randomised groups. A text or
        categorical column is expanded into indicator variables.
    paired : bool, optional
        Required with several `value` columns: True if each row is one subject, False if the
        columns are independent samples. With `cluster`, True checks that no subject has two
        values in one group.

    Returns
    -------
    Groups
        The groups, with each factor's levels in order of first appearance, or in the order of its
        categories. An entry whose value, label, cluster or covariate is missing is left out,
        counted in ``dropped`` and reported by a warning. A subject's other visits are kept.

    Raises
    ------
    TypeError
        If `data` is not a data frame, or a column of values or weights is not numeric.
    ValueError
        If a column is absent or named twice, a weight is negative or missing, a paired subject
        has two values in one group, or no complete row remains.

    See Also
    --------
    read_groups : The same for a file.
    Groups : The result.

    Examples
    --------
    A long frame, with repeated measures of each subject:

    >>> import sharptrim as st
    >>> sleep = st.load_dataset("sleep_study").query("day in (2, 9)")
    >>> print(st.split_groups(sleep, value="reaction", group="day", cluster="subject"))
    2: n = 18
    9: n = 18
    Design: clusters.
    No row with data was left out.

    A wide frame, with one row for each patient:

    >>> trial = st.load_dataset("beat_the_blues")
    >>> trial = trial.dropna(subset="bdi_2m")
    >>> print(st.split_groups(trial, value=["bdi_2m", "bdi_pre"], paired=True))
    bdi_2m: n = 97
    bdi_pre: n = 97
    Design: clusters.
    No row with data was left out.
    """
    values, factors, units, weights, baselines = (
        [_get_column(data, name) for name in to_name_list(names)]
        for names in (value, group, cluster, sampling_weights, covariates)
    )
    names = [column.name for column in values + factors + weights + baselines]
    if len(set(names)) < len(names):
        raise ValueError(f"value, group, sampling_weights and covariates repeat a column: {names}")
    if not values or len(weights) > 1:
        raise ValueError("value must name at least one column, and sampling_weights at most one")
    is_wide = len(values) > 1
    if paired not in (True, False) and (is_wide or paired is not None):
        raise ValueError(
            f"paired must be True or False, not {paired!r}: pass paired=True if each row is one "
            "subject, or paired=False if the value columns are independent samples"
        )
    if paired and not (is_wide or units):
        raise ValueError("paired=True needs several value columns, or cluster= to name the subject")

    # Count each entry that is left out under its first cause.
    groups = Groups()
    measurements = np.array(list(map(_to_numbers, values)))
    is_used = ~np.isnan(measurements)
    dropped = groups.dropped = {"no value": int(np.sum(~is_used)), "no label": 0}
    required: dict[str, list[Any]] = {
        "no label": factors,
        "no cluster": units,
        "no covariate": baselines,
        "zero weight": [np.where(_to_numbers(column) == 0, np.nan, 1) for column in weights],
    }
    for cause, columns in required.items():
        if columns:
            is_dropped = is_used & np.any(list(map(pd.isna, columns)), axis=0)
            dropped[cause] = int(is_dropped.sum())
            is_used ^= is_dropped
    if not is_used.any():
        raise ValueError(f"none of the {len(data):,} rows is complete: {dropped}")
    if counts := [f"{count:,} with {cause}" for cause, count in dropped.items() if count]:
        groups.notes.append(
            f"{np.sum(~is_used):,} of {is_used.size:,} {'entries' if is_wide else 'rows'} were "
            f"left out: {' and '.join(counts)}."
        )

    # The row indexes of each group. In a wide frame, the column's name ends the label.
    levels = list(map(to_categorical, factors))
    row_numbers = pd.Series(np.arange(len(data)))
    blocks: Any = {(): row_numbers.to_numpy()}
    if levels:  # Every level is observed, so only combinations of levels need the costly filter.
        blocks = row_numbers.groupby(levels, observed=len(levels) > 1).indices
    rows, empty_labels = {}, []
    for key, block in blocks.items():
        for name, column, is_present in zip(names, measurements, is_used, strict=False):
            label = to_label((*to_name_list(key), name) if is_wide or not levels else key)
            if len(index := block[is_present[block]]):
                rows[label], groups[label] = index, column[index]
            else:
                empty_labels.append(label)

    def split_rows(array: NDArray[Any]) -> dict[Any, Any]:
        return {label: array[index] for label, index in rows.items()}

    is_row_used = is_used.any(axis=0)
    groups.factor_names = make_factor_names(to_name_list(group) + ["column"] * is_wide)
    if not is_wide:
        groups.value_name = str(names[0])
    if units or paired:
        codes = (
            row_numbers.groupby(units, sort=False, dropna=False).ngroup() if units else row_numbers
        )
        groups.clusters = split_rows(codes.to_numpy())
    if units and paired:
        _check_one_value_per_subject(pd.concat(units, axis=1), rows)
    for column in weights:
        groups.sampling_weights = split_rows(_validate_weights(column, is_row_used))
    if baselines:
        matrix = pd.concat([_encode_covariate(column[is_row_used]) for column in baselines], axis=1)
        groups.covariates = split_rows(matrix.reindex(row_numbers).to_numpy(float))
        groups.covariate_names = tuple(map(str, matrix))

    if empty_labels:
        groups.notes.append(f"No value is left under {empty_labels[:10]}.")
    for factor in levels:
        groups.notes += _describe_similar_labels(factor.categories)
    if groups.notes:
        warnings.warn(f"split_groups: {' '.join(groups.notes)}", stacklevel=2)
    return groups


def to_name_list(names: Any) -> list[Any]:
    """Return a list of column names, from None, one name or several."""
    if names is None:
        return []
    return list(names) if pd.api.types.is_list_like(names) else [names]


def _get_column(data: Any, name: Hashable) -> pd.Series:
    """Return a column as a pandas Series with the default index."""
    available = get_column_names(data)
    if available is None:
        raise TypeError(f"data must be a pandas or polars DataFrame, not {type(data).__name__}")
    if name not in available:
        raise ValueError(f"data has no column {name!r}; its columns are {available[:50]}")
    check_unique([name] * available.count(name), "data")
    if isinstance(data, pd.DataFrame):
        return data[name].reset_index(drop=True)
    series = nw.from_native(data[name], series_only=True)
    dtype = pd.CategoricalDtype(series.dtype.categories) if series.dtype == nw.Enum else None
    return pd.Series(series.to_numpy(), name=name, dtype=dtype)


def _to_numbers(column: pd.Series) -> FloatArray:
    """Return the column as float64, with NaN for missing entries; refuse text and infinity."""
    name = f"column {column.name!r}"
    numbers = to_float_array(column, name)
    find_missing(numbers, name, "omit")
    return numbers


def to_categorical(column: pd.Series) -> pd.Categorical:
    """Return the observed levels as categories, in their own order or that of first appearance."""
    codes, levels = pd.factorize(column, sort=column.dtype == "category")
    return pd.Categorical.from_codes(codes, pd.Index(levels.tolist()))


def _check_one_value_per_subject(subjects: pd.DataFrame, rows: dict[Any, IndexArray]) -> None:
    for label, index in rows.items():
        members = subjects.iloc[index]
        if duplicates := members[members.duplicated()].to_dict("records"):
            raise ValueError(
                f"the subject {duplicates[0]} has more than one value under {label!r}. Remove the "
                "duplicate row, or pass paired=False if a cluster may hold several rows"
            )


def _validate_weights(column: pd.Series, is_used: Any) -> FloatArray:
    weights = _to_numbers(column)
    if invalid_count := np.count_nonzero(is_used & ~(weights > 0)):
        raise ValueError(
            f"sampling_weights={column.name!r} has {invalid_count:,} negative or missing "
            "weight(s); correct them, or remove their rows"
        )
    return weights


def _encode_covariate(column: pd.Series) -> pd.DataFrame | pd.Series:
    """Return a numeric covariate as it is, and any other as indicators of its levels but one."""
    if pd.api.types.infer_dtype(column) not in ("string", "categorical"):
        return pd.Series(_to_numbers(column), column.index, name=column.name)
    if not 1 < (level_count := column.nunique()) <= MAX_COVARIATE_LEVELS:
        raise ValueError(
            f"covariate {column.name!r} is not numeric, and has {level_count:,} level(s); "
            f"expected numbers, or 2 to {MAX_COVARIATE_LEVELS} levels"
        )
    return pd.get_dummies(column.astype(str).to_frame(), prefix_sep="=", drop_first=True)


def normalize_name(name: object) -> str:
    """Return `name` in lower case, without spaces or unprintable characters."""
    text = unicodedata.normalize("NFKC", str(name)).casefold()
    return "".join(filter(str.isprintable, "".join(text.split())))


def _describe_similar_labels(labels: Iterable[Any]) -> list[str]:
    """Return a note for each set of labels that differ only in case, spaces or number format."""
    spellings = defaultdict(list)
    for label in labels:
        normalized = normalize_name(label).rstrip(".")
        with contextlib.suppress(ValueError):
            normalized = str(float(normalized))
        spellings[normalized].append(label)
    similar = [variants for variants in spellings.values() if len(variants) > 1]
    return [f"The labels {variants} look alike but are kept apart." for variants in similar[:10]]
