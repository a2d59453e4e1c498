"""The demo's data folder, separate from the real one, so that simulated data never mixes in."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from foundation.errors import UserError
from foundation.files import data_folder

MARK, FILLED, LOCK = "facetally-demo.txt", "filled", "demo.lock"
REAL_INSTALLATION_VARIABLES = (
    "DATABASE_URL",
    "CELERY_BROKER_URL",
    "FACETALLY_S3_BUCKET",
    "FACETALLY_PUBLIC_URL",
    "FACETALLY_SECRET_KEY",
)


@contextmanager
def use_demo_folder() -> Iterator[None]:
    """Point this process and its children at the demo. Call it before Django is set up."""
    folder = _marked_folder()
    os.environ["FACETALLY_HOME"] = str(folder)
    for name in REAL_INSTALLATION_VARIABLES:
        os.environ.pop(name, None)
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(folder / LOCK, blocking=False))
        except Timeout:
            raise UserError("The demo is running already. Use its links, or stop it.") from None
        if not is_filled():  # It was interrupted, and nobody has been let in yet.
            _empty(folder)
        yield


def is_filled() -> bool:
    return (data_folder.folder() / FILLED).exists()


def mark_filled() -> None:
    (data_folder.folder() / FILLED).touch()


def _marked_folder() -> Path:
    if (data_folder.folder() / MARK).is_file():
        return data_folder.folder()
    data_folder.create()
    folder = data_folder.folder() / "demo"
    if not (folder / MARK).is_file():
        if folder.is_file() or (folder.exists() and any(folder.iterdir())):
            raise UserError(f"{folder} is not the demo's. Move it, or set another FACETALLY_HOME.")
        folder.mkdir(mode=0o700, exist_ok=True)
        (folder / MARK).write_text("Everything in this folder is simulated. You may delete it.\n")
    return folder


def _empty(folder: Path) -> None:
    for path in folder.iterdir():
        if path.is_dir():
            shutil.rmtree(path)
        elif path.name not in (MARK, LOCK):
            path.unlink()
