"""Move everything from a data folder's SQLite database to PostgreSQL."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import DatabaseError, connection

from facetally.backups import archive, database, stored
from foundation.accounts import audit_log
from foundation.db.sql import is_postgres, run_sql
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.files import data_folder, storage
from foundation.files.atomic import PARTIAL_FILE
from foundation.progress import Progress, no_progress


@dataclass
class MoveResult:
    rows: int
    files: int
    missing: list[str]
    """Files that rows refer to, and that were already missing from the folder."""


def move(progress: Progress = no_progress) -> MoveResult:
    """The old rows are kept, under a name that nothing opens."""
    old = data_folder.folder() / archive.DATABASE
    _check(old)
    with _open_exclusively(old) as file, data_folder.scratch_folder() as scratch:
        file.execute("VACUUM INTO ?", [str(copy := scratch / archive.DATABASE)])
        database.migrate_file(copy, str(old))
        files_stay = isinstance(default_storage, storage.DurableStorage)
        files = 0 if files_stay else stored.store_all(_local_files(), progress)
        rows = _load(copy)
        # Before unlocking, since an answer saved in the old database from now on would be lost.
        old.rename(data_folder.folder() / data_folder.MOVED_FILE)
    run_sql("ANALYZE")
    return MoveResult(rows, files, stored.list_missing())


def _check(old: Path) -> None:
    if not is_postgres():
        raise UserError("Set DATABASE_URL to the PostgreSQL database to move to.")
    if not old.exists():
        raise UserError(f"{old.parent} holds no SQLite database. Is FACETALLY_HOME right?")
    key = data_folder.folder() / data_folder.SECRET_FILE
    if key.read_text().strip() != settings.SECRET_KEY:
        raise UserError(
            f"Set FACETALLY_SECRET_KEY to the content of {key}. With another key, people who "
            "withdrew would not be recognised."
        )
    _require_empty()


def _require_empty() -> None:
    if not database.is_empty():
        raise UserError("The PostgreSQL database holds data, and a move overwrites nothing.")


@contextmanager
def _open_exclusively(path: Path) -> Iterator[sqlite3.Connection]:
    """With a write-ahead log, this lock is refused while any process has the file open."""
    with closing(sqlite3.connect(path, timeout=1, isolation_level=None)) as file:
        try:
            file.executescript(
                "PRAGMA locking_mode=EXCLUSIVE; PRAGMA journal_mode=DELETE; BEGIN EXCLUSIVE; COMMIT"
            )
            yield file
        except sqlite3.Error as error:
            if error.sqlite_errorname != "SQLITE_BUSY":
                raise UserError(f"{path} cannot be read: {error}.") from error
            raise UserError(
                "Facetally is still running on this data folder. Stop it, and move again."
            ) from error


def _local_files() -> Iterator[tuple[str, IO[bytes], int]]:
    root = Path(settings.MEDIA_ROOT)
    for path in root.rglob("*"):
        if path.is_file() and not PARTIAL_FILE.fullmatch(path.name):
            with path.open("rb") as file:
                yield path.relative_to(root).as_posix(), file, path.stat().st_size


def _load(path: Path) -> int:
    """It commits only if every table has as many rows as it had."""
    total = 0
    try:
        with writing(), closing(sqlite3.connect(path)) as file:
            _require_empty()
            database.load(path)
            for table in connection.introspection.django_table_names():
                counting = f'SELECT COUNT(*) FROM "{table}"'
                if (rows := file.execute(counting).fetchall()) != run_sql(counting):
                    raise DatabaseError(f"{table} was not copied completely")
                total += rows[0][0]
            audit_log.record_everywhere("moved", "database")
    except DatabaseError as error:
        raise UserError(f"Nothing was moved, since PostgreSQL rejected it: {error}") from error
    return total
