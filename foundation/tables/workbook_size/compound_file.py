"""Read a stream from a Microsoft compound file, the container of an xls workbook."""

import struct
from collections.abc import Collection, Iterable, Iterator, Sequence

HEADER = struct.Struct("<30xH16xI4xII4xI4x109I")
ENTRY = struct.Struct("<64sH50xI I4x")
LAST_SECTOR = 0xFFFFFFF9
"""A higher number ends a chain."""
SMALL_SECTOR = 64


def read_streams(content: bytes, names: Collection[str]) -> Iterator[bytes]:
    """Those that have one of these names, which are in lower case."""
    shift, directory, small_below, small_table, more, *listed = HEADER.unpack_from(content)
    if shift not in (9, 12):
        raise ValueError("it is damaged")
    size = 1 << shift
    sectors = _split(memoryview(content)[size:], size)
    while more <= LAST_SECTOR:
        *further, more = _numbers([sectors[more]])
        listed += further
        if len(listed) > len(sectors) + size:
            raise ValueError("it is damaged")
    table = _numbers(sectors[number] for number in listed if number < len(sectors))
    entries = list(ENTRY.iter_unpack(b"".join(_chain(sectors, table, directory))))
    for name, name_bytes, first, length in entries:
        if name[:name_bytes].decode("utf-16-le", "replace").rstrip("\0").casefold() not in names:
            continue
        if length >= small_below:
            yield b"".join(_chain(sectors, table, first))[:length]
        else:  # Small streams share the root entry's, in sectors of their own.
            shared = b"".join(_chain(sectors, table, entries[0][2]))
            own_table = _numbers(_chain(sectors, table, small_table))
            small_sectors = _split(memoryview(shared), SMALL_SECTOR)
            yield b"".join(_chain(small_sectors, own_table, first))[:length]


def _split(content: memoryview, size: int) -> list[memoryview]:
    return [content[start : start + size] for start in range(0, len(content), size)]


def _numbers(sectors: Iterable[memoryview]) -> tuple[int, ...]:
    content = b"".join(sectors)
    return struct.unpack_from(f"<{len(content) // 4}I", content)


def _chain(sectors: Sequence[memoryview], table: Sequence[int], number: int) -> list[memoryview]:
    chain: list[memoryview] = []
    while number <= LAST_SECTOR:
        if len(chain) > len(sectors):
            raise ValueError("it is damaged")
        chain.append(sectors[number])
        number = table[number]
    return chain
