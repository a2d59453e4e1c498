"""Measure an ods workbook, in which a row, a cell or a space may stand for any number of them."""

import re
import zipfile

from foundation.tables.workbook_size import xml_pieces
from foundation.tables.workbook_size.totals import Extent, Totals

ROW_TAG = b"<table:table-row"
COUNTED_FIRST_BYTES = 20_000_000
SHEET_OR_ROW = re.compile(rb"<table:table(-row|)(?=[\s/>])([^>]*)>")
CELL = re.compile(rb"<table:(?:covered-)?table-cell")
NUMBER = rb"""\s*=\s*["']\+?(\d+)"""
ROWS_REPEATED = re.compile(rb"number-rows-repeated" + NUMBER)
COLUMNS_REPEATED = re.compile(rb"number-columns-repeated" + NUMBER)
SPACES = re.compile(rb"text:c" + NUMBER)
VALUE_MARKS = (b"value-type", b"value=", b"table:formula")
MARKUP_BYTES = 200


def measure(book: zipfile.ZipFile, totals: Totals) -> None:
    for part in book.infolist():
        if part.filename.casefold() == "content.xml":
            if part.file_size > COUNTED_FIRST_BYTES:
                _count_elements(book, part, totals)
            _measure_sheets(book, part, totals)


def _count_elements(book: zipfile.ZipFile, part: zipfile.ZipInfo, totals: Totals) -> None:
    rows = cells = 0
    for piece in xml_pieces.read(book, part, ROW_TAG):
        rows, cells = rows + piece.count(ROW_TAG), cells + piece.count(b"office:value-type")
        totals.check_written(rows, cells)


def _measure_sheets(book: zipfile.ZipFile, part: zipfile.ZipInfo, totals: Totals) -> None:
    extent, row_number = Extent(), 0
    for piece in xml_pieces.read(book, part, ROW_TAG):
        before, *parts = SHEET_OR_ROW.split(piece)
        if CELL.search(before):
            raise ValueError("a row is longer than the limit")
        for is_row, attributes, row in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
            if not is_row:
                totals.add_sheet(extent)
                extent, row_number = Extent(), 0
                continue
            times = _repeats(ROWS_REPEATED, attributes)
            row_number += times
            # Empty rows and cells at the end cost nothing, however often they repeat.
            if filled := _up_to_last_value(row):
                width, used, text = _measure_row(filled)
                extent.rows, extent.used_rows = row_number, extent.used_rows + times
                extent.columns = max(extent.columns, width)
                extent.used_columns = max(extent.used_columns, used)
                extent.values += times * used
                totals.check_reach(extent)
                totals.add_text(times * text)
    totals.add_sheet(extent)


def _up_to_last_value(row: bytes) -> bytes:
    if (last := max(map(row.rfind, VALUE_MARKS))) < 0:
        return b""
    following = CELL.search(row, last)
    return row[: following.start()] if following else row


def _measure_row(row: bytes) -> tuple[int, int, int]:
    """Its width, its cells that may hold something, and its bytes of text."""
    width = used = row.count(b"<table:table-cell") + row.count(b"<table:covered-table-cell")
    text = _text_bytes(row, width)
    for repeated in COLUMNS_REPEATED.finditer(row):
        following = CELL.search(row, repeated.end())
        cell = row[row.rfind(b"<", 0, repeated.start()) : following.start() if following else None]
        copies = int(repeated[1]) - 1
        width += copies
        if b"value" in cell:
            used, text = used + copies, text + copies * _text_bytes(cell, 1)
    return width, used, text


def _text_bytes(xml: bytes, cells: int) -> int:
    """Roughly: the usual markup is allowed for, which is quicker than removing it."""
    spaces = sum(map(int, SPACES.findall(xml))) if b"text:c" in xml else 0
    return max(0, len(xml) - MARKUP_BYTES * cells) + spaces


def _repeats(attribute: re.Pattern[bytes], element: bytes) -> int:
    return int(found[1]) if (found := attribute.search(element)) else 1
