"""SQLite ignores these changes. facetally.0003_postgresql_columns applies them to PostgreSQL."""

from django.db import migrations, models
from django.db.migrations import AlterField

import audits.calls.models
from foundation.db import fields
from foundation.migrations import StateOnly

CHANGES = [
    AlterField(
        "audit",
        "budget",
        models.FloatField(help_text="Not frozen, so it can be raised.", null=True),
    ),
    AlterField(
        "audit",
        "changes",
        models.PositiveBigIntegerField(default=0, help_text="Invalidates cached results."),
    ),
    AlterField("audit", "kind_name", fields.TextField()),
    AlterField(
        "audit",
        "message",
        fields.TextField(blank=True, help_text="Why it stopped, failed or is waiting."),
    ),
    AlterField("audit", "name", fields.TextField(unique=True)),
    AlterField("audit", "progress", fields.JSONField(default=dict)),
    AlterField("audit", "text", fields.TextField(help_text="The audit file, as TOML.")),
    AlterField("auditfile", "path", fields.TextField(blank=True)),
    AlterField(
        "auditfile", "reference", fields.TextField(help_text="As written in the audit file.")
    ),
    AlterField(
        "auditfile",
        "sha256",
        models.CharField(
            blank=True, help_text="SHA-256 of the stored copy, if any.", max_length=64
        ),
    ),
    AlterField("auditfile", "stored_name", fields.TextField(blank=True)),
    AlterField("batch", "file_id", fields.TextField()),
    AlterField("batch", "numbers", fields.JSONField()),
    AlterField(
        "batch",
        "remote_id",
        fields.TextField(blank=True, help_text="Empty until the server has confirmed it."),
    ),
    AlterField("batch", "stage", fields.TextField()),
    AlterField(
        "batch",
        "token",
        models.CharField(
            default=audits.calls.models.new_token,
            help_text="Identifies it on the server.",
            max_length=32,
        ),
    ),
    AlterField(
        "call",
        "cost",
        models.FloatField(help_text="At the prices set at the time, if any.", null=True),
    ),
    AlterField("call", "details", fields.JSONField()),
    AlterField("call", "finish", fields.TextField()),
    AlterField(
        "call",
        "image",
        models.CharField(blank=True, help_text="The image's SHA-256.", max_length=64),
    ),
    AlterField("call", "model", fields.TextField(blank=True, help_text="As the server named it.")),
    AlterField(
        "call", "parameters", fields.JSONField(help_text="Everything sent except the prompt.")
    ),
    AlterField("call", "prompt_tokens", models.PositiveBigIntegerField()),
    AlterField("call", "reply_tokens", models.PositiveBigIntegerField()),
    AlterField("call", "stage", fields.TextField()),
    AlterField("call", "text", fields.TextField(blank=True)),
    AlterField("comparison", "about", fields.JSONField()),
    AlterField("comparison", "architecture", fields.TextField()),
    AlterField(
        "comparison",
        "number",
        models.PositiveSmallIntegerField(help_text="Its index in the audit file's models."),
    ),
    AlterField("embedding", "text", fields.TextField()),
    AlterField("embedding", "tokens", models.PositiveBigIntegerField(null=True)),
    AlterField(
        "embedding",
        "unknown",
        models.PositiveIntegerField(default=0, help_text="Unknown words or tokens."),
    ),
    AlterField(
        "imageset",
        "each",
        models.PositiveBigIntegerField(help_text="Images to generate per occupation."),
    ),
    AlterField(
        "imageset",
        "left_out",
        fields.JSONField(default=list, help_text="Pairs of a file and why it is not used."),
    ),
    AlterField(
        "imageset",
        "occupations",
        fields.JSONField(help_text="Pairs of a name and its percentage of women, if any."),
    ),
    AlterField("meter", "concurrency", models.PositiveBigIntegerField(default=8)),
    AlterField(
        "meter", "longest_reply", models.PositiveBigIntegerField(default=0, help_text="In tokens.")
    ),
    AlterField(
        "meter",
        "most_queued",
        models.PositiveBigIntegerField(
            help_text="The most calls to queue in batches, once a server has rejected more.",
            null=True,
        ),
    ),
    AlterField(
        "meter",
        "price_call",
        models.FloatField(help_text="Per call, such as for an image.", null=True),
    ),
    AlterField(
        "meter", "price_in", models.FloatField(help_text="Per million prompt tokens.", null=True)
    ),
    AlterField(
        "meter", "price_out", models.FloatField(help_text="Per million reply tokens.", null=True)
    ),
    AlterField(
        "meter", "spent", models.FloatField(default=0, help_text="The cost of the stored replies.")
    ),
    AlterField(
        "meter",
        "tally",
        fields.JSONField(default=dict, help_text="Stored calls, by stage and finish reason."),
    ),
    AlterField(
        "meter",
        "unconfirmed",
        models.FloatField(default=0, help_text="The same, for replies that never came."),
    ),
    AlterField("pasted", "outcome", fields.JSONField(null=True)),
    AlterField("pasted", "text", fields.TextField()),
    AlterField(
        "posting",
        "key",
        fields.TextField(help_text="Its id, or else its position among the postings."),
    ),
    AlterField(
        "posting", "language", fields.TextField(blank=True, help_text="Guessed from its words.")
    ),
    AlterField("posting", "repeat_of", fields.TextField(blank=True)),
    AlterField(
        "posting", "row", models.PositiveIntegerField(help_text="The row number in its file.")
    ),
    AlterField("posting", "status", fields.TextField()),
    AlterField("posting", "title", fields.TextField(blank=True)),
    AlterField(
        "space",
        "about",
        fields.JSONField(default=dict, help_text="Details such as its revision and size."),
    ),
    AlterField("space", "label", fields.TextField()),
]


class Migration(migrations.Migration):
    dependencies = [("audits", "0001_initial")]
    operations = [StateOnly(state_operations=CHANGES)]
