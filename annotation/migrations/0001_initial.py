import django.db.models.deletion
import django.db.models.expressions
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("corpus", "0001_initial"),
        ("crowd", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Coder",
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
                ("answered", models.PositiveIntegerField(default=0)),
                ("skipped", models.PositiveIntegerField(default=0, help_text="Reports included.")),
                ("holds_until", models.DateTimeField(null=True)),
                ("pending_until", models.DateTimeField(null=True)),
                (
                    "idle",
                    models.BooleanField(
                        default=False, help_text="Left before the check; may come back."
                    ),
                ),
                ("ran_out", models.BooleanField(default=False)),
                (
                    "last_label_id",
                    models.BigIntegerField(help_text="What undo brings back.", null=True),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Item",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("state", models.CharField(default="open", max_length=12)),
                (
                    "face",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, to="corpus.face"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ErasedTask",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                (
                    "coder",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="annotation.coder"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Label",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(default="none", max_length=12)),
                ("status", models.CharField(max_length=14)),
                ("noted", models.BooleanField(default=False)),
                ("answers", models.JSONField(null=True)),
                ("revision", models.PositiveIntegerField(default=0)),
                ("answered_at", models.DateTimeField(null=True)),
                ("milliseconds", models.PositiveIntegerField(null=True)),
                (
                    "coder",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="annotation.coder",
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="annotation.item",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["coder", "status"], name="labels_of_a_coder")],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("item", "coder"), name="one_label_a_coder_a_face"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="KnownFace",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("practice", models.BooleanField()),
                (
                    "rank",
                    models.PositiveIntegerField(
                        help_text="Practice in the table's order; others shuffled."
                    ),
                ),
                ("gender", models.CharField(blank=True, max_length=100)),
                ("age", models.FloatField(help_text="In years.", null=True)),
                ("age_bin", models.PositiveSmallIntegerField(null=True)),
                ("feedback", models.TextField(blank=True)),
                (
                    "item",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="known",
                        to="annotation.item",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="crowd.study",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("study", "practice", "rank"), name="one_face_a_rank"
                    ),
                    models.CheckConstraint(
                        condition=models.Q(("age_bin", None), ("gender", ""), _negated=True),
                        name="known_face_has_an_answer",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="MachineCoder",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=64)),
                ("imported", models.TextField(blank=True, help_text="What its last import did.")),
                (
                    "calibration",
                    models.JSONField(help_text="Until there is one, it gives no ages.", null=True),
                ),
                (
                    "collection",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="machine_coders",
                        to="corpus.collection",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("collection", "name"), name="one_machine_a_name"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="MachineLabel",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("gender", models.CharField(blank=True, max_length=12)),
                (
                    "confidence",
                    models.FloatField(help_text="The model's own, from 0 to 1.", null=True),
                ),
                (
                    "raw_age",
                    models.FloatField(help_text="In years. Never shown or exported.", null=True),
                ),
                (
                    "coder",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="labels",
                        to="annotation.machinecoder",
                    ),
                ),
                (
                    "face",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="machine_labels",
                        to="corpus.face",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["coder", "face"], name="labels_of_a_machine")],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("face", "coder"), name="one_label_a_machine_a_face"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Pool",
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
                ("places", models.PositiveSmallIntegerField(help_text="Labels a face.")),
                (
                    "last_face_id",
                    models.BigIntegerField(default=0, help_text="Preparing resumes after it."),
                ),
                (
                    "collection",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, to="corpus.collection"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="item",
            name="pool",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                to="annotation.pool",
            ),
        ),
        migrations.CreateModel(
            name="Import",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("file", models.CharField(max_length=255)),
                ("sha256", models.CharField(max_length=64)),
                (
                    "reading",
                    models.JSONField(help_text="The columns, recodings and assumed answers used."),
                ),
                ("by", models.CharField(max_length=150)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "labels",
                    models.PositiveIntegerField(
                        default=0, help_text="How many it added or changed."
                    ),
                ),
                (
                    "pool",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="annotation.pool"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="coder",
            name="pool",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="annotation.pool"
            ),
        ),
        migrations.CreateModel(
            name="PracticeAnswer",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("answers", models.JSONField(help_text="Null if skipped or reported.", null=True)),
                (
                    "coder",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="annotation.coder",
                    ),
                ),
                (
                    "known",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="annotation.knownface"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("coder", "known"), name="one_try_a_practice_face"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Review",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                (
                    "faces",
                    models.JSONField(
                        help_text="A detected face that is not among them is no face."
                    ),
                ),
                (
                    "persons",
                    models.JSONField(help_text="Null if nobody had looked for them.", null=True),
                ),
                ("by", models.CharField(max_length=150)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "image",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="reviews",
                        to="corpus.image",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("image", "number"), name="one_review_a_number"),
                    models.CheckConstraint(
                        condition=models.Q(("by", ""), _negated=True),
                        name="a_review_has_its_reviewer",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Revision",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                (
                    "request",
                    models.CharField(
                        help_text="Chosen by the page; a retry repeats it.", max_length=64
                    ),
                ),
                ("kind", models.CharField(max_length=12)),
                ("answers", models.JSONField(null=True)),
                ("milliseconds", models.PositiveIntegerField(null=True)),
                ("answered_at", models.DateTimeField()),
                (
                    "label",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="revisions",
                        to="annotation.label",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("label", "number"), name="one_revision_a_number"
                    ),
                    models.UniqueConstraint(
                        fields=("label", "request"), name="one_revision_a_request"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Slot",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("turn", models.FloatField(help_text="Free slots are handed out in this order.")),
                ("free", models.BooleanField()),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="annotation.item"
                    ),
                ),
                (
                    "pool",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="annotation.pool",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("free", True)),
                        fields=["pool", "turn", "item"],
                        name="free_slots",
                    )
                ],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            (
                                "id__gte",
                                django.db.models.expressions.CombinedExpression(
                                    models.F("item"), "*", models.Value(100)
                                ),
                            ),
                            (
                                "id__lt",
                                django.db.models.expressions.CombinedExpression(
                                    django.db.models.expressions.CombinedExpression(
                                        models.F("item"), "*", models.Value(100)
                                    ),
                                    "+",
                                    models.Value(100),
                                ),
                            ),
                        ),
                        name="slot_id_names_its_item",
                    )
                ],
            },
        ),
        migrations.AddField(
            model_name="label",
            name="slot",
            field=models.OneToOneField(
                null=True, on_delete=django.db.models.deletion.RESTRICT, to="annotation.slot"
            ),
        ),
        migrations.CreateModel(
            name="Tally",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=30)),
                ("lane", models.PositiveSmallIntegerField(default=0)),
                ("count", models.BigIntegerField()),
                (
                    "pool",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="annotation.pool",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("pool", "key", "lane"), name="one_tally_a_lane")
                ],
            },
        ),
        migrations.CreateModel(
            name="Bar",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "face",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="corpus.face"
                    ),
                ),
                (
                    "person",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="crowd.person",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("person", "face"), name="one_bar_once")
                ],
            },
        ),
        migrations.CreateModel(
            name="ImportedLabel",
            fields=[
                (
                    "label",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="imported",
                        serialize=False,
                        to="annotation.label",
                    ),
                ),
                ("row", models.PositiveIntegerField()),
                (
                    "timed",
                    models.BooleanField(help_text="Whether the table said when it was answered."),
                ),
                (
                    "rejected",
                    models.BooleanField(help_text="Excluded, whatever its coder's standing."),
                ),
                (
                    "source",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="annotation.import"
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=models.UniqueConstraint(fields=("pool", "face"), name="one_item_a_face"),
        ),
        migrations.AddIndex(
            model_name="coder",
            index=models.Index(fields=["pool", "holds_until"], name="holds_due"),
        ),
        migrations.AddIndex(
            model_name="coder",
            index=models.Index(fields=["pool", "pending_until"], name="pending_due"),
        ),
        migrations.AddConstraint(
            model_name="label",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("slot__isnull", False),
                    models.Q(("status__in", ["counted", "pending", "held"]), _negated=True),
                    _connector="OR",
                ),
                name="counted_label_has_a_slot",
            ),
        ),
        migrations.AddConstraint(
            model_name="label",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("slot", None),
                    models.Q(
                        (
                            "slot__gte",
                            django.db.models.expressions.CombinedExpression(
                                models.F("item"), "*", models.Value(100)
                            ),
                        ),
                        (
                            "slot__lt",
                            django.db.models.expressions.CombinedExpression(
                                django.db.models.expressions.CombinedExpression(
                                    models.F("item"), "*", models.Value(100)
                                ),
                                "+",
                                models.Value(100),
                            ),
                        ),
                    ),
                    _connector="OR",
                ),
                name="slot_is_of_the_same_face",
            ),
        ),
    ]
