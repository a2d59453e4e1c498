import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import crowd.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("foundation", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Person",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "token",
                    models.CharField(default=crowd.models.new_token, max_length=32, unique=True),
                ),
                ("recruiter_id", models.CharField(blank=True, max_length=100)),
                (
                    "recruiter_hash",
                    models.CharField(blank=True, help_text="After a withdrawal.", max_length=64),
                ),
                (
                    "submission_id",
                    models.CharField(blank=True, help_text="To pay them by.", max_length=100),
                ),
                ("simulated", models.BooleanField(default=False)),
                (
                    "number",
                    models.PositiveIntegerField(help_text="In order of consent.", null=True),
                ),
                ("arrived_at", models.DateTimeField(default=django.utils.timezone.now, null=True)),
                ("declined_at", models.DateTimeField(null=True)),
                ("consented_at", models.DateTimeField(null=True)),
                ("consent_version", models.CharField(blank=True, max_length=16)),
                ("demographics", models.JSONField(null=True)),
                ("started_at", models.DateTimeField(null=True)),
                (
                    "attention",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("passed", "Passed"),
                            ("failed", "Failed"),
                        ],
                        default="pending",
                        max_length=10,
                    ),
                ),
                (
                    "next_check_at",
                    models.PositiveIntegerField(help_text="In units of work done.", null=True),
                ),
                ("excluded", models.BooleanField(default=False)),
                (
                    "returned",
                    models.CharField(
                        blank=True,
                        choices=[("returned", "Returned"), ("timed_out", "Timed Out")],
                        max_length=10,
                    ),
                ),
                ("withdrawn", models.BooleanField(default=False)),
                (
                    "had_worked",
                    models.BooleanField(default=False, help_text="Before a withdrawal."),
                ),
                (
                    "last_outcome",
                    models.CharField(blank=True, help_text="After a withdrawal.", max_length=12),
                ),
                ("turned_away", models.BooleanField(default=False)),
                ("finished_at", models.DateTimeField(null=True)),
                ("completion_code", models.CharField(blank=True, max_length=40)),
            ],
        ),
        migrations.CreateModel(
            name="ExclusionEvent",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("excluded", models.BooleanField(help_text="False when an exclusion is undone.")),
                ("by", models.CharField(max_length=150)),
                ("reason", models.TextField()),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "person",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="exclusion_events",
                        to="crowd.person",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Study",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=64, unique=True)),
                ("text", models.TextField(help_text="The study document, as TOML.")),
                ("hash", models.CharField(help_text="SHA-256 of the text.", max_length=64)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("draft", "Draft"),
                            ("open", "Open"),
                            ("paused", "Paused"),
                            ("closed", "Closed"),
                        ],
                        default="draft",
                        max_length=10,
                    ),
                ),
                (
                    "token",
                    models.CharField(default=crowd.models.new_token, max_length=32, unique=True),
                ),
                (
                    "secret",
                    models.CharField(
                        default=crowd.models.new_token, help_text="Behind its codes.", max_length=32
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("frozen_at", models.DateTimeField(null=True)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, to="foundation.project"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="PersonalLink",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                (
                    "key",
                    models.CharField(default=crowd.models.new_token, max_length=32, unique=True),
                ),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="personal_links",
                        to="crowd.study",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.AddField(
            model_name="person",
            name="study",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="people",
                to="crowd.study",
            ),
        ),
        migrations.CreateModel(
            name="CheckAnswer",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("index", models.PositiveIntegerField()),
                ("kind", models.CharField(default="knowledge", max_length=12)),
                ("answer", models.CharField(max_length=100)),
                ("correct", models.BooleanField()),
                ("answered_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "person",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="check_answers",
                        to="crowd.person",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("person", "index"), name="one_try_a_check")
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="study",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("state", "draft"), ("frozen_at__isnull", False), _connector="OR"
                ),
                name="only_a_draft_is_unfrozen",
            ),
        ),
        migrations.AddConstraint(
            model_name="personallink",
            constraint=models.UniqueConstraint(fields=("study", "name"), name="one_link_a_name"),
        ),
        migrations.AddIndex(
            model_name="person",
            index=models.Index(fields=["study", "submission_id"], name="people_by_submission"),
        ),
        migrations.AddConstraint(
            model_name="person",
            constraint=models.UniqueConstraint(
                fields=("study", "number"), name="one_person_a_number"
            ),
        ),
        migrations.AddConstraint(
            model_name="person",
            constraint=models.UniqueConstraint(
                condition=models.Q(("recruiter_id", ""), _negated=True),
                fields=("study", "recruiter_id"),
                name="one_person_a_recruiter_id",
            ),
        ),
        migrations.AddConstraint(
            model_name="person",
            constraint=models.UniqueConstraint(
                condition=models.Q(("recruiter_hash", ""), _negated=True),
                fields=("study", "recruiter_hash"),
                name="one_person_a_recruiter_hash",
            ),
        ),
        migrations.AddConstraint(
            model_name="person",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("withdrawn", False),
                    models.Q(("consented_at", None), ("recruiter_id", "")),
                    _connector="OR",
                ),
                name="withdrawal_leaves_no_id",
            ),
        ),
        migrations.AddConstraint(
            model_name="person",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("started_at", None), ("consented_at__isnull", False), _connector="OR"
                ),
                name="consent_before_work",
            ),
        ),
        migrations.AddConstraint(
            model_name="person",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("completion_code", ""),
                    ("finished_at__isnull", False),
                    ("withdrawn", True),
                    _connector="OR",
                ),
                name="code_only_when_finished",
            ),
        ),
    ]
