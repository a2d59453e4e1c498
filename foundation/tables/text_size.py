"""Measure a CSV or TSV file against the limits, a piece at a time."""

import csv
from contextlib import suppress
from itertools import chain, islice
from typing import IO

import numpy as np

from foundation.tables import delimiters, limits, unpacking


def check(file: IO[bytes], name: str, known: delimiters.Known) -> None:
    """Only ASCII's marks are counted, which need no decoding once UTF-16's zeros are gone."""
    pieces = (piece.replace(b"\0", b"") for piece in unpacking.pieces(file, name))
    start = b"".join(islice(pieces, 1))
    delimiter, columns = _find_width(start.decode("latin-1"), known)
    limits.check_columns(name, columns)
    lines = rows = separators = unfinished = 0
    is_quoted = False
    for piece in filter(None, chain([start], pieces)):
        codes = np.frombuffer(piece, np.uint8)
        is_break = (codes == ord("\n")) | (codes == ord("\r"))
        # Empty lines are not counted, nor the second half of a Windows line ending.
        is_end = is_break & ~np.append(not unfinished, is_break[:-1])
        lines += int(np.count_nonzero(is_end))
        if is_quoted or b'"' in piece:
            # A line that ends after an odd number of quotation marks ends inside a cell.
            quotes = np.flatnonzero(codes == ord('"'))
            is_end = (np.searchsorted(quotes, np.flatnonzero(is_end)) + is_quoted) % 2 == 0
            is_quoted ^= len(quotes) % 2 == 1
        rows += int(np.count_nonzero(is_end))
        separators += int(np.count_nonzero(codes == ord(delimiter)))

        last_break = max(piece.rfind(b"\n"), piece.rfind(b"\r"))
        unfinished = len(piece) - last_break - 1 + (unfinished if last_break < 0 else 0)
        limits.check_row_length(name, unfinished)
        limits.check_shape(name, lines - 1, 1)
        limits.check_cells(name, max(rows + separators - columns, (rows - 1) * columns))
    limits.check_short_rows(name, rows - 1, columns, rows + separators)


def _find_width(start: str, known: delimiters.Known) -> tuple[str, int]:
    """The delimiter, and the number of cells in the widest row that might be the header."""
    start, delimiter = delimiters.detect(start.replace("\r", "\n"), known)
    rows = csv.reader(filter(None, start.split("\n")), delimiter=delimiter, skipinitialspace=True)
    widest = 1
    with suppress(csv.Error):  # The reader says what is wrong, and where.
        for row in islice(rows, delimiters.HEADER_WITHIN):
            widest = max(widest, len(row))
    return delimiter, widest
