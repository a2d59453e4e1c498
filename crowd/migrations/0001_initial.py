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
                (
                    "earlier_submissions",
                    models.JSONField(default=list, help_text="The ids that they left."),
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
            options={
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            ("withdrawn", False),
                            models.Q(("consented_at", None), ("recruiter_id", "")),
                            _connector="OR",
                        ),
                        name="withdrawal_leaves_no_id",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            ("started_at", None), ("consented_at__isnull", False), _connector="OR"
                        ),
                        name="consent_before_work",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            ("completion_code", ""),
                            ("finished_at__isnull", False),
                            ("withdrawn", True),
                            _connector="OR",
                        ),
                        name="code_only_when_finished",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Recruitment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("prolific_id", models.CharField(max_length=64, unique=True)),
                ("status", models.CharField(help_text="As Prolific spells it.", max_length=30)),
                ("places", models.PositiveIntegerField()),
                ("reward", models.PositiveIntegerField(help_text="In cents.")),
                ("minutes", models.FloatField()),
                (
                    "audience",
                    models.JSONField(default=dict, help_text="What was asked for, to offer again."),
                ),
                ("synced_at", models.DateTimeField(null=True)),
                (
                    "sync_due_at",
                    models.DateTimeField(
                        db_index=True, default=django.utils.timezone.now, null=True
                    ),
                ),
                ("sync_error", models.TextField(blank=True)),
            ],
            options={
                "ordering": ["pk"],
            },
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
            name="ProlificProfile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "submission_id",
                    models.CharField(blank=True, help_text="Theirs at the import.", max_length=100),
                ),
                ("values", models.JSONField(default=dict)),
                (
                    "person",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="prolific_profile",
                        to="crowd.person",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="BonusBatch",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "order",
                    models.CharField(
                        help_text="Shared by batches confirmed together.", max_length=32
                    ),
                ),
                ("purpose", models.CharField(max_length=100)),
                ("prolific_id", models.CharField(max_length=64, unique=True)),
                ("amount", models.PositiveIntegerField(help_text="In cents.")),
                ("total", models.PositiveIntegerField(help_text="With fees and VAT, in cents.")),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("quoted", "not confirmed"),
                            ("confirmed", "waiting to be sent"),
                            ("unknown", "outcome not known"),
                            ("accepted", "accepted by Prolific"),
                            ("paid", "paid"),
                            ("unpaid", "not paid in full"),
                        ],
                        default="quoted",
                        max_length=10,
                    ),
                ),
                ("confirmed_by", models.CharField(blank=True, max_length=200)),
                ("sent_at", models.DateTimeField(null=True)),
                ("due_at", models.DateTimeField(db_index=True, null=True)),
                ("error", models.TextField(blank=True)),
                (
                    "recruitment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="bonus_batches",
                        to="crowd.recruitment",
                    ),
                ),
            ],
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
            options={
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            ("state", "draft"), ("frozen_at__isnull", False), _connector="OR"
                        ),
                        name="only_a_draft_is_unfrozen",
                    )
                ],
            },
        ),
        migrations.AddField(
            model_name="recruitment",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="recruitments",
                to="crowd.study",
            ),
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
                "constraints": [
                    models.UniqueConstraint(fields=("study", "name"), name="one_link_a_name")
                ],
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
            name="Submission",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("prolific_id", models.CharField(max_length=64, unique=True)),
                ("status", models.CharField(max_length=30)),
                ("code", models.CharField(blank=True, max_length=100)),
                ("return_requested", models.BooleanField(default=False)),
                (
                    "person",
                    models.ForeignKey(
                        help_text="Empty if they never got in.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="submissions",
                        to="crowd.person",
                    ),
                ),
                (
                    "recruitment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="submissions",
                        to="crowd.recruitment",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Bonus",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("purpose_key", models.CharField(max_length=100)),
                ("cents", models.PositiveIntegerField()),
                (
                    "committed",
                    models.BooleanField(
                        default=False, help_text="Confirmed, and not known unpaid."
                    ),
                ),
                (
                    "alike_before",
                    models.PositiveIntegerField(
                        help_text="Bonuses of this amount that Prolific listed before the pay call.",
                        null=True,
                    ),
                ),
                ("paid", models.BooleanField(default=False, help_text="Prolific lists it.")),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="bonuses",
                        to="crowd.bonusbatch",
                    ),
                ),
                (
                    "submission",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="bonuses",
                        to="crowd.submission",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("committed", True)),
                        fields=("submission", "purpose_key"),
                        name="one_bonus_a_purpose",
                    ),
                    models.UniqueConstraint(
                        condition=models.Q(("committed", True), ("paid", False)),
                        fields=("submission",),
                        name="one_bonus_under_way",
                    ),
                ],
            },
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
    ]
