"""SQLite ignores these changes. facetally.0003_postgresql_columns applies them to PostgreSQL.

They are part of 0002_spending_permission, because SQLite checks every
foreign key in the database after each migration.
"""

from django.db import models
from django.db.migrations import AlterField

from foundation.db import fields

CHANGES = [
    AlterField("auditevent", "action", fields.TextField()),
    AlterField("auditevent", "by", fields.TextField()),
    AlterField("auditevent", "detail", fields.TextField(blank=True)),
    AlterField("auditevent", "subject", fields.TextField()),
    AlterField("invitation", "note", fields.TextField(blank=True, help_text="Who it is for.")),
    AlterField("job", "arguments", fields.JSONField()),
    AlterField("job", "error", fields.TextField(blank=True)),
    AlterField("job", "key", fields.TextField()),
    AlterField("job", "kind", fields.TextField()),
    AlterField("project", "name", fields.TextField(max_length=100)),
    AlterField(
        "researcher",
        "may_spend",
        models.BooleanField(
            db_default=False,
            default=False,
            help_text="Granted by the first owner, who always has it.",
        ),
    ),
    AlterField(
        "signinattempt",
        "key",
        models.CharField(help_text="A keyed hash of the account or address tried.", max_length=64),
    ),
]
