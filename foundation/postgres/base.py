"""Whatever one machine accepts, several must too, and give back unchanged.

So, as in SQLite: text has no length limit and sorts by its bytes, whole numbers have 64 bits,
and JSON is kept as text, because `jsonb` would reorder a table's columns and rewrite its floats.
"""

import json
from typing import Any

from django.db.backends.postgresql import base, operations
from psycopg.abc import Buffer
from psycopg.types.string import StrDumperUnknown

from foundation.postgres.schema import DatabaseSchemaEditor

TEXTS = ["CharField", "SlugField", "TextField", "JSONField"]
WHOLE_NUMBERS = [
    "IntegerField",
    "SmallIntegerField",
    "PositiveIntegerField",
    "PositiveSmallIntegerField",
]


class TextWithoutNul(StrDumperUnknown):
    """PostgreSQL's text cannot hold NUL. It becomes the replacement character, in a query too."""

    def dump(self, obj: str) -> Buffer | None:
        return super().dump(obj.replace("\0", "\ufffd"))


class DatabaseOperations(operations.DatabaseOperations):
    compiler_module = "foundation.postgres.compiler"

    def integer_field_range(self, internal_type: Any) -> tuple[int, int]:
        return 0 if internal_type.startswith("Positive") else -(2**63), 2**63 - 1

    def adapt_integerfield_value(self, value: Any, internal_type: Any) -> Any:
        return value

    def adapt_json_value(self, value: Any, encoder: Any) -> str:
        return json.dumps(value, cls=encoder)


class DatabaseWrapper(base.DatabaseWrapper):
    ops_class = DatabaseOperations
    SchemaEditorClass = DatabaseSchemaEditor
    data_types = {
        **base.DatabaseWrapper.data_types,
        **dict.fromkeys(TEXTS, "text"),
        **dict.fromkeys(WHOLE_NUMBERS, "bigint"),
    }
    data_types_suffix = {
        **base.DatabaseWrapper.data_types_suffix,
        **dict.fromkeys(TEXTS, 'COLLATE "C"'),
    }
    data_type_check_constraints = {
        **base.DatabaseWrapper.data_type_check_constraints,
        "JSONField": '"%(column)s" IS NULL OR "%(column)s"::json IS NOT NULL',
    }

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        connection = super().get_new_connection(conn_params)
        connection.adapters.register_dumper(str, TextWithoutNul)
        return connection

    def close_if_health_check_failed(self) -> None:
        """Django checks at the start of a request only, and a worker outlives a restart too."""
        if self.connection is not None and self.connection.closed and not self.in_atomic_block:
            self.close()
        super().close_if_health_check_failed()
