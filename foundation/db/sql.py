"""Plain SQL, for the few paths where the ORM would cost more than the database does."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import chain
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.backends.signals import connection_created
from django.dispatch import receiver

from foundation.batches import batched

ROWS_PER_INSERT = 100
LARGE_CACHE_KB = 100_000


def is_postgres() -> bool:
    return connection.vendor == "postgresql"


@receiver(connection_created)
def replace_nul_on_postgres(connection: Any, **signal: Any) -> None:
    """PostgreSQL's text cannot hold NUL, so it becomes U+FFFD.

    The driver does it, and not a model field, because plain SQL and COPY need it too.
    """
    if connection.vendor != "postgresql":
        return
    from psycopg.types.string import StrDumperUnknown

    class TextWithoutNul(StrDumperUnknown):
        def dump(self, obj: str) -> Any:
            return super().dump(obj.replace("\0", "\ufffd"))

    connection.connection.adapters.register_dumper(str, TextWithoutNul)


def run_sql(sql: str, *parameters: Any) -> list[tuple[Any, ...]]:
    database = connections[DEFAULT_DB_ALIAS]
    if database.vendor == "sqlite" and not (database.execute_wrappers or database.queries_logged):
        # Django's cursor costs more than SQLite takes for a lookup by key.
        database.ensure_connection()
        database.validate_no_broken_transaction()
        with database.wrap_database_errors:
            return database.connection.execute(_with_question_marks(sql), parameters).fetchall()
    with database.cursor() as cursor:
        cursor.execute(sql, parameters)
        return cursor.fetchall() if cursor.description else []


def run_many(sql: str, rows: Iterable[Sequence[Any]]) -> None:
    """One statement, once for each row of parameters."""
    if rows := list(rows):
        with connection.cursor() as cursor:
            cursor.executemany(sql, rows)


@lru_cache(maxsize=256)
def _with_question_marks(sql: str) -> str:
    return "%".join(part.replace("%s", "?") for part in sql.split("%%"))


def insert_rows(into: str, rows: Sequence[Sequence[Any]]) -> None:
    """`into` is a table and its columns. An error must be left to end the transaction."""
    # Without OR FAIL, SQLite copies each changed page so that it can undo this one statement.
    insert = "INSERT" if is_postgres() else "INSERT OR FAIL"
    for batch in batched(rows, ROWS_PER_INSERT):
        values = ", ".join([f"({', '.join(['%s'] * len(batch[0]))})"] * len(batch))
        run_sql(f"{insert} INTO {into} VALUES {values}", *chain.from_iterable(batch))


@contextmanager
def large_cache() -> Iterator[None]:
    """For scattered writes to a large index. With its default 2 MB, SQLite reads a page per row."""
    if is_postgres():
        yield
        return
    [(usual,)] = run_sql("PRAGMA cache_size")
    run_sql(f"PRAGMA cache_size = -{LARGE_CACHE_KB}")
    try:
        yield
    finally:
        connection.connection.execute(f"PRAGMA cache_size = {usual}")
