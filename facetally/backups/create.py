"""Make a backup while people work: the database at one instant, and then its files."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import DatabaseError
from django.utils import timezone

from facetally.backups import archive, database, origin, stored
from foundation.errors import UserError
from foundation.files import data_folder, erasure_log, storage
from foundation.progress import Progress, no_progress

RESULTS = "results"
"""Cached results are left out, since they can be recomputed."""
BEFORE_UPGRADES = "backups"


@dataclass
class BackupResult:
    files: int = 0
    missing: set[str] = field(default_factory=set)
    """Files that rows refer to, and that are missing from storage."""


def create_backup(
    path: Path, progress: Progress = no_progress, *, with_files: bool = True
) -> BackupResult:
    if path.exists():
        raise UserError(f"{path} exists already, and a backup replaces nothing. Name a new file.")
    if path.resolve().is_relative_to(Path(settings.MEDIA_ROOT).resolve()):
        raise UserError(f"{path} is among the files to back up. Choose another folder.")
    result = BackupResult()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with archive.open_for_writing(path) as writer, data_folder.scratch_folder() as scratch:
            _add_about(writer, with_files)
            database.snapshot(snapshot := scratch / archive.DATABASE)
            if with_files:
                _add_files(writer, _short_lived(), result, progress)
                result.missing.clear()
                with (
                    database.open_file(snapshot),
                    closing(stored.list_pictures(database.ALIAS)) as names,
                ):
                    _add_files(writer, names, result, progress)
            with snapshot.open("rb") as file:
                writer.add(archive.DATABASE, file)
            # Last, so that it includes any erasure that has deleted a file since the snapshot.
            _add_files(writer, storage.walk(erasure_log.FOLDER), result, progress)
    except (OSError, sqlite3.Error, DatabaseError) as error:
        cause = getattr(error, "strerror", None) or error
        raise UserError(f"No backup was made at {path}: {cause}.") from error
    if result.missing:  # Ignore those whose rows were deleted too.
        result.missing = result.missing.intersection(stored.list_pictures())
    if with_files:
        (data_folder.folder() / origin.LAST_MADE).touch()
    return result


def last_backup_time() -> datetime | None:
    mark = data_folder.folder() / origin.LAST_MADE
    return datetime.fromtimestamp(mark.stat().st_mtime, UTC) if mark.exists() else None


def before_upgrade() -> Path:
    """Back up only the database, since a migration changes no file."""
    name = f"before-upgrade-{timezone.now():%Y%m%d-%H%M%S}.tar"
    path = data_folder.folder() / BEFORE_UPGRADES / name
    create_backup(path, with_files=False)
    return path


def _add_about(writer: archive.Writer, with_files: bool) -> None:
    about = {
        "release": data_folder.last_release() or data_folder.RELEASE,
        "made_at": timezone.now().isoformat(timespec="seconds"),
        "with_files": with_files,
        "key": origin.key_fingerprint(settings.SECRET_KEY),
        "origin": origin.describe(),
    }
    writer.add_text(archive.ABOUT, json.dumps(about))
    # The key is needed to recognise people who withdrew. One from the environment is not stored.
    key_file = data_folder.folder() / data_folder.SECRET_FILE
    if key_file.exists() and key_file.read_text().strip() == settings.SECRET_KEY:
        writer.add_text(data_folder.SECRET_FILE, settings.SECRET_KEY)


def _short_lived() -> Iterator[str]:
    """Everything except pictures. These go first, since a job may be about to delete its input."""
    folders, files = storage.list_folder("")
    yield from files
    for folder in sorted(set(folders) - {*stored.PICTURE_FOLDERS, RESULTS, erasure_log.FOLDER}):
        yield from storage.walk(folder)


def _add_files(
    writer: archive.Writer, names: Iterable[str], result: BackupResult, progress: Progress
) -> None:
    for name in names:
        try:
            file = default_storage.open(name)
        except FileNotFoundError:
            result.missing.add(name)
            continue
        with file:
            writer.add(archive.FILES + name, file)
        result.files += 1
        progress("Backing up", result.files)
