"""Locate the header and the body of a table among the rows of a text file or a sheet."""

import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from sharptrim.datasets.split import normalize_name
from sharptrim.validation import check_unique

MAX_BYTES = 250_000_000
# The number of rows that are searched for the header, and sampled for the decimal mark.
HEAD_ROW_COUNT = 200


def clean_text(entry: object) -> str:
    """Return an entry as text with normalised whitespace. A workbook's 2.0 becomes "2"."""
    text = str(entry).removesuffix(".0" if isinstance(entry, float) else "")
    return " ".join(unicodedata.normalize("NFC", text).split())


def check_size(byte_count: int) -> None:
    """Refuse a file that exceeds `MAX_BYTES` when decompressed."""
    if byte_count > MAX_BYTES:
        raise ValueError(f"the file holds too many bytes: the limit is {MAX_BYTES:,}")


def check_rows(is_invalid: Any, reason: str) -> None:
    """Refuse the first row at which the Series `is_invalid` is true, counting rows from 1."""
    if is_invalid.any():
        raise ValueError(f"row {is_invalid.idxmax() + 1} {reason}")


@dataclass
class Layout:
    """The requested columns, pandas' options that apply to any file, and what has been found.

    Tables are indexed by position in the file: rows and columns both count from 0.
    """

    roles: dict[str, list[str]]  # The names of the columns, by keyword of `split_groups`.
    notes: list[str]
    skiprows: Collection[int] = ()
    decimal: str | None = None
    thousands: str = ""
    header: int | None = None
    names: Sequence[str] = ()
    usecols: Collection[Any] = ()
    nrows: int | None = None
    skipfooter: int | None = None
    # The path of an uncompressed regular file, which pandas can parse in several threads.
    path: Path | None = None
    # 1.234 may mean 1234 in a column that matches this pattern: by default, beside 987.
    ambiguity_pattern = r"[^0-9.][0-9]{3}(?![0-9.])"
    # The widest candidate for the header so far, for the error message.
    widest_row: Sequence[str] = ()

    def find_header(self, rows: list[list[Any]]) -> bool:
        """Find the first row that names every requested column, and return whether there is one.

        Sets `columns`, the name at each position that `usecols` allows; `width`, the length of
        the header; `positions`, by role; `label_positions`; and `skipped`, the indexes of the rows
        that are not data.
        """
        names, requested = self.names, set(map(normalize_name, chain(*self.roles.values())))
        indexes = [index for index, row in enumerate(rows) if row and index not in self.skiprows]
        has_header_row = not names or self.header is not None
        is_searched = not names and self.header is None
        for index in indexes[self.header :][: HEAD_ROW_COUNT if is_searched else 1]:
            row = names if len(names) == len(rows[index]) else rows[index]
            self.widest_row = max(self.widest_row, list(filter(None, row)), key=len)
            if len(row) < len(requested):
                continue
            columns = dict(enumerate(map(clean_text, row)))
            columns = {key: columns[key] for key in columns if key in self.usecols} or columns
            if len(names) == len(columns):  # As in pandas, they may name only those in `usecols`.
                columns = dict(zip(columns, names, strict=True))
            keys = list(map(normalize_name, columns.values()))
            if requested.issubset(keys):
                check_unique(filter(requested.__contains__, keys), "the file")
                self.columns, self.width = columns, len(row)
                self.positions = {
                    role: list(map(self.get_position, self.roles[role])) for role in self.roles
                }
                self.label_positions = self.positions["group"] + self.positions["cluster"]
                self.skipped: Any = {*self.skiprows, *range(index + has_header_row)}
                return True
        return False

    def get_position(self, name: str | int) -> int:
        """Return the position of a column, which `na_values` may also identify by its position."""
        for position, column in self.columns.items():
            if name == position or normalize_name(name) == normalize_name(column):
                return position
        raise ValueError(f"na_values names {name!r}, but the columns are {self.columns}")

    def select_body(self, table: pd.DataFrame) -> pd.DataFrame:
        """Drop the empty rows and count them, then apply `nrows` and `skipfooter`."""
        body = table.dropna(how="all")
        self.empty_count = len(table) - len(body)
        return body[: self.nrows][: -self.skipfooter if self.skipfooter else None]

    def make_header_error(self, options: str) -> ValueError:
        """Return the error for a file in which no header was found."""
        return ValueError(
            f"no row near the top names the column(s) {sum(self.roles.values(), [])}; the "
            f"likeliest header is {self.widest_row[:20]}. Check the spelling, {options}, header=, "
            "skiprows= and usecols=, or pass names=, with one for every column, for a file "
            "without a header"
        )
