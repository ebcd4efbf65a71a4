"""Read a file's bytes, and pass them to the parser of text or of workbooks."""

import zipfile
from compression import bz2, gzip, lzma, zstd
from pathlib import Path
from typing import Any

import pandas as pd
from python_calamine import CalamineError

from sharptrim.datasets.layout import MAX_BYTES, Layout, check_size
from sharptrim.datasets.text import parse_text
from sharptrim.datasets.workbook import parse_workbook

OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open, ".zst": zstd.open}
# The first bytes of a zip archive, and of a workbook from before 2007.
WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def parse_file(source: Any, layout: Layout, options: dict[str, Any]) -> pd.DataFrame:
    """Return the rows below the header in a path or a file object, with NaN in empty cells."""
    if not hasattr(source, "read"):
        path = Path(source).expanduser()
        opener = OPENERS.get(path.suffix.lower(), open)
        if opener is open and path.is_file():
            layout.path = path
        with opener(path, "rb") as file:
            return parse_file(file, layout, options)
    data = source.read(MAX_BYTES + 1)
    check_size(len(data))
    parse = parse_workbook if data[:4] in WORKBOOK_SIGNATURES else parse_text
    try:
        return parse(data, layout, **options)
    except UnicodeError as error:
        raise ValueError(
            'the file is not text in this encoding; pass another, such as encoding="cp1252" or '
            f'encoding="utf-16". For a compressed file, pass its path ({error})'
        ) from None
    except (CalamineError, zipfile.BadZipFile) as error:
        raise ValueError(
            f"the file is a workbook that is damaged or locked, or an archive to unpack ({error})"
        ) from None
    except pd.errors.ParserError as error:
        raise ValueError(
            "the file has uneven rows or an unclosed quotation mark. Quote entries that hold the "
            "separator, or pass skipfooter= for a footnote, or quoting=3 if such marks are "
            f"ordinary text ({error})"
        ) from None
