import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import analysis.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("audits", "0001_initial"),
        ("corpus", "0001_initial"),
        ("crowd", "0001_initial"),
        ("foundation", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Upload",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=255)),
                ("sha256", models.CharField(max_length=64)),
                ("size", models.PositiveBigIntegerField(help_text="In bytes.")),
                (
                    "stored_name",
                    models.CharField(default=analysis.models.new_stored_name, max_length=60),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        to="foundation.project",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("project", "name", "sha256"), name="one_upload_a_file"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(max_length=40)),
                ("order", models.JSONField(help_text="Its files, columns and settings.")),
                (
                    "key",
                    models.CharField(
                        help_text="SHA-256 of the kind, study and order.", max_length=64
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("asked", models.PositiveIntegerField(default=1)),
                ("asked_version", models.CharField(blank=True, max_length=64)),
                (
                    "answered",
                    models.PositiveIntegerField(
                        default=0, help_text="`asked`, when the work began."
                    ),
                ),
                (
                    "edition",
                    models.PositiveIntegerField(default=0, help_text="Only this one may be kept."),
                ),
                ("progress", models.JSONField(default=dict)),
                ("kept_edition", models.PositiveIntegerField(null=True)),
                (
                    "version",
                    models.CharField(
                        blank=True, help_text="Of the data that was read.", max_length=64
                    ),
                ),
                ("computed_at", models.DateTimeField(null=True)),
                ("outcome_json", models.TextField(default="{}")),
                (
                    "audit",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="runs",
                        to="audits.audit",
                    ),
                ),
                (
                    "collection",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="runs",
                        to="corpus.collection",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="foundation.project",
                    ),
                ),
                (
                    "studies_read",
                    models.ManyToManyField(related_name="runs_reading", to="crowd.study"),
                ),
                (
                    "study",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="runs",
                        to="crowd.study",
                    ),
                ),
                (
                    "uploads_read",
                    models.ManyToManyField(related_name="runs_reading", to="analysis.upload"),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("project", "key"), name="one_run_an_order"),
                    models.CheckConstraint(
                        condition=models.Q(("answered__lte", models.F("asked"))), name="asked_first"
                    ),
                ],
            },
        ),
    ]
