"""Parse the sheet of a workbook that has the requested columns."""

import io
import re
import zipfile
from numbers import Integral
from typing import Any

import pandas as pd
from python_calamine import CalamineWorkbook, SheetVisibleEnum

from sharptrim.datasets.layout import Layout, check_size

# calamine reports neither of these, so they are counted in the XML of an xlsx sheet.
XML_NOTES = {
    "row(s) are hidden in the workbook, and read all the same": rb'<row [^>]*hidden="[1t]',
    "formula(s) have no stored value, and are read as empty": rb"</f>(?!\s*<v>[^<])",
}


def parse_workbook(data: bytes, layout: Layout, *, sheet_name: object = None) -> pd.DataFrame:
    """Return the body, with NaN in empty cells and text in those that do not hold a number."""
    if not isinstance(sheet_name, str | Integral | None):
        raise TypeError("read_groups takes sheet_name= as one name or number")
    parts = {}
    if data.startswith(b"PK"):
        archive = zipfile.ZipFile(io.BytesIO(data))
        parts = {part.filename: part.file_size for part in archive.infolist()}
        check_size(sum(parts.values()))
    supports_merges = "content.xml" not in parts  # calamine does not report them in ods.
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    matches = {}
    for index, metadata in enumerate(book.sheets_metadata):
        is_default = sheet_name is None and metadata.visible == SheetVisibleEnum.Visible
        if is_default or sheet_name in (index, metadata.name):
            sheet = book.get_sheet_by_index(index, load_merged_cells=supports_merges)
            rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            if layout.find_header(rows):
                matches[metadata.name] = index, sheet, rows
    if len(matches) > 1:
        raise ValueError(f"the sheets {list(matches)} all have these columns; pass sheet_name=")
    if not matches:
        raise layout.make_header_error(
            f"sheet_name= (the sheets are {book.sheet_names}; a hidden one must be named)"
        )
    ((index, sheet, rows),) = matches.values()

    if (part := f"xl/worksheets/sheet{index + 1}.xml") in parts:
        for description, pattern in XML_NOTES.items():
            if count := len(re.findall(pattern, archive.read(part))):
                layout.notes.append(f"{count:,} {description}.")
    table: Any = pd.DataFrame(rows, dtype=object).drop(layout.skipped, errors="ignore")
    table = table.map(_convert_cell).astype(object)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges if supports_merges else []:
        for position in layout.label_positions:
            if left <= position <= right and top in table.index:
                table.loc[top:bottom, position] = table.at[top, left]
    return layout.select_body(table)


def _convert_cell(cell: object) -> object:
    """Keep a number; convert a date, a Boolean or an error to text, so that it is not one."""
    return cell if type(cell) in (int, float) else str(cell).strip() or None
