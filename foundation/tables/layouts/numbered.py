"""Turn a row about several faces, as image1, gender1, image2, gender2, into a row per face."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from foundation.errors import UserError
from foundation.tables import values
from foundation.tables.layouts import sheets
from foundation.tables.reader import Sheet, column_key
from foundation.tables.values import Row

LAST_NUMBER = re.compile(r"(.*?[^\W\d_].*?)[ _.-]?(?<!\d)(\d{1,4})(\D*)")

Family = dict[int, str]
"""Columns whose names differ only in their number, by that number."""


@dataclass(frozen=True)
class Slot:
    """One of the faces in a row."""

    columns: Mapping[str, str]
    """The file's column for each stacked one."""
    constants: Mapping[str, str] = field(default_factory=dict)
    """Further cells, which the header gives."""


def find_families(columns: Iterable[str]) -> dict[str, Family]:
    """By their name without the number: `image_url_2` and `image2_url` are in `image_url`."""
    names: dict[str, str] = {}
    families: dict[str, Family] = {}
    for column in columns:
        if found := LAST_NUMBER.fullmatch(column):
            name = names.setdefault(column_key(found[1] + found[3]), found[1] + found[3])
            families.setdefault(name, {})[int(found[2])] = column
    return families


def matching(families: Mapping[str, Family], faces: Family) -> dict[str, Family]:
    """Those that are numbered as the faces are. A question that no face has is not among them."""
    return {
        name: family
        for name, family in families.items()
        if family.keys() <= faces.keys() and len(family) >= min(2, len(faces))
    }


def to_slots(families: Mapping[str, Family]) -> list[Slot]:
    numbers = sorted({number for family in families.values() for number in family})
    return [
        Slot({name: family[number] for name, family in families.items() if number in family})
        for number in numbers
    ]


def is_named(slots: Sequence[Slot], expected: Collection[str]) -> bool:
    """A user who names one of the numbered columns wants the table as it is."""
    names = {name.casefold() for name in expected}
    return any(column.casefold() in names for slot in slots for column in slot.columns.values())


def stack(sheet: Sheet, slots: Sequence[Slot], shared_prefix: str = "shared_") -> Sheet:
    """A slot whose cells are all empty gives no row.

    The other columns are repeated on each row. One that has a stacked column's name gets a prefix.
    """
    positions = {column: at for at, column in enumerate(sheet.columns)}
    used = {column for slot in slots for column in slot.columns.values()}
    stacked = list(dict.fromkeys(name for one in slots for name in (*one.constants, *one.columns)))
    shared = [column for column in sheet.columns if column not in used]
    columns = [*(sheets.free_name(column, stacked, shared_prefix) for column in shared), *stacked]
    rows: list[Row] = []
    for number, cells in sheet.rows:
        common = [cells[positions[column]] for column in shared]
        for slot in slots:
            own = {name: cells[positions[column]] for name, column in slot.columns.items()}
            if not all(map(values.is_missing, own.values())):
                own |= slot.constants
                rows.append((number, common + [own.get(name, "") for name in stacked]))
        sheets.check_size(sheet, len(rows), len(columns))
    if not rows:
        raise UserError(f"{sheet.name} has no answers.")
    repeated = {
        column_key(name): sheet.repeated[column_key(column)]
        for slot in slots
        for name, column in slot.columns.items()
        if column_key(column) in sheet.repeated
    }
    return replace(sheet, columns=columns, rows=rows, repeated=sheet.repeated | repeated)
