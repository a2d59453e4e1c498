"""Make sure that deleted rows are not left readable in SQLite's file or write-ahead log."""

import secrets
import sqlite3
from contextlib import closing
from typing import Any

from django.db import connection
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created
from django.dispatch import receiver

from foundation import jobs
from foundation.db.sql import is_postgres

RETRY_SECONDS = 2


@receiver(connection_created)
def enable_secure_delete(connection: BaseDatabaseWrapper, **signal: Any) -> None:
    """Always on, since an update also frees a row's old copy. The default varies by build."""
    if connection.vendor == "sqlite":
        connection.connection.execute("PRAGMA secure_delete=ON")


def empty_log_soon(delay_seconds: float = 0) -> None:
    # A new key, since a job that is already running may have missed the latest writes.
    empty_log.using(delay_seconds=delay_seconds).enqueue(secrets.token_hex(8))


@jobs.job("empty-log", "Emptying the database's log of erased rows", None, is_erasure=True)
def empty_log() -> None:
    """This never waits for a reader, such as a long export, since that would block every writer."""
    if is_postgres():  # Its vacuum reuses the space. See docs/several-machines.md.
        return
    with closing(sqlite3.connect(connection.settings_dict["NAME"], timeout=0, uri=True)) as file:
        # The first checkpoint blocks no writer, and leaves the second almost nothing to copy.
        file.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
        [(busy, _, _)] = file.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
    if busy:
        empty_log_soon(RETRY_SECONDS)
