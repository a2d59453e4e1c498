"""Measure an xlsx workbook."""

import re
import zipfile
from array import array
from collections.abc import Iterator

import numpy as np

from foundation.tables import limits
from foundation.tables.workbook_size import xml_pieces
from foundation.tables.workbook_size.totals import ADVICE, MAX_CELLS, MAX_TEXT_BYTES, Extent, Totals

MAX_OTHER_PART_BYTES = 50_000_000
LOADED_PARTS = ("workbook.xml", "workbook.xml.rels", "styles.xml")
START_BYTES = 65_536
MAX_SHARED_TEXTS = 15_000_000
MARKUP_BYTES = 30
"""At most, for each tag."""
SKIMMED_FIRST_BYTES = 20_000_000
ROOT = re.compile(rb"<(\w+:|)(worksheet|macrosheet|dialogsheet|sst)[\s>]")
# A cell that has only a format is an empty element, and calamine passes over it.
FILLED = rb"[^>]*+(?<!/)>(?!</c>)"
REFERENCE = rb"""r\s*=\s*["']"""
CELL = re.compile(rb"<c\s(?:[^>]*?\s)??" + REFERENCE + rb"\$?([A-Za-z]++)\$?(\d++)" + FILLED)
CELL_WITHOUT_REFERENCE = re.compile(rb'<c(?! r=")(?=[\s/>])(?![^>]*\s' + REFERENCE + rb")")
ANY_COLUMN = re.compile(rb"\s" + REFERENCE + rb"([A-Za-z]+)")
ROW = re.compile(rb"<row(?=[\s/>])(?:[^>]*?\s" + REFERENCE + rb"(\d+))?")
FORMULA = rb"(?:<f[^<]*(?:</f>\s*)?)?"
SHARED_INDEX = re.compile(rb"""t=["']s["'][^>]*>\s*""" + FORMULA + rb"<v[^>]*>\s*(\d+)")
STRING_END = re.compile(rb"</si\s*>|<si\s*/>")
TAG = re.compile(rb"<[^>]*>")
NO_TEXT = np.zeros(1, np.int32)


def measure(book: zipfile.ZipFile, totals: Totals) -> None:
    """A part is known by its first element, since it may have any name."""
    sheets: list[_Part] = []
    strings: list[_Part] = []
    for info in book.infolist():
        if info.filename.casefold().endswith(LOADED_PARTS):
            limits.check_unpacked(totals.name, info.file_size, MAX_OTHER_PART_BYTES)
        with book.open(info) as file:
            root = ROOT.search(file.read(START_BYTES))
        if root:
            part = _Part(book, info, root[1])
            (strings if root[2] == b"sst" else sheets).append(part)
    if sum(part.size for part in [*sheets, *strings]) > SKIMMED_FIRST_BYTES:
        _skim([*sheets, *strings], totals)
    lengths = np.concatenate([*(_string_lengths(part, totals) for part in strings), NO_TEXT])
    for sheet in sheets:
        totals.add_sheet(_measure_sheet(sheet, lengths, totals))


class _Part:
    def __init__(self, book: zipfile.ZipFile, info: zipfile.ZipInfo, prefix: bytes) -> None:
        self._book, self._info, self._prefix = book, info, prefix
        self.size = info.file_size

    def pieces(self) -> Iterator[bytes]:
        """Without the prefix that some programs give every element."""
        tags = (b"<" + self._prefix + tag for tag in (b"row", b"c ", b"si>"))
        for piece in xml_pieces.read(self._book, self._info, *tags):
            if self._prefix:
                piece = piece.replace(b"<" + self._prefix, b"<")
                piece = piece.replace(b"</" + self._prefix, b"</")
            yield piece


def _skim(parts: list[_Part], totals: Totals) -> None:
    """Counts the cells and places only each row's last, which refuses a large sheet sooner."""
    rows = cells = 0
    for part in parts:
        reach = Extent()
        for piece in part.pieces():
            split = piece.split(b"<row")
            rows, cells = rows + len(split) - 1, cells + piece.count(b"</c>")
            totals.check_written(rows, cells)
            _extend(reach, CELL.findall(b"".join(row[row.rfind(b"<c ") :] for row in split)))
            totals.check_reach(reach)


def _extend(extent: Extent, cells: list[tuple[bytes, bytes]]) -> set[bytes]:
    """By cells given as their column's letters and their row. Returns the letters."""
    letters, rows = {column for column, _ in cells}, {row for _, row in cells}
    extent.rows = max([extent.rows, *map(int, rows)])
    extent.columns = max([extent.columns, *map(_column_number, letters)])
    extent.used_rows += len(rows)
    return letters


def _string_lengths(part: _Part, totals: Totals) -> np.ndarray:
    limits.check_unpacked(totals.name, part.size, MAX_TEXT_BYTES)
    lengths = array("i")
    for piece in part.pieces():
        # XML cannot hold a zero byte, so it can mark where each text ends.
        texts = TAG.sub(b"", STRING_END.sub(b"\0", piece)).split(b"\0")[:-1]
        lengths.extend(map(len, texts))
        limits.check_count(totals.name, len(lengths), MAX_SHARED_TEXTS, "different texts", ADVICE)
    return np.frombuffer(lengths, np.int32)


def _measure_sheet(part: _Part, lengths: np.ndarray, totals: Totals) -> Extent:
    extent, letters, last_row = Extent(), set[bytes](), 0
    has_long_texts = int(lengths.max()) * MAX_CELLS > MAX_TEXT_BYTES
    for piece in part.pieces():
        letters |= _extend(extent, CELL.findall(piece))
        extent.used_columns = max(extent.used_columns, len(letters))
        extent.values += piece.count(b"</c>")
        last_row = _follow_rows(piece, last_row, extent)
        totals.check_reach(extent)
        if has_long_texts:
            used = np.array([int(index[:10]) for index in SHARED_INDEX.findall(piece)], np.int64)
            totals.add_text(int(lengths.take(used, mode="clip").sum()))
        # Text may also be in the sheet itself. Allowing for the markup is quicker than removing it.
        totals.add_text(max(0, len(piece) - MARKUP_BYTES * piece.count(b"<")))
    return extent


def _follow_rows(piece: bytes, last_row: int, extent: Extent) -> int:
    """A row or a cell that does not say where it is follows the one before. Returns the row."""
    before, *parts = ROW.split(piece)
    has_followers = bool(CELL_WITHOUT_REFERENCE.search(piece))
    for number, row in zip([last_row, *parts[::2]], [before, *parts[1::2]], strict=True):
        last_row = last_row + 1 if number is None else int(number)
        if has_followers and b"</c>" in row:
            filled = row[: row.rindex(b"</c>")]
            if followers := len(CELL_WITHOUT_REFERENCE.findall(filled)):
                # At worst they all follow the furthest cell that does say.
                furthest = max(map(_column_number, ANY_COLUMN.findall(filled)), default=0)
                extent.rows = max(extent.rows, last_row)
                extent.columns = max(extent.columns, furthest + followers)
                extent.used_rows = min(extent.used_rows + 1, extent.rows)
                extent.used_columns = max(extent.used_columns, filled.count(b"</c>") + 1)
    return last_row


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters.upper()[:10]:
        number = 26 * number + letter - ord("A") + 1
    return number
