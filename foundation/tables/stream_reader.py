"""Read a table that is too large for memory one row at a time, by the rules of `reader`."""

import csv
import io
from collections.abc import Collection, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path

from foundation.files import text
from foundation.tables import delimiters, json_rows, limits, parquet, reader, table_body, unpacking
from foundation.tables.reader import Stream
from foundation.tables.values import Row

HELD_BYTES = 4_000_000
"""A smaller file is read whole."""
LONGEST_KNOWN_CELL = 10_000_000


def stream_table(path: Path, expected: Collection[str] = ()) -> Stream:
    """Text and JSON of any size, gzipped or not, and Parquet. Other formats are read whole."""
    with unpacking.open_stream(path) as file:
        start, is_packed = file.read(HELD_BYTES), unpacking.is_gzip(file)
    form = reader.detect_format(start, path.name) if len(start) == HELD_BYTES else ""
    if form == "text":
        rows = _delimited(path, expected)
    elif form == "json":
        rows = json_rows.stream_rows(partial(unpacking.open_stream, path), path.name)
    elif form == "parquet" and not is_packed:
        rows = parquet.stream_rows(path)
    else:
        return reader.read_table(path, expected).to_stream()
    stream = table_body.to_stream(_cleaned(rows), path.name, expected, header_first=form != "text")
    stream.refuse_repeated(expected)
    return stream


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
    fitted = table_body.fit_rows(data, len(columns), range(len(columns)), path.name)
    return Stream(path.name, columns, fitted, [])


def lines(path: Path) -> Iterator[str]:
    longest = limits.MAX_ROW_BYTES + 1
    # The search for the encoding may read the whole file, so an endless line is refused first.
    with unpacking.open_stream(path) as file:
        limits.check_row_length(path.name, len(file.readline(longest).partition(b"\r")[0]))
    for line in text.decode_lines(partial(unpacking.open_stream, path), path.name, longest):
        limits.check_row_length(path.name, len(line))
        yield line


def _delimited(path: Path, expected: Collection[str]) -> Iterator[Row]:
    rest, start = lines(path), ""
    for line in islice(rest, delimiters.LINES_TRIED):
        if len(start := start + line) > delimiters.CHARACTERS_TRIED:
            break
    head, delimiter = delimiters.detect(start, reader.name_counter(expected))
    return delimiters.split_rows(chain(io.StringIO(head), rest), delimiter, path.name)


def _cleaned(rows: Iterable[Row]) -> Iterator[Row]:
    for number, cells in rows:
        if any(cells := list(map(reader.clean, cells))):
            yield number, cells
