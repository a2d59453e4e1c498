"""Read a table that is too large for memory one row at a time, by the rules of `reader`."""

import csv
import gzip
import io
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import IO

from foundation.errors import UserError
from foundation.files import text
from foundation.tables import delimiters, reader, records, workbooks
from foundation.tables.reader import Stream
from foundation.tables.values import Row, to_text

HELD_BYTES = 4_000_000
"""A smaller file is read whole."""
LONGEST_KNOWN_CELL = 10_000_000
NOT_TEXT = (b"PAR1", *workbooks.SIGNATURES)


def stream_table(path: Path, expected: Collection[str] = ()) -> Stream:
    """Text, Parquet and JSON Lines of any size, gzipped or not. Other formats are read whole."""
    with _opened(path) as file:
        start, is_packed = file.read(HELD_BYTES), isinstance(file, gzip.GzipFile)
    if len(start) == HELD_BYTES:
        if start.startswith(b"PAR1") and not is_packed:
            return reader.from_records(_cleaned(records.parquet_rows(path, path.name)), path.name)
        if records.JSON_START.match(start) and start.lstrip().startswith(b"{"):
            return _json_lines(path)
        if not (start.startswith(NOT_TEXT) or records.has_own_header(start, path.name)):
            return _delimited(path, expected)
    sheet = reader.read_table(path, expected)
    return Stream(sheet.name, sheet.columns, iter(sheet.rows), sheet.notes)


def stream_known(path: Path, columns: list[str], delimiter: str) -> Stream:
    """A published format, whose columns are fixed and whose header may be absent."""

    def rows() -> Iterator[Row]:
        split = delimiters.split_rows(lines(path), delimiter, path.name)
        while True:
            usual = csv.field_size_limit(LONGEST_KNOWN_CELL)  # It is the whole process's.
            try:
                batch = list(islice(split, 100))
            finally:
                csv.field_size_limit(usual)
            if not batch:
                return
            yield from _cleaned(batch)

    data = (row for row in rows() if row[1] != columns)
    every = range(len(columns))
    return Stream(path.name, columns, reader.fit_rows(data, len(columns), every, path.name), [])


def lines(path: Path) -> Iterator[str]:
    return text.decode_lines(lambda: _opened(path), path.name)


@contextmanager
def _opened(path: Path) -> Iterator[IO[bytes]]:
    try:
        with path.open("rb") as file:
            if file.peek(2).startswith(b"\x1f\x8b"):
                with gzip.GzipFile(fileobj=file) as unzipped:
                    yield unzipped  # type: ignore[misc]
            else:
                yield file
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise UserError(f"{path.name} is a damaged gzip file.") from None
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from error


def _delimited(path: Path, expected: Collection[str]) -> Stream:
    rest = lines(path)
    start = "".join(islice(rest, delimiters.LINES_TRIED))
    head, delimiter = delimiters.detect(start, reader.name_counter(expected))
    rows = delimiters.split_rows(chain(io.StringIO(head), rest), delimiter, path.name)
    return reader.locate_table(_cleaned(rows), path.name, expected)


def _cleaned(rows: Iterable[Row]) -> Iterator[Row]:
    for number, cells in rows:
        if any(cells := list(map(reader.clean, cells))):
            yield number, cells


def _json_lines(path: Path) -> Stream:
    def objects() -> Iterator[tuple[int, dict[str, object]]]:
        for number, line in enumerate(lines(path), 1):
            if line.strip():
                if not isinstance(record := records.parse_json(line, path.name, number), dict):
                    raise UserError(f"{path.name}, row {number}: each row must be a JSON object.")
                yield number, record

    names = list({name: None for _, record in objects() for name in record})
    rows = ((number, [to_text(row.get(name)) for name in names]) for number, row in objects())
    return reader.from_records(_cleaned(chain([(0, names)], rows)), path.name)
