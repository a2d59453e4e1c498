"""The limits on a table's size. Each format measures a file against them before it is loaded."""

from foundation.errors import UserError
from foundation.files import text

MAX_ROWS = 25_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 450_000_000
MAX_ROW_BYTES = 16_000_000
MAX_ADDED_CELLS = 30_000_000
"""The empty cells that may be added to short rows, beyond one for each cell that is written."""
TEXT_BYTES_PER_CELL = 16
"""Allowed on top of `text.MAX_BYTES` where a format stores a repeated text once."""
PIECE = 2**20


def check_shape(name: str, rows: int, columns: int) -> None:
    check_columns(name, columns)
    check_count(name, rows, MAX_ROWS, "rows", "Split it.")
    check_cells(name, rows * columns)


def check_columns(name: str, columns: int) -> None:
    check_count(name, columns, MAX_COLUMNS, "columns", "Drop some.")


def check_cells(name: str, cells: int) -> None:
    check_count(name, cells, MAX_CELLS, "cells", "Drop some columns.")


def check_count(name: str, count: int, limit: int, things: str, advice: str) -> None:
    if count > limit:
        raise UserError(f"{name} has more than {limit:,} {things}, the limit. {advice}")


def check_short_rows(name: str, rows: int, columns: int, written: int) -> None:
    """For formats in which a row may leave cells out. `written` counts those that are there."""
    check_shape(name, rows, columns)
    if rows * columns - written > MAX_ADDED_CELLS + written:
        raise UserError(
            f"{name} has {columns:,} columns, and its rows leave most of them out: they lack more "
            f"than {MAX_ADDED_CELLS:,} cells, the limit. Drop the columns that are rarely used."
        )


def check_row_length(where: str, length: int) -> None:
    if length > MAX_ROW_BYTES:
        raise UserError(f"{where} has a row longer than {in_units(MAX_ROW_BYTES)}, the limit.")


def check_unpacked(name: str, size: int, limit: int = 0) -> None:
    if size > (limit := limit or text.MAX_BYTES):
        raise UserError(
            f"{name} unpacks to more than {in_units(limit)}, the limit. "
            "Split it, or drop its longest columns."
        )


def text_allowance(cells: int) -> int:
    return text.MAX_BYTES + TEXT_BYTES_PER_CELL * cells


def in_units(size: int) -> str:
    return f"{size / 1e9:.2g} GB" if size >= 1e9 else f"{size / 1e6:.3g} MB"
