"""FairFace's labels: file, age, gender, race and service_test, with ages in nine groups."""

import re
from datetime import date, timedelta

from foundation import vocabulary
from foundation.errors import UserError
from foundation.tables import values
from foundation.tables.layouts import sheets
from foundation.tables.layouts.base import CODER_NAMES, Candidate, Layout, Recognised

GROUPS = ("0-2", "3-9", "10-19", "20-29", "30-39", "40-49", "50-59", "60-69", "more than 70")
OWN_GROUPS = {"0-2", "3-9", "more than 70"}
"""Anyone's table may have the decades."""
FILE = re.compile(r"(.*[/\\])?(train|val)[/\\]\d+\.jpg")
AGE_BIN = "age_bin"
MONTHS = {"mar|mär|mrz|mrt": 3, "sep|set": 9, "oct|okt|ott|out": 10}
DAY_ZERO = date(1899, 12, 30)
"""From which spreadsheets count days."""


def matches(table: Candidate) -> bool:
    if table.count("file", "age", "gender") < 3 or table.count(AGE_BIN, *CODER_NAMES):
        return False
    groups = [_find_group(cell) for cell in table.filled("age") if not values.is_missing(cell)]
    if _has_own_marks(table):
        return sum(map(bool, groups)) > len(groups) / 2
    return all(groups) and len(OWN_GROUPS.intersection(groups)) > 1


def _has_own_marks(table: Candidate) -> bool:
    return bool(table.count("service_test")) or any(map(FILE.fullmatch, table.filled("file")[:1]))


def read(table: Candidate) -> Recognised:
    sheet = table.to_sheet()
    file, age, gender = (sheets.find(sheet, name) for name in ("file", "age", "gender"))
    ages = sheets.cells_of(sheet, age)
    groups = {cell: _find_group(cell) for cell in set(ages)}
    for (number, _), cell in zip(sheet.rows, ages, strict=True):
        if groups[cell] or values.is_missing(cell):
            continue
        if not _has_own_marks(table):
            return sheet, None  # Another set, which shares the groups in its first rows.
        raise UserError(
            f"{sheet.name}, row {number}: the age '{cell}' is not one of FairFace's groups, "
            f"{', '.join(GROUPS)}."
        )
    dates = sorted(one for one in groups if groups[one] and not vocabulary.parse_age_range(one))
    restored = ", ".join(f"{cell} as {groups[cell]}" for cell in dates)
    notes = [f"A spreadsheet turned age groups into dates. Read {restored}."] if dates else []
    numbers = {"": ""} | {group: str(number) for number, group in enumerate(GROUPS, 1)}
    columns = {age: [groups[cell] for cell in ages]}
    columns[AGE_BIN] = [numbers[group] for group in columns[age]]
    return sheets.with_columns(sheet, columns), Layout(
        "FairFace",
        {"unit": file, "image": file},
        {"gender": gender, "age_bin": AGE_BIN},
        age_bins=GROUPS,
        is_face_set=True,
        notes=notes,
    )


def _find_group(cell: str) -> str:
    """Empty if it is none of them. A spreadsheet turns 3-9 into 9-Mar, and 10-19 into Oct-19."""
    if number := vocabulary.find_age_bin(cell, GROUPS):
        return GROUPS[number - 1]
    if values.DAYS.fullmatch(cell):
        cell = (DAY_ZERO + timedelta(int(cell[:5]))).isoformat()
    if not values.DATE.fullmatch(cell):
        return ""
    parts = {int(digits) % 100 for digits in re.findall(r"\d{1,4}", cell)[:3]}
    parts |= {month for names, month in MONTHS.items() if re.search(names, cell.casefold())}
    return "3-9" if {3, 9} <= parts else "10-19" if {10, 19} <= parts else ""
