"""Check and run what a user gives to the Python API or to `facetally analyze`."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from analysis import kinds, runner
from analysis.interface import Kind, Source
from analysis.reports import Report
from facetally import startup
from foundation import names
from foundation.errors import UserError
from foundation.files import data_folder
from foundation.options import Option, split_list
from foundation.options.messages import for_python, mention
from foundation.progress import Progress, no_progress

if TYPE_CHECKING:
    from pandas import DataFrame

COLLECTION_PREFIX = "collection:"
FILE_EXTENSIONS = (
    *(".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods"),
    *(".parquet", ".dta", ".sav", ".zsav", ".json", ".jsonl"),
)


def analyze(
    kind_name: Any,
    inputs: Sequence[Any],
    columns: Any,
    settings: Mapping[str, Any],
    progress: Progress = no_progress,
    *,
    is_export: bool = True,
) -> Report:
    """With `is_export`, the audit log records that the user has a stored subject's tables."""
    if not isinstance(kind_name, str):
        raise UserError(f"Give the kind of analysis first: one of {', '.join(kinds.all_kinds())}.")
    kind = kinds.get_kind(kind_name)
    given = dict(settings)
    for option in kind.options.describe():
        if (value := given.pop(option.name, None)) is not None:
            given[option.name] = _option_value(option, value)
    options, roles = kind.options.parse(given), _columns_by_role(kind, columns)
    if not inputs:
        raise UserError("Give a data frame, a file or a study's name to analyse.")
    found: list[Any] = [
        _find_subject(one, kind) if _is_stored_name(one) else _table(one) for one in inputs
    ]
    report = runner.analyze(kind, found, options, roles, progress)
    for given_as, subject in zip(inputs, found, strict=True):
        if is_export and _is_stored_name(given_as):
            from foundation.accounts import audit_log

            audit_log.record_command_export(subject.project, subject.name, f"tables of {kind.name}")
    return report


def _find_subject(given: str, kind: Kind) -> Any:
    startup.open_data_folder()
    from analysis.stored import lookup
    from corpus import collections

    name = given.removeprefix(COLLECTION_PREFIX)
    return lookup.find_subject(name, kind) if name == given else collections.find(name)


def read_table(name: Any, table: Any) -> "DataFrame":
    if not (isinstance(name, str) and isinstance(table, str)):
        raise UserError('Give two names, as in facetally.table("faces", "labels").')
    startup.open_data_folder()
    from foundation.accounts import audit_log
    from foundation.tables import catalog

    owner = catalog.find_owner(name, table)
    frame = catalog.get_table(owner, table).to_frame()
    audit_log.record_command_export(owner.project, name, f"{table}, as a data frame")
    return frame


def python_error(error: UserError) -> UserError:
    """The same error, with options named as they are in Python."""
    return UserError(for_python(str(error)))


def _columns_by_role(kind: Kind, columns: Any) -> dict[str, str]:
    """A role may be given by a usual name of its column, such as `face` for `unit`."""
    if not isinstance(columns, Mapping):
        raise UserError('Give columns as a dictionary, such as {"coder": "WorkerId"}.')
    by_role = {}
    for key, column in columns.items():
        scope, colon, word = str(key).rpartition(":")
        word = word.casefold().replace("-", "_")
        usual = (name for name, role in kind.roles.items() if word in role.usual_names)
        role = word if word in kind.roles else next(usual, word)
        by_role[scope + colon + role] = "" if column is None else str(column)
    return by_role


def _option_value(option: Option, value: Any) -> Any:
    """Where a list is expected, one table or a comma-separated string will do."""
    if option.shape != "table":
        return split_list(value) if option.many and isinstance(value, str) else value
    tables = value if option.many and isinstance(value, list | tuple) else [value]
    try:
        sources = list(map(_source, tables))
    except UserError as error:
        raise UserError(f"{mention(option.name)}: {error}") from None
    return sources if option.many else sources[0]


def _source(value: Any) -> Source:
    if not _is_stored_name(value):
        return Source(_table(value))
    startup.open_data_folder()
    from analysis.stored import lookup

    return lookup.study_source(lookup.find_study(value))


def _is_stored_name(value: Any) -> bool:
    """Decided without Django. A file takes precedence, but a folder of the same name does not."""
    if not isinstance(value, str) or value.lower().endswith(FILE_EXTENSIONS):
        return False
    if not names.VALID.fullmatch(value.removeprefix(COLLECTION_PREFIX)) or Path(value).is_file():
        return False
    if not (startup.has_data_folder() or Path(value).is_dir()):
        raise UserError(
            f"There is no file '{value}', and no data folder at {data_folder.folder()} "
            "that could have a study with that name."
        )
    return startup.has_data_folder()


def _table(value: Any) -> "Path | DataFrame":
    if isinstance(value, str | os.PathLike):
        # Unlike Path's methods, these accept any text.
        path = os.path.expanduser(value)  # noqa: PTH111
        if not os.path.exists(path):  # noqa: PTH110
            raise UserError(f"There is no file '{os.fspath(value)[:200]}'.")
        return Path(path)
    import pandas as pd

    if not isinstance(value, pd.DataFrame):
        given = f"a value of type {type(value).__name__}"
        raise UserError(f"Give a pandas data frame, a file or a study's name, not {given}.")
    if value.empty:
        raise UserError("The data frame is empty.")
    return value
