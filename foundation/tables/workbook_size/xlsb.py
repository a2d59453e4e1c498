"""Measure an xlsb workbook, whose parts are lists of binary records."""

import struct
import zipfile
from array import array
from collections.abc import Iterator

from foundation.tables import varints
from foundation.tables.workbook_size.totals import Extent, Totals

ROW, SHARED_TEXT_CELL, SHARED_TEXT = 0, 7, 19
VALUE_CELLS = range(2, 12)
SHEET_START, TEXTS_START = b"\x81\x01", b"\x9f\x01"
NUMBER = struct.Struct("<I")


def measure(book: zipfile.ZipFile, totals: Totals) -> None:
    parts = [part for part in book.infolist() if part.filename.casefold().endswith(".bin")]
    # An xlsx workbook has such parts too, for macros and printers.
    if not any(part.filename.casefold().endswith("workbook.bin") for part in parts):
        return
    totals.check_binary(sum(part.file_size for part in parts))
    contents = [book.read(part) for part in parts]
    lengths = array("I")
    for content in contents:
        if content.startswith(TEXTS_START):
            lengths.extend(size // 2 for kind, _, size in _records(content) if kind == SHARED_TEXT)
    for content in contents:
        if content.startswith(SHEET_START):
            _measure_sheet(content, lengths, totals)


def _measure_sheet(content: bytes, lengths: "array[int]", totals: Totals) -> None:
    rows, columns, row, values = set[int](), set[int](), 0, 0
    for kind, start, _ in _records(content):
        if kind == ROW:
            (row,) = NUMBER.unpack_from(content, start)
        elif kind in VALUE_CELLS:
            values += 1
            rows.add(row)
            columns.add(NUMBER.unpack_from(content, start)[0])
            if kind == SHARED_TEXT_CELL:
                totals.add_text(lengths[NUMBER.unpack_from(content, start + 8)[0]])
    totals.add_sheet(Extent.of(rows, columns, values))


def _records(content: bytes) -> Iterator[tuple[int, int, int]]:
    """Each one's type, where its content starts, and its size."""
    at, end = 0, len(content)
    while at + 1 < end:
        kind, size, start = content[at], content[at + 1], at + 2
        if kind > 0x7F or size > 0x7F:
            kind, start = varints.read(content, at)
            size, start = varints.read(content, start)
        yield kind, start, size
        at = start + size
