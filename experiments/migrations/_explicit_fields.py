"""SQLite ignores these changes. facetally.0003_postgresql_columns applies them to PostgreSQL.

They are part of 0003_hide_left_out_copies, because SQLite checks every
foreign key in the database after each migration.
"""

from django.db import models
from django.db.migrations import AlterField

from foundation.db import fields

CHANGES = [
    AlterField(
        "experiment",
        "changes",
        models.BigIntegerField(default=0, help_text="Counts changes to the data."),
    ),
    AlterField("group", "arm", fields.TextField()),
    AlterField(
        "group",
        "loads",
        fields.JSONField(help_text="Active and finished participants per stimulus."),
    ),
    AlterField(
        "group", "raters", fields.JSONField(help_text="Finished participants per stimulus.")
    ),
    AlterField("participant", "arm", fields.TextField()),
    AlterField(
        "participant",
        "counts_before",
        fields.JSONField(help_text="The arms' counts, for a refill draw.", null=True),
    ),
    AlterField(
        "participant",
        "shown_at",
        models.DateTimeField(help_text="When the current step was shown.", null=True),
    ),
    AlterField("response", "answers", fields.JSONField()),
    AlterField("response", "step", fields.TextField()),
    AlterField("trial", "filler", fields.TextField(blank=True)),
    AlterField(
        "upload",
        "changed",
        models.BooleanField(default=False, help_text="Uploaded after its step was answered."),
    ),
    AlterField("upload", "fingerprint", fields.TextField(help_text="A perceptual hash.")),
    AlterField("upload", "format", fields.TextField()),
    AlterField("upload", "method", fields.TextField()),
    AlterField(
        "upload",
        "original_sha256",
        models.CharField(
            blank=True, db_index=True, help_text="SHA-256 of the original, if known.", max_length=64
        ),
    ),
    AlterField("upload", "question", fields.TextField()),
    AlterField(
        "upload",
        "sha256",
        models.CharField(db_index=True, help_text="SHA-256 of the stored JPEG.", max_length=64),
    ),
    AlterField("upload", "stored_name", fields.TextField()),
    AlterField(
        "upload", "subject", fields.TextField(blank=True, help_text="What they were asked to find.")
    ),
]
