import os
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

from django.conf import settings

from corpus.sources.base import FileSource, SourceFile, clean_name, is_hidden
from foundation.files import imaging


def list_folder(root: Path) -> FileSource:
    return FileSource(clean_name(str(root)), _Files(_skip_doubled_folder(root)))


def _skip_doubled_folder(root: Path) -> Path:
    """Windows unpacks photos.zip to photos/photos. The inner one is not a category."""
    with suppress(OSError):
        first = list(islice((path for path in root.iterdir() if not is_hidden(path.name)), 2))
        if len(first) == 1 and first[0].name == root.name and first[0].is_dir():
            return first[0]
    return root


class _Files:
    """Walks the folder on each iteration, so that the list is never held in memory."""

    def __init__(self, root: Path) -> None:
        self.root, self.count = root, sum(1 for _ in walk(root))

    def __len__(self) -> int:
        return self.count

    def __iter__(self) -> Iterator[SourceFile]:
        for path in walk(self.root):
            yield SourceFile(relative_name(self.root, path), partial(read, path))


def relative_name(root: Path, path: Path) -> str:
    return clean_name(path.relative_to(root).as_posix())


def walk(root: Path) -> Iterator[Path]:
    # Skip the data folder, which may be inside the source, so that our crops are not added.
    return _walk(root, skipped={root, settings.HOME})


def _walk(folder: Path, skipped: set[Path]) -> Iterator[Path]:
    try:
        names = sorted(path.name for path in folder.iterdir() if not is_hidden(path.name))
    except OSError:
        yield folder  # Reading it fails too, which lists it with the cause.
        return
    for path in map(folder.joinpath, names):
        if not os.path.isdir(path):  # noqa: PTH112 (Path's own raises without permission)
            yield path
        elif path.resolve() not in skipped:  # A link to a parent would loop forever.
            yield from _walk(path, skipped | {path.resolve()})


def read(path: Path) -> bytes:
    imaging.check_size(path.stat().st_size)
    if not path.is_file() and not path.is_dir():
        raise imaging.BadImageError("not an ordinary file")
    return path.read_bytes()
