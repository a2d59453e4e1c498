"""Any table of faces with their own gender and age, and what all labelled sets share."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from corpus.sources import category_table, table
from corpus.sources.base import Listed, Request, located
from foundation.errors import UserError
from foundation.tables import values
from foundation.tables.reader import Stream, column_key

FEMALE, MALE = "female", "male"
ROLES = {
    "gender": ["gender", "sex", "set_gender"],
    "age": ["age", "age_years", "set_age"],
    "age_bin": ["age_bin", "set_age_bin"],
    "age_group": ["age_group", "age_label", "age_range", "set_age_group"],
} | table.ROLES
AGE_ROLES = ("age", "age_bin", "age_group")
WORDS = {
    **values.GENDER_WORDS,
    "girl": FEMALE,
    "boy": MALE,
    **dict.fromkeys(["nonbinary", "nb"], "non-binary"),
    "other": "other",
    **dict.fromkeys(["u", "unknown", "unsure", "none"], ""),
}
MAX_GROUPS = 20
DASH = re.compile(r"\s*[-‐‑‒–—−]\s*")
ROWS_TRIED = 200


def labels(name: str, gender: str, **others: object) -> dict[str, str]:
    """A set's own labels, under names that cannot pass for coders'."""
    given = {"name": name, "gender": gender, **others}
    return {f"set_{key}": values.text_of(value) for key, value in given.items()}


def pictured(request: Request, rows: Iterator[Listed]) -> Iterator[Listed]:
    """If the first rows have no photograph, the set came without them."""
    first = list(islice(rows, ROWS_TRIED))
    paths = (located(row.path)[0] for row in first if row.path)
    urls = any(category_table.URL.match(row.file) for row in first)
    present = urls or (not request.uploaded and any(map(os.path.isfile, paths)))
    if not present and request.photos:
        raise UserError(f"{request.photos} does not hold the photographs, such as {first[0].file}.")
    if not present and not request.labels_only:
        advice = "" if request.uploaded else " To add them too, give their folder with --photos."
        request.note(f"No photographs came with the labels.{advice}")
    for part in (first, rows):
        for row in part:
            yield row if present else replace(row, path="", wanted=False, problem="")


def table_that_has(request: Request, sign: re.Pattern[str]) -> Stream | None:
    """The source's table, unless its first lines lack a set's `sign`. That spares reading it."""
    if not table.recognises(request):
        return None
    lines = table.first_lines(request.path)
    return table.Table(request, ROLES).stream if not lines or any(map(sign.search, lines)) else None


def recognises(request: Request) -> bool:
    if not table.recognises(request):
        return False
    roles = table.Table(request, ROLES).at.keys()
    return "gender" in roles and any(role in roles for role in AGE_ROLES)


def rows(request: Request) -> Iterator[Listed]:
    return pictured(request, _rows(request))


def _rows(request: Request) -> Iterator[Listed]:
    sheet = table.Table(request, ROLES)
    if "gender" not in sheet.at:
        raise sheet.lacks("gender")
    ages = _Ages(request)
    name = request.set_name or request.path.name.partition(".")[0]
    for number, cells in sheet:
        try:
            gender = _gender(sheet.cell(cells, "gender"), request)
            given = labels(name, gender, **ages.of(sheet, cells))
        except ValueError as error:
            raise UserError(f"{sheet.stream.name}, row {number}: {error}.") from None
        row = sheet.row(number, cells)
        yield replace(row, attributes=row.attributes | given)


def _gender(cell: str, request: Request) -> str:
    cell = request.gender_codes.get(cell.casefold().removesuffix(".0"), cell)
    if values.is_missing(cell):
        return ""
    if values.looks_like_number(cell):
        raise ValueError(
            f"the gender '{cell}' is a code, and sets differ on which number is female. "
            "Write female and male, or give --gender-codes 0=female,1=male"
        )
    if (word := WORDS.get(column_key(cell))) is None:
        raise ValueError(
            f"'{cell}' is not a gender that is known here. Give --gender-codes '{cell}=female', "
            f"=male, =other or =unknown"
        )
    return word


class _Ages:
    """Years, or groups such as 20-29, which are numbered from the youngest. It reads the table
    once by itself to learn which, and how it writes numbers.
    """

    def __init__(self, request: Request) -> None:
        sheet = table.Table(request, ROLES)
        given: dict[str, set[str]] = {role: set() for role in AGE_ROLES if role in sheet.at}
        for _, row in sheet.stream.rows:
            for role, cells in given.items():
                cells.add(_age_cell(sheet, row, role))
        self.numeric = {
            role
            for role, cells in given.items()
            if role != "age_group" and (cells == {""} or values.mostly_numbers(cells))
        }
        self.groups = next((role for role in given if role not in self.numeric), None)
        self.number = values.number_reader(given.get("age", ()))
        groups = given[self.groups] if self.groups else set()
        starts = {start for cell in groups if (start := _start(cell)) is not None}
        self.bins = {start: at for at, start in enumerate(sorted(starts), 1)}

    def of(self, sheet: table.Table, cells: list[str]) -> dict[str, object]:
        found: dict[str, object] = {}
        for role, number in (("age", self.number), ("age_bin", values.number)):
            if role in self.numeric:
                cell = _undated(_age_cell(sheet, cells, role))
                found[role] = number(cell) if cell else ""
        if self.groups:
            group = _undated(_age_cell(sheet, cells, self.groups))
            named = _undated(_age_cell(sheet, cells, "age_group"))
            found["age_group"] = DASH.sub("-", named or group)
            if not self.numeric:
                found["age_bin"] = self._bin(group) if group else ""
        return found

    def _bin(self, cell: str) -> int:
        if (start := _start(cell)) is None:
            raise ValueError(f"the age '{cell}' is neither a number nor a range such as 20-29")
        if len(self.bins) > MAX_GROUPS:
            raise ValueError(f"the ages are in more than {MAX_GROUPS} groups, such as '{cell}'")
        return self.bins[start]


def _age_cell(sheet: table.Table, cells: list[str], role: str) -> str:
    return "" if values.is_missing(cell := sheet.cell(cells, role)) else cell


def _undated(cell: str) -> str:
    values.refuse_date(cell, or_its_days=True)
    return cell


def _start(group: str) -> float | None:
    """Where a group of ages begins."""
    if not (first := re.search(r"\d+", group)):
        return None
    return 0 if re.match(r"<|≤|under|less|below|up to", group.casefold()) else float(first[0])
