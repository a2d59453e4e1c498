"""Tables too large to hold, a row at a time. Cells and headers are read as `reading` does."""

import csv
import gzip
import io
import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import IO

from foundation import text
from foundation.errors import UserError
from foundation.tables import reading, records
from foundation.tables.reading import Row, column_key
from foundation.tables.values import text_of

HELD_BYTES = 4_000_000
"""A smaller file is read whole, which also finds its notes and totals."""
HEAD_LINES = 200
ROWS_A_BATCH = 2000
LONGEST_KNOWN_CELL = 10_000_000


@dataclass(frozen=True)
class Stream:
    name: str
    columns: list[str]
    rows: Iterator[Row]
    notes: Sequence[int] = ()
    """The rows that were taken for units, notes or totals."""

    def column(self, names: Iterable[str]) -> int | None:
        """The place of the first of these that it has."""
        keys = [column_key(name) for name in self.columns]
        return next((keys.index(key) for key in map(column_key, names) if key in keys), None)


def stream_table(path: Path, expected: Collection[str] = ()) -> Stream:
    """Text, Parquet and JSON Lines of any size, gzipped or not. Other formats are read whole."""
    with _opened(path) as file:
        start = file.read(HELD_BYTES)
    if len(start) == HELD_BYTES:
        if start.startswith(b"PAR1"):
            return _parquet(path)
        if records.JSON_START.match(start) and start.lstrip().startswith(b"{"):
            return _json_lines(path)
        if not (start.startswith((b"PK", b"\xd0\xcf")) or records.reader_for(start, path.name)):
            return _delimited(path, expected)
    sheet = reading.read_table(path, expected)
    return Stream(sheet.name, sheet.columns, iter(sheet.rows), sheet.notes)


def stream_known(path: Path, columns: list[str], delimiter: str) -> Stream:
    """A published format, whose columns are fixed and whose header may be absent."""

    def rows() -> Iterator[Row]:
        every = reading.text_rows(lines(path), delimiter, path.name)
        while True:
            usual = csv.field_size_limit(LONGEST_KNOWN_CELL)  # It is the whole process's.
            try:
                batch = list(islice(every, 100))
            finally:
                csv.field_size_limit(usual)
            if not batch:
                return
            yield from _cleaned(batch)

    return Stream(path.name, columns, _fitted(rows(), columns, range(len(columns)), path.name))


def lines(path: Path) -> Iterator[str]:
    with _opened(path) as file:
        encodings = text.likely_encodings(file.read(200))
    encoding = encodings[0] if len(encodings) == 1 or _decodes(path, "utf-8") else encodings[1]
    try:
        with _opened(path) as file, io.TextIOWrapper(file, encoding) as decoded:
            yield from decoded
    except UnicodeError:
        raise UserError(f"{path.name} is not a text file. Save it again as UTF-8.") from None


def _decodes(path: Path, encoding: str) -> bool:
    """Judged by the start, since the file may hold gigabytes; a later fault is still reported."""
    with _opened(path) as file:
        start = file.read(HELD_BYTES)
    try:
        start.decode(encoding)
    except UnicodeDecodeError as error:
        return error.start >= HELD_BYTES - 4
    return True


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
    head, delimiter = reading.delimited(
        "".join(islice(rest, HEAD_LINES)), set(map(column_key, expected))
    )
    rows = _cleaned(reading.text_rows(chain(io.StringIO(head), rest), delimiter, path.name))
    if not (first := list(islice(rows, reading.HEADER_WITHIN))):
        raise UserError(f"{path.name} is empty.")
    at = reading.header_index(first, set(map(column_key, expected)))
    header, kept = first[at][1], reading.named_columns(first[at], path.name)
    body = _fitted(chain(first[at + 1 :], rows), header, kept, path.name)
    return Stream(path.name, [header[index] for index in kept], body)


def _cleaned(rows: Iterable[Row]) -> Iterator[Row]:
    for number, cells in rows:
        if any(cells := list(map(reading.clean, cells))):
            yield number, cells


def _fitted(
    rows: Iterable[Row], header: list[str], kept: Sequence[int], name: str
) -> Iterator[Row]:
    for number, cells in rows:
        if cells != header:  # Joined files repeat it.
            reading.fit_row((number, cells), len(header), kept, name)
            yield number, cells


def _parquet(path: Path) -> Stream:
    import pyarrow
    import pyarrow.parquet

    def rows() -> Iterator[list[str]]:
        try:
            with pyarrow.parquet.ParquetFile(path, buffer_size=1 << 20) as file:
                yield file.schema_arrow.names
                for batch in file.iter_batches(ROWS_A_BATCH):
                    for record in zip(*records.columns_of(batch), strict=True):
                        yield list(map(text_of, record))
        except (pyarrow.ArrowException, OSError, ValueError):
            raise UserError(f"{path.name} is a damaged Parquet file.") from None

    every = rows()
    return Stream(path.name, next(every), _cleaned(enumerate(every, 1)))


def _json_lines(path: Path) -> Stream:
    def objects() -> Iterator[tuple[int, dict[str, object]]]:
        for number, line in enumerate(lines(path), 1):
            if line.strip():
                if not isinstance(record := records.parsed(line, path.name, number), dict):
                    raise UserError(f"{path.name}, row {number}: each row must be a JSON object.")
                yield number, record

    names = list({name: None for _, record in objects() for name in record})
    rows = ((number, [text_of(one.get(name)) for name in names]) for number, one in objects())
    return Stream(path.name, names, _cleaned(rows))
