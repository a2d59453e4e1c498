"""A backup's file: a tar or a zip that ends with the checksums of all its members.

Unpacked, it is a data folder, which `sha256sum -c SHA256SUMS` checks.
"""

import gzip
import hashlib
import io
import shutil
import tarfile
import time
import zipfile
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, contextmanager
from itertools import zip_longest
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from foundation.errors import UserError
from foundation.files.atomic import atomic_write

ABOUT, DATABASE, FILES, SUMS = "backup.json", "facetally.sqlite3", "files/", "SHA256SUMS"
READ_BYTES = 2**20
DAMAGE_ERRORS = (tarfile.TarError, zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError)

Put = Callable[[str, IO[bytes], int], None]


class Writer:
    def __init__(self, put: Put, sums: IO[bytes]) -> None:
        self.put, self.sums = put, sums

    def add(self, name: str, file: IO[bytes]) -> None:
        digest, size = _digest(file)
        file.seek(0)
        self.put(name, file, size)
        self.sums.write(_line(digest, name))

    def add_text(self, name: str, text: str) -> None:
        self.add(name, io.BytesIO(text.encode()))


@contextmanager
def open_for_writing(path: Path) -> Iterator[Writer]:
    """The file is written atomically, and only its owner can read it."""
    with atomic_write(path, is_private=True) as file, TemporaryFile(dir=path.parent) as sums:
        extension = path.suffix.lower()
        with _zip(file) if extension == ".zip" else _tar(file, extension in (".gz", ".tgz")) as put:
            yield Writer(put, sums)
            size = sums.tell()
            sums.seek(0)
            put(SUMS, sums, size)


@contextmanager
def _tar(file: IO[bytes], compressed: bool) -> Iterator[Put]:
    with ExitStack() as stack:
        packed = stack.enter_context(gzip.GzipFile("", "wb", 1, file)) if compressed else file
        tar = stack.enter_context(tarfile.TarFile(fileobj=packed, mode="w", copybufsize=READ_BYTES))

        def put(name: str, content: IO[bytes], size: int) -> None:
            member = tarfile.TarInfo(name)
            member.size, member.mode, member.mtime = size, 0o600, int(time.time())
            tar.addfile(member, content)
            _forget_members(tar)

        yield put


@contextmanager
def _zip(file: IO[bytes]) -> Iterator[Put]:
    with zipfile.ZipFile(file, "w") as archive:

        def put(name: str, content: IO[bytes], size: int) -> None:
            member = zipfile.ZipInfo(name, time.localtime()[:6])
            member.file_size = size
            with archive.open(member, "w") as inside:
                shutil.copyfileobj(content, inside, READ_BYTES)

        yield put


def read_members(path: Path) -> Generator[tuple[str, IO[bytes], int]]:
    """Each name, content and size, in order. The format is detected from the content."""
    with path.open("rb") as file:
        is_zip = file.read(2) == b"PK"
        file.seek(0)
        if is_zip:
            with zipfile.ZipFile(file) as archive:
                for info in archive.infolist():
                    with archive.open(info) as content:
                        yield info.filename, content, info.file_size
            return
        with tarfile.open(fileobj=file) as tar:
            while member := tar.next():
                if not member.isfile() or not (stream := tar.extractfile(member)):
                    raise tarfile.TarError(f"{member.name} is not a file")
                yield member.name, stream, member.size
                _forget_members(tar)


def verify(path: Path, keep: dict[str, Path]) -> int:
    """Check every member, unpack those in `keep`, and return the number of stored files."""
    files, complete = 0, False
    try:
        with TemporaryFile() as found:
            for number, (name, content, _) in enumerate(read_members(path)):
                if (number == 0) != (name == ABOUT):
                    raise UserError(f"{path} is not a Facetally backup.")
                if complete or not _is_safe_path(name):
                    raise tarfile.TarError(f"{name} does not belong in it")
                if complete := name == SUMS:
                    _compare(found, content)
                    continue
                with ExitStack() as stack:
                    copy = stack.enter_context(keep[name].open("wb")) if name in keep else None
                    found.write(_line(_digest(content, copy)[0], name))
                files += name.startswith(FILES)
        if not complete:
            raise EOFError("it is truncated")
    except (*DAMAGE_ERRORS, NotImplementedError, RuntimeError, ValueError) as error:
        cause = str(error).splitlines()[0].rstrip(":") if str(error) else "it is truncated"
        raise UserError(f"{path} is damaged, or is not a Facetally backup ({cause}).") from error
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from error
    return files


def _compare(found: IO[bytes], listed: IO[bytes]) -> None:
    found.seek(0)
    for actual, expected in zip_longest(found, listed):
        if actual != expected:
            name = (expected or actual).partition(b"  ")[2].decode(errors="replace").strip()
            raise tarfile.TarError(f"{name} does not match its checksum")


def _is_safe_path(name: str) -> bool:
    return not {"", ".", ".."} & set(name.replace("\\", "/").split("/"))


def _digest(file: IO[bytes], copy: IO[bytes] | None = None) -> tuple[str, int]:
    digest, size = hashlib.sha256(), 0
    while chunk := file.read(READ_BYTES):
        digest.update(chunk)
        size += len(chunk)
        if copy:
            copy.write(chunk)
    return digest.hexdigest(), size


def _line(digest: str, name: str) -> bytes:
    return f"{digest}  {name}\n".encode()


def _forget_members(tar: tarfile.TarFile) -> None:
    """Otherwise tarfile would keep a header for each of a million files."""
    tar.members.clear()  # type: ignore[attr-defined]
