"""Parse delimited text: find the separator and the header in the first rows, then call pandas."""

import csv
import io
import re
from itertools import chain
from typing import Any

import pandas as pd

from sharptrim.datasets.layout import HEAD_ROW_COUNT, MAX_BYTES, Layout, check_rows
from sharptrim.datasets.number_formats import DECIMAL_MARK

WHITESPACE = r"\s+"
# A file of one column matches the tab, which leaves its decimal commas intact. Whitespace comes
# last, because it would split a title into words.
SEPARATORS = ["\t", ";", "|", ",", WHITESPACE]
# With `skipfooter`, this many final characters are also measured, since a footnote may be wide.
TAIL_LENGTH = 2000
# Control characters that no number has. With any `thousands`, pandas keeps 01 and 1 as two labels.
UNUSED_DECIMAL, UNUSED_THOUSANDS = "\x7f", "\x1f"
COMMENT_COLUMN = r"(?i)(note|comment|remark)s?\b"
DECIMAL_COMMA = re.compile(r"-?(?![1-9]\d{0,2},\d{3}$)\d+,\d+")


def parse_text(
    data: str | bytes,
    layout: Layout,
    *,
    sep: Any = None,
    delimiter: str | None = None,
    encoding: str = "utf-8",
    encoding_errors: str = "strict",
    comment: str | None = None,
    index_col: int | None = None,
    **dialect: Any,
) -> pd.DataFrame:
    """Return the body, with NaN in empty cells. Only unambiguous numbers are parsed as numbers."""
    if index_col:
        raise TypeError("read_groups takes index_col= as 0 or False")
    text = data if isinstance(data, str) else data.decode(encoding, encoding_errors)
    decoder = io.IncrementalNewlineDecoder(None, translate=True)
    text = decoder.decode(text.removeprefix("\ufeff"), final=True)
    if comment:  # pandas would omit a line of comment from its row count.
        quoted = r'(\B"[^"]*")|'.replace('"', dialect.get("quotechar", '"'))
        text = re.sub(f"{quoted}{re.escape(comment)}.*", r"\1", text)
    # pandas parses a path in several threads, but miscounts lines that end in a carriage return.
    is_verbatim = layout.path and not comment and decoder.newlines in ("\n", "\r\n")

    # Find the separator and the header.
    sep = sep or delimiter
    dialect.setdefault("skipinitialspace", sep != " ")
    line_count = HEAD_ROW_COUNT + len(layout.skiprows) + (layout.nrows or 0)
    lines = text.split("\n", line_count)[:line_count]
    for separator in [sep] if sep else SEPARATORS:
        rows = _split_lines(lines, separator, dialect)
        if layout.find_header(rows):
            break
    else:
        raise layout.make_header_error("sep=, encoding=")

    # Measure the width of the table. Row names get the position -1.
    skipped = layout.skipped
    head = [row for index, row in enumerate(rows) if row and index not in skipped]
    tail = text[-TAIL_LENGTH:].split("\n") if layout.skipfooter else []
    width = max([layout.width, *map(len, head + _split_lines(tail, separator, dialect))])
    offset = width == layout.width + 1 and _has_row_names(text, head, width, index_col)

    # Infer the decimal mark from the first values. If it is in doubt, fractions stay text.
    if separator == ";" or any(map(DECIMAL_COMMA.fullmatch, chain(*head))):
        layout.ambiguity_pattern = "."  # Any text.
    elif separator == ",":
        layout.ambiguity_pattern = "^$"  # No text.
    value = layout.positions["value"][0]
    marks = DECIMAL_MARK.findall(str([row[value + offset :][:1] for row in head]))
    decimal = layout.decimal or "".join(marks[:1])
    if not decimal:
        is_ambiguous = "." in text and re.search(layout.ambiguity_pattern, text)
        decimal = UNUSED_DECIMAL if is_ambiguous else "."

    # Where NaN must mean that a row is empty or short, "NA" stays text.
    missing = "" if separator == WHITESPACE or width == 1 else ["", "NA", "NaN", "nan"]
    na_values: Any = dict.fromkeys(range(width), missing)
    # "category" is fastest, but converts labels that are all TRUE or FALSE to Booleans.
    label_type = object if re.search("(?i)true|false", str(head)) else "category"
    source: Any = layout.path if is_verbatim else io.StringIO(text)
    table: Any = pd.read_csv(
        source,
        encoding=encoding,
        encoding_errors=encoding_errors,
        compression=None,
        sep=separator,
        skiprows=skipped if layout.skiprows else len(skipped),
        names=range(-offset, width - offset),
        dtype=dict.fromkeys(layout.label_positions, label_type),
        decimal=decimal,
        thousands=UNUSED_THOUSANDS,
        na_values=na_values | dict.fromkeys(layout.label_positions, ""),
        keep_default_na=False,
        skip_blank_lines=False,
        # Block by block, a column could have both text and numbers whose spelling is lost.
        low_memory=decimal != UNUSED_DECIMAL or len(sep or "") > 1,
        **dialect,
    )
    row_count = len(table) + len(skipped)
    table.index = pd.RangeIndex(row_count).drop(skipped, errors="ignore")[: len(table)]
    table = layout.select_body(table)
    if index_col is not False:
        _check_field_counts(table, layout, separator, value)
    # A stray quotation mark, such as a ditto mark, joins the rows up to the next into one entry.
    if "quoting" not in dialect and '"' in text and text.count("\n", 0, -1) >= row_count:
        is_joined = table.map(lambda cell: "\n" in str(cell) and cell.count(separator) >= width - 1)
        check_rows(
            is_joined.astype(bool).any(axis=1),
            "has a quotation mark that runs on into the next rows. Pass quoting=3 if such "
            "marks are ordinary text, or quoting=0 if the entry has several lines",
        )
    return table


def _split_lines(lines: list[str], separator: str, dialect: dict[str, Any]) -> list[list[str]]:
    if len(separator) > 1:  # To pandas, a longer separator is a regular expression.
        lines, separator = [re.sub(separator, "\t", line.strip()) for line in lines], "\t"
    rows = csv.reader((line.strip(" ") + "\n" for line in lines), delimiter=separator, **dialect)
    previous_limit = csv.field_size_limit(MAX_BYTES)
    try:
        return [list(map(str, row)) for row in rows]
    finally:
        csv.field_size_limit(previous_limit)


def _has_row_names(text: str, head: list[list[str]], width: int, index_col: int | None) -> bool:
    """R gives each row a unique name, omits that column from the header, and quotes both."""
    if index_col is not None:
        return index_col is not False
    row_names = {row[0] for row in head if any(row[width - 1 :])}
    return len(row_names) == len(head) and bool(re.match(r'".*\n"', text))


def _check_field_counts(table: pd.DataFrame, layout: Layout, separator: str, value: int) -> None:
    """Refuse rows whose entries may be shifted relative to the header."""
    name_count = layout.width
    check_rows(
        table.loc[:, name_count:].notna().any(axis=1),
        "has more entries than the header has names. Quote entries that hold the separator, such "
        "as numbers with a decimal comma; or pass index_col=0 if each row starts with a name that "
        "the header leaves out, or index_col=False if the entries at the end can be ignored, or "
        "skipfooter= if the row is a footnote",
    )
    if separator == WHITESPACE:  # An empty entry cannot be located between spaces.
        check_rows(
            table[name_count - 1].isna(),
            f"lacks an entry: split at spaces, the columns are {layout.columns}. Write NA for "
            "a missing entry, or check the names and sep=",
        )
    # An unquoted 2,75 makes the row too long, or puts its 75 in a column of comments.
    name = layout.columns.get(value + 1)
    if (
        separator == ","
        and name is not None
        and (name_count in table or re.match(COMMENT_COLUMN, name))
    ):
        numbers = table[[value, value + 1]].apply(pd.to_numeric, errors="coerce")
        check_rows(
            numbers[value + 1].notna() & (not (numbers[value] % 1).any()),
            f"has a number under {name!r} that may be the decimals of the one before. Quote "
            "numbers with a decimal comma, or pass index_col=False if the row is right",
        )
