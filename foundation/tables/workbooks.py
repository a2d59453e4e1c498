"""Read the sheet that holds the table from an xlsx, xls or ods workbook."""

import io
from collections.abc import Callable, Iterator

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from foundation.errors import UserError
from foundation.tables import limits
from foundation.tables.values import Row, to_text

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

Cells = list[list[str]]


def read_rows(content: bytes, name: str, score: Callable[[Cells], int]) -> Iterator[Row]:
    """The rows of the visible sheet with the highest `score`."""
    limits.check_workbook(content, name)
    sheets = _read_sheets(content, name)
    scores = {title: score(cells) for title, cells in sheets.items()}
    best = [title for title in sheets if scores[title] == max(scores.values())]
    if len(best) > 1:
        raise UserError(
            f"{name} has several sheets that could be the table ({', '.join(best)}). "
            "Save the right one as a separate file."
        )
    return enumerate(sheets[best[0]] if best else [], 1)


def _read_sheets(content: bytes, name: str) -> dict[str, Cells]:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = {
            sheet.name: _read_cells(book.get_sheet_by_name(sheet.name, load_merged_cells=False))
            for sheet in book.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
        }
    except CalamineError as error:
        raise UserError(
            f"{name} cannot be read as a workbook ({error}). Save the table as xlsx or CSV."
        ) from None
    return {title: cells for title, cells in sheets.items() if any(map(any, cells))}


def _read_cells(sheet: CalamineSheet) -> Cells:
    # An error such as #REF! stays visible, and the rows keep the spreadsheet's numbers.
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    return [
        [cell.value if isinstance(cell, CellError) else to_text(cell) for cell in row]
        for row in rows
    ]
