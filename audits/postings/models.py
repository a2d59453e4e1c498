from django.db import models
from django.utils import timezone


class Posting(models.Model):
    """A row of the table. Its text stays in the audit's copy of the file."""

    KEPT, EMPTY, REPEAT, NOTE = "kept", "empty", "repeat", "note"

    audit = models.ForeignKey(
        "audits.Audit", models.CASCADE, related_name="postings", db_index=False
    )
    row = models.PositiveIntegerField(help_text="In its file.")
    key = models.TextField(help_text="Its id, or else its place among the postings.")
    title = models.TextField(blank=True)
    status = models.CharField(max_length=6)
    repeat_of = models.TextField(blank=True)
    language = models.CharField(max_length=2, blank=True, help_text="As its words suggest.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["audit", "row"], name="one_posting_a_row")]


class Comparison(models.Model):
    """Every kept posting against the gender vectors of one model."""

    audit = models.ForeignKey(
        "audits.Audit", models.CASCADE, related_name="comparisons", db_index=False
    )
    number = models.PositiveSmallIntegerField(help_text="Its place in the document's models.")
    architecture = models.CharField(max_length=40)
    dimensions = models.PositiveIntegerField()
    about = models.JSONField()
    cosines = models.BinaryField(help_text="Little-endian float64, by test, posting and gender.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["audit", "number"], name="one_comparison_a_model")
        ]

    @property
    def label(self) -> str:
        return f"{self.architecture}_{self.dimensions}"


class Pasted(models.Model):
    """One posting that a researcher wants explained. A worker fills in the outcome."""

    audit = models.ForeignKey("audits.Audit", models.CASCADE, related_name="pasted")
    text = models.TextField()
    test = models.PositiveSmallIntegerField()
    outcome = models.JSONField(null=True)
    created_at = models.DateTimeField(default=timezone.now)
