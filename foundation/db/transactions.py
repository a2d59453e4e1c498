"""Transactions, with the same guarantees on SQLite and on PostgreSQL.

`writing()` takes turns with every other `writing()`, in any process. On PostgreSQL, work that
must not queue (`row_locking_transaction`) locks the rows that it uses instead, and never waits
for one. So only the transaction whose turn it is can be waiting for a row, and nothing deadlocks.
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

TRIES = 6
PAUSE_SECONDS = 0.004
LANES = 256
# The first halves of our keys for PostgreSQL's advisory locks.
TURN_LOCK, LANE_LOCK, MIGRATION_LOCK = range(0x46540001, 0x46540004)


@dataclass
class _Transaction:
    has_turn: bool
    lane: int = 0


class _Taken(Exception):
    """A row that the work needs is locked."""


class _NeedsTurn(Exception):
    """The work called `writing()`."""


# SQLite's own waiting is a sleep-and-retry that starves unlucky threads; this lock queues them.
_write_lock = threading.RLock()
_current = ContextVar[_Transaction | None]("transaction", default=None)
"""Set on PostgreSQL only."""


@contextmanager
def writing() -> Iterator[None]:
    """A transaction that has the database to itself. Keep it short.

    But for the rows that `row_locking_transaction` writes (jobs, coders, labels and slots): read
    those through `locked` if what you write depends on them.
    """
    if not is_postgres():
        with _write_lock, transaction.atomic():
            yield
    elif (current := _current.get()) is None:
        with _begin(has_turn=True):
            run_sql("SELECT pg_advisory_xact_lock(%s, 0)", TURN_LOCK)
            yield
    elif current.has_turn:
        with transaction.atomic():
            yield
    else:
        raise _NeedsTurn


def row_locking_transaction(work: Callable[[], T]) -> T:
    """Run `work` in a transaction that locks only the rows which it asks for.

    If one is taken, it is rolled back and run again, and in the end as a `writing()`. So it must
    change nothing outside the database.
    """
    if is_postgres() and _current.get() is None:
        for attempt in range(TRIES):
            try:
                with _begin(has_turn=False):
                    return work()
            except _Taken:
                time.sleep(random.uniform(0, PAUSE_SECONDS * 2**attempt))
            except _NeedsTurn:
                break
    with writing():
        return work()


def reconnect_if_lost() -> None:
    """Django does this only between requests, and a worker process must outlive a restart too."""
    is_idle = connection.connection is not None and not connection.in_atomic_block
    if is_idle and is_postgres() and connection.connection.closed:
        connection.close()


@contextmanager
def one_row() -> Iterator[None]:
    """For a single statement on a single row, which on PostgreSQL needs no turn."""
    if is_postgres():
        reconnect_if_lost()
        yield
    else:
        with writing():
            yield


@contextmanager
def _begin(*, has_turn: bool) -> Iterator[None]:
    reconnect_if_lost()
    # In this order, so that what runs on commit starts a transaction of its own.
    with transaction.atomic():
        token = _current.set(_Transaction(has_turn))
        try:
            yield
        finally:
            _current.reset(token)


def run_locking(sql: str, of: str, *parameters: Any, or_none: bool = False) -> list[Any]:
    """A SELECT whose rows, in the tables named by `of`, stay ours until the transaction ends.

    Locked rows are passed over. If that leaves none, `writing()` waits for them, and work that
    is side by side starts again, unless `or_none` says that it can do without.
    """
    if (current := _current.get()) is None:
        return run_sql(sql, *parameters)
    locking = f"{sql} FOR NO KEY UPDATE OF {of}"
    if rows := run_sql(f"{locking} SKIP LOCKED", *parameters):
        return rows
    if current.has_turn:
        return run_sql(locking, *parameters)
    if not or_none and run_sql(sql, *parameters):
        raise _Taken
    return []


def locked(rows: QuerySet[M]) -> QuerySet[M]:
    """These rows stay ours from when they are read. Side by side, locked ones are passed over."""
    if (current := _current.get()) is None:
        return rows
    return rows.select_for_update(skip_locked=not current.has_turn, of=["self"], no_key=True)


def lock(rows: QuerySet[Any]) -> None:
    """Within `writing()`: wait for whoever is at work on these rows, and keep others off them."""
    if _current.get():
        list(locked(rows).values_list("pk"))


def lane() -> int:
    """A number that no other open transaction has. A total kept by lane is never waited for."""
    current = _current.get()
    if current is None or current.has_turn:
        return 0
    if not current.lane:
        sql = "SELECT n FROM generate_series(1, %s) n WHERE pg_try_advisory_xact_lock(%s, n)"
        if not (free := run_sql(f"{sql} LIMIT 1", LANES, LANE_LOCK)):
            raise _Taken
        [(current.lane,)] = free
    return current.lane


@contextmanager
def one_moment() -> Iterator[None]:
    """A snapshot to read from, which keeps no writer waiting."""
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
def migrating() -> Iterator[None]:
    """Machines that start together take turns. They share no file to lock."""
    if not is_postgres():
        yield
        return
    while not run_sql("SELECT pg_try_advisory_lock(%s, 0)", MIGRATION_LOCK)[0][0]:
        time.sleep(0.2)
    try:
        yield
    finally:
        run_sql("SELECT pg_advisory_unlock(%s, 0)", MIGRATION_LOCK)
