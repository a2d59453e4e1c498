"""A B-tree takes no row over 2,700 bytes, and an image's `file` may be a longer URL."""

from typing import Any

from django.db.backends.postgresql import schema

URL_COLUMNS = {("corpus_place", "file"), ("corpus_entry", "file")}


def _is_url(model: Any, field: Any) -> bool:
    return (model._meta.db_table, field.column) in URL_COLUMNS


class DatabaseSchemaEditor(schema.DatabaseSchemaEditor):
    def _create_index_sql(self, model: Any, *, fields: Any = None, **options: Any) -> Any:
        if fields and _is_url(model, fields[0]):
            fields, options = fields[:1], {"name": options["name"], "using": " USING hash"}
        return super()._create_index_sql(model, fields=fields, **options)

    def _unique_sql(self, model: Any, fields: Any, name: str, **options: Any) -> Any:
        if not any(_is_url(model, field) for field in fields):
            return super()._unique_sql(model, fields, name, **options)
        self.deferred_sql.append(self._create_unique_sql(model, fields, name, **options))
        return None

    def _create_unique_sql(self, model: Any, fields: Any, name: Any = None, **options: Any) -> Any:
        if not any(_is_url(model, field) for field in fields):
            return super()._create_unique_sql(model, fields, name, **options)
        columns = (f'md5("{f.column}")' if _is_url(model, f) else f'"{f.column}"' for f in fields)
        index = f'CREATE UNIQUE INDEX "{name}" ON "{model._meta.db_table}" ({", ".join(columns)})'
        return index + self._index_condition_sql(options.get("condition"))
