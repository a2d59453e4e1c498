"""Run an analysis. Python, the command line, the console, the API and packs all come here.

Only a stored study, audit or collection needs Django, so `analysis.stored` is imported on demand.
"""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from analysis.interface import Kind
from analysis.reports import Report
from analysis.results import Result, TooLittleDataError
from foundation.errors import UserError, suggest
from foundation.options import Options
from foundation.progress import Progress, no_progress
from foundation.tables.shapes.base import RANGE

if TYPE_CHECKING:
    from pandas import DataFrame

    from analysis.datasets.dataset import Dataset
    from analysis.stored.loaders import Subject

Input: TypeAlias = "Subject | Path | DataFrame"
Columns = Mapping[str, str]
"""The column that the user chose for each role. `file.csv:coder` is for that input alone."""


def analyze(
    kind: Kind,
    inputs: Sequence[Input],
    options: Options | None = None,
    columns: Columns | None = None,
    progress: Progress = no_progress,
) -> Report:
    options, columns = options or kind.options(), columns or {}
    parts = read(kind, inputs, options, columns, progress)
    return run(kind, arrange(kind, parts, options, columns), options, progress)


def read(
    kind: Kind,
    inputs: Sequence[Input],
    options: Options,
    columns: Columns,
    progress: Progress = no_progress,
) -> "list[Dataset]":
    """Each input as it is. Kinds that share them must each be given copies."""
    from analysis.datasets import sources

    check_roles(kind, columns)
    progress("Reading the data")
    named = sources.name_inputs(inputs, getattr(options, "sheet", []))
    tables = {name: one for name, one in named.items() if isinstance(one, sources.TableInput)}
    parts: dict[str, Dataset] = {}
    facts: dict[str, Any] = {}
    if tables and (find_references := getattr(kind.code, "find_references", None)):
        facts["references"], set_aside = find_references(tables, columns)
        parts = {name: sources.reference_table(name) for name in set_aside}
    mentioned = [*columns.values(), *_named_columns(options)]
    for name, one in named.items():
        if name in parts:
            continue
        if name in tables:
            parts[name] = sources.read_input(tables[name], kind.roles, mentioned, name)
        else:
            from analysis.stored import loaders

            parts[name] = loaders.load(kind, one, options, name, is_alone=len(named) == 1)
    for part in parts.values():
        part.facts |= facts
    return [parts[name] for name in named]


def _named_columns(options: Options) -> Iterator[str]:
    for option in options.describe():
        if option.shape == "column" and (value := getattr(options, option.name)):
            for entry in value if option.many else [value]:
                yield from entry.split(RANGE)


def arrange(kind: Kind, parts: "list[Dataset]", options: Options, columns: Columns) -> "Dataset":
    """The one table that the kind reads. It changes the parts."""
    from analysis.datasets import choices, label_tables, stacking
    from analysis.datasets.roles import ShapeOptions

    choices.assign(parts, kind.roles, columns)
    if combine := getattr(kind.code, "combine_inputs", None):
        data: Dataset = combine(parts, options)
    elif isinstance(options, ShapeOptions):
        data = label_tables.combine(parts, options, compares_coders=kind.reads == "ratings")
    else:
        data = stacking.stack(parts, mixed=kind.mixed_files)
    choices.record(data, parts)
    return data


def run(kind: Kind, data: "Dataset", options: Options, progress: Progress = no_progress) -> Report:
    data.progress = progress
    progress("Computing")
    try:
        return Report(kind, data, kind.code.run(data, options))
    except TooLittleDataError as error:
        return Report(kind, data, Result(str(error)))


def check_roles(kind: Kind, columns: Columns) -> None:
    for key in columns:
        scope, _, role = key.rpartition(":")
        if role not in kind.roles:
            raise UserError(f"{kind.name} has no role '{role}'. {suggest(role, kind.roles)}")
        if scope and kind.reads == "table":
            raise UserError(f"{kind.name} takes one column for the {role} in all its inputs.")
