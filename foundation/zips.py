"""Stream a zip to a file or a download, holding one member at a time."""

import io
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from foundation import storage
from foundation.errors import UserError

Members = Iterable[tuple[str, bytes]]


def save(members: Members, path: Path) -> int:
    """Returns the number of members."""
    if path.suffix.lower() != ".zip":
        raise UserError(f"'{path.name}' must end in .zip.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with storage.replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
            for name, content in members:
                archive.writestr(name, content)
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
            archive.writestr(name, content)
            yield pipe.drain()
    yield pipe.drain()
