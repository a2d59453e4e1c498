"""Write the formats whose cells have types: Parquet, xlsx and Stata."""

import pickle
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from typing import IO, TYPE_CHECKING, Any

from foundation.errors import UserError

if TYPE_CHECKING:
    import pyarrow as pa

ROWS_A_BATCH = 20_000
SHEET_ROWS = 1_048_575
CELL_LENGTH = 32_767
SHEET_DIGITS = 15
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
STATA_NAME_LENGTH = 32
STATA_LABEL_LENGTH = 80

Rows = Iterable[Sequence[Any]]


@dataclass
class _Spool:
    """A table set aside on the disk, since a column's type is known only after its last row."""

    file: IO[bytes]
    types: list[set[type]]
    batches: int = 0
    rows: int = 0

    def __iter__(self) -> Iterator[list[tuple[Any, ...]]]:
        """Batches, each as its columns."""
        self.file.seek(0)
        return (pickle.load(self.file) for _ in range(self.batches))


@contextmanager
def _spooled(columns: Sequence[str], rows: Rows) -> Iterator[_Spool]:
    with tempfile.TemporaryFile() as file:
        spool, stream = _Spool(file, [set() for _ in columns]), iter(rows)
        while batch := list(islice(stream, ROWS_A_BATCH)):
            by_column = list(zip(*batch, strict=True))
            for types, cells in zip(spool.types, by_column, strict=True):
                types.update(map(type, cells))
            pickle.dump(by_column, file)
            spool.batches, spool.rows = spool.batches + 1, spool.rows + len(batch)
        yield spool


def _arrow_type(found: set[type]) -> "pa.DataType":
    import pyarrow as pa

    found = found - {type(None)}
    candidates: list[tuple[Any, pa.DataType]] = [
        (bool, pa.bool_()),
        (int, pa.int64()),
        (int | float, pa.float64()),
        (datetime, pa.timestamp("us", "UTC")),
    ]
    if found and (bool not in found or len(found) == 1):
        for python_type, arrow_type in candidates:
            if all(issubclass(one, python_type) for one in found):
                return arrow_type
    return pa.string()


def _arrow(columns: Sequence[str], spool: _Spool) -> "pa.RecordBatchReader":
    import pyarrow as pa

    def array(cells: Sequence[Any], arrow_type: pa.DataType) -> pa.Array:
        if arrow_type == pa.string():
            cells = [None if cell is None else str(cell) for cell in cells]
        return pa.array(cells, arrow_type, from_pandas=True)

    schema = pa.schema(zip(columns, map(_arrow_type, spool.types), strict=True))
    batches = (pa.record_batch(list(map(array, one, schema.types)), schema) for one in spool)
    return pa.RecordBatchReader.from_batches(schema, batches)


def parquet(columns: Sequence[str], rows: Rows, file: IO[bytes]) -> None:
    from pyarrow.parquet import ParquetWriter

    with _spooled(columns, rows) as spool:
        batches = _arrow(columns, spool)
        with ParquetWriter(file, batches.schema) as writer:
            for batch in batches:
                writer.write_batch(batch)


def stata(columns: Sequence[str], rows: Rows, file: IO[bytes]) -> None:
    """For Stata 14 and later. A name that it cannot take is changed, and kept as the label."""
    import pandas as pd
    import pyarrow as pa

    with _spooled(columns, rows) as spool:
        table = _arrow(columns, spool).read_all()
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


def xlsx(columns: Sequence[str], rows: Rows, file: IO[bytes]) -> None:
    import openpyxl

    with _spooled(columns, islice(rows, SHEET_ROWS + 1)) as spool:
        if spool.rows > SHEET_ROWS:
            raise UserError(
                f"The table has more than {SHEET_ROWS:,} rows, which is all that an Excel sheet "
                "holds. Choose CSV or Parquet."
            )
        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet("Table")
        sheet.freeze_panes = "A2"
        try:
            sheet.append([_sheet_cell(sheet, name) for name in columns])
            for batch in spool:
                for row in zip(*batch, strict=True):
                    sheet.append([_sheet_cell(sheet, value) for value in row])
        finally:
            book.save(file)  # Only saving removes openpyxl's own temporary file.


def _sheet_cell(sheet: Any, value: Any) -> Any:
    if isinstance(value, datetime):
        return value.astimezone(UTC).replace(tzinfo=None)
    if isinstance(value, int) and abs(value) >= 10**SHEET_DIGITS:
        return str(value)
    if not isinstance(value, str):
        return value
    text = NOT_IN_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", value)
    if len(text) > CELL_LENGTH:
        raise UserError(
            f"A cell has more than the {CELL_LENGTH:,} characters that Excel holds. "
            "Choose CSV or Parquet."
        )
    if not text.startswith((*FORMULA_STARTS, "#")):
        return text
    from openpyxl.cell import WriteOnlyCell

    cell = WriteOnlyCell(sheet, text)
    cell.data_type = "s"
    cell.quotePrefix = True  # It stays text when someone edits it, too.
    return cell
