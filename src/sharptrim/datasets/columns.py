"""Convert the requested columns of a parsed file to numbers and labels."""

import re
from itertools import chain
from typing import Any

import pandas as pd

from sharptrim.datasets.layout import MAX_BYTES, Layout, clean_text
from sharptrim.datasets.number_formats import CELL_ERROR, MISSING_CODE, parse_numbers
from sharptrim.datasets.source import parse_file
from sharptrim.datasets.split import to_categorical, to_name_list
from sharptrim.validation import validate_integer

SUSPECT_LABEL = re.compile(rf"{MISSING_CODE}|\.")


def read_columns(
    source: Any, roles: dict[str, list[str]], options: dict[str, Any]
) -> tuple[pd.DataFrame, Layout]:
    """Return a file's table, with the columns that `roles` lists for `split_groups` converted."""
    options = {name: option for name, option in options.items() if option is not None}
    na_values = options.pop("na_values", None)
    layout = Layout(roles, [], **_extract_layout_options(options))
    table = parse_file(source, layout, options)
    codes: dict[Any, Any] = dict.fromkeys(set(table) - set(layout.label_positions), na_values)
    if isinstance(na_values, dict):
        codes = dict(zip(map(layout.get_position, na_values), na_values.values(), strict=True))

    for position in dict.fromkeys(chain(*layout.positions.values())):
        name, column = layout.columns[position], table[position]
        missing = list(map(clean_text, to_name_list(codes.get(position))))
        if position in layout.label_positions:
            column = _parse_labels(column, missing, CELL_ERROR, layout)
            suspects = list(filter(SUSPECT_LABEL.fullmatch, column.cat.categories))
            if suspects and position not in codes:
                layout.notes.append(
                    f"The labels {suspects} are kept; pass na_values={ {name: suspects} } if they "
                    "mean missing."
                )
        elif position in layout.positions["covariates"] and not _has_numbers(column):
            column = _parse_labels(column, missing, MISSING_CODE, layout)
        else:
            if layout.columns.get(position + 1) == "" and not layout.usecols:
                _check_no_replicates(column, table[position + 1], name)
            column = parse_numbers(column, missing, layout)
        table[position] = column
    return table, layout


def _extract_layout_options(options: dict[str, Any]) -> dict[str, Any]:
    """Remove from `options` those that `Layout` holds, and check their types."""
    if isinstance(options.get("skiprows"), int):
        options["skiprows"] = range(options["skiprows"])
    selected: dict[str, Any] = {"decimal": {".": ",", ",": "."}.get(options.get("thousands", ""))}
    for name in list(options):
        if name in ("header", "nrows", "skipfooter"):
            selected[name] = validate_integer(options.pop(name), name, low=0, high=MAX_BYTES)
        elif name in ("decimal", "thousands"):
            selected[name] = options.pop(name)
        elif name in ("skiprows", "names", "usecols"):
            if not pd.api.types.is_list_like(options[name]):
                raise TypeError(f"read_groups takes {name}= as a list")
            selected[name] = list(options.pop(name))
    return selected


def _check_no_replicates(column: pd.Series, unnamed: pd.Series, name: str) -> None:
    """Refuse a title that spans columns of replicates, as in ``Control,,,Drug,,``."""
    if pd.to_numeric(unnamed, errors="coerce").count() > column.count() / 2:
        raise ValueError(
            f"{name!r} is followed by an unnamed column of numbers. If it holds replicates, put "
            "them in one column; to ignore it, pass usecols="
        )


def _has_numbers(column: pd.Series) -> Any:
    return column.drop_duplicates().astype(str).str.fullmatch(r"[-+]?[\d.,]+ *").any()


def _parse_labels(
    column: pd.Series, missing: list[str], missing_pattern: str, layout: Layout
) -> pd.Series:
    """Return categories of text, with NaN for labels in `missing` or that match the pattern."""
    codes, entries = pd.factorize(column)
    texts = pd.Series(map(clean_text, entries), dtype=str)
    texts = texts.mask(texts.isin(missing) | texts.str.fullmatch(f"(?:{missing_pattern})?"))
    labels = pd.Series(to_categorical(texts).take(codes, allow_fill=True), column.index)
    # Merged cells, when saved as text or ods, leave each label on the first row of its range.
    label_count = column.count()
    if label_count <= len(labels) / 2 and 1 < labels.nunique() == label_count:
        labels = labels.ffill()
        layout.notes.append(
            f"{labels.count() - label_count:,} row(s) without a label were given the one above."
        )
    return labels
