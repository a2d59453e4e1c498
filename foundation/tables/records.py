"""Formats that state their own columns: Parquet, Stata and JSON Lines."""

import codecs
import io
import json
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import TYPE_CHECKING, Any

from foundation.errors import UserError
from foundation.files import text
from foundation.tables import limits
from foundation.tables.values import Row, to_text

if TYPE_CHECKING:
    import pandas as pd

Rows = Iterator[Row]
"""The names as row 0, then the records, which count from 1."""

ROWS_PER_BATCH = 2000
# Before release 117 a Stata file opens with its release, its byte order and its type.
STATA_START = re.compile(rb"<stata_dta>|[\x6e-\x73][\x01\x02]\x01\x00")
JSON_START = re.compile(rb'\s*(\[\s*)?\{\s*"')


def has_own_header(content: bytes, name: str) -> bool:
    return _is_parquet(content, name) or bool(STATA_START.match(content)) or _is_json(content, name)


def read_rows(content: bytes, name: str) -> Rows:
    if _is_parquet(content, name):
        return parquet_rows(_checked_parquet(content, name), name)
    if STATA_START.match(content):
        frame = _read_stata(content, name)
        columns = [
            [float(str(cell)) for cell in cells.to_numpy()]
            if cells.dtype == "float32"
            else cells.tolist()
            for _, cells in frame.items()
        ]
        return _from_batches(list(frame.columns), [columns])
    return _read_json(content, name)


def read_frame(content: bytes, name: str) -> "pd.DataFrame | None":
    """None unless the format gives each column a type."""
    if _is_parquet(content, name):
        from pyarrow.parquet import read_table

        # Whole numbers with gaps stay exact, and a stored index is a column like any other.
        with _parquet_errors(name):
            table = read_table(_checked_parquet(content, name))
            return table.to_pandas(integer_object_nulls=True, ignore_metadata=True)
    return _read_stata(content, name) if STATA_START.match(content) else None


def parquet_rows(source: Any, name: str) -> Rows:
    """From a path or an Arrow buffer, a batch at a time."""
    from pyarrow.parquet import ParquetFile

    with _parquet_errors(name), ParquetFile(source, buffer_size=1 << 20) as file:
        batches = map(_columns_of, file.iter_batches(ROWS_PER_BATCH))
        yield from _from_batches(file.schema_arrow.names, batches)


def _is_parquet(content: bytes, name: str) -> bool:
    return content.startswith(b"PAR1") and (content.endswith(b"PAR1") or name.endswith(".parquet"))


def _is_json(content: bytes, name: str) -> bool:
    start = content[:200].removeprefix(codecs.BOM_UTF8)
    return bool(JSON_START.match(start)) or name.casefold().endswith((".jsonl", ".ndjson", ".json"))


@contextmanager
def _parquet_errors(name: str) -> Iterator[None]:
    import pyarrow

    try:
        yield
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError):
        raise UserError(f"{name} is a damaged Parquet file.") from None


def _checked_parquet(content: bytes, name: str) -> Any:
    import pyarrow.parquet

    with _parquet_errors(name):
        about = pyarrow.parquet.read_metadata(pyarrow.BufferReader(content))
        limits.check_shape(name, about.num_rows, about.num_rows * about.num_columns)
        groups = map(about.row_group, range(about.num_row_groups))
        limits.check_unpacked(name, sum(group.total_byte_size for group in groups))
    return pyarrow.BufferReader(content)


def _columns_of(batch: Any) -> list[list[Any]]:
    # As text, a float of 32 bits keeps the digits that were meant: 0.1, not 0.100000001.
    return [
        (column.cast("string") if column.type == "float32" else column).to_pylist()
        for column in batch.columns
    ]


def _read_stata(content: bytes, name: str) -> "pd.DataFrame":
    import pandas as pd

    try:
        with warnings.catch_warnings(action="ignore"):
            frame = pd.read_stata(io.BytesIO(content))
    except Exception:  # pandas reports a file that it cannot parse in many ways.
        raise UserError(f"{name} cannot be read as a Stata file. Export it as CSV.") from None
    limits.check_shape(name, len(frame), frame.size)
    return frame


def _from_batches(names: list[str], batches: Iterable[list[list[Any]]]) -> Rows:
    """Each batch is a list of columns."""
    records = (record for columns in batches for record in zip(*columns, strict=True))
    return enumerate(list(map(to_text, record)) for record in chain([names], records))


def _read_json(content: bytes, name: str) -> Rows:
    """One object per line, or one list of objects. A key that an object lacks is an empty cell."""
    source = text.decode(content, name)
    if source.lstrip().startswith("["):
        records = list(enumerate(parse_json(source, name, 1), 1))
    else:
        lines = enumerate(source.split("\n"), 1)
        records = [
            (number, parse_json(line, name, number)) for number, line in lines if line.strip()
        ]
    names: dict[str, Any] = {}
    for number, record in records:
        if not isinstance(record, dict):
            raise UserError(f"{name}, row {number}: each row must be a JSON object.")
        names |= record
    limits.check_shape(name, len(records), len(records) * len(names))
    yield 0, list(names)
    for number, record in records:
        yield number, [to_text(record.get(key)) for key in names]


def parse_json(source: str, name: str, line: int) -> Any:
    try:
        return json.loads(source)
    except json.JSONDecodeError as error:
        where = f"{name}, line {line + error.lineno - 1}"
        raise UserError(f"{where}: this is not JSON ({error.msg.lower()}).") from None
    except (RecursionError, ValueError):
        raise UserError(f"{name}, line {line}: a value is too long or nested too deep.") from None
