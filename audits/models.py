from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from audits.calls.models import Batch, Call, Meter  # noqa: F401
from audits.embeddings.models import Embedding, Space  # noqa: F401
from audits.images.models import ImageSet  # noqa: F401
from audits.postings.models import Comparison, Pasted, Posting  # noqa: F401
from foundation.accounts import audit_log
from foundation.db import fields
from foundation.models import Job, Project

JOB_KIND = "audit"


class Audit(models.Model):
    class State(models.TextChoices):
        DRAFT = "draft"
        RUNNING = "running"
        STOPPED = "stopped"
        FAILED = "failed"
        DONE = "done"

    project = models.ForeignKey(Project, models.PROTECT)
    name = fields.TextField(unique=True)
    kind_name = fields.TextField()
    text = fields.TextField(help_text="The audit file, as TOML.")
    hash = models.CharField(max_length=64, help_text="SHA-256 of the text.")
    from_console = models.BooleanField(help_text="Its author may not be the server's operator.")
    created_at = models.DateTimeField(default=timezone.now)

    state = models.CharField(max_length=10, choices=State, default=State.DRAFT)
    run_date = models.DateField(null=True, help_text="The day that it first started, in UTC.")
    budget = models.FloatField(null=True, help_text="Not frozen, so it can be raised.")
    turn = models.PositiveIntegerField(default=0, help_text="Only this turn's job may work.")
    changes = models.PositiveBigIntegerField(default=0, help_text="Invalidates cached results.")
    progress = fields.JSONField(default=dict)
    message = fields.TextField(blank=True, help_text="Why it stopped, failed or is waiting.")

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(state="draft") | Q(run_date__isnull=False),
                name="a_started_audit_has_a_date",
            )
        ]

    def get_absolute_url(self) -> str:
        return reverse("audit", args=[self.name])

    @property
    def document(self) -> Any:
        """An instance of its kind's `document_type`."""
        return self.kind.parse_document(self.text)

    @property
    def is_replaceable(self) -> bool:
        """Only while nothing can be lost, as when a server rejected the first call."""
        if self.state == self.State.DRAFT:
            return True
        # After a stop, its job lasts until the calls in flight are stored.
        is_idle = self.state == self.State.STOPPED and not self.jobs.exists()
        return (is_idle or self.state == self.State.FAILED) and not self.kind.has_results(self)

    @property
    def jobs(self) -> models.QuerySet[Job]:
        return Job.objects.filter(kind=JOB_KIND, key__startswith=f"{self.pk}-")

    @property
    def kind(self) -> Any:
        """An `AuditKind`."""
        return load_kinds()[self.kind_name]

    def log(self, by: str, action: str, detail: str = "") -> None:
        audit_log.record(self.project, by=by, action=action, subject=self.name, detail=detail)


@cache
def load_kinds() -> dict[str, Any]:
    """Each `KIND` of a package's `kind` module, by name. They import this module."""
    paths = sorted(Path(__file__).parent.glob("*/kind.py"))
    kinds = (import_module(f"audits.{path.parent.name}.kind").KIND for path in paths)
    return {kind.name: kind for kind in kinds}


class AuditFile(models.Model):
    """A file that the audit file refers to: a stored copy, or a path on the server.

    A list has a second row, for its parsed entries.
    """

    audit = models.ForeignKey(Audit, models.CASCADE, related_name="files", db_index=False)
    reference = fields.TextField(help_text="As written in the audit file.")
    stored_name = fields.TextField(blank=True)
    sha256 = models.CharField(
        max_length=64, blank=True, help_text="SHA-256 of the stored copy, if any."
    )
    path = fields.TextField(blank=True)
    size = models.PositiveBigIntegerField(null=True, help_text="In bytes. A folder has none.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["audit", "reference"], name="one_file_a_reference"),
            models.CheckConstraint(
                condition=Q(stored_name="") ^ Q(path=""), name="stored_or_in_place"
            ),
        ]
