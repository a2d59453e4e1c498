import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from django.core.files.base import ContentFile, File
from django.core.files.storage import FileSystemStorage, default_storage
from django.http import FileResponse, Http404

from foundation.errors import UserError


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Write a file that appears whole and on the disk, or not at all."""
    draft = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


class DurableStorage(FileSystemStorage):
    """Names follow from content, so saving again under a name replaces the file."""

    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        return name

    def _save(self, name: str, content: File) -> str:
        path = Path(self.path(name))
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            file.writelines(content.chunks())
        return name


def put(name: str, content: bytes) -> None:
    try:
        default_storage.save(name, ContentFile(content))
    except OSError as error:
        raise UserError(f"The data folder cannot take more files: {error.strerror}.") from error


def exists(name: str) -> bool:
    return default_storage.exists(name)


def get(name: str) -> bytes:
    with default_storage.open(name) as file:
        return file.read()


def jpeg_response(name: str) -> FileResponse:
    try:
        file = default_storage.open(name)
    except FileNotFoundError:
        raise Http404 from None
    # The stored name would tell one image from another, so it is not sent.
    response = FileResponse(file, content_type="image/jpeg", filename="image.jpg")
    response["Cache-Control"] = "private, max-age=600"
    return response
