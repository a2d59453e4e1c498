"""SQLite ignores these changes. facetally.0003_postgresql_columns applies them to PostgreSQL.

They are part of 0002_forget_outdated_results, because SQLite checks every
foreign key in the database after each migration.
"""

from django.db import models
from django.db.migrations import AlterField

import analysis.models
from foundation.db import fields

CHANGES = [
    AlterField(
        "run",
        "answered",
        models.PositiveIntegerField(default=0, help_text="`asked` when the work began."),
    ),
    AlterField("run", "asked_version", fields.TextField(blank=True)),
    AlterField(
        "run",
        "edition",
        models.PositiveIntegerField(default=0, help_text="Only this edition may be stored."),
    ),
    AlterField("run", "key", fields.TextField(help_text="SHA-256 of the kind, study and request.")),
    AlterField("run", "kind", fields.TextField()),
    AlterField(
        "run", "order", fields.JSONField(help_text="The request's files, columns and options.")
    ),
    AlterField("run", "outcome_json", fields.TextField(default="{}")),
    AlterField("run", "progress", fields.JSONField(default=dict)),
    AlterField(
        "run",
        "version",
        fields.TextField(blank=True, help_text="The version of the data that was read."),
    ),
    AlterField("upload", "name", fields.TextField()),
    AlterField("upload", "stored_name", fields.TextField(default=analysis.models.new_stored_name)),
]
