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
            name="Face",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "number",
                    models.PositiveIntegerField(help_text="Within its image, from the left."),
                ),
                ("x", models.PositiveIntegerField()),
                ("y", models.PositiveIntegerField()),
                ("w", models.PositiveIntegerField()),
                ("h", models.PositiveIntegerField()),
                ("score", models.FloatField()),
                ("crop", models.CharField(max_length=120)),
                ("whole", models.BooleanField(default=False)),
                (
                    "discarded",
                    models.BooleanField(default=False, help_text="A bad crop: out of every study."),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Image",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("sha256", models.CharField(max_length=64)),
                ("format", models.CharField(max_length=8)),
                ("width", models.PositiveIntegerField()),
                ("height", models.PositiveIntegerField()),
                (
                    "face_count",
                    models.PositiveIntegerField(help_text="Null until cropped.", null=True),
                ),
                (
                    "visibility",
                    models.CharField(
                        choices=[
                            ("visible", "Visible"),
                            ("withheld", "Withheld"),
                            ("removed", "Removed"),
                        ],
                        default="visible",
                        max_length=10,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Pause",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("host", models.TextField(unique=True)),
                ("until", models.FloatField()),
            ],
        ),
        migrations.CreateModel(
            name="Collection",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=64, unique=True)),
                ("detector", models.CharField(blank=True, max_length=40)),
                (
                    "thorough",
                    models.BooleanField(default=False, help_text="Fixed by the first crop."),
                ),
                ("image_count", models.PositiveIntegerField(default=0)),
                ("cropped_count", models.PositiveIntegerField(default=0)),
                ("faceless_count", models.PositiveIntegerField(default=0)),
                ("face_count", models.PositiveIntegerField(default=0)),
                ("discarded_count", models.PositiveIntegerField(default=0)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, to="foundation.project"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Condition",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("query", models.TextField()),
                ("engine", models.TextField(blank=True)),
                ("region", models.TextField(blank=True)),
                ("browser", models.TextField(blank=True)),
                ("wave", models.TextField(blank=True)),
                (
                    "collection",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="conditions",
                        to="corpus.collection",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("collection", "query", "engine", "region", "browser", "wave"),
                        name="one_condition_once",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Pairing",
            fields=[
                (
                    "face",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="corpus.face",
                    ),
                ),
                ("faceism", models.FloatField(null=True)),
                ("why", models.CharField(blank=True, max_length=60)),
            ],
        ),
        migrations.AddField(
            model_name="face",
            name="collection",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="faces",
                to="corpus.collection",
            ),
        ),
        migrations.CreateModel(
            name="Scan",
            fields=[
                (
                    "image",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="corpus.image",
                    ),
                ),
                ("model", models.CharField(max_length=60)),
            ],
        ),
        migrations.AddField(
            model_name="image",
            name="collection",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="images",
                to="corpus.collection",
            ),
        ),
        migrations.AddField(
            model_name="face",
            name="image",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="faces",
                to="corpus.image",
            ),
        ),
        migrations.CreateModel(
            name="Body",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("x", models.PositiveIntegerField()),
                ("y", models.PositiveIntegerField()),
                ("w", models.PositiveIntegerField()),
                ("h", models.PositiveIntegerField()),
                ("score", models.FloatField()),
                (
                    "image",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="bodies",
                        to="corpus.image",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Intake",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("title", models.TextField()),
                (
                    "folder",
                    models.CharField(
                        help_text="Holds the files until they are added.", max_length=60
                    ),
                ),
                (
                    "files",
                    models.JSONField(help_text="Their names. Each is stored under its position."),
                ),
                ("has_table", models.BooleanField(default=False)),
                ("done", models.PositiveIntegerField(default=0)),
                ("total", models.PositiveIntegerField(default=0)),
                ("outcome", models.TextField(blank=True, help_text="Empty until it has ended.")),
                ("failed", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "collection",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="intakes",
                        to="corpus.collection",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Place",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "source",
                    models.TextField(
                        help_text="The folder, archive, table or plan that was added."
                    ),
                ),
                (
                    "file",
                    models.TextField(help_text="The path within the source, or the image's URL."),
                ),
                ("category", models.TextField(blank=True)),
                (
                    "rank",
                    models.PositiveIntegerField(
                        help_text="Among the search's results, from 1.", null=True
                    ),
                ),
                (
                    "page",
                    models.PositiveIntegerField(
                        help_text="Of the search's results, from 1.", null=True
                    ),
                ),
                ("searched_at", models.DateTimeField(null=True)),
                (
                    "attributes",
                    models.JSONField(default=dict, help_text="Further columns: text by name."),
                ),
                (
                    "variant",
                    models.CharField(
                        blank=True,
                        help_text="Tells apart a table's rows for one file.",
                        max_length=16,
                    ),
                ),
                (
                    "condition",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="corpus.condition",
                    ),
                ),
                (
                    "image",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="places",
                        to="corpus.image",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
                "indexes": [
                    models.Index(fields=["file"], name="places_by_file"),
                    models.Index(fields=["category", "image"], name="places_by_category"),
                ],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("condition", None)),
                        fields=("image", "source", "file", "category", "variant"),
                        name="one_place_once",
                    ),
                    models.UniqueConstraint(
                        condition=models.Q(("condition__isnull", False)),
                        fields=("condition", "image"),
                        name="one_image_a_condition",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Plan",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=64)),
                ("document", models.JSONField()),
                (
                    "queries",
                    models.JSONField(
                        default=list,
                        help_text="Query, category and modifier. Fixed by the first wave.",
                    ),
                ),
                ("next_wave_at", models.DateTimeField(db_index=True, null=True)),
                (
                    "collection",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="plans",
                        to="corpus.collection",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("collection", "name"), name="one_plan_a_name")
                ],
            },
        ),
        migrations.CreateModel(
            name="Rejection",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("source", models.TextField()),
                ("file", models.TextField()),
                ("reason", models.TextField()),
                (
                    "collection",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="rejections",
                        to="corpus.collection",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("collection", "source", "file"), name="one_rejection_a_file"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Report",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("reporter", models.CharField(max_length=100)),
                ("reason", models.TextField(blank=True)),
                ("reported_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "decision",
                    models.CharField(
                        blank=True,
                        choices=[("restored", "Restored"), ("removed", "Removed")],
                        max_length=10,
                    ),
                ),
                ("decided_by", models.CharField(blank=True, max_length=150)),
                ("decided_at", models.DateTimeField(null=True)),
                (
                    "face",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="corpus.face"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("decided_at", None), ("decision", "")),
                            models.Q(
                                models.Q(("decision", ""), _negated=True),
                                ("decided_at__isnull", False),
                            ),
                            _connector="OR",
                        ),
                        name="decision_has_its_time",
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
                ("source", models.TextField(help_text="As its places name it.")),
                ("kind", models.CharField(max_length=20)),
                ("wave", models.PositiveIntegerField(null=True)),
                (
                    "upload",
                    models.TextField(
                        blank=True, help_text="A stored table that is yet to be listed."
                    ),
                ),
                (
                    "fingerprint",
                    models.CharField(blank=True, help_text="Of the source's rows.", max_length=64),
                ),
                (
                    "columns",
                    models.JSONField(
                        default=list, help_text="The names of its entries' attributes."
                    ),
                ),
                ("listed", models.BooleanField(default=False)),
                (
                    "driver",
                    models.CharField(
                        blank=True,
                        help_text="Who may work on it. Whoever started it last does.",
                        max_length=16,
                    ),
                ),
                ("worked_at", models.DateTimeField(null=True)),
                ("ended_at", models.DateTimeField(null=True)),
                ("error", models.TextField(blank=True)),
                ("notes", models.JSONField(default=list)),
                ("entry_counts", models.JSONField(default=dict)),
                ("search_counts", models.JSONField(default=dict)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "collection",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="gatherings",
                        to="corpus.collection",
                    ),
                ),
                (
                    "plan",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="runs",
                        to="corpus.plan",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("collection", "source"), name="one_run_a_source"
                    ),
                    models.UniqueConstraint(fields=("plan", "wave"), name="one_run_a_wave"),
                ],
            },
        ),
        migrations.CreateModel(
            name="Search",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField(help_text="Its turn within the run.")),
                ("engine", models.CharField(help_text="As the plan names it.", max_length=20)),
                ("device", models.CharField(blank=True, max_length=10)),
                ("category", models.TextField()),
                ("modifier", models.TextField(blank=True)),
                ("repeat", models.PositiveIntegerField()),
                ("pages", models.PositiveIntegerField(default=0)),
                ("last_rank", models.PositiveIntegerField(default=0)),
                (
                    "cursor",
                    models.JSONField(
                        default=dict, help_text="What the service needs for its next page."
                    ),
                ),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("outcome", models.CharField(default="waiting", max_length=40)),
                ("detail", models.TextField(blank=True)),
                (
                    "condition",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="corpus.condition",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="searches",
                        to="corpus.run",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["run", "outcome", "engine", "number"], name="searches_due")
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("run", "number"), name="one_search_a_turn")
                ],
            },
        ),
        migrations.CreateModel(
            name="Entry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.CharField(help_text="Of all that the row says.", max_length=16)),
                (
                    "file",
                    models.TextField(
                        help_text="Its name in the source. Without a path, it is a URL."
                    ),
                ),
                (
                    "path",
                    models.TextField(
                        blank=True, help_text="Percent-encoded, with #part for part of a file."
                    ),
                ),
                ("category", models.TextField(blank=True)),
                ("rank", models.PositiveIntegerField(null=True)),
                ("page", models.PositiveIntegerField(null=True)),
                ("searched_at", models.DateTimeField(null=True)),
                ("attributes", models.JSONField(default=dict)),
                (
                    "due",
                    models.FloatField(
                        default=0, help_text="A Unix time, or below 1 a shuffled turn."
                    ),
                ),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("outcome", models.CharField(default="waiting", max_length=40)),
                ("detail", models.TextField(blank=True)),
                (
                    "condition",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="corpus.condition",
                    ),
                ),
                (
                    "image",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="corpus.image",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="entries",
                        to="corpus.run",
                    ),
                ),
                (
                    "search",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="entries",
                        to="corpus.search",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["run", "outcome", "due", "id"], name="entries_due"),
                    models.Index(
                        condition=models.Q(("image__isnull", False)),
                        fields=["file", "run"],
                        name="entries_fetched",
                    ),
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("run", "digest"), name="one_entry_a_row")
                ],
            },
        ),
        migrations.CreateModel(
            name="Takedown",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("sha256", models.CharField(max_length=64)),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="foundation.project",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("project", "sha256"), name="one_takedown_a_content"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Term",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.TextField()),
                (
                    "folded",
                    models.TextField(help_text="The name in lower case, by which it is found."),
                ),
                ("origin", models.TextField(help_text="The list that it came from.")),
                ("meaning", models.TextField(blank=True, help_text="WordNet's definition.")),
                ("gendered", models.BooleanField(default=False)),
                ("offensive", models.BooleanField(default=False)),
                (
                    "decision",
                    models.CharField(
                        choices=[
                            ("undecided", "Undecided"),
                            ("kept", "Kept"),
                            ("dropped", "Dropped"),
                        ],
                        max_length=10,
                    ),
                ),
                ("decided_by", models.CharField(blank=True, max_length=150)),
                (
                    "attributes",
                    models.JSONField(default=dict, help_text="The list's other columns."),
                ),
                (
                    "collection",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="terms",
                        to="corpus.collection",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("collection", "folded"), name="one_term_a_name")
                ],
            },
        ),
        migrations.CreateModel(
            name="Total",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=30)),
                ("count", models.BigIntegerField(default=0)),
                (
                    "collection",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="corpus.collection",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("collection", "key"), name="one_total_a_key")
                ],
            },
        ),
        migrations.CreateModel(
            name="Category",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.TextField()),
                (
                    "collection",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="categories",
                        to="corpus.collection",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("collection", "name"), name="one_category_a_name"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Attribute",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.TextField()),
                (
                    "collection",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="attributes",
                        to="corpus.collection",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("collection", "name"), name="one_attribute_a_name"
                    )
                ],
            },
        ),
        migrations.AddField(
            model_name="pairing",
            name="body",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, to="corpus.body"
            ),
        ),
        migrations.AddIndex(
            model_name="image",
            index=models.Index(
                condition=models.Q(("face_count", None)),
                fields=["collection", "id"],
                name="images_to_crop",
            ),
        ),
        migrations.AddIndex(
            model_name="image",
            index=models.Index(
                condition=models.Q(("face_count", 0)),
                fields=["collection", "id"],
                name="images_with_no_face",
            ),
        ),
        migrations.AddConstraint(
            model_name="image",
            constraint=models.UniqueConstraint(
                fields=("sha256", "collection"), name="one_image_a_content"
            ),
        ),
        migrations.AddIndex(
            model_name="face",
            index=models.Index(
                condition=models.Q(("whole", False)),
                fields=["collection", "id"],
                name="faces_found",
            ),
        ),
        migrations.AddIndex(
            model_name="face",
            index=models.Index(
                condition=models.Q(("whole", False)),
                fields=["collection", "h", "id"],
                name="faces_by_size",
            ),
        ),
        migrations.AddIndex(
            model_name="face",
            index=models.Index(
                condition=models.Q(("whole", False)),
                fields=["collection", "score", "id", "h"],
                name="faces_by_score",
            ),
        ),
        migrations.AddIndex(
            model_name="face",
            index=models.Index(
                condition=models.Q(("discarded", True)),
                fields=["collection", "id"],
                name="faces_discarded",
            ),
        ),
        migrations.AddConstraint(
            model_name="face",
            constraint=models.UniqueConstraint(fields=("image", "number"), name="one_face_once"),
        ),
        migrations.AddConstraint(
            model_name="pairing",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(
                        ("body", None), ("faceism", None), models.Q(("why", ""), _negated=True)
                    ),
                    models.Q(
                        ("body__isnull", False),
                        ("faceism__gt", 0),
                        ("faceism__lte", 1),
                        ("why", ""),
                    ),
                    _connector="OR",
                ),
                name="an_index_or_a_reason",
            ),
        ),
    ]
