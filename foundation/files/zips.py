"""Write or read a zip, holding one member at a time."""

import io
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from foundation.errors import UserError
from foundation.files.atomic import atomic_write

Members = Iterable[tuple[str, bytes]]

MAX_MEMBERS = 2_000_000
MAX_INDEX_BYTES = 400_000_000
INDEX_ENTRY = b"PK\x01\x02"
EXPANSION = 100
"""Pictures hardly compress. Below `ANY_EXPANSION_BYTES` it does not matter how well they do."""
ANY_EXPANSION_BYTES = 1_000_000_000


class _BoundedReader(io.BufferedReader):
    """Opening a zip reads its whole index at once, so it is checked here, before it is parsed."""

    def read(self, size: int | None = -1) -> bytes:
        if (size or 0) > MAX_INDEX_BYTES:
            raise _too_many_error(Path(self.name))
        content = super().read(size)
        if content.startswith(INDEX_ENTRY) and content.count(INDEX_ENTRY) > MAX_MEMBERS:
            raise _too_many_error(Path(self.name))
        return content


@contextmanager
def open_archive(path: Path) -> Iterator[zipfile.ZipFile]:
    with _BoundedReader(io.FileIO(path)) as file, zipfile.ZipFile(file) as archive:
        yield archive


def _too_many_error(path: Path) -> UserError:
    return UserError(f"{path} has more than {MAX_MEMBERS:,} files, the limit. Split it.")


def check_expansion(path: Path, members: Iterable[zipfile.ZipInfo]) -> None:
    unpacked = sum(member.file_size for member in members)
    if unpacked > max(ANY_EXPANSION_BYTES, EXPANSION * path.stat().st_size):
        raise UserError(
            f"{path} unpacks to {unpacked / 1e9:,.1f} GB, over {EXPANSION} times its size. "
            "If you trust it, unpack it and add the folder."
        )


def read(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """No more than the member declares. `zipfile` cannot promise that for bzip2 or LZMA."""
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise NotImplementedError
    with archive.open(member) as file:
        return file.read(member.file_size + 1)


def member(name: str, compression: int = zipfile.ZIP_STORED) -> zipfile.ZipInfo:
    """Dated 1980, as every member is, so that no file tells when anything happened."""
    info = zipfile.ZipInfo(name)
    info.compress_type, info.external_attr = compression, 0o100644 << 16
    return info


def save(members: Members, path: Path) -> int:
    """Returns the number of members."""
    if path.suffix.lower() != ".zip":
        raise UserError(f"'{path.name}' must end in .zip.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as file, zipfile.ZipFile(file, "w") as archive:
            for name, content in members:
                archive.writestr(member(name), content)
    except OSError as error:
        raise UserError(f"{path} cannot be written: {error.strerror}.") from error
    return len(archive.infolist())


def download(members: Members, filename: str) -> StreamingHttpResponse:
    response = StreamingHttpResponse(_chunks(members), "application/zip")
    response["Content-Disposition"] = str(content_disposition_header(True, filename))
    return response


class _Pipe(io.RawIOBase):
    """Cannot seek, so zipfile never goes back to what has been sent."""

    def __init__(self) -> None:
        self.written: list[bytes] = []

    def write(self, data: Any) -> int:
        self.written.append(bytes(data))
        return len(data)

    def drain(self) -> bytes:
        written, self.written = self.written, []
        return b"".join(written)


def _chunks(members: Members) -> Iterator[bytes]:
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w") as archive:
        for name, content in members:
            archive.writestr(member(name), content)
            yield pipe.drain()
    yield pipe.drain()
