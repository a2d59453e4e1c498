"""Transactions, with the same guarantees on SQLite and on PostgreSQL.

`writing()` takes turns with every other `writing()`, in any process. On PostgreSQL, work that
must not queue (`side_by_side`) locks the rows that it uses instead, and never waits for one.
So only the transaction whose turn it is can be waiting for a row, and nothing can deadlock.
"""

import random
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection, connections, transaction
from django.db.models import Model, QuerySet

from foundation import read_ahead

T = TypeVar("T")
M = TypeVar("M", bound=Model)

TRIES = 6
PAUSE_SECONDS = 0.004
LANES = 256
ROWS_AN_INSERT = 100
LARGE_CACHE_KB = 100_000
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


def is_postgres() -> bool:
    return connection.vendor == "postgresql"


@contextmanager
def writing() -> Iterator[None]:
    """A transaction that has the database to itself. Keep it short.

    But for the rows that `side_by_side` writes (jobs, coders, labels and slots): read those
    through `locked` if what you write depends on them.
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


def side_by_side(work: Callable[[], T]) -> T:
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


@contextmanager
def one_row() -> Iterator[None]:
    """For a single statement on a single row, which on PostgreSQL needs no turn."""
    if is_postgres():
        yield
    else:
        with writing():
            yield


@contextmanager
def _begin(*, has_turn: bool) -> Iterator[None]:
    # In this order, so that what runs on commit starts a transaction of its own.
    with transaction.atomic():
        token = _current.set(_Transaction(has_turn))
        try:
            yield
        finally:
            _current.reset(token)


def run_sql(sql: str, *parameters: Any) -> list[tuple[Any, ...]]:
    database = connections[DEFAULT_DB_ALIAS]
    if database.vendor == "sqlite" and not (database.execute_wrappers or database.queries_logged):
        # Django's cursor costs more than SQLite takes for a statement that goes by a key.
        database.ensure_connection()
        database.validate_no_broken_transaction()
        with database.wrap_database_errors:
            return database.connection.execute(_with_question_marks(sql), parameters).fetchall()
    with database.cursor() as cursor:
        cursor.execute(sql, parameters)
        return cursor.fetchall() if cursor.description else []


@lru_cache(maxsize=256)
def _with_question_marks(sql: str) -> str:
    return "%".join(part.replace("%s", "?") for part in sql.split("%%"))


def insert_rows(into: str, rows: Sequence[Sequence[Any]]) -> None:
    """`into` is a table and its columns. An error must be left to end the transaction."""
    # Or SQLite would copy each page that a statement changes, to be able to undo that one alone.
    insert = "INSERT" if is_postgres() else "INSERT OR FAIL"
    for start in range(0, len(rows), ROWS_AN_INSERT):
        some = rows[start : start + ROWS_AN_INSERT]
        values = ", ".join([f"({', '.join(['%s'] * len(some[0]))})"] * len(some))
        run_sql(f"{insert} INTO {into} VALUES {values}", *chain.from_iterable(some))


def as_stored(query: QuerySet[Any, Any], *, large: bool) -> Iterator[Any]:
    """Its rows without the ORM's conversion of each cell, which costs as much as the query."""
    compiler = query.query.get_compiler(query.db)
    # Another process could not see a transaction's own writes, nor share its snapshot.
    if large and not is_postgres() and not _in_sqlite_transaction():
        sql, parameters = compiler.as_sql()
        file = connection.settings_dict["NAME"]
        return chain.from_iterable(read_ahead.chunks(file, _with_question_marks(sql), parameters))
    return chain.from_iterable(compiler.execute_sql(chunked_fetch=True, chunk_size=500) or ())


def _in_sqlite_transaction() -> bool:
    connection.ensure_connection()
    return connection.connection.in_transaction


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
def large_cache() -> Iterator[None]:
    """For writing all over a large index. With its usual 2 MB, SQLite rereads a page a row."""
    if is_postgres():
        yield
        return
    [(usual,)] = run_sql("PRAGMA cache_size")
    run_sql(f"PRAGMA cache_size = -{LARGE_CACHE_KB}")
    try:
        yield
    finally:
        connection.connection.execute(f"PRAGMA cache_size = {usual}")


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
