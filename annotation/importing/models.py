from django.db import models
from django.utils import timezone

from foundation.db import fields


class Import(models.Model):
    """A table that brought labels into a study."""

    pool = models.ForeignKey("annotation.Pool", models.CASCADE)
    file = fields.TextField()
    sha256 = models.CharField(max_length=64)
    reading = fields.JSONField(help_text="The columns, recodings and assumed answers used.")
    by = fields.TextField()
    at = models.DateTimeField(default=timezone.now)
    labels = models.PositiveIntegerField(default=0, help_text="How many it added or changed.")


class ImportedLabel(models.Model):
    """Marks a label as imported, and says where its latest answer came from."""

    label = models.OneToOneField(
        "annotation.Label", models.CASCADE, primary_key=True, related_name="imported"
    )
    source = models.ForeignKey(Import, models.CASCADE)
    row = models.PositiveIntegerField()
    timed = models.BooleanField(help_text="Whether the table said when it was answered.")
    rejected = models.BooleanField(help_text="Excluded, regardless of its coder's status.")
