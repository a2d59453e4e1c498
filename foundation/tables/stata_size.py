"""Measure a Stata file from its header and its map of sections.

Only a strL (a long text, stored once for any number of cells) and a value label can be larger in
memory than in the file.
"""

import io
import re
import struct
from typing import IO, NamedTuple

import numpy as np

from foundation.tables import limits

HEADER = re.compile(
    rb"<stata_dta><header><release>(\d+)</release><byteorder>([LM])SF</byteorder>"
    rb"<K>(.{2}|.{4})</K><N>(.{4}|.{8})</N>.*?</header><map>(.{112})",
    re.DOTALL,
)
TYPES, DATA, STRLS, VALUE_LABELS, END = 2, 9, 10, 11, 12
"""Positions in the map."""
STRL = 32768
WIDTHS = {STRL: 8, 65526: 8, 65527: 4, 65528: 4, 65529: 2, 65530: 1}
"""By type. Any other type is a text's width."""
VARIABLE_BYTES = {117: 4, 118: 2, 119: 3}
"""By release: how much of a strL's key of 8 bytes is its variable. The rest is its row."""
MAX_LABEL_BYTES = 20_000_000


class Header(NamedTuple):
    rows: int
    columns: int
    release: int
    order: str
    """As `struct` writes it."""
    sections: tuple[int, ...] = ()
    """Where each begins. Releases before 117 have no map, and no strLs."""


def read_header(file: IO[bytes]) -> Header:
    start = file.read(2000)
    if not start.startswith(b"<"):
        order = ">" if start[1] == 1 else "<"
        columns, rows = struct.unpack_from(f"{order}HI", start, 4)
        return Header(rows, columns, start[0], order)
    if not (found := HEADER.match(start)) or int(found[1]) not in VARIABLE_BYTES:
        raise ValueError("not a Stata header")
    order = ">" if found[2] == b"M" else "<"
    sections = struct.unpack(f"{order}14Q", found[5])
    if max(sections) > file.seek(0, io.SEEK_END):
        raise ValueError("cut short")
    rows, columns = _integer(found[4], order), _integer(found[3], order)
    return Header(rows, columns, int(found[1]), order, sections)


def check_text(file: IO[bytes], header: Header, name: str) -> None:
    if not (sections := header.sections):
        return
    label_bytes = sections[END] - sections[VALUE_LABELS]
    limits.check_count(name, label_bytes, MAX_LABEL_BYTES, "bytes of value labels", "Drop some.")
    file.seek(sections[TYPES] + len("<variable_types>"))
    types = struct.unpack(f"{header.order}{header.columns}H", file.read(2 * header.columns))
    allowance = limits.text_allowance(header.rows * header.columns)
    stored = sections[VALUE_LABELS] - sections[STRLS]
    if stored * header.rows * types.count(STRL) <= allowance:
        return
    keys, lengths = _strl_lengths(file, header, name)
    widths = [WIDTHS.get(code, code) for code in types]
    offsets = np.cumsum([0, *widths])[:-1][np.array(types) == STRL]
    positions = (offsets[:, None] + np.arange(8)).ravel()
    row_bytes, total = sum(widths), 0
    step = max(1, limits.PIECE // row_bytes)
    file.seek(sections[DATA] + len("<data>"))
    for first in range(0, header.rows, step):
        piece = file.read(row_bytes * min(step, header.rows - first))
        rows = np.frombuffer(piece, np.uint8).reshape(-1, row_bytes)
        used = np.frombuffer(rows[:, positions].tobytes(), np.uint64)
        found = np.searchsorted(keys, used).clip(max=len(keys) - 1)
        total += int(lengths[found][keys[found] == used].sum())
        limits.check_unpacked(name, total, allowance)


def _strl_lengths(file: IO[bytes], header: Header, name: str) -> tuple[np.ndarray, np.ndarray]:
    """The texts' keys, in order, and their lengths. Zero is the key of the empty text."""
    entry = struct.Struct(f"{header.order}3sI{'I' if header.release == 117 else 'Q'}BI")
    split = VARIABLE_BYTES[header.release]
    keys, lengths = bytearray(8), [0]
    file.seek(header.sections[STRLS] + len("<strls>"))
    while (content := file.read(entry.size)).startswith(b"GSO"):
        _, variable, row, _, length = entry.unpack(content)
        limits.check_row_length(name, length)
        keys += _bytes(variable, split, header.order) + _bytes(row, 8 - split, header.order)
        lengths.append(length)
        file.seek(length, io.SEEK_CUR)
    numbers = np.frombuffer(keys, np.uint64)
    order = np.argsort(numbers)
    return numbers[order], np.array(lengths)[order]


def _integer(content: bytes, order: str) -> int:
    return int.from_bytes(content, "big" if order == ">" else "little")


def _bytes(number: int, size: int, order: str) -> bytes:
    return (number % 256**size).to_bytes(size, "big" if order == ">" else "little")
