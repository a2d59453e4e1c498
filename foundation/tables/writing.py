"""Stream a table to a file or a download, a row at a time."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from foundation import storage
from foundation.commands import Progress, no_progress
from foundation.errors import UserError

ROWS_A_CHUNK = 2000
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?")

Rows = Iterable[Sequence[Any]]


@dataclass(frozen=True)
class Table:
    columns: Sequence[str]
    rows: Rows
    """Read once. None is a missing value."""


def save(table: Table, path: Path, progress: Progress = no_progress) -> int:
    """Write in the format that the file's ending names, and return the number of rows."""
    if (encode := FORMATS.get(path.suffix.lower())) is None:
        raise UserError(f"'{path.name}' must end in {', '.join(FORMATS)}, which picks the format.")
    written = 0

    def counted() -> Iterator[Sequence[Any]]:
        nonlocal written
        for written, row in enumerate(table.rows, 1):
            if written % ROWS_A_CHUNK == 0:
                progress(written, 0)
            yield row

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with storage.replacing(path) as file:
            file.writelines(encode(Table(table.columns, counted())))
    except OSError as error:
        raise UserError(f"{path} cannot be written: {error.strerror}.") from error
    return written


def csv_download(table: Table, filename: str) -> StreamingHttpResponse:
    response = StreamingHttpResponse(_delimited(",", table), "text/csv; charset=utf-8")
    response["Content-Disposition"] = str(content_disposition_header(True, filename))
    return response


def _delimited(delimiter: str, table: Table) -> Iterator[bytes]:
    rows = iter(table.rows)
    chunk: list[Sequence[Any]] = [table.columns]
    while chunk:
        buffer = io.StringIO()
        csv.writer(buffer, delimiter=delimiter).writerows(map(_cell, row) for row in chunk)
        yield buffer.getvalue().encode()
        chunk = list(islice(rows, ROWS_A_CHUNK))


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        # The apostrophe keeps a spreadsheet from running a file's name as a formula.
        risky = value.startswith(FORMULA_STARTS) and not NEGATIVE_NUMBER.fullmatch(value)
        return "'" + value if risky else value
    if isinstance(value, bool):
        return "true" if value else "false"
    return _timestamp(value) if isinstance(value, datetime) else value


def _json_lines(table: Table) -> Iterator[bytes]:
    for row in table.rows:
        record = dict(zip(table.columns, row, strict=True))
        yield json.dumps(record, ensure_ascii=False, default=_timestamp).encode() + b"\n"


def _timestamp(moment: datetime) -> str:
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


FORMATS: dict[str, Callable[[Table], Iterator[bytes]]] = {
    ".csv": partial(_delimited, ","),
    ".tsv": partial(_delimited, "\t"),
    ".jsonl": _json_lines,
}
