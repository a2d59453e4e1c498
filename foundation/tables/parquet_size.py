"""Measure a Parquet file against the limits.

Its footer counts the values truly, nested ones too. But the sizes there are those of the encoded
values, and a dictionary or a shared prefix stores once a text that is decoded for every row.
"""

import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any

from foundation.errors import UserError
from foundation.tables import limits, varints

MAX_FOOTER_BYTES = 30_000_000
MAX_NESTED_VALUES = 20_000_000
"""In lists and maps. Each becomes a Python object, and they may all be in one row."""
MAX_DICTIONARY_BYTES = 100_000_000
BYTES_PER_VALUE = 32
BATCH_BYTES = 32_000_000
MAX_BATCH_ROWS = 65_536
MAX_BATCHES = 10_000
DICTIONARY_ENCODINGS = {"PLAIN_DICTIONARY", "RLE_DICTIONARY"}
DICTIONARY_PAGE = b"\x15\x04\x15"
"""How such a page's header begins, in Thrift's compact form. Its unpacked size is next."""


def check_footer(file: IO[bytes], name: str) -> None:
    """It is parsed whole, into objects many times its size."""
    end = file.seek(-8, io.SEEK_END)
    size = int.from_bytes(file.read(4), "little")
    if file.read(4) == b"PAR1" and MAX_FOOTER_BYTES < size < end:
        raise UserError(
            f"{name} has more than {limits.in_units(MAX_FOOTER_BYTES)} of Parquet metadata, the "
            "limit. Save it with fewer columns or larger row groups."
        )


def check_whole(file: IO[bytes], metadata: Any, name: str) -> list[int]:
    """Returns the bytes that each row group takes in memory."""
    groups = range(metadata.num_row_groups)
    rows = sum(metadata.row_group(group).num_rows for group in groups)
    limits.check_shape(name, rows, metadata.num_columns)
    allowance = limits.text_allowance(rows * metadata.num_columns)
    return _check_groups(file, metadata, groups, name, allowance)


def check_each_group(path: Path, metadata: Any) -> Iterator[int]:
    """For a stream, whose length is free: only what a row group grows to is limited."""
    with path.open("rb") as file:
        for group in range(metadata.num_row_groups):
            about = metadata.row_group(group)
            stored = sum(about.column(at).total_compressed_size for at in range(about.num_columns))
            allowance = limits.text_allowance(about.num_rows * about.num_columns) + 10 * stored
            yield from _check_groups(file, metadata, [group], path.name, allowance)


def rows_per_batch(rows: int, size: int) -> int:
    """Of `rows` that take `size` bytes in all."""
    return min(max(1, BATCH_BYTES * rows // max(size, 1)), MAX_BATCH_ROWS)


def _check_groups(
    file: IO[bytes], metadata: Any, groups: Sequence[int], name: str, allowance: int
) -> list[int]:
    sizes = dict.fromkeys(groups, 0)
    nested = total = 0
    unmeasured = []
    for group in groups:
        about = metadata.row_group(group)
        for at in range(about.num_columns):
            chunk = about.column(at)
            nested += chunk.num_values - about.num_rows
            size = 0
            if chunk.physical_type == "FIXED_LEN_BYTE_ARRAY":
                size = chunk.num_values * metadata.schema.column(at).length
            elif chunk.physical_type == "BYTE_ARRAY":
                size = chunk.total_uncompressed_size
                if {*DICTIONARY_ENCODINGS, "DELTA_BYTE_ARRAY"}.intersection(chunk.encodings):
                    unmeasured.append((group, at, size, chunk.num_values))
            total += size
            sizes[group] += size + BYTES_PER_VALUE * chunk.num_values
    limits.check_count(name, nested, MAX_NESTED_VALUES, "values in lists", "Drop those columns.")
    limits.check_unpacked(name, total, allowance)
    # No text is longer than its column as stored, which is enough to clear a small file.
    if sum(size * values for _, _, size, values in unmeasured) > BATCH_BYTES:
        for group, at, stored, _ in unmeasured:
            total -= stored
            for size in _decoded_sizes(file, metadata, group, at, name):
                sizes[group] += size
                limits.check_unpacked(name, total := total + size, allowance)
    return list(sizes.values())


def _decoded_sizes(file: IO[bytes], metadata: Any, group: int, at: int, name: str) -> Iterator[int]:
    """The bytes of text in each batch of one column of a row group."""
    import pyarrow.parquet

    rows, chunk = metadata.row_group(group).num_rows, metadata.row_group(group).column(at)
    stored = chunk.total_uncompressed_size
    if _dictionary_bytes(file, chunk) > MAX_DICTIONARY_BYTES:
        raise UserError(
            f"{name}: the column {chunk.path_in_schema} has a dictionary of more than "
            f"{limits.in_units(MAX_DICTIONARY_BYTES)}, the limit. Drop that column."
        )
    if "DELTA_BYTE_ARRAY" in chunk.encodings:
        # This has to be decoded, in batches that would fit if every text were the longest possible.
        if chunk.num_values > rows and (row := stored * chunk.num_values // rows) > BATCH_BYTES:
            limits.check_unpacked(name, row, 10 * BATCH_BYTES)
        as_dictionary = []
        batch_rows = max(rows_per_batch(rows, stored * chunk.num_values), rows // MAX_BATCHES)
    else:
        as_dictionary, batch_rows = [at], rows_per_batch(rows, stored)
    source = pyarrow.parquet.ParquetFile(
        file,
        metadata=metadata,
        read_dictionary=as_dictionary,
        buffer_size=limits.PIECE,
        pre_buffer=False,
    )
    # By its index, since two columns may have one name.
    for batch in source.reader.iter_batches(batch_rows, [group], [at], use_threads=False):
        yield _text_bytes(batch.column(0))


def _dictionary_bytes(file: IO[bytes], chunk: Any) -> int:
    """A dictionary is loaded whole before any of its column can be measured."""
    file.seek(chunk.dictionary_page_offset or chunk.data_page_offset)
    header = file.read(16)
    if not header.startswith(DICTIONARY_PAGE):
        return 0
    return varints.read(header, len(DICTIONARY_PAGE))[0] // 2  # The lowest bit is the sign.


def _text_bytes(array: Any) -> int:
    import pyarrow
    import pyarrow.compute

    if isinstance(array, pyarrow.ExtensionArray):
        return _text_bytes(array.storage)
    if isinstance(array, pyarrow.DictionaryArray):
        lengths = pyarrow.compute.binary_length(array.dictionary)
        # In slices, since one row may have a very long list.
        starts = range(0, len(array), limits.PIECE)
        slices = (lengths.take(array.indices.slice(start, limits.PIECE)) for start in starts)
        return sum(pyarrow.compute.sum(some, min_count=0).as_py() for some in slices)
    if isinstance(array, pyarrow.StructArray):
        return sum(map(_text_bytes, array.flatten()))
    return _text_bytes(array.values) if pyarrow.types.is_nested(array.type) else int(array.nbytes)
