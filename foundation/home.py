"""The data folder, which holds the database, the images and the secret key."""

import os
import secrets
from pathlib import Path

from foundation.errors import UserError

SECRET_FILE = "secret-key"


def folder() -> Path:
    return Path(os.environ.get("FACETALLY_HOME") or "~/.facetally").expanduser().resolve()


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
            draft = home / f"{SECRET_FILE}.new"
            draft.touch(mode=0o600)
            draft.write_text(secrets.token_urlsafe(50))
            draft.replace(home / SECRET_FILE)


def secret_key() -> str:
    """Empty until the folder is created; Django refuses to sign anything with that."""
    path = folder() / SECRET_FILE
    return path.read_text().strip() if path.exists() else ""


def migrate() -> None:
    """Bring the database up to date. Commands that start together take turns."""
    from django.core.management import call_command
    from django.db import DatabaseError, connection
    from django.db.migrations.executor import MigrationExecutor
    from filelock import FileLock

    with FileLock(folder() / "prepare.lock"):
        try:
            executor = MigrationExecutor(connection)
        except DatabaseError as error:
            raise UserError(
                f"The database in {folder()} cannot be opened ({error}). "
                "Restore it from a copy, or set FACETALLY_HOME to another folder."
            ) from error
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
