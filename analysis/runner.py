"""Run an analysis. Python, the command line, the console, the API and packs all come here.

Only a stored study, audit or collection needs Django, so `analysis.stored` is imported on demand.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from analysis.interface import Kind
from analysis.reports import Report
from analysis.results import Result, TooLittleDataError
from foundation.errors import UserError, suggest
from foundation.options import Options
from foundation.progress import Progress, no_progress

if TYPE_CHECKING:
    from pandas import DataFrame

    from analysis.datasets.dataset import Dataset
    from analysis.stored.loaders import Subject

Inputs: TypeAlias = "Subject | list[Path | DataFrame]"
Columns = Mapping[str, str]
"""The column that the user chose for each role."""


def analyze(
    kind: Kind,
    inputs: Inputs,
    options: Options | None = None,
    columns: Columns | None = None,
    progress: Progress = no_progress,
) -> Report:
    options, columns = options or kind.options(), columns or {}
    return run(kind, read(kind, inputs, options, columns, progress), options, columns, progress)


def read(
    kind: Kind, inputs: Inputs, options: Options, columns: Columns, progress: Progress = no_progress
) -> "Dataset":
    from analysis.datasets import sources

    check_roles(kind, columns)
    progress("Reading the data")
    if not isinstance(inputs, list):
        from analysis.stored import loaders

        return loaders.load(kind, inputs, options)
    distinct = {source.resolve() if isinstance(source, Path) else id(source) for source in inputs}
    if len(distinct) < len(inputs):
        raise UserError("An input is named twice, which would count its rows twice.")
    if read_inputs := getattr(kind.code, "read_inputs", None):
        return read_inputs(inputs, columns)
    return sources.read_inputs(inputs, kind.roles, columns, mixed=kind.mixed_files)


def run(
    kind: Kind,
    data: "Dataset",
    options: Options,
    columns: Columns,
    progress: Progress = no_progress,
) -> Report:
    """Changes `data`, so kinds that share a dataset must each be given a copy."""
    assign_roles(kind, data, columns)
    data.progress = progress
    progress("Computing")
    try:
        return Report(kind, data, kind.code.run(data, options))
    except TooLittleDataError as error:
        return Report(kind, data, Result(str(error)))


def assign_roles(kind: Kind, data: "Dataset", columns: Columns) -> None:
    for column in columns.values():
        data.require_column(column)
    data.roles, data.chosen = {**data.roles, **kind.roles}, dict(columns)


def check_roles(kind: Kind, columns: Columns) -> None:
    for role in columns:
        if role not in kind.roles:
            raise UserError(f"{kind.name} has no role '{role}'. {suggest(role, kind.roles)}")
