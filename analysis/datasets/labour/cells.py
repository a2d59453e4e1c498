"""Parse a published statistical table, whose cells contain separators, units and dashes."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pandas as pd

from foundation.errors import UserError
from foundation.tables import values
from foundation.tables.reader import HEADER_WITHIN, Row, Sheet, column_key, name_counter

# A dash, also as it looks after UTF-8 was opened as another encoding or saved as ASCII.
SUPPRESSED = re.compile(r"[-‐‑‒–—−?]+|â€[“”]|‚Äì|\ufffd+|\(\w\)")
GROUPED = r"[1-9]\d{0,2}(%s\d{3})+"
SMALLEST_PUBLISHED = 50_000
"""BLS gives no shares for fewer workers, and no occupation has as many thousands."""
UNITS = re.compile(r"^(US)?\$ ?| ?[$%+]$")


def find_header(rows: list[Row], names: Sequence[str]) -> int | None:
    """The index of the first row that has one of these names and at least one other cell."""
    known = name_counter(names)
    for index, (_, row) in enumerate(rows[:HEADER_WITHIN]):
        if sum(map(bool, row)) > 1 and known(row):
            return index
    return None


def find_columns(header: Sequence[str], names: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """Map each role that is present to the column with its most usual name."""
    by_key = {column_key(column): column for column in header}
    keys = {role: [key for key in map(column_key, names[role]) if key in by_key] for role in names}
    return {role: by_key[present[0]] for role, present in keys.items() if present}


def per_thousand(workers: pd.Series) -> int:
    """What to divide by to get thousands: 1,000 if these count single workers, and otherwise 1."""
    return 1000 if workers.notna().any() and workers.median() >= SMALLEST_PUBLISHED else 1


class SheetCells:
    """A sheet's columns by role, indexed by row number."""

    def __init__(self, sheet: Sheet, columns: Mapping[str, str]) -> None:
        self.name, self.columns = sheet.name, columns
        numbers, rows = zip(*sheet.rows, strict=True)
        self.frame = pd.DataFrame(rows, list(numbers), sheet.columns, dtype=object)

    def locate(self, rows: pd.Series) -> str:
        return f"{self.name}, row {rows.idxmax()}"

    def text(self, role: str) -> pd.Series:
        return self.frame[self.columns[role]]

    def names(self, role: str) -> pd.Series:
        self.reject(role, self.text(role) == "", "the cell is empty")
        return self.text(role)

    def reject(self, role: str, rows: pd.Series, cause: str) -> None:
        if rows.any():
            cause = cause.replace("{}", self.text(role)[rows].iloc[0])
            raise UserError(f"{self.locate(rows)}, column {self.columns[role]}: {cause}.")

    def parse(self, role: str, parse_cell: Callable[[str], Any]) -> pd.Series:
        cells, parsed = self.text(role), {}
        for cell in cells.unique():
            try:
                parsed[cell] = None if _is_missing(cell) else parse_cell(cell)
            except ValueError as error:
                self.reject(role, cells == cell, str(error))
        return cells.map(parsed)

    def _unitless_cells(self, role: str) -> list[str]:
        return [UNITS.sub("", cell) for cell in self.text(role).unique() if not _is_missing(cell)]

    def numbers(self, role: str) -> pd.Series:
        parse_number = values.number_reader(self._unitless_cells(role))
        return self.parse(role, lambda cell: parse_number(UNITS.sub("", cell))).astype(float)

    def years(self, role: str) -> pd.Series:
        years = self.numbers(role)
        self.reject(role, ~years.between(1800, 2200) | (years % 1 > 0), "'{}' is not a year")
        return years.astype(int)

    def ages(self, role: str) -> pd.Series:
        ages = self.numbers(role)
        self.reject(role, (ages < 10) | (ages > 100), "'{}' is not an age in years")
        return ages

    def shares(self, role: str) -> pd.Series:
        """Read as percentages, or as fractions if no value is above 1."""
        numbers = self.numbers(role)
        self.reject(role, (numbers < 0) | (numbers > 100), "'{}' is not a percentage")
        is_percentage = numbers.max() > 1 or self.text(role).str.endswith("%").any()
        return numbers / 100 if is_percentage else numbers

    def amounts(self, role: str) -> pd.Series:
        """Counts and dollars. They are whole numbers, so 1,780 and 1.780 are both 1780."""
        unitless = self._unitless_cells(role)
        marks = [mark for mark in ",. '’" if _groups_thousands(mark, unitless)]
        without_marks = dict.fromkeys(map(ord, marks))

        def parse_amount(cell: str) -> float:
            return values.number(UNITS.sub("", cell).translate(without_marks))

        amounts = self.parse(role, parse_amount).astype(float)
        self.reject(role, amounts < 0, "'{}' is negative")
        return amounts


def _groups_thousands(mark: str, cells: list[str]) -> bool:
    """True unless some cell shows it to be a decimal mark."""
    pattern = GROUPED % re.escape(mark) + rf"((?!{re.escape(mark)})[.,]\d+)?"
    return all(re.fullmatch(pattern, cell) for cell in cells if mark in cell)


def _is_missing(cell: str) -> bool:
    return values.is_missing(cell) or bool(SUPPRESSED.fullmatch(cell))
