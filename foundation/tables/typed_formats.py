"""Write the formats whose cells have types: Parquet, Stata and xlsx."""

import pickle
import re
import tempfile
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import IO, Any

from foundation.batches import batched
from foundation.errors import UserError
from foundation.tables.spec import ROWS_PER_BATCH, Table
from foundation.tables.values import FORMULA_STARTS

MIN_ROWS_PER_ROW_GROUP = 20_000
MAX_SHEET_ROWS = 1_048_575
MAX_CELL_LENGTH = 32_767
MAX_SHEET_DIGITS = 15
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
MAX_STATA_NAME_LENGTH = 32
MAX_STATA_LABEL_LENGTH = 80


def _write_parquet(table: Table, file: IO[bytes]) -> None:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    batches, group = table.to_arrow(), []
    with ParquetWriter(file, batches.schema) as writer:
        for batch in batches:
            group.append(batch)
            if sum(map(len, group)) >= MIN_ROWS_PER_ROW_GROUP:
                writer.write_table(pa.Table.from_batches(group))
                group.clear()
        if group:
            writer.write_table(pa.Table.from_batches(group))


def _write_stata(table: Table, file: IO[bytes]) -> None:
    """For Stata 14 and later. A name that it cannot take is changed, and kept as the label."""
    frame = table.to_frame()
    for name, column in table.columns.items():
        if column.type == "string":
            frame[name] = frame[name].astype(object).fillna("")
        elif column.type == "datetime":
            frame[name] = frame[name].dt.tz_localize(None)
    names = _stata_names(list(table.columns))
    labels = dict(zip(names, (old[:MAX_STATA_LABEL_LENGTH] for old in table.columns), strict=True))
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
        name = name[:MAX_STATA_NAME_LENGTH]
        while name in names:
            name = f"_{number}_{name}"[:MAX_STATA_NAME_LENGTH]
        names.append(name)
    return names


def _write_xlsx(table: Table, file: IO[bytes]) -> None:
    import openpyxl

    with tempfile.TemporaryFile() as checked:
        # Writing a full sheet takes minutes, so a table that is too large is rejected first.
        batches = 0
        for batch in batched(_check_sheet_limits(table), ROWS_PER_BATCH):
            pickle.dump(batch, checked)
            batches += 1
        checked.seek(0)
        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet("Table")
        sheet.freeze_panes = "A2"
        sheet.append([_sheet_cell(sheet, name) for name in table.columns])
        for _ in range(batches):
            for row in pickle.load(checked):
                sheet.append([_sheet_cell(sheet, value) for value in row])
        book.save(file)


def _check_sheet_limits(table: Table) -> Iterator[Sequence[Any]]:
    for number, row in enumerate(table.rows, 1):
        if number > MAX_SHEET_ROWS:
            raise UserError(
                f"The table has more than {MAX_SHEET_ROWS:,} rows, which is all that an Excel "
                "sheet holds. Choose CSV or Parquet."
            )
        if any(isinstance(cell, str) and len(cell) > MAX_CELL_LENGTH for cell in row):
            raise UserError(
                f"Row {number:,} has a cell of more than the {MAX_CELL_LENGTH:,} characters that "
                "Excel holds. Choose CSV or Parquet."
            )
        yield row


def _sheet_cell(sheet: Any, value: Any) -> Any:
    if isinstance(value, datetime):
        return value.astimezone(UTC).replace(tzinfo=None)
    if isinstance(value, int) and abs(value) >= 10**MAX_SHEET_DIGITS:
        return str(value)
    if value is None or isinstance(value, int | float):
        return value
    text = NOT_IN_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", str(value))
    if not text.startswith((*FORMULA_STARTS, "#")):
        return text
    from openpyxl.cell import WriteOnlyCell

    cell = WriteOnlyCell(sheet, text)
    cell.data_type = "s"
    cell.quotePrefix = True  # It stays text when someone edits it, too.
    return cell


WRITERS = {".parquet": _write_parquet, ".dta": _write_stata, ".xlsx": _write_xlsx}
