import json
import secrets
from functools import cached_property
from typing import Any

from django.db import models
from django.db.models import F, Q
from django.urls import reverse
from django.utils import timezone

from audits.models import Audit
from corpus.models import Collection
from crowd.models import Study
from foundation.db import fields
from foundation.models import Project

PACK = "pack"
"""Used as a kind, since a replication pack is queued and cached like an analysis."""


def new_stored_name() -> str:
    return f"tables/{secrets.token_hex(16)}"


class Upload(models.Model):
    """A table that a researcher uploaded or saved, stored unchanged."""

    project = models.ForeignKey(Project, models.PROTECT, db_index=False)
    name = fields.TextField()
    sha256 = models.CharField(max_length=64)
    size = models.PositiveBigIntegerField(help_text="In bytes.")
    stored_name = fields.TextField(default=new_stored_name)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "name", "sha256"], name="one_upload_a_file")
        ]


class Run(models.Model):
    """A requested analysis and its cached result, which can always be recomputed."""

    project = models.ForeignKey(Project, models.CASCADE, db_index=False)
    kind = fields.TextField()
    study = models.ForeignKey(Study, models.CASCADE, null=True, related_name="runs")
    audit = models.ForeignKey(Audit, models.CASCADE, null=True, related_name="runs")
    collection = models.ForeignKey(Collection, models.CASCADE, null=True, related_name="runs")
    order = fields.JSONField(help_text="The request's files, columns and options.")
    key = fields.TextField(help_text="SHA-256 of the kind, study and request.")
    studies_read = models.ManyToManyField(Study, related_name="runs_reading")
    collections_read = models.ManyToManyField(Collection, related_name="runs_reading")
    uploads_read = models.ManyToManyField(Upload, related_name="runs_reading")
    created_at = models.DateTimeField(default=timezone.now)

    asked = models.PositiveIntegerField(default=1)
    asked_version = fields.TextField(blank=True)
    answered = models.PositiveIntegerField(default=0, help_text="`asked` when the work began.")
    edition = models.PositiveIntegerField(default=0, help_text="Only this edition may be stored.")
    progress = fields.JSONField(default=dict)

    kept_edition = models.PositiveIntegerField(null=True)
    version = fields.TextField(blank=True, help_text="The version of the data that was read.")
    computed_at = models.DateTimeField(null=True)
    # Text, so that a list of runs does not parse every result.
    outcome_json = fields.TextField(default="{}")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "key"], name="one_run_an_order"),
            models.CheckConstraint(condition=Q(answered__lte=F("asked")), name="asked_first"),
        ]

    def get_absolute_url(self) -> str:
        return reverse("run", args=[self.pk])

    @property
    def subject_name(self) -> str:
        """For the audit log."""
        subject = self.study or self.audit or self.collection
        others = (name for reference in self.order.get("more", []) for name in reference.values())
        return subject.name if subject else next(others, "files")

    @cached_property
    def outcome(self) -> dict[str, Any]:
        """`report`, `numbers` and `files`, or else `error`; `offered` columns; the `inputs`."""
        return json.loads(self.outcome_json)
