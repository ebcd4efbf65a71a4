"""Parse a column's entries as numbers, and refuse any that are ambiguous."""

import re
from functools import cache

import numpy as np
import pandas as pd

from sharptrim.datasets.layout import Layout, check_rows, clean_text

# A spreadsheet's error value, such as #N/A or #DIV/0!.
CELL_ERROR = r"#N/A|#[A-Z/0]+[!?]"
MISSING_CODE = rf"(?i:|na|#?n/a|<na>|nan|null)|{CELL_ERROR}"
# A point or comma that cannot separate thousands, as those of 1.234 and 12,500 can.
DECIMAL_MARK = re.compile(r"(?<![\d.,])(?![1-9]\d{0,2}[.,]\d{3}(?!\d))\d*([.,])\d")
# A number, with D for the decimal mark and T for the thousands separator.
NUMBER = r"[+-]?((\d+|[1-9]\d{0,2}(T\d{2,3})*T\d{3})(D\d*)?|D\d+)([eE][+-]?\d+)?"
# For an entry that is not a number, the first pattern that matches it selects the advice.
ADVICE = {
    r"[-+]?\d+([. '’])\d{2,3}(\1\d+)*,\d+|[-+]?\d+(\.)\d{3}(\.\d{3})+": (
        r'If it groups thousands, pass thousands="\1\3", decimal=","'
    ),
    r"[-+]?\d+([, '’])(\d{2,3}\1)*\d{3}(\.\d*)?": (
        r'If it groups thousands, pass thousands="\1", decimal="."'
    ),
    r"[-+]?\d*[.,]\d+": "Write every decimal mark alike",
    r"[<>≤≥].*": (
        "It looks like a detection limit. Replace it by a number and trim it away: to drop it "
        "would bias the result"
    ),
    r".*[0-9].*": (
        "Remove any unit, symbol or text from the column's cells, or pass skiprows= or "
        "skipfooter= if the row holds no data"
    ),
    r".*": (
        r'Correct it, or pass na_values=["\g<0>"] if it means missing, or skiprows= or '
        "skipfooter= if its row holds no data"
    ),
}


def parse_numbers(column: pd.Series, missing: list[str], layout: Layout) -> pd.Series:
    """Return floats, with NaN for the standard codes and for those in `missing`."""
    thousands = layout.thousands
    if column.dtype.kind not in "if":
        decimal = layout.decimal or _infer_decimal_mark(column, layout)
        pattern = NUMBER.replace("D", re.escape(decimal)).replace("T", re.escape(thousands))

        @cache
        def parse_entry(entry: object) -> object:
            if type(entry) in (int, float):
                return entry
            text = clean_text(entry).replace("−", "-")
            if text in missing or re.fullmatch(MISSING_CODE, text):
                return None
            if not re.fullmatch(pattern, text):
                text = text[:60]
                form = next(form for form in ADVICE if re.fullmatch(form, text))
                advice = re.sub(form, ADVICE[form], text, count=1)
                check_rows(column == entry, f"has {text!r}, which is not a number. {advice}")
            return float(text.replace(thousands, "").replace(decimal, "."))

        column = column.map(parse_entry, na_action="ignore")
    # A code such as -99,9 must also match a cell that was parsed as a number.
    codes = [code.replace(thousands, "").replace(",", ".") for code in missing]
    return column.astype(float).replace(list(pd.to_numeric(codes, errors="coerce")), np.nan)


def _infer_decimal_mark(column: pd.Series, layout: Layout) -> str:
    """Return the comma if no entry has a decimal point; refuse a mark that is ambiguous."""
    entries = [entry for entry in column.unique() if isinstance(entry, str)]
    text = " ".join(entries)
    mark = "," if "," in text and not re.search(r"\.\d+(?![\d.,])", text) else "."
    is_ambiguous = mark == "," or re.search(layout.ambiguity_pattern, f" {text}")
    if is_ambiguous and not DECIMAL_MARK.search(text):
        for entry in filter(re.compile(rf"\s*[-+−]?\d+[{mark}]\d\d\d\s*").fullmatch, entries):
            check_rows(
                column == entry,
                f'has {entry!r}, which can be read in two ways; pass decimal="{mark}" if it is a '
                f'fraction, or thousands="{mark}" if it is whole',
            )
    return mark
