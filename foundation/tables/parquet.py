"""Read Parquet files, whole or a batch at a time."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from foundation.errors import UserError
from foundation.tables import limits, parquet_size
from foundation.tables.values import Row, to_text

if TYPE_CHECKING:
    import pandas as pd

START = re.compile(rb"PAR1(?!\w*[,;|\t\r\n])")
"""A text file's first column may be called PAR1 too."""
ROWS_PER_BATCH = 2000


def read_frame(file: IO[bytes], name: str) -> "pd.DataFrame":
    with _open(file, name) as source:
        parquet_size.check_whole(file, source.metadata, name)
        # Whole numbers with gaps stay exact, and a stored index is a column like any other.
        frame: pd.DataFrame = source.read().to_pandas(
            integer_object_nulls=True, ignore_metadata=True
        )
        return frame


def read_rows(file: IO[bytes], name: str) -> Iterator[Row]:
    """The names as row 0, then the records."""
    with _open(file, name) as source:
        sizes = parquet_size.check_whole(file, source.metadata, name)
        yield from _rows(source, sizes)


def stream_rows(path: Path) -> Iterator[Row]:
    """As `read_rows`, for a file of any size."""
    with path.open("rb") as file, _open(file, path.name) as source:
        limits.check_columns(path.name, source.metadata.num_columns)
        yield from _rows(source, parquet_size.check_each_group(path, source.metadata))


@contextmanager
def _open(file: IO[bytes], name: str) -> Iterator[Any]:
    import pyarrow.parquet

    try:
        parquet_size.check_footer(file, name)
        yield pyarrow.parquet.ParquetFile(file, buffer_size=limits.PIECE, pre_buffer=False)
    except MemoryError:  # Arrow's is an ArrowException too, and says nothing about the file.
        raise UserError(f"{name} needs more memory than this machine has free. Split it.") from None
    except pyarrow.ArrowNotImplementedError as error:
        raise UserError(f"{name} uses a Parquet feature that cannot be read ({error}).") from None
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError):
        raise UserError(f"{name} is a damaged Parquet file.") from None


def _rows(source: Any, sizes: Iterable[int]) -> Iterator[Row]:
    """`sizes` has the bytes that each row group takes in memory."""

    def records() -> Iterator[Iterable[Any]]:
        for group, size in enumerate(sizes):
            fitting = parquet_size.rows_per_batch(source.metadata.row_group(group).num_rows, size)
            batch_rows = min(fitting, ROWS_PER_BATCH)
            for batch in source.iter_batches(batch_rows, [group], use_threads=False):
                yield from zip(*map(_to_list, batch.columns), strict=True)

    rows = chain([source.schema_arrow.names], records())
    return enumerate(list(map(to_text, row)) for row in rows)


def _to_list(column: Any) -> list[Any]:
    # As text, a float of 32 bits keeps the digits that were meant: 0.1, not 0.100000001.
    return list((column.cast("string") if column.type == "float32" else column).to_pylist())
