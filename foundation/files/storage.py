"""Stored files, in the data folder or in a bucket."""

import errno
import os
import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain, takewhile
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import cast

from django.core.files.base import ContentFile, File
from django.core.files.storage import FileSystemStorage, default_storage
from django.http import Http404, HttpResponse

from foundation.batches import batched
from foundation.errors import UserError
from foundation.files.atomic import PARTIAL_FILE, atomic_write

MAX_OPEN_FILES = 96


class StorageUnavailableError(OSError):
    """The object store is down or denies access. This does not mean that a file is missing."""


class FileNotStoredError(UserError):
    """The storage failed, not the file, so the same work may succeed later."""


class DurableStorage(FileSystemStorage):
    """Names are derived from content, so saving again under a name replaces the file."""

    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        return name

    def _save(self, name: str, content: File) -> str:
        path = Path(self.path(name))
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as file:
            file.writelines(content.chunks())
        return name

    def save_all(self, files: Mapping[str, bytes]) -> None:
        """Write all the files and then sync them, which is far cheaper than syncing each one."""
        # Checking a name costs as much as writing a small file, so it is done once per folder.
        parts = {name: name.rpartition("/") for name in files}
        folder_of = {key: Path(self.path(key)) for key in {part[0] for part in parts.values()}}
        paths = {folder_of[folder] / last: name for name, (folder, _, last) in parts.items()}
        folders = set(folder_of.values())
        for folder in folder_of.values():
            if new := [*takewhile(lambda path: not path.is_dir(), chain([folder], folder.parents))]:
                folders.update(path.parent for path in new)
                folder.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            written = []
            for path, name in paths.items():
                try:
                    file = stack.enter_context(path.open("xb"))
                except FileExistsError:  # A row may refer to it, so replace it atomically.
                    self._save(name, ContentFile(files[name]))
                    continue
                file.write(files[name])
                file.flush()
                if sys.platform == "linux":  # Starts the write to the disk now.
                    os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
                written.append(file)
            for file in written:
                os.fsync(file.fileno())
        for folder in folders:
            _sync_folder(folder)


def _sync_folder(folder: Path) -> None:
    with suppress(PermissionError):  # Windows cannot open a folder.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        except OSError as error:
            if error.errno != errno.EINVAL:  # Some network file systems cannot sync one.
                raise
        finally:
            os.close(descriptor)


def put(name: str, content: bytes) -> None:
    put_file(name, ContentFile(content))


def put_file(name: str, file: File) -> None:
    with _as_user_error():
        default_storage.save(name, file)


def put_all(files: Mapping[str, bytes]) -> None:
    """All the files are on the disk when this returns. Until then, a new one may be incomplete."""
    with _as_user_error():
        for batch in batched(files.items(), MAX_OPEN_FILES):
            cast(DurableStorage, default_storage).save_all(dict(batch))


@contextmanager
def _as_user_error() -> Iterator[None]:
    try:
        yield
    except StorageUnavailableError as error:
        raise FileNotStoredError(
            f"A file could not be stored: {error.strerror}. Try again."
        ) from error
    except OSError as error:
        raise FileNotStoredError(
            f"The data folder cannot take more files: {error.strerror}."
        ) from error


def exists(name: str) -> bool:
    return default_storage.exists(name)


def list_folder(folder: str) -> tuple[list[str], list[str]]:
    """A folder's subfolders and files, except files that are still being written."""
    try:
        folders, files = default_storage.listdir(folder)
    except FileNotFoundError:
        return [], []
    return sorted(folders), sorted(name for name in files if not PARTIAL_FILE.fullmatch(name))


def walk(folder: str) -> Iterator[str]:
    folders, files = list_folder(folder)
    prefix = f"{folder}/" if folder else ""
    yield from (prefix + name for name in files)
    for name in folders:
        yield from walk(prefix + name)


def get(name: str) -> bytes:
    with default_storage.open(name) as file:
        return file.read()


@contextmanager
def local_path(name: str) -> Iterator[Path]:
    """A stored file as a path to read. From a bucket it is a copy, with the same file name."""
    if isinstance(default_storage, DurableStorage):
        yield Path(default_storage.path(name)).resolve()
        return
    with TemporaryDirectory() as folder, default_storage.open(name) as stored:
        path = Path(folder).resolve() / PurePosixPath(name).name
        with path.open("wb") as copy:
            shutil.copyfileobj(stored, copy)
        yield path


def delete_folder(folder: str) -> None:
    with suppress(FileNotFoundError):
        folders, files = default_storage.listdir(folder)
        for name in folders:
            delete_folder(f"{folder}/{name}")
        for name in files:
            default_storage.delete(f"{folder}/{name}")
        default_storage.delete(folder)


def jpeg_response(name: str) -> HttpResponse:
    try:
        response = HttpResponse(get(name), "image/jpeg")
    except FileNotFoundError:
        raise Http404 from None
    # The stored name would tell one image from another, so it is not sent.
    response["Content-Disposition"] = 'inline; filename="image.jpg"'
    response["Cache-Control"] = "private, max-age=600"
    return response
