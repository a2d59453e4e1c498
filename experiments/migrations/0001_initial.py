import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("corpus", "0001_initial"),
        ("crowd", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Experiment",
            fields=[
                (
                    "study",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="crowd.study",
                    ),
                ),
                (
                    "changes",
                    models.BigIntegerField(default=0, help_text="Rises whenever the data changes."),
                ),
                (
                    "collection",
                    models.OneToOneField(
                        help_text="The uploads that went to coders.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        to="corpus.collection",
                    ),
                ),
                (
                    "labelling",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="crowd.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Participant",
            fields=[
                (
                    "person",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="crowd.person",
                    ),
                ),
                ("arm", models.CharField(max_length=40)),
                ("sequence", models.PositiveIntegerField()),
                (
                    "counts_before",
                    models.JSONField(help_text="What a refilling draw was based on.", null=True),
                ),
                (
                    "seat",
                    models.CharField(
                        choices=[
                            ("active", "Active"),
                            ("finished", "Finished"),
                            ("released", "Released"),
                        ],
                        default="released",
                        max_length=10,
                    ),
                ),
                ("active_until", models.DateTimeField(null=True)),
                ("position", models.PositiveIntegerField(default=0, help_text="Steps finished.")),
                (
                    "shown_at",
                    models.DateTimeField(help_text="Of the step now before them.", null=True),
                ),
                (
                    "experiment",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="experiments.experiment",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["experiment", "active_until"], name="seats_due")],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("experiment", "sequence"), name="one_person_a_draw"
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("active_until__isnull", False), ("seat", "active")),
                            models.Q(
                                models.Q(("seat", "active"), _negated=True), ("active_until", None)
                            ),
                            _connector="OR",
                        ),
                        name="only_an_active_seat_expires",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Response",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.PositiveIntegerField(help_text="Steps finished before it.")),
                (
                    "trial",
                    models.PositiveIntegerField(help_text="0 for a step that is shown once."),
                ),
                ("step", models.CharField(max_length=40)),
                ("answers", models.JSONField()),
                ("shown_at", models.DateTimeField(null=True)),
                ("answered_at", models.DateTimeField()),
                (
                    "participant",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="responses",
                        to="experiments.participant",
                    ),
                ),
            ],
            options={
                "ordering": ["position"],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("participant", "position"), name="one_response_a_step"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="SamePerson",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "coder",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="crowd.person",
                    ),
                ),
                (
                    "participant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="experiments.participant"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("participant", "coder"), name="one_link_a_pair")
                ],
            },
        ),
        migrations.CreateModel(
            name="Trial",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                (
                    "stimulus",
                    models.PositiveIntegerField(help_text="An index into the document's stimuli."),
                ),
                ("filler", models.TextField(blank=True)),
                (
                    "participant",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="trials",
                        to="experiments.participant",
                    ),
                ),
            ],
            options={
                "ordering": ["number"],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("participant", "number"), name="one_trial_a_number"
                    ),
                    models.UniqueConstraint(
                        fields=("participant", "stimulus"), name="each_stimulus_once"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("trial", models.PositiveIntegerField()),
                ("question", models.CharField(max_length=40)),
                (
                    "subject",
                    models.TextField(blank=True, help_text="What they were asked to find."),
                ),
                ("stored_name", models.CharField(max_length=120)),
                ("sha256", models.CharField(help_text="Of the stored JPEG.", max_length=64)),
                ("fingerprint", models.CharField(help_text="A perceptual hash.", max_length=64)),
                ("format", models.CharField(max_length=8)),
                ("width", models.PositiveIntegerField()),
                ("height", models.PositiveIntegerField()),
                ("method", models.CharField(max_length=10)),
                ("replaced", models.PositiveIntegerField(default=0)),
                (
                    "confirmed",
                    models.BooleanField(default=False, help_text="Its step is answered."),
                ),
                ("left_out", models.BooleanField(default=False)),
                (
                    "sent",
                    models.BooleanField(
                        default=False, help_text="It is in the coders' collection."
                    ),
                ),
                (
                    "participant",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="uploads",
                        to="experiments.participant",
                    ),
                ),
                (
                    "repeat_of",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="experiments.upload",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("participant", "trial", "question"), name="one_upload_a_question"
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            ("sent", False),
                            models.Q(("confirmed", True), ("left_out", False)),
                            _connector="OR",
                        ),
                        name="coders_get_only_accepted_uploads",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Group",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("arm", models.CharField(max_length=40)),
                ("active", models.PositiveIntegerField(default=0)),
                ("finished", models.PositiveIntegerField(default=0)),
                (
                    "loads",
                    models.JSONField(
                        help_text="For each stimulus: its active and finished people."
                    ),
                ),
                ("raters", models.JSONField(help_text="For each stimulus: its finished people.")),
                (
                    "experiment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="groups",
                        to="experiments.experiment",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
                "constraints": [
                    models.UniqueConstraint(fields=("experiment", "arm"), name="one_group_an_arm")
                ],
            },
        ),
    ]
