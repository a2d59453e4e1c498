"""SQLite ignores these changes. facetally.0003_postgresql_columns applies them to PostgreSQL.

They are part of 0002_close_non_binary_faces, because SQLite checks every
foreign key in the database after each migration.
"""

from django.db import models
from django.db.migrations import AlterField

from foundation.db import fields

CHANGES = [
    AlterField(
        "coder",
        "last_label_id",
        models.BigIntegerField(help_text="The label that undo reopens.", null=True),
    ),
    AlterField("import", "by", fields.TextField()),
    AlterField("import", "file", fields.TextField()),
    AlterField(
        "import",
        "reading",
        fields.JSONField(help_text="The columns, recodings and assumed answers used."),
    ),
    AlterField(
        "importedlabel",
        "rejected",
        models.BooleanField(help_text="Excluded, regardless of its coder's status."),
    ),
    AlterField("item", "state", fields.TextField(default="open")),
    AlterField("knownface", "feedback", fields.TextField(blank=True)),
    AlterField("knownface", "gender", fields.TextField(blank=True)),
    AlterField(
        "knownface",
        "rank",
        models.PositiveIntegerField(help_text="Table order for practice, otherwise random."),
    ),
    AlterField("label", "answers", fields.JSONField(null=True)),
    AlterField("label", "kind", fields.TextField(default="none")),
    AlterField("label", "milliseconds", models.PositiveBigIntegerField(null=True)),
    AlterField("label", "revision", models.PositiveBigIntegerField(default=0)),
    AlterField("label", "status", fields.TextField()),
    AlterField(
        "machinecoder",
        "calibration",
        fields.JSONField(help_text="Without one, it gives no ages.", null=True),
    ),
    AlterField(
        "machinecoder",
        "imported",
        fields.TextField(blank=True, help_text="What its last import did."),
    ),
    AlterField("machinecoder", "name", fields.TextField()),
    AlterField("machinelabel", "gender", fields.TextField(blank=True)),
    AlterField("pool", "places", models.PositiveSmallIntegerField(help_text="Slots per face.")),
    AlterField(
        "practiceanswer",
        "answers",
        fields.JSONField(help_text="Null if skipped or reported.", null=True),
    ),
    AlterField("review", "by", fields.TextField()),
    AlterField(
        "review",
        "faces",
        fields.JSONField(help_text="A detected face that is missing here is a false detection."),
    ),
    AlterField(
        "review",
        "persons",
        fields.JSONField(help_text="Null if nobody had looked for them.", null=True),
    ),
    AlterField("revision", "answers", fields.JSONField(null=True)),
    AlterField("revision", "kind", fields.TextField()),
    AlterField("revision", "milliseconds", models.PositiveBigIntegerField(null=True)),
    AlterField("revision", "number", models.PositiveBigIntegerField()),
    AlterField(
        "revision", "request", fields.TextField(help_text="Chosen by the page; a retry repeats it.")
    ),
    AlterField("tally", "key", fields.TextField()),
]
