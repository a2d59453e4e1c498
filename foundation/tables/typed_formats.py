"""Write the formats whose cells have types: Parquet, xlsx and Stata."""

import pickle
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import Enum
from pathlib import Path
from types import NoneType
from typing import IO, TYPE_CHECKING, Any

from foundation import subprocesses
from foundation.batches import batched
from foundation.errors import UserError
from foundation.tables.values import FORMULA_STARTS

if TYPE_CHECKING:
    import pyarrow as pa

ROWS_PER_BATCH = 20_000
ROWS_IN_THIS_PROCESS = 5_000
PLAIN_TYPES = {NoneType, bool, int, float, str, datetime}
SHEET_ROWS = 1_048_575
CELL_LENGTH = 32_767
SHEET_DIGITS = 15
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
STATA_NAME_LENGTH = 32
STATA_LABEL_LENGTH = 80

Rows = Iterable[Sequence[Any]]


@dataclass
class Spool:
    """A table set aside on the disk, since a column's type is known only after its last row."""

    path: Path
    columns: list[str]
    types: list[type]
    batches: int = 0
    rows: int = 0

    def __iter__(self) -> Iterator[list[tuple[Any, ...]]]:
        """Batches, each as its columns."""
        with self.path.open("rb") as file:
            yield from (pickle.load(file) for _ in range(self.batches))


def write(ending: str, columns: Sequence[str], rows: Rows, file: IO[bytes]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        spool = _spool(Path(folder) / "rows", columns, _within_limits(ending, rows))
        if spool.rows <= ROWS_IN_THIS_PROCESS:
            WRITERS[ending](spool, file)
            return
        # In a web server, this much work would hold up coders, and its memory would stay taken.
        file.flush()
        child = subprocess.run(
            subprocesses.command(__name__),
            input=pickle.dumps((ending, spool)),
            stdout=file,
            stderr=subprocess.PIPE,
            env=subprocesses.environment(),
        )
        if child.returncode:
            cause = subprocesses.last_words(child.stderr)
            raise UserError(
                f"The {ending} file could not be written ({cause or 'perhaps memory ran out'}). "
                "CSV needs the least."
            )


def _within_limits(ending: str, rows: Rows) -> Rows:
    if ending != ".xlsx":
        yield from rows
        return
    for number, row in enumerate(rows, 1):
        if number > SHEET_ROWS:
            raise UserError(
                f"The table has more than {SHEET_ROWS:,} rows, which is all that an Excel sheet "
                "holds. Choose CSV or Parquet."
            )
        if any(isinstance(cell, str) and len(cell) > CELL_LENGTH for cell in row):
            raise UserError(
                f"Row {number:,} has a cell of more than the {CELL_LENGTH:,} characters that Excel "
                "holds. Choose CSV or Parquet."
            )
        yield row


def _spool(path: Path, columns: Sequence[str], rows: Rows) -> Spool:
    spool = Spool(path, list(columns), [])
    found: list[set[type]] = [set() for _ in columns]
    with path.open("wb") as file:
        for batch in batched(rows, ROWS_PER_BATCH):
            by_column = list(zip(*batch, strict=True))
            for at, cells in enumerate(by_column):
                found[at].update(map(type, cells))
                if not found[at] <= PLAIN_TYPES:
                    by_column[at] = tuple(map(_plain, cells))
            pickle.dump(by_column, file)
            spool.batches, spool.rows = spool.batches + 1, spool.rows + len(batch)
    spool.types = [_common_type(types - {NoneType}) for types in found]
    return spool


def _plain(cell: Any) -> Any:
    """An enumeration's member as its value, which another process reads without its class."""
    if isinstance(cell, Enum):
        return cell.value
    return cell if type(cell) in PLAIN_TYPES or isinstance(cell, float) else str(cell)


def _common_type(found: set[type]) -> type:
    if found in ({bool}, {datetime}):
        return found.pop()
    if found and bool not in found and all(issubclass(one, int | float) for one in found):
        return int if all(issubclass(one, int) for one in found) else float
    return str


def _arrow(spool: Spool) -> "pa.RecordBatchReader":
    import pyarrow as pa

    def array(cells: Sequence[Any], arrow_type: pa.DataType) -> pa.Array:
        if arrow_type == pa.string():
            cells = [None if cell is None else str(cell) for cell in cells]
        return pa.array(cells, arrow_type, from_pandas=True)

    types = {bool: pa.bool_(), int: pa.int64(), float: pa.float64(), str: pa.string()}
    types[datetime] = pa.timestamp("us", "UTC")
    schema = pa.schema(zip(spool.columns, map(types.get, spool.types), strict=True))
    batches = (pa.record_batch(list(map(array, one, schema.types)), schema) for one in spool)
    return pa.RecordBatchReader.from_batches(schema, batches)


def _parquet(spool: Spool, file: IO[bytes]) -> None:
    from pyarrow.parquet import ParquetWriter

    batches = _arrow(spool)
    with ParquetWriter(file, batches.schema) as writer:
        for batch in batches:
            writer.write_batch(batch)


def _stata(spool: Spool, file: IO[bytes]) -> None:
    """For Stata 14 and later. A name that it cannot take is changed, and kept as the label."""
    import pandas as pd
    import pyarrow as pa

    table, columns = _arrow(spool).read_all(), spool.columns
    nullable = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}
    frame = table.to_pandas(types_mapper=nullable.get)
    for field in table.schema:
        if field.type == pa.string():
            frame[field.name] = frame[field.name].fillna("")
        elif pa.types.is_timestamp(field.type):
            frame[field.name] = frame[field.name].dt.tz_localize(None)
    names = _stata_names(columns)
    labels = {new: old[:STATA_LABEL_LENGTH] for new, old in zip(names, columns, strict=True)}
    frame.set_axis(names, axis=1).to_stata(
        file, write_index=False, version=118, variable_labels=labels
    )


def _stata_names(columns: Sequence[str]) -> list[str]:
    from pandas.io.stata import StataParser

    reserved = StataParser().RESERVED_WORDS  # type: ignore[attr-defined]
    names: list[str] = []
    for number, column in enumerate(columns, 1):
        name = re.sub(r"\W", "_", column, flags=re.ASCII)
        if not name or name[0].isdigit() or name in reserved:
            name = f"_{name}"
        name = name[:STATA_NAME_LENGTH]
        while name in names:
            name = f"_{number}_{name}"[:STATA_NAME_LENGTH]
        names.append(name)
    return names


def _xlsx(spool: Spool, file: IO[bytes]) -> None:
    import openpyxl

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("Table")
    sheet.freeze_panes = "A2"
    sheet.append([_sheet_cell(sheet, name) for name in spool.columns])
    for batch in spool:
        for row in zip(*batch, strict=True):
            sheet.append([_sheet_cell(sheet, value) for value in row])
    book.save(file)


def _sheet_cell(sheet: Any, value: Any) -> Any:
    if isinstance(value, datetime):
        return value.astimezone(UTC).replace(tzinfo=None)
    if isinstance(value, int) and abs(value) >= 10**SHEET_DIGITS:
        return str(value)
    if not isinstance(value, str):
        return value
    text = NOT_IN_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", value)
    if not text.startswith((*FORMULA_STARTS, "#")):
        return text
    from openpyxl.cell import WriteOnlyCell

    cell = WriteOnlyCell(sheet, text)
    cell.data_type = "s"
    cell.quotePrefix = True  # It stays text when someone edits it, too.
    return cell


WRITERS = {".parquet": _parquet, ".xlsx": _xlsx, ".dta": _stata}

if __name__ == "__main__":
    ending, spool = pickle.load(sys.stdin.buffer)
    WRITERS[ending](spool, sys.stdout.buffer)
