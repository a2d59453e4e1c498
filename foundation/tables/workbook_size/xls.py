"""Measure an xls workbook, which is a list of binary records in a compound file."""

import io
import struct
from array import array
from collections.abc import Iterator
from itertools import takewhile
from typing import IO

from foundation.tables.workbook_size import compound_file
from foundation.tables.workbook_size.totals import Extent, Totals

END, PASSWORD, CONTINUE, SHEET, SHARED_TEXTS = 0x0A, 0x2F, 0x3C, 0x85, 0xFC
SEVERAL_NUMBERS, SHARED_TEXT_CELL = 0xBD, 0xFD
VALUE_CELLS = {0x06, 0xD6, 0x203, 0x204, 0x205, 0x27E, SEVERAL_NUMBERS, SHARED_TEXT_CELL}
PAIR, NUMBER, TEXT_HEADER = struct.Struct("<HH"), struct.Struct("<I"), struct.Struct("<HB")
IS_WIDE, HAS_PHONETICS, HAS_FORMATS = 1, 4, 8


def measure(file: IO[bytes], totals: Totals) -> None:
    totals.check_binary(file.seek(0, io.SEEK_END))
    file.seek(0)
    for stream in compound_file.read_streams(file.read(), ("workbook", "book")):
        starts: list[int] = []
        lengths = array("H")
        for kind, at, size in _records(stream, 0):
            if kind == PASSWORD:
                raise ValueError("it has a password")
            if kind == SHEET:
                starts += NUMBER.unpack_from(stream, at)
            elif kind == SHARED_TEXTS:
                more = takewhile(lambda record: record[0] == CONTINUE, _records(stream, at + size))
                blocks = [stream[start : start + length] for _, start, length in more]
                lengths = array("H", _text_lengths([stream[at + 8 : at + size], *blocks]))
        for start in starts:
            _measure_sheet(stream, start, lengths, totals)


def _measure_sheet(stream: bytes, start: int, lengths: "array[int]", totals: Totals) -> None:
    rows, columns, values = set[int](), set[int](), 0
    for kind, at, size in _records(stream, start):
        if kind in VALUE_CELLS:
            row, column = PAIR.unpack_from(stream, at)
            values += 1
            rows.add(row)
            columns.add(column)
            if kind == SEVERAL_NUMBERS:
                columns.update(range(column, column + size // 6 - 1))
            elif kind == SHARED_TEXT_CELL:
                (index,) = NUMBER.unpack_from(stream, at + 6)
                totals.add_text(lengths[index] if index < len(lengths) else 0)
    totals.add_sheet(Extent.of(rows, columns, values))


def _records(stream: bytes, at: int) -> Iterator[tuple[int, int, int]]:
    """Each one's type, where its content starts, and its size, to the end of the sheet."""
    while at + PAIR.size <= len(stream):
        kind, size = PAIR.unpack_from(stream, at)
        if kind == END:
            return
        yield kind, at + PAIR.size, size
        at += PAIR.size + size


def _text_lengths(blocks: list[bytes]) -> Iterator[int]:
    """A text may go on in the next block, which says again whether its characters are wide."""
    remaining, at = iter(blocks), 0
    for block in remaining:
        while at + TEXT_HEADER.size <= len(block):
            length, flags = TEXT_HEADER.unpack_from(block, at)
            at, extra = at + TEXT_HEADER.size, 0
            if flags & HAS_FORMATS:
                at, extra = at + 2, 4 * int.from_bytes(block[at : at + 2], "little")
            if flags & HAS_PHONETICS:
                at, extra = at + 4, extra + NUMBER.unpack_from(block, at)[0]
            yield length
            while length > (fitting := (len(block) - at) // (width := 2 if flags & IS_WIDE else 1)):
                if not (block := next(remaining, b"")):
                    return
                length, flags, at = length - fitting, block[0], 1
            at += length * width + extra
        at = max(0, at - len(block))
