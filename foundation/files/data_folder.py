"""The data folder, which holds the database, the images and the secret key."""

import os
import re
import secrets
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from foundation.errors import UserError
from foundation.files.atomic import atomic_write

if TYPE_CHECKING:
    from django.db.migrations.loader import MigrationLoader

RELEASE = version("facetally")
DEFAULT = "~/.facetally"
SECRET_FILE = "secret-key"
MOVED_FILE = "moved-to-postgresql.sqlite3"
RELEASE_FILE = "release"
SCRATCH = "scratch-"
FULL_BYTES = 20_000_000


def folder() -> Path:
    return Path(os.environ.get("FACETALLY_HOME") or DEFAULT).expanduser().resolve()


def create() -> None:
    home = folder()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not (home / SECRET_FILE).exists():
            _write_secret(home)
    except OSError as error:
        raise UserError(
            f"The data folder {home} cannot be used ({error.strerror}). "
            "Set FACETALLY_HOME to a folder that you can write to."
        ) from error


def _write_secret(home: Path) -> None:
    from filelock import FileLock

    with FileLock(home / "prepare.lock"):
        if not (home / SECRET_FILE).exists():
            with atomic_write(home / SECRET_FILE, is_private=True) as file:
                file.write(secrets.token_urlsafe(50).encode())


def secret_key() -> str:
    """Empty until the folder is created; Django refuses to sign anything with that."""
    if given := os.environ.get("FACETALLY_SECRET_KEY", "").strip():
        if len(given) < 50:
            raise UserError("FACETALLY_SECRET_KEY must have at least 50 random characters.")
        return given
    path = folder() / SECRET_FILE
    return path.read_text().strip() if path.exists() else ""


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A private folder on the data's own disk, since /tmp may be small or held in memory."""
    with TemporaryDirectory(prefix=SCRATCH, dir=folder()) as name:
        yield Path(name)


def free_bytes() -> int:
    return shutil.disk_usage(folder()).free


def last_release() -> str:
    """The release that last prepared this folder."""
    path = folder() / RELEASE_FILE
    return path.read_text().strip() if path.exists() else ""


def reject_newer_release(
    what: str, loader: "MigrationLoader | None" = None, release: str = ""
) -> None:
    """Reject data from a newer release, which this code could misread or damage."""
    unknown: set[tuple[str, str]] = set()
    if loader:
        known = loader.disk_migrations
        squashed = {key for migration in known.values() for key in migration.replaces}
        unknown = {key for key in loader.applied_migrations if key not in known} - squashed
    if _version_numbers(release) > _version_numbers(RELEASE):
        newer = f"Facetally {release}"
    elif unknown:
        newer = f"a release with the migration {'.'.join(min(unknown))}"
    else:
        return
    raise UserError(
        f"{what} comes from {newer}, which is newer than this one, {RELEASE}. "
        "Nothing was changed. Upgrade Facetally."
    )


def _version_numbers(release: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", release)[:3]]


def has_pending_migrations() -> bool:
    """Raises UserError for a database that this release cannot use."""
    from django.db import DatabaseError, connection
    from django.db.migrations.executor import MigrationExecutor

    try:
        executor = MigrationExecutor(connection)
    except DatabaseError as error:
        if connection.vendor != "sqlite":
            cause = " ".join(str(error).split())
            raise UserError(f"The database at DATABASE_URL cannot be used ({cause}).") from error
        raise UserError(
            f"The database in {folder()} cannot be opened ({error}). "
            "Move it aside and restore a backup, or set FACETALLY_HOME to another folder."
        ) from error
    if executor.loader.applied_migrations:
        reject_newer_release(f"The data in {folder()}", executor.loader, last_release())
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def migrate(back_up: Callable[[], Path] | None = None) -> None:
    """Bring the database up to date. Commands that start together wait for each other."""
    from django.core.management import call_command
    from django.db import connection
    from filelock import FileLock

    from foundation.db.transactions import migration_lock

    with FileLock(folder() / "prepare.lock"):
        if has_pending_migrations():
            in_use = "django_session" in connection.introspection.table_names()
            if back_up and in_use and connection.vendor == "sqlite":
                print(f"Upgrading the database. Its backup is {back_up()}", file=sys.stderr)
            with migration_lock():
                call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
        if last_release() != RELEASE:
            (folder() / RELEASE_FILE).write_text(RELEASE)
