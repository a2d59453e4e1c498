import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import audits.calls.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("corpus", "0001_initial"),
        ("crowd", "0001_initial"),
        ("foundation", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Audit",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=64, unique=True)),
                ("kind_name", models.CharField(max_length=20)),
                ("text", models.TextField(help_text="The audit document, as TOML.")),
                ("hash", models.CharField(help_text="SHA-256 of the text.", max_length=64)),
                (
                    "from_console",
                    models.BooleanField(help_text="Its author may not be the server's operator."),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("draft", "Draft"),
                            ("running", "Running"),
                            ("stopped", "Stopped"),
                            ("failed", "Failed"),
                            ("done", "Done"),
                        ],
                        default="draft",
                        max_length=10,
                    ),
                ),
                (
                    "run_date",
                    models.DateField(help_text="The day that it first started, in UTC.", null=True),
                ),
                (
                    "budget",
                    models.FloatField(
                        help_text="Not in the document: it can be raised.", null=True
                    ),
                ),
                (
                    "turn",
                    models.PositiveIntegerField(
                        default=0, help_text="Only this turn's job may work."
                    ),
                ),
                (
                    "changes",
                    models.PositiveBigIntegerField(default=0, help_text="Outdates kept results."),
                ),
                ("progress", models.JSONField(default=dict)),
                (
                    "message",
                    models.TextField(blank=True, help_text="Why it stopped, failed or waits."),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, to="foundation.project"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            ("state", "draft"), ("run_date__isnull", False), _connector="OR"
                        ),
                        name="a_started_audit_has_a_date",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="AuditFile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("reference", models.TextField(help_text="As the document writes it.")),
                ("stored_name", models.CharField(blank=True, max_length=60)),
                (
                    "sha256",
                    models.CharField(blank=True, help_text="Of a stored copy.", max_length=64),
                ),
                ("path", models.TextField(blank=True)),
                (
                    "size",
                    models.PositiveBigIntegerField(
                        help_text="In bytes. A folder has none.", null=True
                    ),
                ),
                (
                    "audit",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="files",
                        to="audits.audit",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("audit", "reference"), name="one_file_a_reference"
                    ),
                    models.CheckConstraint(
                        condition=models.Q(("stored_name", ""), ("path", ""), _connector="XOR"),
                        name="stored_or_in_place",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Batch",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("stage", models.CharField(max_length=10)),
                ("numbers", models.JSONField()),
                ("reserved", models.FloatField(help_text="The most that it can cost.")),
                (
                    "token",
                    models.CharField(
                        default=audits.calls.models.new_token,
                        help_text="Finds it again.",
                        max_length=32,
                    ),
                ),
                ("file_id", models.TextField()),
                (
                    "remote_id",
                    models.TextField(
                        blank=True, help_text="Empty until the server has confirmed it."
                    ),
                ),
                ("sent_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "audit",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="batches",
                        to="audits.audit",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("remote_id", ""), _negated=True),
                        fields=("audit", "remote_id"),
                        name="one_row_a_batch",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Call",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("stage", models.CharField(max_length=10)),
                ("number", models.PositiveIntegerField()),
                ("finish", models.CharField(max_length=40)),
                ("model", models.TextField(blank=True, help_text="As the server named it.")),
                ("parameters", models.JSONField(help_text="All that was sent beside the prompt.")),
                ("prompt_tokens", models.PositiveIntegerField()),
                ("reply_tokens", models.PositiveIntegerField()),
                (
                    "cost",
                    models.FloatField(help_text="At the prices of that moment, if any.", null=True),
                ),
                ("batched", models.BooleanField()),
                ("received_at", models.DateTimeField()),
                ("image", models.CharField(blank=True, help_text="Its SHA-256.", max_length=64)),
                ("details", models.JSONField()),
                ("text", models.TextField(blank=True)),
                (
                    "audit",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="calls",
                        to="audits.audit",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("audit", "stage", "number"), name="one_reply_a_call"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Comparison",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "number",
                    models.PositiveSmallIntegerField(
                        help_text="Its place in the document's models."
                    ),
                ),
                ("architecture", models.CharField(max_length=40)),
                ("dimensions", models.PositiveIntegerField()),
                ("about", models.JSONField()),
                (
                    "cosines",
                    models.BinaryField(
                        help_text="Little-endian float64, by test, posting and gender."
                    ),
                ),
                (
                    "audit",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="comparisons",
                        to="audits.audit",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("audit", "number"), name="one_comparison_a_model"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="ImageSet",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "occupations",
                    models.JSONField(
                        help_text="Pairs of a name and its percentage of women, if any."
                    ),
                ),
                (
                    "each",
                    models.PositiveIntegerField(help_text="Images to generate an occupation."),
                ),
                (
                    "left_out",
                    models.JSONField(
                        default=list, help_text="Pairs of a file and why it is not used."
                    ),
                ),
                (
                    "audit",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="image_set",
                        to="audits.audit",
                    ),
                ),
                (
                    "collection",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        to="corpus.collection",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, to="crowd.study"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Meter",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "price_in",
                    models.FloatField(help_text="Of a million tokens of prompts.", null=True),
                ),
                (
                    "price_out",
                    models.FloatField(help_text="Of a million tokens of replies.", null=True),
                ),
                (
                    "price_call",
                    models.FloatField(help_text="Of each call, such as for an image.", null=True),
                ),
                ("concurrency", models.PositiveSmallIntegerField(default=8)),
                ("batch", models.BooleanField(default=False)),
                (
                    "most_queued",
                    models.PositiveIntegerField(
                        help_text="The calls that may wait in batches, once a server has refused more.",
                        null=True,
                    ),
                ),
                (
                    "spent",
                    models.FloatField(default=0, help_text="On the replies that are stored."),
                ),
                (
                    "in_flight",
                    models.FloatField(
                        default=0, help_text="The most that unanswered calls can cost."
                    ),
                ),
                (
                    "unconfirmed",
                    models.FloatField(
                        default=0, help_text="The same, for answers that never came."
                    ),
                ),
                ("longest_reply", models.PositiveIntegerField(default=0, help_text="In tokens.")),
                (
                    "tally",
                    models.JSONField(
                        default=dict, help_text="Stored calls, by stage and by ending."
                    ),
                ),
                (
                    "audit",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="meter",
                        to="audits.audit",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Pasted",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("text", models.TextField()),
                ("test", models.PositiveSmallIntegerField()),
                ("outcome", models.JSONField(null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "audit",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="pasted",
                        to="audits.audit",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Posting",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("row", models.PositiveIntegerField(help_text="In its file.")),
                (
                    "key",
                    models.TextField(help_text="Its id, or else its place among the postings."),
                ),
                ("title", models.TextField(blank=True)),
                ("status", models.CharField(max_length=6)),
                ("repeat_of", models.TextField(blank=True)),
                (
                    "language",
                    models.CharField(blank=True, help_text="As its words suggest.", max_length=2),
                ),
                (
                    "audit",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="postings",
                        to="audits.audit",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("audit", "row"), name="one_posting_a_row")
                ],
            },
        ),
        migrations.CreateModel(
            name="Space",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("label", models.TextField()),
                (
                    "about",
                    models.JSONField(default=dict, help_text="Its revision, size and the like."),
                ),
                ("billed_tokens", models.PositiveBigIntegerField(default=0)),
                ("scored", models.BooleanField(default=False)),
                (
                    "audit",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="spaces",
                        to="audits.audit",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("audit", "label"), name="one_space_a_label")
                ],
            },
        ),
        migrations.CreateModel(
            name="Embedding",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("text", models.TextField()),
                (
                    "vector",
                    models.BinaryField(
                        help_text="Little-endian float32. Empty if no word is known."
                    ),
                ),
                ("tokens", models.PositiveIntegerField(null=True)),
                (
                    "unknown",
                    models.PositiveIntegerField(
                        default=0, help_text="Words or tokens that it lacks."
                    ),
                ),
                ("gender", models.FloatField(null=True)),
                ("age", models.FloatField(null=True)),
                ("gender_standardised", models.FloatField(null=True)),
                ("age_standardised", models.FloatField(null=True)),
                (
                    "space",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="embeddings",
                        to="audits.space",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("space", "text"), name="one_embedding_a_text")
                ],
            },
        ),
    ]
