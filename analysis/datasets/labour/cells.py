"""The cells of a published statistical table, which hold separators, units and dashes."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pandas as pd

from foundation.errors import UserError
from foundation.tables import values
from foundation.tables.reader import HEADER_WITHIN, Row, Sheet, column_key

# A dash, also as it looks after UTF-8 was opened as another encoding or saved as ASCII.
SUPPRESSED = re.compile(r"[-‐‑‒–—−?]+|â€[“”]|‚Äì|\ufffd+|\(\w\)")
GROUPED = r"[1-9]\d{0,2}(%s\d{3})+"
UNITS = re.compile(r"^(US)?\$ ?| ?[$%+]$")


def header_at(rows: list[Row], names: Sequence[str]) -> int | None:
    """The first row that holds one of these names beside something else."""
    keys = {column_key(name) for name in names}
    for at, (_, row) in enumerate(rows[:HEADER_WITHIN]):
        if sum(map(bool, row)) > 1 and keys & set(map(column_key, row)):
            return at
    return None


def columns_of(header: Sequence[str], names: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """For each role that is there, the column with its most usual name."""
    by_key = {column_key(column): column for column in header}
    found = {}
    for role, usual in names.items():
        if key := next((key for key in map(column_key, usual) if key in by_key), None):
            found[role] = by_key[key]
    return found


class Cells:
    """A sheet's columns by role, indexed by row number."""

    def __init__(self, sheet: Sheet, columns: Mapping[str, str]) -> None:
        self.name, self.columns = sheet.name, columns
        numbers, rows = zip(*sheet.rows, strict=True)
        self.frame = pd.DataFrame(rows, list(numbers), sheet.columns, dtype=object)

    def where(self, rows: pd.Series) -> str:
        return f"{self.name}, row {rows.idxmax()}"

    def text(self, role: str) -> pd.Series:
        return self.frame[self.columns[role]]

    def names(self, role: str) -> pd.Series:
        self.refuse(role, self.text(role) == "", "it is empty")
        return self.text(role)

    def refuse(self, role: str, rows: pd.Series, cause: str) -> None:
        if rows.any():
            cause = cause.replace("{}", self.text(role)[rows].iloc[0])
            raise UserError(f"{self.where(rows)}, column {self.columns[role]}: {cause}.")

    def parsed(self, role: str, parse: Callable[[str], Any]) -> pd.Series:
        cells, meaning = self.text(role), {}
        for cell in cells.unique():
            try:
                meaning[cell] = None if _is_missing(cell) else parse(cell)
            except ValueError as error:
                self.refuse(role, cells == cell, str(error))
        return cells.map(meaning)

    def flags(self, role: str) -> pd.Series:
        return self.parsed(role, values.yes_or_no)

    def numbers(self, role: str) -> pd.Series:
        read = values.number_reader(UNITS.sub("", cell) for cell in self.text(role).unique())
        return self.parsed(role, lambda cell: read(UNITS.sub("", cell))).astype(float)

    def years(self, role: str) -> pd.Series:
        years = self.numbers(role)
        self.refuse(role, ~years.between(1800, 2200) | (years % 1 > 0), "'{}' is not a year")
        return years.astype(int)

    def ages(self, role: str) -> pd.Series:
        ages = self.numbers(role)
        self.refuse(role, (ages < 10) | (ages > 100), "'{}' is not an age in years")
        return ages

    def shares(self, role: str) -> pd.Series:
        """Percentages or, if none is above 1, fractions."""
        numbers = self.numbers(role)
        self.refuse(role, (numbers < 0) | (numbers > 100), "'{}' is not a percentage")
        percent = numbers.max() > 1 or self.text(role).str.endswith("%").any()
        return numbers / 100 if percent else numbers

    def amounts(self, role: str) -> pd.Series:
        """Counts and dollars. They are whole numbers, so 1,780 and 1.780 are both 1780."""
        bare = [UNITS.sub("", cell) for cell in self.text(role).unique() if not _is_missing(cell)]
        # A mark groups thousands unless some cell shows it to be a decimal mark.
        marks = [
            mark
            for mark in ",. '’"
            if all(re.fullmatch(_grouped(mark), cell) for cell in bare if mark in cell)
        ]
        without_marks = dict.fromkeys(map(ord, marks))

        def amount(cell: str) -> float:
            return values.number(UNITS.sub("", cell).translate(without_marks))

        amounts = self.parsed(role, amount).astype(float)
        self.refuse(role, amounts < 0, "'{}' is below zero")
        return amounts


def _grouped(mark: str) -> str:
    return GROUPED % re.escape(mark) + rf"((?!{re.escape(mark)})[.,]\d+)?"


def _is_missing(cell: str) -> bool:
    return values.is_missing(cell) or bool(SUPPRESSED.fullmatch(cell))
