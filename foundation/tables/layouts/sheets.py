"""Read and add a sheet's columns by their exact names."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from foundation.errors import UserError
from foundation.tables import values
from foundation.tables.reader import Sheet, clean, column_key

Record = dict[str, str]
CHOICE_SEPARATOR = "|"
MAX_UNFOLDED_CELLS = 50_000_000


def find(sheet: Sheet, *names: str) -> str:
    """The sheet's own spelling of the first of these columns that it has, or an empty string."""
    at = sheet.column(names)
    return "" if at is None else sheet.columns[at]


def find_roles(sheet: Sheet, **names: Sequence[str]) -> dict[str, str]:
    return {role: column for role, some in names.items() if (column := find(sheet, *some))}


def cells_of(sheet: Sheet, column: str) -> list[str]:
    """Empty cells for the empty name, which is what `find` gives for an absent column."""
    if not column:
        return [""] * len(sheet.rows)
    at = sheet.columns.index(column)
    return [cells[at] for _, cells in sheet.rows]


def parse_cells(sheet: Sheet, column: str, parse: Callable[[Any], Any], shape: str) -> list[Any]:
    """`parse` is given each cell's JSON, or None for an empty cell, and may assume its `shape`."""
    parsed = []
    for (number, _), cell in zip(sheet.rows, cells_of(sheet, column), strict=True):
        try:
            parsed.append(parse(json.loads(cell) if cell else None))
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
            raise UserError(
                f"{sheet.name}, row {number}: {column} is not the JSON of {shape}."
            ) from None
    return parsed


def to_cell(value: Any) -> str:
    return clean(values.to_text(value))


def join_choices(choices: Iterable[Any]) -> str:
    """In one order, so that two coders who ticked the same boxes agree."""
    return CHOICE_SEPARATOR.join(sorted(filter(None, map(to_cell, choices))))


def with_columns(sheet: Sheet, added: Mapping[str, Sequence[str]]) -> Sheet:
    """A column that the sheet already has is replaced."""
    if not added:
        return sheet
    columns = list(dict.fromkeys([*sheet.columns, *added]))
    padding = [""] * (len(columns) - len(sheet.columns))
    rows = [(number, cells + padding) for number, cells in sheet.rows]
    for at, name in enumerate(columns):
        if name in added:
            for (_, cells), cell in zip(rows, added[name], strict=True):
                cells[at] = cell
    return replace(sheet, columns=columns, rows=rows)


def with_fields(sheet: Sheet, records: Sequence[Record]) -> Sheet:
    """Add a column for each field of the records, of which there is one per row."""
    names = dict.fromkeys(name for record in records for name in record)
    check_size(sheet, len(records), len(names))
    return with_columns(sheet, {name: [one.get(name, "") for one in records] for name in names})


def from_records(sheet: Sheet, records: Sequence[tuple[int, Record]]) -> Sheet:
    """The sheet with these in place of its rows. Each has the number of the row it came from."""
    if not records:
        raise UserError(f"{sheet.name} has no answers.")
    names = list(dict.fromkeys(name for _, record in records for name in record))
    check_size(sheet, len(records), len(names))
    rows = [(number, [record.get(name, "") for name in names]) for number, record in records]
    return replace(sheet, columns=names, rows=rows)


def free_name(name: str, taken: Iterable[str], prefix: str) -> str:
    """The name, with the prefix if a column already has it."""
    keys = set(map(column_key, taken))
    while column_key(name) in keys:
        name = prefix + name
    return name


def check_size(sheet: Sheet, rows: int, columns: int) -> None:
    """A small file can unfold into a huge table, as when every row has a field of its own."""
    if rows * columns > MAX_UNFOLDED_CELLS:
        raise UserError(
            f"{sheet.name} has more than {MAX_UNFOLDED_CELLS:,} cells as one row per label, the "
            "limit. Split it, or drop some columns."
        )
