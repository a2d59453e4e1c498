import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from django.conf import settings

from corpus.sources.base import Found, Source, clean_name, is_hidden
from foundation import imaging


def list_folder(root: Path) -> Source:
    # The data folder may lie among the photographs, and our own crops are not to be added.
    return Source(clean_name(str(root)), list(_walk(root, root, barred={root, settings.HOME})))


def _walk(root: Path, folder: Path, barred: set[Path]) -> Iterator[Found]:
    def found(path: Path) -> Found:
        return Found(clean_name(path.relative_to(root).as_posix()), partial(read, path))

    try:
        paths = sorted(path for path in folder.iterdir() if not is_hidden(path.name))
    except OSError:
        yield found(folder)  # Reading it fails too, which lists it with the cause.
        return
    for path in paths:
        if not os.path.isdir(path):  # noqa: PTH112 (Path's own raises without permission)
            yield found(path)
        elif path.resolve() not in barred:  # A link to a parent would go round for ever.
            yield from _walk(root, path, barred | {path.resolve()})


def read(path: Path) -> bytes:
    imaging.check_size(path.stat().st_size)
    if not path.is_file() and not path.is_dir():
        raise imaging.BadImage("not an ordinary file")
    return path.read_bytes()
