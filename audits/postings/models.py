from django.db import models
from django.utils import timezone

from foundation.db import fields


class Posting(models.Model):
    """A row of the table. Its text stays in the audit's copy of the file."""

    KEPT, EMPTY, REPEAT, NOTE = "kept", "empty", "repeat", "note"

    audit = models.ForeignKey(
        "audits.Audit", models.CASCADE, related_name="postings", db_index=False
    )
    row = models.PositiveIntegerField(help_text="The row number in its file.")
    key = fields.TextField(help_text="Its id, or else its position among the postings.")
    title = fields.TextField(blank=True)
    status = fields.TextField()
    repeat_of = fields.TextField(blank=True)
    language = fields.TextField(blank=True, help_text="Guessed from its words.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["audit", "row"], name="one_posting_a_row")]


class Comparison(models.Model):
    """Every kept posting against the gender vectors of one model."""

    audit = models.ForeignKey(
        "audits.Audit", models.CASCADE, related_name="comparisons", db_index=False
    )
    number = models.PositiveSmallIntegerField(help_text="Its index in the audit file's models.")
    architecture = fields.TextField()
    dimensions = models.PositiveIntegerField()
    about = fields.JSONField()
    cosines = models.BinaryField(help_text="Little-endian float64, by test, posting and gender.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["audit", "number"], name="one_comparison_a_model")
        ]

    @property
    def label(self) -> str:
        return f"{self.architecture}_{self.dimensions}"


class Pasted(models.Model):
    """One posting that a researcher wants explained. A job fills in the outcome."""

    audit = models.ForeignKey("audits.Audit", models.CASCADE, related_name="pasted")
    text = fields.TextField()
    test = models.PositiveSmallIntegerField()
    outcome = fields.JSONField(null=True)
    created_at = models.DateTimeField(default=timezone.now)
