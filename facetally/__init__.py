"""Measure how online media and AI models portray women and men.

`analyze` runs an analysis, and `table` reads a stored table. Both raise `UserError` for bad input.
They import what they need when they are called, and Django only for stored data.
"""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from foundation.errors import UserError

__all__ = ["Report", "UserError", "analyze", "table"]

if TYPE_CHECKING:
    from pandas import DataFrame

    from analysis.reports import Report
else:

    def __getattr__(name: str) -> type:
        if name != "Report":
            raise AttributeError(f"module 'facetally' has no attribute '{name}'")
        from analysis.reports import Report

        return Report


def analyze(
    kind: str,
    /,
    *inputs: "DataFrame | str | os.PathLike[str]",
    columns: Mapping[str, str] | None = None,
    **settings: Any,
) -> "Report":
    """Run an analysis, such as `analyze("age-gap", labels, by=["source"])`.

    `inputs` are data frames and paths of files, whose rows are stacked, or the name of one stored
    study, audit or collection. `columns` names the column for a role, as in `{"age": "years"}`.
    `settings` are the flags of `facetally analyze KIND --help`, with underscores. One that takes a
    table accepts a data frame, a path or a study's name.

    Raises UserError for bad input. Too little data is not an error: the summary says so.
    """
    from facetally import library

    try:
        return library.analyze(kind, inputs, {} if columns is None else columns, settings)
    except UserError as error:
        raise library.python_error(error) from None


def table(name: str, table: str) -> "DataFrame":
    """A table of a study, a collection or an audit, such as `table("faces", "labels")`.

    It has the rows and columns that `facetally export` writes, read from the data folder.
    Raises UserError if there is no such table, or no data folder.
    """
    from facetally import library

    try:
        return library.read_table(name, table)
    except UserError as error:
        raise library.python_error(error) from None
