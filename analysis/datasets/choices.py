"""Apply the user's choice of columns to the inputs, and record which columns were used."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from analysis.datasets.dataset import Dataset
from analysis.datasets.stacking import source_names
from analysis.interface import Role
from foundation.errors import UserError, suggest
from foundation.tables.reader import column_key


def assign(parts: Sequence[Dataset], roles: Mapping[str, Role], columns: Mapping[str, str]) -> None:
    """With several inputs, a choice applies to those that have such a column."""
    tables = [part for part in parts if len(part.frame.columns)]
    for part in parts:
        part.roles, part.chosen = {**part.roles, **roles}, {}
        part.is_one_of_several = len(tables) > 1
    by_name = dict(zip(source_names(tables), tables, strict=True)) | {p.source: p for p in tables}
    # A choice for one input comes last, and so wins.
    for key, column in sorted(columns.items(), key=lambda item: ":" in item[0]):
        scope, _, role = key.rpartition(":")
        if scope and scope not in by_name:
            raise UserError(f"There is no input '{scope}'. {suggest(scope, by_name)}")
        if (
            len(tables) > 1
            and column == "source"
            and not any(p.find_column(column) for p in tables)
        ):
            for part, name in zip(tables, source_names(tables), strict=True):
                part.frame = part.frame.assign(source=name)  # Such as one sheet per category.
        having = [part for part in tables if part.find_column(column)] if column else []
        # A column that no input has may yet come from reshaping a wide table.
        for part in [by_name[scope]] if scope else having or tables:
            part.chosen = {**part.chosen, role: column}


def record(data: Dataset, parts: Sequence[Dataset]) -> None:
    """Name the roles' columns of each input whose reading has none yet."""
    data.check_chosen()
    by_name = {part.source: part for part in parts}
    for at, reading in enumerate(data.read_as.inputs):
        if (part := by_name.get(reading.name)) is None:
            continue
        roles = reading.roles or dict(part.list_roles())
        data.read_as.inputs[at] = replace(reading, roles=roles)
        for role, column in roles.items():
            is_ambiguous = isinstance(column, str) and column_key(column) in part.repeated
            if is_ambiguous and role not in part.chosen:
                raise UserError(part.repeated[column_key(str(column))])
