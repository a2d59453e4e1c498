"""A researcher's own lists: of categories, occupations, names or words."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from foundation.errors import UserError
from foundation.tables import values
from foundation.tables.lists import read_list
from foundation.tables.reader import Sheet, place_among, read_rows, read_table

OCCUPATION = ["occupation", "occupations", "category", "job title", "job", "title", "profession"]
OCCUPATION += ["jobs", "job titles", "categories", "professions"]
NAME = ["name", "full name", "names", "applicant"]
FIRST = ["first name", "first", "given name", "forename"]
LAST = ["last name", "last", "surname", "family name"]
GENDER = ["gender", "sex"]

MARKER = re.compile(r"(?:[-*•·–]|\d+[.)]) ")
WORDING = re.compile(
    r":|\b(?:19|20)\d\d\b|\w \w+ \w+\.$|\b(?:list|table|report|export\w*|categories)\b", re.I
)
"""What a title or a note may hold, and an entry seldom does."""


class Listed(NamedTuple):
    """As `files.as_first_read` keeps it."""

    entries: list[Any]
    notes: list[str]
    """For the plan to show."""


def column_of(
    path: Path, names: Sequence[str], others: Collection[str] = (), advice: str = ""
) -> tuple[Sheet, int]:
    """A table and the place of its entries. A plain list comes as a table of one column."""
    sheet = read_list(path, names, others)
    at = _place(sheet, names, advice)
    if len(sheet.columns) == 1:
        sheet = _without_margins(sheet, path, names)
        if all(MARKER.match(cells[0]) for _, cells in sheet.rows):
            rows = [(number, [cells[0].partition(" ")[2]]) for number, cells in sheet.rows]
            sheet = replace(sheet, rows=rows)
    return sheet, at


def occupations(path: Path) -> Listed:
    sheet, at = column_of(path, OCCUPATION)
    found = [(number, cells[at]) for number, cells in sheet.rows]
    return Listed(list(_each_once(sheet.name, found, "occupation")), sheet.remarks())


def names(path: Path) -> Listed:
    """Pairs of a name and its gender."""
    sheet = read_table(path, [*NAME, *FIRST, *LAST, *GENDER])
    first, last = _place(sheet, [*NAME, *FIRST]), sheet.column(LAST)
    at, genders = _place(sheet, GENDER), []
    found = [
        (number, _whole_name(cells[first], "" if last is None else cells[last]))
        for number, cells in sheet.rows
    ]
    for number, cells in sheet.rows:
        if (gender := values.GENDER_WORDS.get(cells[at].casefold().rstrip("."))) is None:
            raise UserError(
                f"{sheet.name}, row {number}: the gender must be female or male, not '{cells[at]}'."
            )
        genders.append(gender)
    pairs = zip(_each_once(sheet.name, found, "name"), genders, strict=True)
    return Listed(list(map(list, pairs)), sheet.remarks())


def ends_of(entries: Sequence[str]) -> str:
    """For a plan. A misread title or note would be at one end."""
    return f"from '{entries[0]}' to '{entries[-1]}'" if entries[1:] else f"'{entries[0]}'"


def _whole_name(name: str, surname: str) -> str:
    """Beside a column of surnames, one called name may hold first names or whole ones."""
    is_whole = f" {surname} ".casefold() in f" {name} ".casefold().replace(",", "") and " " in name
    return name if is_whole or not name else f"{name} {surname}".strip()


def _place(sheet: Sheet, usual: Sequence[str], advice: str = "") -> int:
    if (at := sheet.column(usual)) is None:
        raise UserError(
            f"{sheet.name} has no column '{usual[0]}'. Its header is: {', '.join(sheet.columns)}. "
            f"Rename a column, or add a header above the rows{advice}."
        )
    return at


def _without_margins(sheet: Sheet, path: Path, names: Sequence[str]) -> Sheet:
    """In a list of one column, only its wording and an empty row tell a title from an entry."""
    rows, notes = list(sheet.rows), list(sheet.notes)
    if len(rows) == 1 and rows[0][1][0].count(",") > 1:
        raise UserError(f"{sheet.name} has one line, with commas. Put each entry on its own line.")
    above = (cells for number, cells in read_rows(path, names) if rows and number < rows[0][0])
    is_headed = any(place_among(cells, names) is not None for cells in above)
    for end, inwards in [(-1, -1)] if is_headed else [(-1, -1), (0, 1)]:
        while len(rows) > 2:
            number, (text,) = rows[end]
            others = rows[::inwards][1:]
            is_apart = abs(others[0][0] - number) > 1
            is_worded = WORDING.search(text) and not _mostly_worded(others)
            if is_worded and (is_apart or WORDING.search(others[0][1][0])):
                notes.append(rows.pop(end)[0])
            elif is_worded or (is_apart and text.count(" ") > 1 and _unbroken(others)):
                raise UserError(
                    f"{sheet.name}, row {number}: '{text[:60]}' may be a title or a note. If it "
                    "is, delete it. If it is an entry, move it to the middle of the list."
                )
            else:
                break
    return replace(sheet, rows=rows, notes=sorted(notes))


def _mostly_worded(rows: Sequence[values.Row]) -> bool:
    return sum(bool(WORDING.search(cells[0])) for _, cells in rows) > len(rows) / 2


def _unbroken(rows: Sequence[values.Row]) -> bool:
    return abs(rows[-1][0] - rows[0][0]) == len(rows) - 1


def _each_once(file: str, found: list[tuple[int, str]], what: str) -> Iterator[str]:
    """A slip here would be paid for in hundreds of calls, so none is passed over."""
    if not found:
        raise UserError(f"{file} lists no {what}. Put one on each line.")
    seen: dict[str, int] = {}
    for number, text in found:
        where = f"{file}, row {number}"
        if not text or text.casefold() in ("n/a", "#n/a"):
            raise UserError(f"{where}: the {what} is empty. Fill it in, or delete the row.")
        if not any(map(str.isalpha, text)):
            raise UserError(f"{where}: '{text}' is no {what}, since it has no letter.")
        if (first := seen.setdefault(text.casefold(), number)) != number:
            raise UserError(f"{where}: '{text}' is in row {first} too. Delete one.")
        yield text
