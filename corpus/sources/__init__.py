"""Where images come from. A source lists files; it does not validate their content."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from corpus.sources import archive, folder
from corpus.sources.base import FileSource, SourceFile
from foundation.errors import UserError

__all__ = ["FileSource", "SourceFile", "open_source", "resolve_existing"]


def resolve_existing(path: Path) -> Path:
    path = Path(os.path.realpath(path))
    try:
        path.stat()
    except (FileNotFoundError, NotADirectoryError):
        raise UserError(f"There is no folder or file at {path}.") from None
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from error
    return path


@contextmanager
def open_source(path: Path) -> Iterator[FileSource]:
    if (path := resolve_existing(path)).is_dir():
        yield folder.list_folder(path)
    else:
        with archive.open_zip(path) as source:
            yield source
