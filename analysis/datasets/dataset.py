"""The table that an analysis reads. A study's is one of its exports, so both take one path."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from analysis.datasets import parsers
from analysis.interface import COMMON_ROLES, Role, Source
from analysis.results import Step, no_step
from audits import tables as audit_exports
from audits.models import Audit
from crowd import tables
from crowd.models import Study
from foundation.errors import UserError, suggest
from foundation.tables import values
from foundation.tables.reader import Sheet, column_key, read_table
from foundation.tables.writer import Table

Rows = pd.Series | np.ndarray
"""True or false for each row."""


@dataclass
class Data:
    source: str
    frame: pd.DataFrame
    """Cells are text, and a blank one is "". The index is (file, row number)."""
    roles: Mapping[str, Role] = field(default_factory=dict)
    chosen: Mapping[str, str] = field(default_factory=dict)
    """The user's column for a role."""
    scales: dict[str, list[str]] = field(default_factory=dict)
    """Every category of a role, where a study's document gives them."""
    scale_words: dict[str, list[str]] = field(default_factory=dict)
    """The words that people saw for those categories."""
    columns_by_file: dict[str, list[str]] = field(default_factory=dict)
    with_semicolons: Collection[str] = ()
    """The files in which a point may group thousands."""
    pilot: bool = False
    simulated: bool = False
    machine: bool = False
    """Whether labels by a model stand where people's would."""
    non_binary_faces: int = 0
    """Those that a study closed as such."""
    dropped: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    offered: list[str] = field(default_factory=list)
    """The columns that a form offers. A kind that joins or derives more adds them."""
    step: Step = no_step
    """Says what long work is doing, and optionally how far it is."""

    def __post_init__(self) -> None:
        self.roles = {**COMMON_ROLES, **self.roles}
        self.offered = self.offered or list(self.frame.columns)

    def copy(self) -> "Data":
        """For a second analysis, which will drop rows for reasons of its own."""
        own = copy(self)
        own.frame, own.dropped = self.frame.copy(deep=False), self.dropped.copy()
        own.notes, own.offered = list(self.notes), list(self.offered)
        return own

    def parts(self) -> list["Data"]:
        """One for each file, with that file's columns. They share `dropped` and `notes`."""
        files = self.frame.index.get_level_values(0)
        return [
            replace(self, source=file, frame=self.frame.loc[files == file, columns])
            for file, columns in self.columns_by_file.items()
        ] or [self]

    def column(self, role: str) -> str | None:
        by_key = {column_key(column): column for column in self.frame.columns}
        if role in self.chosen:
            return by_key.get(column_key(self.chosen[role]))
        taken = {column_key(name) for name in self.chosen.values()}
        keys = (column_key(name) for name in self.roles[role].usual_names)
        return next((by_key[key] for key in keys if key in by_key and key not in taken), None)

    def columns_of(self, roles: Iterable[str]) -> list[str]:
        """Of those roles that this kind has, and this table."""
        return [column for role in roles if role in self.roles and (column := self.column(role))]

    def require(self, role: str) -> str:
        if (column := self.column(role)) is None:
            raise self.missing(role)
        return column

    def find(self, name: str) -> str | None:
        """The table's own spelling of a column's name."""
        return next(
            (own for own in self.frame.columns if column_key(own) == column_key(name)), None
        )

    def named(self, name: str) -> str:
        """`find`, for a column that the user named."""
        if column := self.find(name):
            return column
        hint = suggest(name, self.frame.columns)
        raise UserError(f"{self.source} has no column '{name}'. {hint}")

    def missing(self, *alternatives: str) -> UserError:
        return UserError(
            f"{self.source} has no column for the {alternatives[0]}. Its columns are: "
            f"{', '.join(self.frame.columns)}. Name the right one with "
            + " or ".join(f"--column {role}=NAME" for role in alternatives)
        )

    def meanings(
        self, column: str, distinct: Iterable[str], parse: Callable[[str], Any], missing: Any = None
    ) -> dict[str, Any]:
        """These cells of the column through `parse`. One that it refuses is named with its row."""
        found = {}
        for cell in distinct:
            try:
                found[cell] = missing if values.is_missing(cell) else parse(cell)
            except ValueError as error:
                raise self.fault(column, self.frame[column] == cell, str(error)) from None
        return found

    def parsed(self, column: str, parse: Callable[[str], Any]) -> pd.Series:
        """Each cell through `parse`; a missing one is NaN."""
        cells = self.frame[column]
        return cells.map(self.meanings(column, cells.unique(), parse))

    def numbers(self, column: str) -> pd.Series:
        return self.parsed(column, self.number_reader(column)).astype(float)

    def number_reader(self, column: str) -> Callable[[str], float]:
        """Each file has a decimal mark of its own."""
        if len(self.columns_by_file) < 2:
            return _number_reader(self.frame, column, bool(self.with_semicolons))
        readers: dict[str, list[Callable[[str], float]]] = {}
        for file, rows in self.frame.groupby(level=0):
            read = _number_reader(rows, column, file in self.with_semicolons)
            for cell in rows[column].unique():
                readers.setdefault(cell, []).append(read)

        def number(cell: str) -> float:
            first, *others = {read(cell) for read in readers.get(cell, [values.number])}
            if others:
                raise ValueError(f"'{cell}' is read otherwise in another file. Save them alike")
            return first

        return number

    def where(self, rows: Rows) -> str:
        """The file and the number of the first of these rows."""
        index = rows.index if isinstance(rows, pd.Series) else self.frame.index
        file, number = index[int(np.argmax(np.asarray(rows)))]
        return f"{file}, row {number}"

    def fault(self, column: str, rows: Rows, cause: str) -> UserError:
        return UserError(f"{self.where(rows)}, column {column}: {cause}.")

    def refuse(self, column: str, rows: Rows, meaning: str) -> None:
        """Raise for the first of these rows, if any, whose cell is not what it should be."""
        if rows.any():
            cell = self.frame[column].to_numpy()[np.asarray(rows)][0]
            raise self.fault(column, rows, f"'{cell}' is not {meaning}")

    def drop(self, rows: Rows, reason: str) -> None:
        self.drop_each({reason: rows})

    def drop_each(self, by_reason: Mapping[str, Rows]) -> np.ndarray:
        """A row is counted under its first reason. Returns which rows were kept."""
        kept = np.ones(len(self.frame), dtype=bool)
        for reason, rows in by_reason.items():
            unwanted = np.asarray(rows, dtype=bool)
            if dropped := int((kept & unwanted).sum()):
                self.dropped[reason] += dropped
                kept &= ~unwanted
        if not kept.all():
            self.frame = self.frame[kept]
        return kept

    def further(self, source: Source, roles: Mapping[str, Role], table: str = "") -> "Data":
        """A table that a setting names. `table` is the one to read if the source is a study.

        Its notes are shown with this table's, and pilot or simulated rows in it mark the result.
        """
        if source.study and table:
            other = from_study(source.study, table, roles)
        else:
            other = from_files([source.file], roles)
        self.notes += other.notes
        other.notes, other.step = self.notes, self.step
        self.pilot |= other.pilot
        self.simulated |= other.simulated
        self.machine |= other.machine
        return other


def from_study(
    study: Study, table: str, roles: Mapping[str, Role], only: Collection[str] | None = None
) -> Data:
    """`only` names the columns to keep, which saves memory in a large study."""
    data = from_export(study.name, tables.table(study, table), roles, only)
    data.pilot = study.document.pilot
    return data


def from_audit(
    audit: Audit, table: str, roles: Mapping[str, Role], only: Collection[str] | None = None
) -> Data:
    return from_export(audit.name, audit_exports.table(audit, table), roles, only)


def from_export(
    source: str, export: Table, roles: Mapping[str, Role], only: Collection[str] | None
) -> Data:
    kept = {name: at for at, name in enumerate(export.columns) if only is None or name in only}
    columns: dict[str, list[str]] = {name: [] for name in kept}
    filling = [(columns[name].append, at) for name, at in kept.items()]
    shared: dict[str, str] = {}
    for row in export.rows:
        for append, at in filling:
            text = "" if row[at] is None else str(row[at])
            append(shared.setdefault(text, text))
    frame = pd.DataFrame(columns, dtype=object)
    data = Data(source, indexed(frame, source, range(2, len(frame) + 2)), roles)
    data.simulated = _any_true(data, "simulated")
    return data


def from_files(
    paths: Sequence[Path],
    roles: Mapping[str, Role],
    chosen: Mapping[str, str] | None = None,
    *,
    mixed: bool = False,
) -> Data:
    """The files one below the other. With `mixed`, a column that a file lacks is blank there."""
    chosen = chosen or {}
    expected = [*chosen.values(), *(name for role in roles.values() for name in role.usual_names)]
    sheets = _named_apart([read_table(path, expected) for path in paths])
    spelt: dict[str, str] = {}
    frames, notes = {}, []
    for sheet in sheets:
        keys = [column_key(column) for column in sheet.columns]
        if spelt and not mixed and set(keys) != spelt.keys():
            raise UserError(f"{sheet.name} does not have the same columns as {sheets[0].name}.")
        columns = list(map(spelt.setdefault, keys, sheet.columns))
        frame = pd.DataFrame([cells for _, cells in sheet.rows], columns=columns, dtype=object)
        frames[sheet.name] = indexed(frame, sheet.name, [number for number, _ in sheet.rows])
        notes += sheet.remarks()
    together = pd.concat(frames.values())
    data = Data(", ".join(frames), together.fillna("") if mixed else together, roles, chosen)
    data.notes, data.with_semicolons = notes, {sheet.name for sheet in sheets if sheet.semicolons}
    data.columns_by_file = {file: list(frame.columns) for file, frame in frames.items()}
    data.pilot, data.simulated = _any_true(data, "pilot"), _any_true(data, "simulated")
    data.machine = _any_true(data, "machine")
    return data


def indexed(frame: pd.DataFrame, file: str, numbers: Sequence[int]) -> pd.DataFrame:
    return frame.set_axis(pd.MultiIndex.from_product([[file], numbers]))


def _number_reader(frame: pd.DataFrame, column: str, semicolons: bool) -> Callable[[str], float]:
    every = (cell for name in frame.columns for cell in frame[name].unique())
    return values.number_reader(frame[column].unique(), every if semicolons else None)


def _named_apart(sheets: list[Sheet]) -> list[Sheet]:
    """Files in different folders may share a name."""
    times = Counter(sheet.name for sheet in sheets)
    return [
        replace(sheet, name=f"{sheet.name} (file {number})") if times[sheet.name] > 1 else sheet
        for number, sheet in enumerate(sheets, 1)
    ]


def _any_true(data: Data, role: str) -> bool:
    column = data.column(role)
    cells = data.frame[column].unique() if column else []
    return any(parsers.key(cell) in values.TRUE for cell in cells)
