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
    ]
