"""Write a table in the format that a file extension names, a few rows at a time."""

import csv
import json
import math
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, date, datetime
from functools import lru_cache, partial
from pathlib import Path
from types import NoneType, SimpleNamespace
from typing import Any

from foundation.batches import batched
from foundation.errors import UserError
from foundation.files.atomic import atomic_write
from foundation.progress import Progress, no_progress
from foundation.tables import typed_formats
from foundation.tables.spec import ROWS_PER_BATCH, Cells, Encoded, Table, Timestamps
from foundation.tables.values import FORMULA_STARTS

CONTENT_TYPES = {
    ".csv": "text/csv; charset=utf-8",
    ".tsv": "text/tab-separated-values; charset=utf-8",
    ".jsonl": "application/jsonl; charset=utf-8",
    ".parquet": "application/vnd.apache.parquet",
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    ".dta": "application/x-stata-dta",
}
FORMATS = list(CONTENT_TYPES)
BYTES_PER_CHUNK = 2**18
LINE_END = "\r\n"
NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?")


def save(table: Table, path: Path, progress: Progress = no_progress) -> int:
    """Return the number of rows written."""
    if (extension := path.suffix.lower()) not in FORMATS:
        raise UserError(f"'{path.name}' must end in {', '.join(FORMATS)}, which picks the format.")
    written = 0

    def read_counting(names: Sequence[str]) -> Iterator[Mapping[str, Cells]]:
        nonlocal written
        for batch in table.batches():
            yield dict(zip(names, batch, strict=True))
            written += len(batch[0])
            progress("Exporting", written)

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as file:
            file.writelines(stream(Table.from_batches(table.columns, read_counting), extension))
    except OSError as error:
        raise UserError(f"{path} cannot be written: {error.strerror}.") from error
    return written


def stream(table: Table, extension: str) -> Iterator[bytes]:
    if extension in TEXT_FORMATS:
        yield from TEXT_FORMATS[extension](table)
        return
    with tempfile.TemporaryFile() as file:  # These formats go back over what they have written.
        typed_formats.WRITERS[extension](table, file)
        file.seek(0)
        yield from iter(partial(file.read, BYTES_PER_CHUNK), b"")


def format_time(moment: datetime) -> str:
    if moment.tzinfo is UTC and moment.microsecond:  # The usual case, in two thirds of the time.
        return f"{_format_day(moment.date())}T{moment.time().isoformat()[:12]}Z"
    return moment.isoformat("T", "milliseconds").replace("+00:00", "Z")


_format_day = lru_cache(maxsize=1024)(date.isoformat)


def _format_column(
    cells: Cells, format_cell: Callable[[Any], str], quote_time: Callable[[str], str]
) -> Iterable[str]:
    """Most columns repeat a few values, so each distinct value is formatted only once.

    Giving the csv or json module whole rows takes up to three times as long.
    """
    if isinstance(cells, Encoded):
        return Encoded(list(_format_column(cells.values, format_cell, quote_time)), cells.codes)
    if isinstance(cells, Timestamps):
        return map(quote_time, cells.isoformat("ms"))
    types = set(map(type, cells))
    if types <= {int, float} and math.isfinite(sum(cells)):
        return map(repr, cells)
    if types == {datetime}:
        return map(quote_time, map(format_time, cells))
    if types - {NoneType} in ({str}, {int}, {bool}, set()):  # Not mixed, since 1 == True.
        return map({cell: format_cell(cell) for cell in set(cells)}.__getitem__, cells)
    return map(format_cell, cells)


def _stream_lines(
    table: Table,
    format_cell: Callable[[Any], str],
    quote_time: Callable[[str], str],
    join_cells: Callable[[tuple[str, ...]], str],
    line_end: str,
) -> Iterator[bytes]:
    for batch in table.batches():
        columns = [_format_column(cells, format_cell, quote_time) for cells in batch]
        for lines in batched(map(join_cells, zip(*columns, strict=True)), ROWS_PER_BATCH):
            yield (line_end.join(lines) + line_end).encode()


def _stream_delimited(delimiter: str, table: Table) -> Iterator[bytes]:
    write_row = csv.writer(SimpleNamespace(write=str), delimiter=delimiter).writerow
    # The csv module writes a lone empty cell as "", since readers skip an empty line.
    padding = [] if len(table.columns) == 1 else [None]

    def format_cell(value: Any) -> str:
        return write_row([_to_text(value), *padding])[: -len(padding) - len(LINE_END)]

    yield write_row(map(_to_text, table.columns)).encode()
    yield from _stream_lines(table, format_cell, str, delimiter.join, LINE_END)


def _to_text(value: Any) -> Any:
    if isinstance(value, str):
        # The apostrophe keeps a spreadsheet from running a file's name as a formula.
        is_risky = value.startswith(FORMULA_STARTS) and not NEGATIVE_NUMBER.fullmatch(value)
        return "'" + value if is_risky else value
    if isinstance(value, datetime):
        return format_time(value)
    return str(value).lower() if isinstance(value, bool) else value


def _stream_json_lines(table: Table) -> Iterator[bytes]:
    encode = json.JSONEncoder(ensure_ascii=False, default=format_time).encode
    members = (encode(name).replace("%", "%%") + ": %s" for name in table.columns)
    template = "{" + ", ".join(members) + "}"
    return _stream_lines(table, encode, encode, template.__mod__, "\n")


TEXT_FORMATS: dict[str, Callable[[Table], Iterator[bytes]]] = {
    ".csv": partial(_stream_delimited, ","),
    ".tsv": partial(_stream_delimited, "\t"),
    ".jsonl": _stream_json_lines,
}
