"""Start Django on the data folder, for a command or for the Python API."""

import os
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from facetally import backends
from foundation.errors import UserError
from foundation.files import data_folder

SETTINGS_MODULE = "facetally.settings"


def migrate() -> None:
    """Brings the database up to date, after backing it up."""

    def back_up() -> Path:
        from facetally.backups import create

        return create.before_upgrade()

    data_folder.migrate(back_up)


def has_data_folder() -> bool:
    """Whether a command has set one up, or the data is on a server, or Django is running."""
    is_on_server = all(map(os.environ.get, ["DATABASE_URL", "FACETALLY_SECRET_KEY"]))
    database: Path = backends.sqlite(data_folder.folder())["NAME"]
    is_set_up = bool(data_folder.last_release()) or database.exists()
    return is_set_up or is_on_server or _is_django_running()


def open_data_folder() -> None:
    """Starts Django unless it is running. Unlike a command, it never creates a database."""
    if not has_data_folder():
        raise UserError(
            f"There is no data folder at {data_folder.folder()}. "
            "Set FACETALLY_HOME to the folder that has your studies."
        )
    import asyncio

    from django.conf import settings

    # A notebook's cells run in an event loop, but one at a time, so a blocking query is safe.
    with suppress(RuntimeError):
        asyncio.get_running_loop()
        os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "true"
    if not settings.configured:
        _start_django()
    if "facetally" not in settings.INSTALLED_APPS:
        raise UserError("Stored data cannot be read from within another Django project.")
    if getattr(settings, "IS_LIBRARY", False):
        if data_folder.folder() != settings.HOME:
            raise UserError(f"{settings.HOME} is open. Restart Python to use another data folder.")
        migrate()


def _start_django() -> None:
    import django
    from django.conf import settings

    data_folder.create()  # With the data on a server, it only holds locks and scratch files.
    os.environ["DJANGO_SETTINGS_MODULE"] = SETTINGS_MODULE  # For subprocesses.
    # Unlike that variable, `configure` leaves the caller's logging and time zone alone.
    values = {key: v for key, v in vars(import_module(SETTINGS_MODULE)).items() if key.isupper()}
    settings.configure(**values, LOGGING_CONFIG=None, IS_LIBRARY=True)
    django.setup()


def _is_django_running() -> bool:
    return "django.conf" in sys.modules and sys.modules["django.conf"].settings.configured
