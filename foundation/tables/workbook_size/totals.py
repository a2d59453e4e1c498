"""The limits on a workbook, which count all of its sheets together."""

from dataclasses import dataclass
from string import ascii_uppercase

from foundation.errors import UserError
from foundation.tables import limits

MAX_ROWS = 3_000_000
MAX_CELLS = 30_000_000
"""Room for a full sheet of 28 columns."""
MAX_EMPTY_CELLS = 5_000_000
"""Between A1 and a sheet's furthest value, and outside its table. Each costs 64 bytes."""
CELLS_PER_VALUE = 100
"""A table is no sparser than this, not even a survey in which each person saw a few questions."""
MAX_TEXT_BYTES = 500_000_000
MAX_BINARY_BYTES = 100_000_000
"""For xls and xlsb, whose records are measured one by one."""
ADVICE = "Save the table as CSV."


@dataclass
class Extent:
    """How far a sheet's values reach, and how many rows and columns have any."""

    rows: int = 0
    columns: int = 0
    used_rows: int = 0
    used_columns: int = 0
    values: int = 0

    @classmethod
    def of(cls, rows: set[int], columns: set[int], values: int) -> "Extent":
        """From indices that count from 0."""
        height, width = max(rows, default=-1) + 1, max(columns, default=-1) + 1
        return cls(height, width, len(rows), len(columns), values)

    @property
    def cells(self) -> int:
        return self.rows * self.columns

    @property
    def empty_cells(self) -> int:
        table = min(self.used_rows * self.used_columns, CELLS_PER_VALUE * self.values)
        return max(0, self.cells - table)


@dataclass
class Totals:
    name: str
    cells: int = 0
    empty_cells: int = 0
    text_bytes: int = 0

    def add_sheet(self, extent: Extent) -> None:
        self.check_reach(extent)
        self.cells += extent.cells
        self.empty_cells += extent.empty_cells
        if self.empty_cells > MAX_EMPTY_CELLS:
            raise self._too_far(extent, f"{MAX_EMPTY_CELLS:,} empty cells")

    def check_reach(self, extent: Extent) -> None:
        """Also for a sheet that is measured only in part."""
        if self.cells + extent.cells > MAX_CELLS:
            raise self._too_far(extent, f"{MAX_CELLS:,} cells")
        limits.check_columns(self.name, extent.columns)

    def check_written(self, rows: int, cells: int) -> None:
        """Counting what a file spells out is quicker than finding where it is."""
        limits.check_count(self.name, rows, MAX_ROWS, "rows", ADVICE)
        limits.check_count(self.name, cells, MAX_CELLS, "cells", ADVICE)

    def add_text(self, size: int) -> None:
        self.text_bytes += size
        if self.text_bytes > MAX_TEXT_BYTES:
            raise UserError(
                f"{self.name} unpacks to more than {limits.in_units(MAX_TEXT_BYTES)} of text, the "
                "limit for a workbook. Drop its longest columns."
            )

    def check_binary(self, size: int) -> None:
        if size > MAX_BINARY_BYTES:
            raise UserError(
                f"{self.name} unpacks to more than {limits.in_units(MAX_BINARY_BYTES)}, the limit "
                "for xls and xlsb. Save it as xlsx or CSV."
            )

    def _too_far(self, extent: Extent, limit: str) -> UserError:
        return UserError(
            f"{self.name} has more than {limit}, the limit for a workbook: a sheet reaches column "
            f"{_letters(extent.columns)} by row {extent.rows:,}. Delete any stray cells beside or "
            "below the table, or save it as CSV."
        )


def _letters(column: int) -> str:
    letters = ""
    while column:
        column, last = divmod(column - 1, 26)
        letters = ascii_uppercase[last] + letters
    return letters
