"""Stream a table to a file or a download, a few rows at a time."""

import json
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any, Protocol

from django.http import FileResponse, Http404, HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.utils.http import content_disposition_header

from foundation.batches import batched
from foundation.commands import Progress, no_progress
from foundation.errors import UserError
from foundation.files import storage
from foundation.tables import delimited, typed_formats
from foundation.tables.typed_formats import Rows

ROWS_PER_CHUNK = 500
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


def save(table: Any, path: Path, progress: Progress = no_progress) -> int:
    """Write in the format that the file's ending names, and return the number of rows."""
    if (ending := path.suffix.lower()) not in FORMATS:
        raise UserError(f"'{path.name}' must end in {', '.join(FORMATS)}, which picks the format.")
    written = 0

    def counted() -> Iterator[Sequence[Any]]:
        nonlocal written
        for written, row in enumerate(table.rows, 1):
            if written % ROWS_PER_CHUNK == 0:
                progress(written, 0)
            yield row

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with storage.replacing(path) as file:
            write(Table(table.columns, counted()), ending, file)
    except OSError as error:
        raise UserError(f"{path} cannot be written: {error.strerror}.") from error
    return written


def write(table: Any, ending: str, file: IO[bytes]) -> None:
    if ending in TEXT_FORMATS:
        file.writelines(TEXT_FORMATS[ending](table))
    else:
        typed_formats.write(ending, table.columns, table.rows, file)


class Remote(Protocol):
    """A table that another process writes."""

    def chunks(self, ending: str) -> Iterator[bytes]: ...


def download(table: Table | Remote, filename: str) -> HttpResponseBase:
    """In the format that the name's ending picks. One that cannot hold the table says why."""
    if (ending := Path(filename).suffix.lower()) not in FORMATS:
        raise Http404
    response: HttpResponseBase
    if ending in TEXT_FORMATS:
        chunks = TEXT_FORMATS[ending](table) if isinstance(table, Table) else table.chunks(ending)
        response = StreamingHttpResponse(chunks, CONTENT_TYPES[ending])
    else:
        file = tempfile.TemporaryFile()  # noqa: SIM115 - the response closes it.
        try:
            if isinstance(table, Table):
                write(table, ending, file)
            else:
                file.writelines(table.chunks(ending))
        except UserError as error:
            file.close()
            return HttpResponse(str(error), "text/plain; charset=utf-8", status=400)
        file.seek(0)
        response = FileResponse(file, content_type=CONTENT_TYPES[ending])
    response["Content-Disposition"] = str(content_disposition_header(True, filename))
    return response


def _delimited(delimiter: str, table: Table) -> Iterator[bytes]:
    yield delimited.lines([list(table.columns)], delimiter).encode()
    for chunk in batched(table.rows, ROWS_PER_CHUNK):
        yield delimited.lines(chunk, delimiter).encode()


def _json_lines(table: Table) -> Iterator[bytes]:
    encode = json.JSONEncoder(ensure_ascii=False, default=delimited.timestamp).encode
    for chunk in batched(table.rows, ROWS_PER_CHUNK):
        records = (dict(zip(table.columns, row, strict=True)) for row in chunk)
        yield ("\n".join(map(encode, records)) + "\n").encode()


TEXT_FORMATS: dict[str, Callable[[Table], Iterator[bytes]]] = {
    ".csv": partial(_delimited, ","),
    ".tsv": partial(_delimited, "\t"),
    ".jsonl": _json_lines,
}


def stream(table: Any, ending: str) -> Iterator[bytes]:
    if ending in TEXT_FORMATS:
        yield from TEXT_FORMATS[ending](table)
        return
    with tempfile.TemporaryFile() as file:
        write(table, ending, file)
        file.seek(0)
        yield from iter(partial(file.read, 2**18), b"")
