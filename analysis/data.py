"""The table that an analysis reads. A study's is its `labels` export, so both take one path."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from analysis import roles
from annotation.rules import FaceState, Status
from annotation.scheme import AGE, GENDER, NON_BINARY, scheme_of
from crowd import exports
from crowd.models import Study
from foundation.errors import UserError, suggest
from foundation.tables import values
from foundation.tables.reading import column_key, read_table

STUDY_COLUMNS = ["face", "coder", GENDER, AGE, "status", "face_status", "categories", "simulated"]
OUR_STATUSES = {*Status, *FaceState}


@dataclass
class Data:
    source: str
    frame: pd.DataFrame
    """Cells are text. The index is (file, row number)."""
    chosen: Mapping[str, str] = field(default_factory=dict)
    """The user's column for a role."""
    scales: dict[str, list[str]] = field(default_factory=dict)
    """Every category of a role, where a study's document gives them."""
    age_words: list[str] | None = None
    pilot: bool = False
    simulated: bool = False
    dropped: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)

    def column(self, role: str) -> str | None:
        by_key = {column_key(column): column for column in self.frame.columns}
        if role in self.chosen:
            return by_key[column_key(self.chosen[role])]
        taken = {column_key(name) for name in self.chosen.values()}
        keys = (column_key(name) for name in roles.USUAL_NAMES[role])
        return next((by_key[key] for key in keys if key in by_key and key not in taken), None)

    def missing(self, *alternatives: str) -> UserError:
        return UserError(
            f"{self.source} has no column for the {alternatives[0]}. Its columns are: "
            f"{', '.join(self.frame.columns)}. Name the right one with "
            + " or ".join(f"--column {role}=NAME" for role in alternatives)
        )

    def parsed(self, column: str, parse: Callable[[str], Any]) -> pd.Series:
        """Each cell through `parse`; a missing one is NaN."""
        cells = self.frame[column]
        meaning = {}
        for cell in cells.unique():
            try:
                meaning[cell] = None if values.is_missing(cell) else parse(cell)
            except ValueError as error:
                raise UserError(f"{self.where(cells == cell)}, column {column}: {error}.") from None
        return cells.map(meaning)

    def where(self, rows: pd.Series) -> str:
        file, number = rows.index[int(rows.to_numpy().argmax())]
        return f"{file}, row {number}"

    def drop(self, rows: pd.Series, reason: str) -> None:
        if dropped := int(rows.sum()):
            self.dropped[reason] += dropped
            self.frame = self.frame[~rows.to_numpy()]

    def identities(self, *parts: str) -> pd.Series | None:
        """A number a row that is the same where all of these roles' cells are."""
        columns = [column for role in parts if (column := self.column(role))]
        if not columns:
            return None
        for column in columns[:1]:
            if (blank := self.frame[column] == "").any():
                raise UserError(f"{self.where(blank)}: the {column} is empty.")
        columns += filter(None, [self.column("study")])
        return self.frame.groupby(columns, sort=False).ngroup()

    def units(self) -> pd.Series | None:
        """Faces are often numbered within their image, so both make up the unit."""
        return (
            self.identities("unit") if "unit" in self.chosen else self.identities("unit", "image")
        )


def from_study(study: Study) -> Data:
    table = exports.table(study, "labels")
    kept = [name for name in STUDY_COLUMNS if name in table.columns]
    indexes = [table.columns.index(name) for name in kept]
    columns: list[list[str]] = [[] for _ in kept]
    shared: dict[str, str] = {}
    for row in table.rows:
        for cells, index in zip(columns, indexes, strict=True):
            text = "" if row[index] is None else str(row[index])
            cells.append(shared.setdefault(text, text))
    frame = pd.DataFrame(dict(zip(kept, columns, strict=True)), dtype=object)
    data = Data(study.name, _indexed(frame, study.name, range(2, len(frame) + 2)))
    data.pilot = study.document.pilot
    scheme = scheme_of(study)
    if gender := scheme.question(GENDER):
        countable = (v for v in gender.values if v != NON_BINARY or scheme.count_non_binary)
        data.scales["gender"] = list(countable)
    if age := scheme.question(AGE):
        data.scales["age_bin"] = age.values
        data.age_words = [option.label for option in age.options]
    return _keep_what_counts(data)


def from_files(paths: Sequence[Path], chosen: Mapping[str, str]) -> Data:
    for role in chosen:
        if role not in roles.USUAL_NAMES:
            raise UserError(f"There is no role '{role}'. {suggest(role, roles.USUAL_NAMES)}")
    expected = [*chosen.values(), *(n for names in roles.USUAL_NAMES.values() for n in names)]
    sheets = [read_table(path, expected) for path in paths]
    spelling = {column_key(column): column for column in sheets[0].columns}
    frames, notes = [], []
    for sheet in sheets:
        if {column_key(column) for column in sheet.columns} != spelling.keys():
            raise UserError(f"{sheet.name} does not have the same columns as {sheets[0].name}.")
        columns = [spelling[column_key(column)] for column in sheet.columns]
        frame = pd.DataFrame([cells for _, cells in sheet.rows], columns=columns, dtype=object)
        frames.append(_indexed(frame, sheet.name, [number for number, _ in sheet.rows]))
        if sheet.notes:
            numbers = ", ".join(map(str, sheet.notes))
            notes.append(f"Read as a note or a total, not as data: {sheet.name}, row {numbers}.")
    source = ", ".join(sheet.name for sheet in sheets)
    for name in chosen.values():
        if column_key(name) not in spelling:
            raise UserError(f"{source} has no column '{name}'. {suggest(name, spelling.values())}")
    data = Data(source, pd.concat(frames), chosen, notes=notes)
    data.pilot = _any_true(data, "pilot")
    return _keep_what_counts(data)


def _indexed(frame: pd.DataFrame, file: str, numbers: Sequence[int]) -> pd.DataFrame:
    return frame.set_axis(pd.MultiIndex.from_product([[file], numbers]))


def _any_true(data: Data, role: str) -> bool:
    column = data.column(role)
    cells = data.frame[column].unique() if column else []
    return any(cell.casefold() in values.TRUE for cell in cells)


def _keep_what_counts(data: Data) -> Data:
    if column := data.column("status"):
        found = {cell.casefold() for cell in data.frame[column].unique()}
        counting = {Status.COUNTED, FaceState.RESOLVED}
        if found & counting or found <= OUR_STATUSES:
            for status in sorted(found - counting):
                rows = data.frame[column].isin(
                    [cell for cell in data.frame[column].unique() if cell.casefold() == status]
                )
                data.drop(rows, f"status {status or 'empty'}")
        else:
            data.notes.append(f"The column {column} is not one of ours, so it left no row out.")
    for role, reason in (("passed", "failed the attention check"), ("has_face", "no human face")):
        if column := data.column(role):
            data.drop(data.parsed(column, values.yes_or_no).eq(False), reason)
    units, coders = data.units(), data.identities("coder")
    if units is not None and coders is not None:
        pairs = pd.DataFrame({"unit": units.to_numpy(), "coder": coders.to_numpy()})
        data.drop(pairs.duplicated(keep="last"), "the same coder answered again (the last counts)")
    data.simulated = _any_true(data, "simulated")
    return data
