"""Read files and data frames into a dataset. Typed values keep their types."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_integer_dtype

from analysis.datasets import parsers
from analysis.datasets.dataset import Cell, Dataset
from analysis.interface import Role, Source
from foundation.errors import UserError
from foundation.tables import reader, values
from foundation.tables.reader import Row, column_key

TableInput = Path | pd.DataFrame

UNNAMED = re.compile(r"Unnamed: \d+(_level_\d+)?|__index_level_\d+__")
"""What pandas calls a column that had no name in its file."""


@dataclass(frozen=True)
class InputTable:
    frame: pd.DataFrame
    """Indexed by the row numbers that messages give."""
    notes: list[str] = field(default_factory=list)
    has_semicolons: bool = False


def input_name(source: TableInput) -> str:
    return source.name if isinstance(source, Path) else "data frame"


def read_inputs(
    inputs: Sequence[TableInput],
    roles: Mapping[str, Role],
    chosen: Mapping[str, str] | None = None,
    *,
    mixed: bool = False,
) -> Dataset:
    """Stack the inputs. With `mixed`, a column that one of them lacks is missing in its rows."""
    chosen = chosen or {}
    if not inputs:
        return Dataset("", pd.DataFrame(), roles, chosen)
    expected = [*chosen.values(), *(name for role in roles.values() for name in role.usual_names)]
    names = _distinct_names(inputs)
    tables = {name: _read(source, expected) for name, source in zip(names, inputs, strict=True)}
    spellings: dict[str, str] = {}
    frames = {}
    for name, table in tables.items():
        keys = list(map(column_key, table.frame.columns))
        if spellings and not mixed and set(keys) != spellings.keys():
            raise UserError(f"{name} does not have the same columns as {names[0]}.")
        columns = list(map(spellings.setdefault, keys, table.frame.columns))
        frames[name] = table.frame.set_axis(columns, axis="columns")
    data = Dataset(", ".join(names), pd.concat(frames), roles, chosen)
    data.notes = [note for table in tables.values() for note in table.notes]
    data.semicolon_files = {name for name, table in tables.items() if table.has_semicolons}
    data.columns_by_file = {name: list(frame.columns) for name, frame in frames.items()}
    data.is_pilot, data.is_simulated = has_flag(data, "pilot"), has_flag(data, "simulated")
    data.is_machine = has_flag(data, "machine")
    return data


def read_further(
    data: Dataset, source: Source, roles: Mapping[str, Role], table: str = ""
) -> Dataset:
    """Read a table that an option names. `table` says which to read if the source is a study.

    Its notes are shown with those of `data`, and pilot or simulated rows in it mark the result.
    """
    if source.read_study and table:
        other = source.read_study(table)
        other.roles = {**other.roles, **roles}
    else:
        other = read_inputs([source.input], roles)
    data.notes += other.notes
    other.notes, other.progress = data.notes, data.progress
    data.is_pilot |= other.is_pilot
    data.is_simulated |= other.is_simulated
    data.is_machine |= other.is_machine
    return other


def read_rows(source: TableInput, expected: Collection[str] = ()) -> list[Row]:
    """Every row as text, for layouts whose header has to be found or repaired."""
    if isinstance(source, Path):
        return reader.read_rows(source, expected)
    frame = _with_index_as_columns(source)
    columns = [_clean_column(cells).astype(object) for _, cells in frame.items()]
    rows = zip(*(cells.where(cells.notna(), "") for cells in columns), strict=True)
    texts = ([values.to_text(cell) for cell in row] for row in rows)
    numbered = [(-1, list(frame.columns)), *zip(frame.index, texts, strict=True)]
    return [(number, cells) for number, cells in numbered if any(cells)]


def from_frame(name: str, frame: pd.DataFrame) -> Dataset:
    """Wrap one of our own tables. Its rows are numbered as in its CSV export."""
    index = pd.MultiIndex.from_product([[name], range(2, len(frame) + 2)])
    return Dataset(name, frame.set_axis(index))


def has_flag(data: Dataset, role: str) -> bool:
    """Whether any row says yes in the role's column."""
    if not (column := data.column(role)):
        return False
    _, answers = data.encode(
        column, lambda text: parsers.spelling_key(text) in values.TRUE, lambda number: number == 1
    )
    return any(answers)


def _distinct_names(inputs: Sequence[TableInput]) -> list[str]:
    """Files in different folders may share a name, and data frames have none."""
    names = list(map(input_name, inputs))
    times = Counter(names)
    return [
        f"{name} ({'file' if isinstance(source, Path) else 'input'} {number})"
        if times[name] > 1
        else name
        for number, (name, source) in enumerate(zip(names, inputs, strict=True), 1)
    ]


def _read(source: TableInput, expected: Collection[str]) -> InputTable:
    if isinstance(source, pd.DataFrame):
        return InputTable(_clean_frame(source, input_name(source)))
    loaded = reader.load_typed(source, expected)
    if isinstance(loaded, pd.DataFrame):
        return InputTable(_clean_frame(loaded.set_axis(range(1, len(loaded) + 1)), source.name))
    sheet = reader.to_sheet(loaded, source.name, expected)
    numbers, rows = [number for number, _ in sheet.rows], [cells for _, cells in sheet.rows]
    frame = pd.DataFrame(rows, numbers, sheet.columns, dtype=object)
    return InputTable(frame, sheet.remarks(), sheet.semicolons)


def _clean_frame(given: pd.DataFrame, name: str) -> pd.DataFrame:
    """Treat a frame as the reader treats a file: tidy text, no unnamed columns, no empty rows."""
    given = _with_index_as_columns(given)
    positions, names, repeated = reader.name_columns(list(given.columns), name)
    for error in repeated.values():
        raise UserError(error)
    columns = {
        column: _clean_column(given.iloc[:, position])
        for position, column in zip(positions, names, strict=True)
    }
    frame = pd.DataFrame(columns, copy=False)
    has_values = frame.notna().any(axis="columns")
    if not has_values.any():
        raise UserError(f"{name} has a header and no rows.")
    return frame if has_values.all() else frame[has_values]


def _with_index_as_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """Named levels of the index become columns, and every column's name becomes text.

    A row's number is its label in an integer index, as pandas prints it, or else its position.
    """
    frame = frame.set_axis(list(map(_column_name, frame.columns)), axis="columns")
    index, keys = frame.index, set(map(column_key, frame.columns))
    for level, name in reversed(list(enumerate(map(_column_name, index.names)))):
        if name and column_key(name) not in keys:
            frame.insert(0, name, index.get_level_values(level))
    is_numbered = is_integer_dtype(index) and index.is_unique and not index.hasnans
    return frame.set_axis(index.to_numpy(int) if is_numbered else range(len(frame)))


def _column_name(label: Any) -> str:
    parts = map(values.to_text, label if isinstance(label, tuple) else [label])
    return reader.clean(" ".join(part for part in parts if not UNNAMED.fullmatch(part)))


def _clean_column(cells: pd.Series) -> pd.Series:
    dtype = cells.dtype
    if dtype.kind in "iu":  # Nullable, so that long ids stay exact when inputs are stacked.
        return cells.astype("UInt64" if dtype.kind == "u" else "Int64")
    if dtype.kind == "M":
        return cells
    if dtype.kind == "b":
        return cells.astype("boolean")
    if dtype.kind == "f":
        numbers = cells.to_numpy(na_value=np.nan)
        # A float32's shortest digits give the number that was meant: 0.1, not 0.100000001.
        exact = numbers.astype(str) if numbers.dtype == np.float32 else numbers
        return pd.Series(exact.astype(float), cells.index)
    try:
        codes, distinct = pd.factorize(cells)
    except (TypeError, NotImplementedError):  # Lists and dicts cannot be hashed.
        codes, distinct = pd.factorize(cells.map(str, na_action="ignore"))
    cleaned = np.array([*map(_clean_cell, distinct.tolist()), None], dtype=object)
    return pd.Series(cleaned[codes], cells.index, dtype=object)


def _clean_cell(cell: Any) -> Cell | None:
    if isinstance(cell, np.bool_ | np.number):
        cell = cell.item()
    if isinstance(cell, Decimal):
        return int(cell) if cell.is_finite() and cell == int(cell) else float(cell)
    return cell if isinstance(cell, int | float | date) else reader.clean(str(cell)) or None
