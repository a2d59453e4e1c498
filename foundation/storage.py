import errno
import os
import re
import secrets
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from itertools import takewhile
from pathlib import Path
from typing import IO

from django.core.files.base import ContentFile, File
from django.core.files.storage import FileSystemStorage, default_storage
from django.http import FileResponse, Http404

from foundation.errors import UserError

OPEN_FILES = 48
DRAFT = re.compile(r"\.[0-9a-f]{16}\.part")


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

    def save_all(self, files: Mapping[str, bytes]) -> None:
        """Write them all and then wait for the disk, which is far cheaper than waiting for each."""
        paths = {Path(self.path(name)): name for name in files}
        folders = {path.parent for path in paths}
        for folder in [*folders]:
            for new in takewhile(lambda one: not one.is_dir(), [folder, *folder.parents]):
                folders.add(new.parent)
            folder.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            written = []
            for path, name in paths.items():
                try:
                    file = stack.enter_context(path.open("xb"))
                except FileExistsError:  # A row may name it, so it must stay whole.
                    self._save(name, ContentFile(files[name]))
                    continue
                file.write(files[name])
                file.flush()
                if sys.platform == "linux":  # Sends it on its way to the disk now.
                    os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
                written.append(file)
            for file in written:
                os.fsync(file.fileno())
        for folder in folders:
            _sync_names(folder)


def _sync_names(folder: Path) -> None:
    with suppress(PermissionError):  # Windows opens no folder.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        except OSError as error:
            if error.errno != errno.EINVAL:  # Nor can some network file systems sync one.
                raise
        finally:
            os.close(descriptor)


def put(name: str, content: bytes) -> None:
    put_file(name, ContentFile(content))


def put_file(name: str, file: File) -> None:
    with _plain_words():
        default_storage.save(name, file)


def put_all(files: Mapping[str, bytes]) -> None:
    """All are on the disk when this returns. Until then a new one may be seen half written."""
    if not isinstance(default_storage, DurableStorage):
        for name, content in files.items():
            put(name, content)
        return
    names = list(files)
    with _plain_words():
        for first in range(0, len(names), OPEN_FILES):
            default_storage.save_all({n: files[n] for n in names[first : first + OPEN_FILES]})


@contextmanager
def _plain_words() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UserError(f"The data folder cannot take more files: {error.strerror}.") from error


def exists(name: str) -> bool:
    return default_storage.exists(name)


def listed(folder: str) -> tuple[list[str], list[str]]:
    """Its folders and its files, apart from those still being written."""
    try:
        folders, files = default_storage.listdir(folder)
    except FileNotFoundError:
        return [], []
    return sorted(folders), sorted(name for name in files if not DRAFT.fullmatch(name))


def walk(folder: str) -> Iterator[str]:
    folders, files = listed(folder)
    prefix = f"{folder}/" if folder else ""
    yield from (prefix + name for name in files)
    for name in folders:
        yield from walk(prefix + name)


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
