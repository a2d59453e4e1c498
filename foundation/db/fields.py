"""Model fields for data that must move between SQLite and PostgreSQL unchanged.

Use them for anything that comes from a user, a file or a service, with Django's big integer fields
for such numbers. Django's own `CharField` is for choices, hashes and tokens.
"""

import json
from typing import Any

from django.db import models
from django.db.models.functions import MD5, Cast


class _ByteOrder:
    def db_parameters(self, connection: Any) -> dict[str, Any]:
        parameters = super().db_parameters(connection)  # type: ignore[misc]
        # Not `db_collation`, since SQLite has no collation of this name. It sorts by bytes anyway.
        return parameters | {"collation": "C"} if _is_postgres(connection) else parameters


class TextField(_ByteOrder, models.TextField):
    """Text of any length that sorts by its bytes, so exports have one order in every locale."""


class JSONField(_ByteOrder, models.JSONField):
    """JSON stored as text. PostgreSQL's `jsonb` reorders keys, rewrites floats and rejects NUL."""

    def db_type(self, connection: Any) -> str:
        return "text"

    def db_check(self, connection: Any) -> str | None:
        if _is_postgres(connection):
            return f'"{self.column}" IS NULL OR "{self.column}"::json IS NOT NULL'
        return super().db_check(connection)

    def get_db_prep_value(self, value: Any, connection: Any, prepared: bool = False) -> str:
        return json.dumps(value, cls=self.encoder)

    def get_transform(self, name: str) -> Any:
        """A lookup such as `arguments__turn` needs real JSON."""
        transform = super().get_transform(name)
        return lambda column: transform(Cast(column, models.JSONField()))


class URLIndex(models.Index):
    """An index that starts with a URL. PostgreSQL's B-tree rejects entries over 2,700 bytes."""

    def create_sql(self, model: Any, schema_editor: Any, using: str = "", **options: Any) -> Any:
        if not _is_postgres(schema_editor.connection):
            return super().create_sql(model, schema_editor, using, **options)
        url_only = models.Index(fields=self.fields[:1], name=self.name)
        return url_only.create_sql(model, schema_editor, " USING hash", **options)


class URLUniqueConstraint(models.UniqueConstraint):
    """For the same reason, PostgreSQL indexes a hash of the column `file`."""

    def create_sql(self, model: Any, schema_editor: Any) -> Any:
        if not _is_postgres(schema_editor.connection):
            return super().create_sql(model, schema_editor)
        columns = [MD5(name) if name == "file" else models.F(name) for name in self.fields]
        hashed = models.UniqueConstraint(*columns, name=self.name, condition=self.condition)
        return hashed.create_sql(model, schema_editor)


def _is_postgres(connection: Any) -> bool:
    return connection.vendor == "postgresql"
