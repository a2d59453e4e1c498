"""SQLite ignores these changes. facetally.0003_postgresql_columns applies them to PostgreSQL.

They are part of 0002_report_queue_and_left_out_images, because SQLite checks every
foreign key in the database after each migration.
"""

from django.db import migrations, models
from django.db.migrations import AddConstraint, AddIndex, AlterField, RemoveConstraint, RemoveIndex

from foundation.db import fields

CHANGES = [
    migrations.RenameModel("Place", "ImageOccurrence"),
    migrations.AlterModelTable("ImageOccurrence", "corpus_place"),
    RemoveIndex("entry", "entries_fetched"),
    RemoveIndex("imageoccurrence", "places_by_file"),
    AlterField("attribute", "name", fields.TextField()),
    AlterField("category", "name", fields.TextField()),
    AlterField("collection", "detector", fields.TextField(blank=True)),
    AlterField("collection", "name", fields.TextField(unique=True)),
    AlterField(
        "collection",
        "thorough",
        models.BooleanField(default=False, help_text="Cannot change after the first crop."),
    ),
    AlterField("condition", "browser", fields.TextField(blank=True)),
    AlterField("condition", "engine", fields.TextField(blank=True)),
    AlterField("condition", "query", fields.TextField()),
    AlterField("condition", "region", fields.TextField(blank=True)),
    AlterField("condition", "wave", fields.TextField(blank=True)),
    AlterField("entry", "attributes", fields.JSONField(default=dict)),
    AlterField("entry", "category", fields.TextField(blank=True)),
    AlterField("entry", "detail", fields.TextField(blank=True)),
    AlterField("entry", "digest", fields.TextField(help_text="A hash of the row's contents.")),
    AlterField(
        "entry",
        "due",
        models.FloatField(default=0, help_text="A Unix time, or a random position if below 1."),
    ),
    AlterField(
        "entry",
        "file",
        fields.TextField(help_text="Its name in the source. Without a path, it is a URL."),
    ),
    AlterField("entry", "outcome", fields.TextField(default="waiting")),
    AlterField("entry", "page", models.PositiveBigIntegerField(null=True)),
    AlterField(
        "entry",
        "path",
        fields.TextField(blank=True, help_text="Percent-encoded, with #part for part of a file."),
    ),
    AlterField("entry", "rank", models.PositiveBigIntegerField(null=True)),
    AlterField("face", "crop", fields.TextField()),
    AlterField(
        "face",
        "discarded",
        models.BooleanField(default=False, help_text="A bad crop, which no study uses."),
    ),
    AlterField("image", "format", fields.TextField()),
    AlterField(
        "imageoccurrence",
        "attributes",
        fields.JSONField(default=dict, help_text="Extra columns, as text by name."),
    ),
    AlterField("imageoccurrence", "category", fields.TextField(blank=True)),
    AlterField(
        "imageoccurrence",
        "file",
        fields.TextField(help_text="The path within the source, or the image's URL."),
    ),
    AlterField(
        "imageoccurrence",
        "image",
        models.ForeignKey("corpus.image", models.CASCADE, related_name="occurrences"),
    ),
    AlterField(
        "imageoccurrence",
        "page",
        models.PositiveBigIntegerField(help_text="The page of results, from 1.", null=True),
    ),
    AlterField(
        "imageoccurrence",
        "rank",
        models.PositiveBigIntegerField(help_text="In the search results, from 1.", null=True),
    ),
    AlterField(
        "imageoccurrence",
        "source",
        fields.TextField(help_text="The folder, archive, table or plan that was added."),
    ),
    AlterField(
        "imageoccurrence",
        "variant",
        fields.TextField(blank=True, help_text="Distinguishes a table's rows for one file."),
    ),
    AlterField(
        "intake",
        "files",
        fields.JSONField(help_text="File names. Each file is stored under its index."),
    ),
    AlterField(
        "intake", "folder", fields.TextField(help_text="Holds the files until they are added.")
    ),
    AlterField(
        "intake",
        "outcome",
        fields.TextField(blank=True, help_text="Empty until the job has finished."),
    ),
    AlterField("intake", "title", fields.TextField()),
    AlterField("pairing", "why", fields.TextField(blank=True)),
    AlterField("pause", "host", fields.TextField(unique=True)),
    AlterField("plan", "document", fields.JSONField()),
    AlterField("plan", "name", fields.TextField()),
    AlterField(
        "plan",
        "queries",
        fields.JSONField(
            default=list, help_text="Query, category and modifier. Fixed by the first wave."
        ),
    ),
    AlterField("rejection", "file", fields.TextField()),
    AlterField("rejection", "reason", fields.TextField()),
    AlterField("rejection", "source", fields.TextField()),
    AlterField("report", "decided_by", fields.TextField(blank=True)),
    AlterField("report", "reason", fields.TextField(blank=True)),
    AlterField("report", "reporter", fields.TextField()),
    AlterField(
        "run",
        "columns",
        fields.JSONField(default=list, help_text="The names of its entries' attributes."),
    ),
    AlterField(
        "run",
        "driver",
        fields.TextField(
            blank=True,
            help_text="Identifies the process that may work on it: the last to start it.",
        ),
    ),
    AlterField("run", "entry_counts", fields.JSONField(default=dict)),
    AlterField("run", "error", fields.TextField(blank=True)),
    AlterField(
        "run", "fingerprint", fields.TextField(blank=True, help_text="A hash of the source's rows.")
    ),
    AlterField("run", "kind", fields.TextField()),
    AlterField("run", "notes", fields.JSONField(default=list)),
    AlterField("run", "search_counts", fields.JSONField(default=dict)),
    AlterField("run", "source", fields.TextField(help_text="As its image occurrences name it.")),
    AlterField(
        "run",
        "upload",
        fields.TextField(blank=True, help_text="A stored table that has not been listed yet."),
    ),
    AlterField("scan", "model", fields.TextField()),
    AlterField("search", "category", fields.TextField()),
    AlterField(
        "search",
        "cursor",
        fields.JSONField(default=dict, help_text="What the service needs for its next page."),
    ),
    AlterField("search", "detail", fields.TextField(blank=True)),
    AlterField("search", "device", fields.TextField(blank=True)),
    AlterField("search", "engine", fields.TextField(help_text="As the plan names it.")),
    AlterField("search", "last_rank", models.PositiveBigIntegerField(default=0)),
    AlterField("search", "modifier", fields.TextField(blank=True)),
    AlterField(
        "search", "number", models.PositiveIntegerField(help_text="Its position in the run.")
    ),
    AlterField("search", "outcome", fields.TextField(default="waiting")),
    AlterField("search", "repeat", models.PositiveBigIntegerField()),
    AlterField(
        "takedown",
        "original_size",
        fields.TextField(
            blank=True,
            default="any",
            help_text="Such as 800x600, if it may be a copy of an original of that size.",
        ),
    ),
    AlterField(
        "term", "attributes", fields.JSONField(default=dict, help_text="The list's other columns.")
    ),
    AlterField("term", "decided_by", fields.TextField(blank=True)),
    AlterField(
        "term", "folded", fields.TextField(help_text="The name in lower case, for lookups.")
    ),
    AlterField("term", "meaning", fields.TextField(blank=True, help_text="WordNet's definition.")),
    AlterField("term", "name", fields.TextField()),
    AlterField("term", "origin", fields.TextField(help_text="The list that it came from.")),
    AlterField("total", "key", fields.TextField()),
    AddIndex(
        "entry",
        fields.URLIndex(
            condition=models.Q(("image__isnull", False)),
            fields=["file", "run"],
            name="entries_fetched",
        ),
    ),
    AddIndex("imageoccurrence", fields.URLIndex(fields=["file"], name="places_by_file")),
    RemoveConstraint("imageoccurrence", "one_place_once"),
    AddConstraint(
        "imageoccurrence",
        fields.URLUniqueConstraint(
            condition=models.Q(("condition", None)),
            fields=("image", "source", "file", "category", "variant"),
            name="one_place_once",
        ),
    ),
]
