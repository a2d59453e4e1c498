import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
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
        ),
        migrations.AddConstraint(
            model_name="audit",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("state", "draft"), ("run_date__isnull", False), _connector="OR"
                ),
                name="a_started_audit_has_a_date",
            ),
        ),
        migrations.AddConstraint(
            model_name="auditfile",
            constraint=models.UniqueConstraint(
                fields=("audit", "reference"), name="one_file_a_reference"
            ),
        ),
        migrations.AddConstraint(
            model_name="auditfile",
            constraint=models.CheckConstraint(
                condition=models.Q(("stored_name", ""), ("path", ""), _connector="XOR"),
                name="stored_or_in_place",
            ),
        ),
        migrations.AddConstraint(
            model_name="comparison",
            constraint=models.UniqueConstraint(
                fields=("audit", "number"), name="one_comparison_a_model"
            ),
        ),
        migrations.AddConstraint(
            model_name="posting",
            constraint=models.UniqueConstraint(fields=("audit", "row"), name="one_posting_a_row"),
        ),
        migrations.AddConstraint(
            model_name="space",
            constraint=models.UniqueConstraint(fields=("audit", "label"), name="one_space_a_label"),
        ),
        migrations.AddConstraint(
            model_name="embedding",
            constraint=models.UniqueConstraint(
                fields=("space", "text"), name="one_embedding_a_text"
            ),
        ),
    ]
