"""Write or read a zip, holding one member at a time."""

import bz2
import copy
import io
import lzma
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from foundation.errors import UserError
from foundation.files import storage

Members = Iterable[tuple[str, bytes]]

MAX_MEMBERS = 2_000_000
INDEX_BYTES = 400_000_000
EXPANSION = 100
"""Pictures hardly compress. Below `ANY_EXPANSION_BYTES` it does not matter how well they do."""
ANY_EXPANSION_BYTES = 1_000_000_000


def check_index(path: Path) -> None:
    """Before it is opened, which reads the whole index into memory."""
    with path.open("rb") as file:
        end = zipfile._EndRecData(file)  # type: ignore[attr-defined]
    members, index_bytes = end[4:6] if end else (0, 0)
    if members > MAX_MEMBERS or index_bytes > INDEX_BYTES:
        raise UserError(f"{path} has more than {MAX_MEMBERS:,} files, the limit. Split it.")


def check_expansion(path: Path, members: Iterable[zipfile.ZipInfo]) -> None:
    unpacked = sum(member.file_size for member in members)
    if unpacked > max(ANY_EXPANSION_BYTES, EXPANSION * path.stat().st_size):
        raise UserError(
            f"{path} unpacks to {unpacked / 1e9:,.1f} GB, over {EXPANSION} times its size. "
            "If you trust it, unpack it and add the folder."
        )


def read(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """No more than the member declares. `zipfile` keeps to that only for the usual compression."""
    if member.compress_type not in (zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA):
        with archive.open(member) as file:
            return file.read(member.file_size + 1)
    as_stored = copy.copy(member)
    as_stored.compress_type, as_stored.file_size = zipfile.ZIP_STORED, member.compress_size
    del as_stored.CRC
    with archive.open(as_stored) as file:
        packed = file.read(2 * member.file_size + 2**16)
    if member.compress_type == zipfile.ZIP_BZIP2:
        content = bz2.BZ2Decompressor().decompress(packed, member.file_size)
    else:  # A zip's heading, rewritten as that of an .lzma file of unknown length.
        alone = packed[4:9] + b"\xff" * 8 + packed[9:]
        content = lzma.LZMADecompressor(lzma.FORMAT_ALONE).decompress(alone, member.file_size)
    if zlib.crc32(content) != member.CRC:
        raise zipfile.BadZipFile
    return content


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
        with storage.replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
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
