"""Open a table's file, gzipped or not, without holding it in memory."""

import gzip
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from foundation.errors import UserError
from foundation.files import text
from foundation.tables import limits

GZIP = b"\x1f\x8b"


@contextmanager
def open_stream(path: Path) -> Iterator[IO[bytes]]:
    """Of any size, to be read once from its start."""
    with _read_errors(path), path.open("rb") as file:
        yield _unzipped(file) if file.peek(2).startswith(GZIP) else file


@contextmanager
def open_whole(path: Path) -> Iterator[IO[bytes]]:
    """Within the limit on bytes as it is stored, and able to go back to its start."""
    with _read_errors(path), path.open("rb") as given, _rewindable(given, path.name) as file:
        if path.stat().st_size > text.MAX_BYTES:
            limit = limits.in_units(text.MAX_BYTES)
            raise UserError(f"{path.name} is larger than the limit of {limit}.")
        yield _unzipped(file) if read_start(file, 2) == GZIP else file


@contextmanager
def random_access(file: IO[bytes], name: str) -> Iterator[IO[bytes]]:
    """For a format that is read out of order. A gzip file is unpacked to disk, if it fits."""
    if not is_gzip(file):
        yield file
        return
    for _ in pieces(file, name):
        pass
    file.seek(0)
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(file, copy, limits.PIECE)
        copy.seek(0)
        yield copy


def pieces(file: IO[bytes], name: str) -> Iterator[bytes]:
    """The rest of a file, as far as the limit on bytes."""
    size = 0
    while piece := file.read(limits.PIECE):
        limits.check_unpacked(name, size := size + len(piece))
        yield piece


def read_start(file: IO[bytes], size: int) -> bytes:
    start = file.read(size)
    file.seek(0)
    return start


def is_gzip(file: IO[bytes]) -> bool:
    return isinstance(cast(object, file), gzip.GzipFile)


def _unzipped(file: IO[bytes]) -> IO[bytes]:
    return cast(IO[bytes], gzip.GzipFile(fileobj=file, mode="rb"))


@contextmanager
def _rewindable(file: IO[bytes], name: str) -> Iterator[IO[bytes]]:
    """A pipe can be read only once."""
    if file.seekable():
        yield file
        return
    with tempfile.TemporaryFile() as copy:
        copy.writelines(pieces(file, name))
        copy.seek(0)
        yield copy


@contextmanager
def _read_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise UserError(f"{path.name} is a damaged gzip file.") from None
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from error
