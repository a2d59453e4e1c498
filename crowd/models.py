import re
import secrets
from collections.abc import Mapping
from typing import Any

from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from crowd.participants.ids import IMPORTED, KeyField, id_key
from crowd.studies import designs, documents
from crowd.studies.schema import StudyDocument
from foundation.db import fields
from foundation.db.transactions import lock
from foundation.models import Project

PSEUDONYM = re.compile(r"p(\d{4,9})")


def new_token() -> str:
    # Hexadecimal, since mail programs cut a link that ends in a hyphen or an underscore.
    return secrets.token_hex(16)


def pseudonym(number: int) -> str:
    return f"p{number:04}"


def number_in(search: str) -> int | None:
    """The person's number in a search such as p0007, P7 or 7."""
    found = re.fullmatch(r"[pP]?(\d{1,9})", search)
    return int(found[1]) if found else None


class Study(models.Model):
    class State(models.TextChoices):
        DRAFT = "draft"
        OPEN = "open"
        PAUSED = "paused"
        CLOSED = "closed"

    project = models.ForeignKey(Project, models.PROTECT)
    name = fields.TextField(unique=True)
    text = fields.TextField(help_text="The study file, as TOML.")
    hash = models.CharField(max_length=64, help_text="SHA-256 of the text.")
    state = models.CharField(max_length=10, choices=State, default=State.DRAFT)
    token = models.CharField(max_length=32, unique=True, default=new_token)
    secret = models.CharField(max_length=32, default=new_token, help_text="Seeds completion codes.")
    created_at = models.DateTimeField(default=timezone.now)
    frozen_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(state="draft") | Q(frozen_at__isnull=False),
                name="only_a_draft_is_unfrozen",
            )
        ]

    def get_absolute_url(self) -> str:
        return reverse("study", args=[self.name])

    @property
    def document(self) -> StudyDocument:
        return documents.parse(self.text)

    @property
    def design(self) -> designs.Design:
        return designs.get_design(self.document.design)

    @property
    def design_tabs(self) -> Mapping[str, str]:
        return self.design.tabs(self)

    @property
    def arrival_path(self) -> str:
        return reverse("arrive", args=[self.token])


class Person(models.Model):
    """One person's record in one study. The token in their personal address authenticates them."""

    class Attention(models.TextChoices):
        PENDING = "pending"
        PASSED = "passed"
        FAILED = "failed"

    class Returned(models.TextChoices):
        RETURNED = "returned"
        TIMED_OUT = "timed_out"

    study = models.ForeignKey(Study, models.CASCADE, related_name="people", db_index=False)
    token = models.CharField(max_length=32, unique=True, default=new_token)
    recruiter_id = fields.TextField(blank=True)
    id_key = KeyField("recruiter_id")
    twin = models.PositiveIntegerField(default=0, help_text="Numbers 0.1.0's duplicates of an id.")
    recruiter_hash = fields.TextField(blank=True, help_text="Set by a withdrawal.")
    submission_id = fields.TextField(blank=True, help_text="Used to pay them.")
    submission_key = KeyField("submission_id")
    earlier_submissions = fields.JSONField(default=list, help_text="Earlier submission ids.")
    unverified_submissions = fields.JSONField(default=list, help_text="Ids that are not proven.")
    visit = fields.TextField(blank=True, help_text="The latest visit that was served pages.")
    visit_since = models.DateTimeField(null=True)
    simulated = models.BooleanField(default=False)
    number = models.PositiveIntegerField(null=True, help_text="In order of consent.")
    arrived_at = models.DateTimeField(default=timezone.now, null=True)
    declined_at = models.DateTimeField(null=True)
    consented_at = models.DateTimeField(null=True)
    consent_version = fields.TextField(blank=True)
    demographics = fields.JSONField(null=True)
    started_at = models.DateTimeField(null=True)
    attention = models.CharField(max_length=10, choices=Attention, default=Attention.PENDING)
    next_check_at = models.PositiveBigIntegerField(null=True, help_text="In units of work done.")
    excluded = models.BooleanField(default=False)
    returned = models.CharField(max_length=10, choices=Returned, blank=True)
    withdrawn = models.BooleanField(default=False)
    had_worked = models.BooleanField(default=False, help_text="They worked before withdrawing.")
    last_outcome = fields.TextField(blank=True, help_text="Set by a withdrawal.")
    turned_away = models.BooleanField(default=False)
    finished_at = models.DateTimeField(null=True)
    completion_code = fields.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "number"], name="one_person_a_number"),
            models.UniqueConstraint(fields=["study", "id_key", "twin"], name="one_person_per_id"),
            models.CheckConstraint(
                condition=Q(recruiter_id="") | Q(id_key__isnull=False), name="an_id_has_its_key"
            ),
            models.CheckConstraint(
                condition=Q(withdrawn=False) | Q(recruiter_id="", consented_at=None),
                name="withdrawal_leaves_no_id",
            ),
            models.CheckConstraint(
                condition=Q(started_at=None) | Q(consented_at__isnull=False),
                name="consent_before_work",
            ),
            models.CheckConstraint(
                condition=Q(completion_code="") | Q(finished_at__isnull=False) | Q(withdrawn=True),
                name="code_only_when_finished",
            ),
        ]
        indexes = [
            models.Index(fields=["study", "submission_id"], name="people_by_submission"),
            models.Index(fields=["study", "submission_key"], name="people_by_submission_key"),
            models.Index(
                fields=["study", "recruiter_hash"],
                condition=~Q(recruiter_hash=""),
                name="people_by_recruiter_hash",
            ),
        ]

    def get_absolute_url(self) -> str:
        return reverse("person", args=[self.token])

    @property
    def pseudonym(self) -> str:
        return pseudonym(self.number) if self.number else ""

    @property
    def display_name(self) -> str:
        return self.pseudonym or "someone who did not consent"

    @property
    def is_imported(self) -> bool:
        return self.recruiter_id.startswith(IMPORTED)

    def refresh_from_db(
        self, using: Any = None, fields: Any = None, *rest: Any, **more: Any
    ) -> None:
        """Within `writing()`, this also waits for any answer of theirs that is being saved."""
        if fields is None:
            lock(Person.objects.filter(pk=self.pk))
        super().refresh_from_db(using, fields, *rest, **more)

    def has_come_with(self, submission_id: str) -> bool:
        """An old link from their history must not tie their work to a submission that is over."""
        return id_key(submission_id) in map(id_key, (self.submission_id, *self.earlier_submissions))

    def worked_under(self, submission_id: str) -> bool:
        """Whether their work here was done under this submission."""
        return id_key(self.submission_id) in ("", id_key(submission_id))

    def is_proven_by(self, submission_id: str) -> bool:
        unverified = id_key(submission_id) in self.unverified_submissions
        return self.has_come_with(submission_id) and not unverified

    @property
    def is_over(self) -> bool:
        return bool(self.withdrawn or self.finished_at or self.excluded or self.returned)

    @property
    def status(self) -> str:
        if self.withdrawn:
            return "withdrawn"
        if self.excluded:
            return "excluded"
        if self.returned:
            return self.returned
        if self.attention == self.Attention.FAILED:
            return "failed_check"
        if self.finished_at:
            return "finished"
        if self.turned_away:
            return "no_work"
        if self.consented_at:
            return "started"
        return "declined" if self.declined_at else "arrived"


class Browser(models.Model):
    """A browser that a person arrived in."""

    person = models.ForeignKey(Person, models.CASCADE, related_name="browsers", db_index=False)
    key = models.CharField(max_length=64, db_index=True, help_text="A hash of its cookie.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["person", "key"], name="one_browser_once")]


class PersonalLink(models.Model):
    """An invitation. Whoever opens it is recorded with its name as their id."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="personal_links", db_index=False)
    name = fields.TextField()
    key = models.CharField(max_length=32, unique=True, default=new_token)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="one_link_a_name")]


class CheckAnswer(models.Model):
    person = models.ForeignKey(Person, models.CASCADE, related_name="check_answers")
    index = models.PositiveIntegerField()
    kind = fields.TextField(default="knowledge")
    answer = fields.TextField()
    correct = models.BooleanField()
    answered_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["person", "index"], name="one_try_a_check")]


class ExclusionEvent(models.Model):
    person = models.ForeignKey(Person, models.CASCADE, related_name="exclusion_events")
    excluded = models.BooleanField(help_text="False when an exclusion is undone.")
    by = fields.TextField()
    reason = fields.TextField()
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]


import crowd.recruiters.prolific.models  # noqa: E402, F401
