"""Give every PostgreSQL column the type that its field declares.

Release 0.1.0 had its own backend, which made all text and JSON `text COLLATE "C"` and all integers
`bigint`, in Django's tables too. A new database starts from the stock backend's types instead.
Both end with the same schema. PostgreSQL rewrites a table only if a type really changes.
"""

from typing import Any

from django.db import migrations
from django.db.migrations.recorder import MigrationRecorder

from facetally.migrations._explicit_fields import CHANGES
from foundation.db import fields
from foundation.migrations import StateOnly

AFFECTED_TYPES = ("text", "varchar", "smallint", "integer", "bigint")


def convert(apps: Any, schema_editor: Any) -> None:
    connection = schema_editor.connection
    if connection.vendor != "postgresql":
        return
    # Text in byte order needs no second index for LIKE, and no query uses LIKE on a hash or token.
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT tablename, indexname FROM pg_indexes "
            "WHERE schemaname = current_schema() AND right(indexname, 5) = '_like'"
        )
        like_indexes = cursor.fetchall()
    ours = [*apps.get_models(include_auto_created=True), MigrationRecorder.Migration]
    tables = {model._meta.db_table for model in ours}
    for table, index in like_indexes:
        if table in tables:
            schema_editor.execute(f'DROP INDEX "{index}"')
    for model in ours:
        _convert_table(model, schema_editor)


def _convert_table(model: Any, schema_editor: Any) -> None:
    table, changes = model._meta.db_table, []
    for field in model._meta.local_fields:
        wanted = field.db_parameters(schema_editor.connection)
        if not wanted["type"].startswith(AFFECTED_TYPES):
            continue
        collation = f'COLLATE "{wanted["collation"]}"' if wanted.get("collation") else ""
        # Without USING, a value that does not fit stops the migration and is never truncated.
        changes.append(f'ALTER "{field.column}" TYPE {wanted["type"]} {collation}')
        if isinstance(field, fields.JSONField):
            check = f'"{table}_{field.column}_check"'
            changes.append(f"DROP CONSTRAINT IF EXISTS {check}")
            changes.append(f"ADD CONSTRAINT {check} CHECK ({wanted['check']})")
    on_urls = [
        index
        for index in (*model._meta.indexes, *model._meta.constraints)
        if isinstance(index, fields.URLIndex | fields.URLUniqueConstraint)
    ]
    for index in on_urls:
        schema_editor.execute(index.remove_sql(model, schema_editor))
    if changes:
        schema_editor.execute(f'ALTER TABLE "{table}" {", ".join(changes)}')
    for index in on_urls:
        schema_editor.execute(index.create_sql(model, schema_editor))


class Migration(migrations.Migration):
    dependencies = [
        ("analysis", "0002_forget_outdated_results"),
        ("annotation", "0002_close_non_binary_faces"),
        ("audits", "0002_explicit_fields"),
        ("auth", "0012_alter_user_first_name_max_length"),
        ("contenttypes", "0002_remove_content_type_name"),
        ("corpus", "0002_report_queue_and_left_out_images"),
        ("crowd", "0003_accounts"),
        ("experiments", "0003_hide_left_out_copies"),
        ("facetally", "0002_form_receipts"),
        ("foundation", "0002_spending_permission"),
        ("sessions", "0001_initial"),
    ]
    operations = [
        StateOnly(state_operations=CHANGES),
        migrations.RunPython(convert, migrations.RunPython.noop),
    ]
