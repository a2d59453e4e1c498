"""The rows of the one sheet of an xlsx workbook that holds the table."""

import io
import re
import warnings
from collections.abc import Callable, Iterator
from typing import Any

from foundation.errors import UserError
from foundation.tables import limits
from foundation.tables.values import Row, text_of

PADDED = re.compile(r"00+")
"""The number format by which a spreadsheet shows the id 7 as 007."""

Cells = list[list[str]]


def rows(content: bytes, name: str, fit: Callable[[Cells], int]) -> Iterator[Row]:
    """Of the visible sheet with the best `fit`."""
    limits.check_workbook(content, name)
    sheets = _sheets(content, name)
    fits = {title: fit(cells) for title, cells in sheets.items()}
    best = [title for title in sheets if fits[title] == max(fits.values())]
    if len(best) > 1:
        raise UserError(
            f"{name} has several sheets that could be the table ({', '.join(best)}). "
            "Save the right one as a file of its own."
        )
    return enumerate(sheets[best[0]] if best else [], 1)


def _sheets(content: bytes, name: str) -> dict[str, Cells]:
    import openpyxl

    sheets = {}
    try:
        with warnings.catch_warnings(action="ignore"):  # About styles that it does not know.
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            for sheet in book.worksheets:
                if sheet.sheet_state == "visible":
                    sheet.reset_dimensions()
                    sheets[sheet.title] = [list(map(_shown, row)) for row in sheet.iter_rows()]
    except Exception:  # openpyxl reports a file that is not a workbook in many ways.
        raise UserError(f"{name} is not an xlsx workbook. Save it as xlsx or CSV.") from None
    return {title: cells for title, cells in sheets.items() if any(map(any, cells))}


def _shown(cell: Any) -> str:
    if isinstance(value := cell.value, str):
        return value.replace("_x000D_", "\r")  # Excel's escape, which openpyxl leaves.
    text = text_of(value)
    if text.isdecimal() and cell.has_style and PADDED.fullmatch(cell.number_format):
        return text.zfill(len(cell.number_format))
    return text
