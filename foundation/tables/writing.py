"""Stream a table to a file or a download, a row at a time."""

import csv
import io
import json
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any

from django.http import FileResponse, Http404, HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.utils.http import content_disposition_header

from foundation import storage
from foundation.commands import Progress, no_progress
from foundation.errors import UserError
from foundation.tables import typed
from foundation.tables.typed import FORMULA_STARTS, Rows

ROWS_A_CHUNK = 2000
NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?")
CONTENT_TYPES = {
    ".csv": "text/csv; charset=utf-8",
    ".tsv": "text/tab-separated-values; charset=utf-8",
    ".jsonl": "application/jsonl; charset=utf-8",
    ".parquet": "application/vnd.apache.parquet",
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    ".dta": "application/x-stata-dta",
}
FORMATS = list(CONTENT_TYPES)


@dataclass(frozen=True)
class Table:
    columns: Sequence[str]
    rows: Rows
    """Read once. None is a missing value."""


def save(table: Table, path: Path, progress: Progress = no_progress) -> int:
    """Write in the format that the file's ending names, and return the number of rows."""
    if (ending := path.suffix.lower()) not in FORMATS:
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
            write(Table(table.columns, counted()), ending, file)
    except OSError as error:
        raise UserError(f"{path} cannot be written: {error.strerror}.") from error
    return written


def write(table: Table, ending: str, file: IO[bytes]) -> None:
    if ending in TEXT_FORMATS:
        file.writelines(TEXT_FORMATS[ending](table))
    else:
        typed.write(ending, table.columns, table.rows, file)


def download(table: Table, filename: str) -> HttpResponseBase:
    """In the format that the name's ending picks. One that cannot hold the table says why."""
    if (ending := Path(filename).suffix.lower()) not in FORMATS:
        raise Http404
    response: HttpResponseBase
    if ending in TEXT_FORMATS:
        response = StreamingHttpResponse(TEXT_FORMATS[ending](table), CONTENT_TYPES[ending])
    else:
        file = tempfile.TemporaryFile()  # noqa: SIM115 - the response closes it.
        try:
            write(table, ending, file)
        except UserError as error:
            file.close()
            return HttpResponse(str(error), "text/plain; charset=utf-8", status=400)
        file.seek(0)
        response = FileResponse(file, content_type=CONTENT_TYPES[ending])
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


TEXT_FORMATS: dict[str, Callable[[Table], Iterator[bytes]]] = {
    ".csv": partial(_delimited, ","),
    ".tsv": partial(_delimited, "\t"),
    ".jsonl": _json_lines,
}
