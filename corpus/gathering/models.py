from collections import Counter

from django.db import models
from django.db.models import Q
from django.utils import timezone

from corpus.models import Collection, Condition, Image
from foundation.db import fields


class Term(models.Model):
    """A category to search for."""

    class Decision(models.TextChoices):
        UNDECIDED = "undecided"
        KEPT = "kept"
        DROPPED = "dropped"

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="terms", db_index=False)
    name = fields.TextField()
    folded = fields.TextField(help_text="The name in lower case, for lookups.")
    origin = fields.TextField(help_text="The list that it came from.")
    meaning = fields.TextField(blank=True, help_text="WordNet's definition.")
    gendered = models.BooleanField(default=False)
    offensive = models.BooleanField(default=False)
    decision = models.CharField(max_length=10, choices=Decision)
    decided_by = fields.TextField(blank=True)
    attributes = fields.JSONField(default=dict, help_text="The list's other columns.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["collection", "folded"], name="one_term_a_name")
        ]


class Plan(models.Model):
    """Searches to make, in one wave or several."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="plans", db_index=False)
    name = fields.TextField()
    document = fields.JSONField()
    queries = fields.JSONField(
        default=list, help_text="Query, category and modifier. Fixed by the first wave."
    )
    next_wave_at = models.DateTimeField(null=True, db_index=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["collection", "name"], name="one_plan_a_name")
        ]


class Run(models.Model):
    """The gathering of one source, or of one wave of a plan."""

    collection = models.ForeignKey(
        Collection, models.CASCADE, related_name="gatherings", db_index=False
    )
    source = fields.TextField(help_text="As its image occurrences name it.")
    kind = fields.TextField()
    plan = models.ForeignKey(Plan, models.CASCADE, null=True, related_name="runs", db_index=False)
    wave = models.PositiveIntegerField(null=True)
    upload = fields.TextField(blank=True, help_text="A stored table that has not been listed yet.")
    fingerprint = fields.TextField(blank=True, help_text="A hash of the source's rows.")
    columns = fields.JSONField(default=list, help_text="The names of its entries' attributes.")
    listed = models.BooleanField(default=False)
    driver = fields.TextField(
        blank=True, help_text="Identifies the process that may work on it: the last to start it."
    )
    worked_at = models.DateTimeField(null=True)
    ended_at = models.DateTimeField(null=True)
    error = fields.TextField(blank=True)
    notes = fields.JSONField(default=list)
    # Updated as rows change, so that no page counts them. A failure counts under its cause.
    entry_counts = fields.JSONField(default=dict)
    search_counts = fields.JSONField(default=dict)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["collection", "source"], name="one_run_a_source"),
            models.UniqueConstraint(fields=["plan", "wave"], name="one_run_a_wave"),
        ]

    @property
    def title(self) -> str:
        """Without the folders of the machine that it was added on."""
        return self.source.replace("\\", "/").rpartition("/")[2]

    def tally(self, field: str, changes: Counter[str]) -> None:
        """Call it inside the transaction that made the changes."""
        self.refresh_from_db(fields=[field])
        counts = Counter(getattr(self, field))
        counts.update(changes)
        setattr(self, field, dict(+counts))
        self.save(update_fields=[field])


WAITING = "waiting"
DONE = "done"
ADDED = "added"
COPY = "copy"
REPEAT = "repeat"
LABELS_ONLY = "labels only"
NO_FAILURE = (WAITING, DONE, ADDED, COPY, REPEAT, LABELS_ONLY)
"""Any other outcome is the cause of a failure."""


class Search(models.Model):
    """One query sent to one engine, a page at a time."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="searches", db_index=False)
    number = models.PositiveIntegerField(help_text="Its position in the run.")
    engine = fields.TextField(help_text="As the plan names it.")
    device = fields.TextField(blank=True)
    condition = models.ForeignKey(Condition, models.CASCADE, db_index=False)
    category = fields.TextField()
    modifier = fields.TextField(blank=True)
    repeat = models.PositiveBigIntegerField()
    pages = models.PositiveIntegerField(default=0)
    last_rank = models.PositiveBigIntegerField(default=0)
    cursor = fields.JSONField(default=dict, help_text="What the service needs for its next page.")
    attempts = models.PositiveIntegerField(default=0)
    outcome = fields.TextField(default=WAITING)
    detail = fields.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "number"], name="one_search_a_turn")]
        indexes = [models.Index(fields=["run", "outcome", "engine", "number"], name="searches_due")]


class Entry(models.Model):
    """A source's row or a search's result, and its outcome."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="entries")
    digest = fields.TextField(help_text="A hash of the row's contents.")
    file = fields.TextField(help_text="Its name in the source. Without a path, it is a URL.")
    path = fields.TextField(blank=True, help_text="Percent-encoded, with #part for part of a file.")
    category = fields.TextField(blank=True)
    search = models.ForeignKey(Search, models.CASCADE, null=True, related_name="entries")
    condition = models.ForeignKey(Condition, models.CASCADE, null=True, db_index=False)
    rank = models.PositiveBigIntegerField(null=True)
    page = models.PositiveBigIntegerField(null=True)
    searched_at = models.DateTimeField(null=True)
    attributes = fields.JSONField(default=dict)
    due = models.FloatField(default=0, help_text="A Unix time, or a random position if below 1.")
    attempts = models.PositiveIntegerField(default=0)
    outcome = fields.TextField(default=WAITING)
    detail = fields.TextField(blank=True)
    image = models.ForeignKey(Image, models.CASCADE, null=True, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "digest"], name="one_entry_a_row")]
        indexes = [
            models.Index(fields=["run", "outcome", "due", "id"], name="entries_due"),
            fields.URLIndex(
                fields=["file", "run"], condition=Q(image__isnull=False), name="entries_fetched"
            ),
        ]


class Pause(models.Model):
    """A host's or an engine's Retry-After, stored so that other processes obey it too."""

    host = fields.TextField(unique=True)
    until = models.FloatField()
