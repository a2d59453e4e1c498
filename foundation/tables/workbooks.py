"""Read the sheet that holds the table from an xlsx, xlsb, xls or ods workbook."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import IO, Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetMetadata,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from foundation.errors import UserError
from foundation.tables import sheet_choice, workbook_size
from foundation.tables.cleaning import clean_rows
from foundation.tables.delimiters import HEADER_WITHIN
from foundation.tables.table_types import RawRows
from foundation.tables.values import Row, to_text

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_sheet(
    file: IO[bytes], name: str, expected: Collection[str], choice: sheet_choice.Choice
) -> RawRows:
    with _open(file, name) as book:
        sheets = _load_sheets(book, hidden=False)
        tops = _first_rows(sheets)
        if choice:
            given = choice if isinstance(choice, str) else choice[0]
            title = sheet_choice.find_title(given, [one.name for one in _worksheets(book)], name)
        elif tops:
            title = sheet_choice.choose(tops, name, expected, choice)
        else:
            return RawRows([])
        sheet = sheets[title] if title in sheets else _load(book, title)
        if not (rows := clean_rows(_rows(sheet))):
            raise UserError(f"{name}: the sheet '{title}' is empty.")
    return RawRows(rows, sheet=title, other_sheets=[other for other in tops if other != title])


def sheet_names(file: IO[bytes], name: str, hidden: bool) -> list[str]:
    with _open(file, name) as book:
        return list(_first_rows(_load_sheets(book, hidden)))


@contextmanager
def _open(file: IO[bytes], name: str) -> Iterator[CalamineWorkbook]:
    try:
        workbook_size.check(file, name)
        file.seek(0)
        with CalamineWorkbook.from_filelike(file) as book:
            yield book
    except (CalamineError, workbook_size.UnreadableError) as error:
        raise UserError(
            f"{name} cannot be read as a workbook ({error}). Save the table as xlsx or CSV."
        ) from None


def _worksheets(book: CalamineWorkbook) -> list[SheetMetadata]:
    return [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]


def _load_sheets(book: CalamineWorkbook, hidden: bool) -> dict[str, CalamineSheet]:
    wanted = (one for one in _worksheets(book) if hidden or one.visible == SheetVisibleEnum.Visible)
    return {sheet.name: _load(book, sheet.name) for sheet in wanted}


def _load(book: CalamineWorkbook, title: str) -> CalamineSheet:
    return book.get_sheet_by_name(title, load_merged_cells=False)


def _first_rows(sheets: dict[str, CalamineSheet]) -> dict[str, list[Row]]:
    """Of each sheet that holds something: enough for its header and a sample of its data."""
    tops = {title: islice(_rows(sheet), 2 * HEADER_WITHIN) for title, sheet in sheets.items()}
    return {title: rows for title, top in tops.items() if (rows := clean_rows(top))}


def _rows(sheet: CalamineSheet) -> Iterator[Row]:
    """Without the empty rows and columns. The rows keep the spreadsheet's numbers."""
    if sheet.start is None:
        return
    empty = set(range(sheet.width))
    for _, row in _filled_rows(sheet):
        if not (empty := {column for column in empty if row[column] == ""}):
            break
    used = [column for column in range(sheet.width) if column not in empty]
    for number, row in _filled_rows(sheet):
        cells = [row[column] for column in used] if empty else row
        # An error such as #REF! stays visible.
        yield number, [one.value if isinstance(one, CellError) else to_text(one) for one in cells]


def _filled_rows(sheet: CalamineSheet) -> Iterator[tuple[int, list[Any]]]:
    """They begin at the sheet's first row, but at its first column that holds something."""
    rows: Iterator[tuple[int, list[Any]]] = enumerate(sheet.iter_rows(preserve_errors=True), 1)
    return ((number, row) for number, row in rows if any(row) or row.count("") < len(row))
