"""Restore a backup into an installation that holds nothing yet."""

import json
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import DatabaseError

from analysis.models import Run
from analysis.web import result_cache
from experiments.models import Upload
from facetally.backups import archive, database, erasures, origin, stored
from foundation.accounts import audit_log
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.files import data_folder, erasure_log, storage
from foundation.files.atomic import atomic_write
from foundation.progress import Progress, no_progress


@dataclass
class Backup:
    """A backup that has passed every check."""

    about: dict[str, Any]
    files: int
    database: Path
    key: str


@dataclass
class RestoreResult:
    backup: Backup
    sources: list[Path]
    """Where later erasures were looked for, besides this installation's own storage."""
    erased: int = 0
    missing: list[str] = field(default_factory=list)
    same_key: bool = True


@contextmanager
def open_backup(path: Path) -> Iterator[Backup]:
    with data_folder.scratch_folder() as scratch:
        about, rows, key = (
            scratch / name for name in (archive.ABOUT, archive.DATABASE, data_folder.SECRET_FILE)
        )
        files = archive.verify(path, {file.name: file for file in (about, rows, key)})
        try:
            facts = json.loads(about.read_bytes())
            release = str(facts["release"])
            rows.stat()
        except (ValueError, LookupError, TypeError, FileNotFoundError):
            raise UserError(f"{path} is not a Facetally backup.") from None
        data_folder.reject_newer_release(str(path), release=release)
        database.migrate_file(rows, str(path))
        yield Backup(facts, files, rows, key.read_text() if key.exists() else "")


def restore(
    path: Path,
    progress: Progress = no_progress,
    *,
    erasures_in: Sequence[Path] = (),
    no_erasures: bool = False,
    keep_files: bool = False,
) -> RestoreResult:
    """Rows are loaded and erasures reapplied in one transaction, so erased data is never seen."""
    _require_no_rows()
    had_files = any(_stored_data())
    with open_backup(path) as backup:
        if had_files and backup.about["with_files"] and not keep_files:
            raise UserError(
                "This installation has stored files already. If they are the backup's own, left "
                "after its database was lost, add --keep-files. Otherwise restore elsewhere."
            )
        sources = list(dict.fromkeys([*origin.find(path, backup.about), *erasures_in]))
        is_in_place = (had_files and keep_files) or origin.is_our_bucket(backup.about)
        if not (sources or is_in_place or no_erasures):
            raise UserError(f"Nothing was restored. {explain_missing_erasures(backup)}")
        since = [record for source in sources for record in erasures.read(source)]
        for source in erasures_in:
            (_require_same_installation if source.is_dir() else _require_later)(source, backup)
        restored = RestoreResult(backup, sources)
        try:
            # First, so that an interrupted restore never leaves files without their erasures.
            for record in since:
                erasure_log.store(record)
            stored.store_all(_files_in(path), progress, backup.files)
            _load(restored)
        except BaseException:
            if not had_files and database.is_empty():
                for name in _stored_data():
                    default_storage.delete(name)
            raise
    restored.missing = stored.list_missing()
    return restored


def explain_missing_erasures(backup: Backup) -> str:
    was = backup.about.get("origin", {})
    place = f", {was.get('folder') or was['bucket']}," if was else ""
    return (
        f"The data that this backup was made of{place} is not found here, so people who have "
        "withdrawn since would come back. Add --erasures with that data folder, a later backup "
        "or a copy of files/erasures/; or --no-erasures if nothing has been erased since."
    )


def _require_same_installation(source: Path, backup: Backup) -> None:
    key = source / data_folder.SECRET_FILE
    if backup.key and key.is_file() and key.read_text().strip() != backup.key:
        raise UserError(
            f"{source} has another secret key, so it is not this backup's data folder. "
            f"If it is the right folder, name its {archive.FILES}{erasure_log.FOLDER}/ instead."
        )


def _require_later(source: Path, backup: Backup) -> None:
    with closing(archive.read_members(source)) as members:
        about = json.load(next(members)[1])
    if about["key"] != backup.about["key"]:
        raise UserError(f"{source} has another secret key, so it is another installation's backup.")
    if about == backup.about or about["made_at"] < backup.about["made_at"]:
        raise UserError(f"{source} is no later than this backup, so it holds no later erasures.")


def _load(restored: RestoreResult) -> None:
    backup = restored.backup
    try:
        with writing():
            _require_no_rows()
            database.load(backup.database)
            if backup.key:
                key_file = data_folder.folder() / data_folder.SECRET_FILE
                with atomic_write(key_file, is_private=True) as file:
                    file.write(backup.key.encode())
                settings.SECRET_KEY = data_folder.secret_key()
            restored.same_key = origin.key_fingerprint(settings.SECRET_KEY) == backup.about["key"]
            result_cache.erase(Run.objects.all())
            _forget_replaced_uploads()
            audit_log.record_everywhere("restored", "backup", backup.about["made_at"])
            restored.erased = erasures.reapply(list(erasure_log.read_all()))
    except DatabaseError as error:
        raise UserError(f"Nothing was restored, since the database rejected it: {error}") from error


def _require_no_rows() -> None:
    if not database.is_empty():
        raise UserError(
            "This installation holds data, and a restore overwrites nothing. Set FACETALLY_HOME "
            "to a new folder, or DATABASE_URL to an empty database."
        )


def _stored_data() -> Iterator[str]:
    return (name for name in storage.walk("") if not name.startswith(f"{erasure_log.FOLDER}/"))


def _files_in(path: Path) -> Iterator[tuple[str, IO[bytes], int]]:
    for name, content, size in archive.read_members(path):
        if name.startswith(archive.FILES):
            yield name.removeprefix(archive.FILES), content, size


def _forget_replaced_uploads() -> None:
    """An upload that was replaced during the backup has no file, so it must be uploaded again."""
    for upload in Upload.objects.filter(confirmed=False):
        if not storage.exists(upload.stored_name):
            upload.delete()
