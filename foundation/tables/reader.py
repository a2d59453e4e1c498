"""The one reader for tables, which come as people save them.

Every cell is read as text, so that `007` and `NA` stay what they are.
"""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING

from foundation.files import text
from foundation.tables import (
    delimiters,
    json_rows,
    parquet,
    spss_stata,
    text_size,
    unpacking,
    workbooks,
)
from foundation.tables.cleaning import clean, clean_rows
from foundation.tables.columns import column_key, find_column, name_columns, name_counter
from foundation.tables.delimiters import HEADER_WITHIN
from foundation.tables.sheet_choice import Choice
from foundation.tables.table_body import ROW_NAME, to_sheet
from foundation.tables.table_types import RawRows, Sheet, Stream
from foundation.tables.values import Row

if TYPE_CHECKING:
    import pandas as pd

__all__ = [
    "HEADER_WITHIN",
    "ROW_NAME",
    "RawRows",
    "Row",
    "Sheet",
    "Stream",
    "clean",
    "column_key",
    "detect_format",
    "find_column",
    "find_table",
    "load",
    "load_typed",
    "name_columns",
    "name_counter",
    "plain_sheet",
    "read_rows",
    "read_table",
    "sheet_names",
    "to_sheet",
]

SIGNATURE_BYTES = 1000


def read_table(path: Path, expected: Collection[str] = (), *, prose: bool = False) -> Sheet:
    """`expected` holds column names that are likely, which help to find the header.

    With `prose`, a cell may run over many lines that look like rows; its quoting must be exact.
    """
    return plain_sheet(load(path, expected, prose), path.name, expected)


def read_rows(path: Path, expected: Collection[str] = ()) -> list[Row]:
    """Every row that holds something, for a caller that repairs the header before `find_table`."""
    return load(path, expected).rows


def find_table(rows: list[Row], name: str, expected: Collection[str] = ()) -> Sheet:
    """For official statistics, whose readers know which rows are sums of others.

    No spelling chooses between two expected columns here, since callers match them by key.
    """
    sheet = to_sheet(RawRows(rows), name, expected, row_names=False, keep_summaries=True)
    sheet.refuse_repeated([*expected, *map(column_key, expected)])
    return sheet


def plain_sheet(loaded: RawRows, name: str, expected: Collection[str]) -> Sheet:
    """`to_sheet` with only the columns that the file names, and no expected name in doubt."""
    sheet = to_sheet(loaded, name, expected, row_names=False)
    sheet.refuse_repeated(expected)
    return sheet


def load(
    path: Path, expected: Collection[str], prose: bool = False, *, sheet: Choice = None
) -> RawRows:
    with _open(path) as (file, form):
        return _load_rows(file, form, path.name, expected, prose, sheet)


def load_typed(
    path: Path, expected: Collection[str], *, sheet: Choice = None
) -> "RawRows | pd.DataFrame":
    """`load`, or a data frame if the format has typed columns, as Parquet, SPSS and Stata do."""
    with _open(path) as (file, form):
        if form == "parquet":
            return parquet.read_frame(file, path.name)
        if form in ("spss", "stata"):
            return spss_stata.read_frame(file, path.name)
        return _load_rows(file, form, path.name, expected, False, sheet)


def sheet_names(path: Path, *, hidden: bool = False) -> list[str]:
    """The titles of the sheets that hold something. Empty unless it is a workbook."""
    with _open(path) as (file, form):
        return workbooks.sheet_names(file, path.name, hidden) if form == "workbook" else []


def detect_format(start: bytes, name: str) -> str:
    """From the first bytes of the unpacked file."""
    if start.startswith(workbooks.SIGNATURES):
        return "workbook"
    if parquet.START.match(start):
        return "parquet"
    if spss_stata.SPSS_START.match(start):
        return "spss"
    if spss_stata.STATA_START.match(start):
        return "stata"
    return "json" if json_rows.recognises(start, name) else "text"


@contextmanager
def _open(path: Path) -> Iterator[tuple[IO[bytes], str]]:
    with unpacking.open_whole(path) as file:
        form = detect_format(unpacking.read_start(file, SIGNATURE_BYTES), path.name)
        if form in ("text", "json"):
            yield file, form
        else:
            with unpacking.random_access(file, path.name) as unpacked:
                yield unpacked, form


def _load_rows(
    file: IO[bytes], form: str, name: str, expected: Collection[str], prose: bool, sheet: Choice
) -> RawRows:
    if form == "text":
        return _load_text(file, name, expected, prose)
    if form == "workbook":
        return workbooks.read_sheet(file, name, expected, sheet)
    readers = {"parquet": parquet.read_rows, "json": json_rows.read_rows}
    rows = readers.get(form, spss_stata.read_rows)(file, name)
    return RawRows(clean_rows(rows), header_first=True)


def _load_text(file: IO[bytes], name: str, expected: Collection[str], prose: bool) -> RawRows:
    known = name_counter(expected)
    text_size.check(file, name, known)
    file.seek(0)
    table, delimiter = delimiters.detect(text.decode(file.read(), name), known)
    # StringIO would hold four bytes per character.
    lines = (line[0] for line in re.finditer(r"[^\n]*\n|[^\n]+", table))
    rows = delimiters.split_rows(lines, delimiter, name, prose)
    return RawRows(clean_rows(rows), semicolons=delimiter == ";")
