"""Keep deleted rows from staying readable in SQLite's file, or in its write-ahead log."""

import secrets
import sqlite3
from contextlib import closing
from datetime import timedelta
from typing import Any

from django.db import connection
from django.db.backends.base.base import BaseDatabaseWrapper
from django.utils import timezone

from foundation.db.sql import is_postgres
from foundation.db.transactions import writing
from foundation.models import Job

JOB_KIND = "empty-log"
RETRY_DELAY = timedelta(seconds=2)


def overwrite_what_is_deleted(connection: BaseDatabaseWrapper, **signal: Any) -> None:
    """On every connection, since an update frees a row's old copy too. Builds of SQLite differ."""
    if connection.vendor == "sqlite":
        connection.connection.execute("PRAGMA secure_delete=ON")


def empty_log_soon(delay: timedelta = timedelta()) -> None:
    # A key of its own, since a job that is running may have looked at the log already.
    with writing():
        Job.objects.create(
            kind=JOB_KIND,
            key=secrets.token_hex(8),
            arguments={},
            available_at=timezone.now() + delay,
        )


def empty_log() -> None:
    """It never waits for a reader, such as a long export: that would hold up every writer."""
    if is_postgres():  # Its own vacuum reuses the space; docs/several-machines.md says when.
        return
    with closing(sqlite3.connect(connection.settings_dict["NAME"], timeout=0, uri=True)) as own:
        # Writers can carry on beside the first, which leaves the second next to nothing to copy.
        own.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
        [(busy, _, _)] = own.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
    if busy:
        empty_log_soon(RETRY_DELAY)
