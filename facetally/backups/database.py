"""Copy rows between the configured database and a SQLite file, the format of a backup."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

from django.apps import apps
from django.db import DatabaseError, connection, connections, models, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.sqlite3.base import DatabaseWrapper
from django.db.migrations.executor import MigrationExecutor

from foundation.db.transactions import read_snapshot
from foundation.errors import UserError
from foundation.files import data_folder

ALIAS = "backup"
ROWS_PER_BATCH = 2000
SESSIONS = "django_session"
"""Left out, so that a backup signs nobody in."""
NOT_DATA = {
    "auth.Permission",
    "contenttypes.ContentType",
    "sessions.Session",
    "foundation.Heartbeat",
    "foundation.Job",
    "foundation.Project",
    "foundation.SignInAttempt",
    "foundation.SignInLink",
}
"""What a new installation may hold before anyone has used it."""

Model = type[models.Model]


def is_empty() -> bool:
    ours = (model for model in _models() if model._meta.label not in NOT_DATA)
    return not any(model._base_manager.exists() for model in ours)


def snapshot(path: Path) -> None:
    """The database at one instant. This blocks no writer."""
    if connection.vendor != "sqlite":
        _copy_out(path)
        return
    # Unlike a copy of the pages, this carries over no trace of deleted rows.
    with closing(sqlite3.connect(connection.settings_dict["NAME"], timeout=20)) as live:
        live.execute("VACUUM INTO ?", [str(path)])
    with closing(sqlite3.connect(path, isolation_level=None)) as copy:
        copy.executescript(f"PRAGMA secure_delete=ON; DELETE FROM {SESSIONS}")


@contextmanager
def open_file(path: Path) -> Iterator[BaseDatabaseWrapper]:
    """The file, for querysets `using(ALIAS)`."""
    wanted = {"ENGINE": "django.db.backends.sqlite3", "NAME": str(path)}
    complete = connections.configure_settings({"default": wanted})["default"]
    connections[ALIAS] = file = DatabaseWrapper(complete, ALIAS)
    try:
        yield file
    finally:
        file.close()
        del connections[ALIAS]


def migrate_file(path: Path, name: str) -> None:
    """Check the file, and migrate it if an earlier release made it."""
    try:
        with open_file(path) as file:
            if problems := find_damage(file):
                raise DatabaseError(problems[0])
            executor = MigrationExecutor(file)
            data_folder.reject_newer_release(name, executor.loader)
            executor.migrate(executor.loader.graph.leaf_nodes())
    except DatabaseError as error:
        raise UserError(f"The database in {name} cannot be used: {error}.") from error


def find_damage(sqlite: BaseDatabaseWrapper) -> list[str]:
    with sqlite.cursor() as cursor:
        found = [row[0] for row in cursor.execute("PRAGMA quick_check(3)") if row[0] != "ok"]
        dangling = cursor.execute("PRAGMA foreign_key_check").fetchmany(3)
    return found + [f"a row of {row[0]} refers to no row of {row[2]}" for row in dangling]


def load(path: Path) -> None:
    """Replace every row by those of an up-to-date file. Call it inside a transaction."""
    with closing(sqlite3.connect(path)) as file, connection.cursor() as cursor:
        for model in reversed(_models()):
            cursor.execute(f"DELETE FROM {_table(model)}")
        last_ids = dict(file.execute("SELECT name, seq FROM sqlite_sequence"))
        for model in _models():
            _insert(connection, model, file.execute(_select(model)))
            _set_last_id(connection, model, last_ids.get(model._meta.db_table, 0))


@cache
def _empty_file() -> bytes:
    with data_folder.scratch_folder() as scratch:
        migrate_file(path := scratch / "empty", "a new backup")
        return path.read_bytes()


def _copy_out(path: Path) -> None:
    path.write_bytes(_empty_file())
    with (
        open_file(path) as file,
        read_snapshot(),
        transaction.atomic(ALIAS),
        connection.cursor() as cursor,
    ):
        for model in _models():
            if model._meta.db_table != SESSIONS:
                _insert(file, model, _rows_for(file, model))
            if _has_auto_id(model):
                cursor.execute(
                    "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))",
                    [_table(model), model._meta.pk.column],
                )
                _set_last_id(file, model, cursor.fetchone()[0] or 0)


def _rows_for(file: BaseDatabaseWrapper, model: Model) -> Iterator[list[Any]]:
    to_text = file.ops.adapt_datetimefield_value
    with connection.chunked_cursor() as cursor:
        cursor.execute(_select(model))
        while rows := cursor.fetchmany(ROWS_PER_BATCH):
            for row in rows:
                yield [to_text(cell) if isinstance(cell, datetime) else cell for cell in row]


def _insert(target: BaseDatabaseWrapper, model: Model, rows: Iterable[Any]) -> None:
    """`rows` hold values as SQLite stores them, which PostgreSQL reads as they are."""
    into = f"{_table(model)} ({_columns(model)})"
    with target.cursor() as cursor, target.wrap_database_errors:
        if target.vendor == "sqlite":
            marks = ", ".join("?" for _ in model._meta.local_concrete_fields)
            target.connection.executemany(f"INSERT INTO {into} VALUES ({marks})", rows)
            return
        with cursor.copy(f"COPY {into} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)


def _set_last_id(target: BaseDatabaseWrapper, model: Model, last: int) -> None:
    """The id of an erased row must never be reused: a page may still be showing it."""
    if not (last and _has_auto_id(model)):
        return
    with target.cursor() as cursor:
        if target.vendor == "sqlite":
            table = model._meta.db_table
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
            cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [table, last])
        else:
            cursor.execute(
                "SELECT setval(pg_get_serial_sequence(%s, %s), %s)",
                [_table(model), model._meta.pk.column, last],
            )


def _has_auto_id(model: Model) -> bool:
    return isinstance(model._meta.pk, models.AutoField)


def _models() -> list[Model]:
    """Parents before children. In any other order, SQLite scans tables for each row."""
    seen: set[Model] = set()

    def after_parents(model: Model) -> Iterator[Model]:
        if model not in seen:
            seen.add(model)
            for field in model._meta.local_concrete_fields:
                if isinstance(field, models.ForeignKey):
                    yield from after_parents(field.related_model)
            yield model

    tables = (
        model for model in apps.get_models(include_auto_created=True) if not model._meta.proxy
    )
    return [model for table in tables for model in after_parents(table)]


def _select(model: Model) -> str:
    return f'SELECT {_columns(model)} FROM {_table(model)} ORDER BY "{model._meta.pk.column}"'


def _table(model: Model) -> str:
    return f'"{model._meta.db_table}"'


def _columns(model: Model) -> str:
    return ", ".join(f'"{field.column}"' for field in model._meta.local_concrete_fields)
