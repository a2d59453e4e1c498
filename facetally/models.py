from django.db import models
from django.utils import timezone

from foundation.db import fields
from foundation.models import Researcher


class ApiToken(models.Model):
    """Lets a program act as a researcher. Only its hash is stored."""

    researcher = models.ForeignKey(Researcher, models.CASCADE, db_index=False)
    name = fields.TextField()
    token_hash = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["researcher", "name"], name="one_token_a_name")
        ]


class FormReceipt(models.Model):
    """A submitted console form. Only a keyed hash of its contents is stored."""

    key = models.CharField(max_length=64, unique=True)
    location = fields.TextField(blank=True)
    """The page that it redirected to. Empty while its view is running."""
    sent_at = models.DateTimeField(default=timezone.now, db_index=True)
