"""Transactions, with the same guarantees on SQLite and on PostgreSQL.

`writing()` holds a global write lock, shared by all processes. On PostgreSQL, work that must not
queue (`row_locking_transaction`) locks only the rows that it uses, and never waits for one. So only
the holder of the write lock can be waiting for a row, and nothing deadlocks.
"""

import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, TypeVar

from django.db import connection, transaction
from django.db.models import Model, QuerySet

from foundation.db.sql import is_postgres, run_sql

T = TypeVar("T")
M = TypeVar("M", bound=Model)

MAX_TRIES = 6
PAUSE_SECONDS = 0.004
LANES = 256
# The first halves of our keys for PostgreSQL's advisory locks.
WRITE_LOCK, LANE_LOCK, MIGRATION_LOCK = range(0x46540001, 0x46540004)


@dataclass
class _Transaction:
    has_write_lock: bool
    lane: int = 0


class _RowLockedError(Exception):
    """A row that the work needs is locked."""


class _NeedsWriteLockError(Exception):
    """The work called `writing()`."""


# SQLite's own waiting is a sleep-and-retry that starves unlucky threads; this lock queues them.
_write_lock = threading.RLock()
_current = ContextVar[_Transaction | None]("transaction", default=None)
"""Set on PostgreSQL only."""


@contextmanager
def writing() -> Iterator[None]:
    """A transaction that holds the global write lock. Keep it short.

    `row_locking_transaction` can still write jobs, coders, labels and slots. Read those through
    `select_for_update` if what you write depends on them.
    """
    if not is_postgres():
        with _write_lock, transaction.atomic():
            yield
    elif (current := _current.get()) is None:
        with _begin(has_write_lock=True):
            run_sql("SELECT pg_advisory_xact_lock(%s, 0)", WRITE_LOCK)
            yield
    elif current.has_write_lock:
        with transaction.atomic():
            yield
    else:
        raise _NeedsWriteLockError


def row_locking_transaction(work: Callable[[], T]) -> T:
    """Run `work` in a transaction that locks only the rows which it asks for.

    If a row is locked, the work is rolled back and retried, finally under `writing()`. So it must
    change nothing outside the database.
    """
    if is_postgres() and _current.get() is None:
        for attempt in range(MAX_TRIES):
            try:
                with _begin(has_write_lock=False):
                    return work()
            except _RowLockedError:
                time.sleep(random.uniform(0, PAUSE_SECONDS * 2**attempt))
            except _NeedsWriteLockError:
                break
    with writing():
        return work()


def reconnect_if_lost() -> None:
    """Django does this only between requests, and a worker process must outlive a restart too."""
    is_idle = connection.connection is not None and not connection.in_atomic_block
    if is_idle and is_postgres() and connection.connection.closed:
        connection.close()


@contextmanager
def single_row_write() -> Iterator[None]:
    """For a single statement on a single row, which on PostgreSQL needs no write lock."""
    if is_postgres():
        reconnect_if_lost()
        yield
    else:
        with writing():
            yield


@contextmanager
def _begin(*, has_write_lock: bool) -> Iterator[None]:
    reconnect_if_lost()
    # In this order, so that what runs on commit starts a transaction of its own.
    with transaction.atomic():
        token = _current.set(_Transaction(has_write_lock))
        try:
            yield
        finally:
            _current.reset(token)


def run_locking(sql: str, of: str, *parameters: Any, or_none: bool = False) -> list[Any]:
    """A SELECT whose rows, in the tables named by `of`, stay locked until the transaction ends.

    Rows that others have locked are skipped. If that leaves none, `writing()` waits for them, and a
    `row_locking_transaction` is retried, unless `or_none` says that an empty result will do.
    """
    if (current := _current.get()) is None:
        return run_sql(sql, *parameters)
    locking = f"{sql} FOR NO KEY UPDATE OF {of}"
    if rows := run_sql(f"{locking} SKIP LOCKED", *parameters):
        return rows
    if current.has_write_lock:
        return run_sql(locking, *parameters)
    if not or_none and run_sql(sql, *parameters):
        raise _RowLockedError
    return []


def select_for_update(rows: QuerySet[M]) -> QuerySet[M]:
    """Lock these rows as they are read. A `row_locking_transaction` skips those already locked."""
    if (current := _current.get()) is None:
        return rows
    return rows.select_for_update(skip_locked=not current.has_write_lock, of=["self"], no_key=True)


def lock(rows: QuerySet[Any]) -> None:
    """Within `writing()`, wait until these rows are free, and lock them."""
    if _current.get():
        list(select_for_update(rows).values_list("pk"))


def acquire_lane() -> int:
    """A number that no other open transaction has. A total with a row per lane never blocks."""
    current = _current.get()
    if current is None or current.has_write_lock:
        return 0
    if not current.lane:
        sql = "SELECT n FROM generate_series(1, %s) n WHERE pg_try_advisory_xact_lock(%s, n)"
        if not (free := run_sql(f"{sql} LIMIT 1", LANES, LANE_LOCK)):
            raise _RowLockedError
        [(current.lane,)] = free
    return current.lane


@contextmanager
def read_snapshot() -> Iterator[None]:
    """A consistent snapshot to read from, which blocks no writer."""
    if connection.in_atomic_block:
        yield
    elif is_postgres():
        with transaction.atomic():
            run_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield
    else:
        run_sql("BEGIN")  # `atomic` would take the write lock.
        try:
            yield
        finally:
            run_sql("ROLLBACK")


@contextmanager
def migration_lock() -> Iterator[None]:
    """Let one machine migrate at a time. Machines share no file that they could lock."""
    if not is_postgres():
        yield
        return
    while not run_sql("SELECT pg_try_advisory_lock(%s, 0)", MIGRATION_LOCK)[0][0]:
        time.sleep(0.2)
    try:
        yield
    finally:
        run_sql("SELECT pg_advisory_unlock(%s, 0)", MIGRATION_LOCK)
