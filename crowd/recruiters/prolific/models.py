"""Participant ids stay on `Person` alone, so that a withdrawal leaves none behind."""

from datetime import timedelta

from django.db import models
from django.db.models import Q
from django.utils import timezone

from crowd.payments.models import PaidTask  # noqa: F401


class Recruitment(models.Model):
    """One study on Prolific that sends people to a study here. A top-up is another."""

    DRAFT, ACTIVE, PAUSED, COMPLETED = "UNPUBLISHED", "ACTIVE", "PAUSED", "COMPLETED"

    study = models.ForeignKey("crowd.Study", models.CASCADE, related_name="recruitments")
    prolific_id = models.CharField(max_length=64, unique=True)
    status = models.CharField(max_length=30, help_text="As Prolific spells it.")
    places = models.PositiveIntegerField()
    reward = models.PositiveIntegerField(help_text="In cents.")
    minutes = models.FloatField()
    audience = models.JSONField(default=dict, help_text="What was asked for, to offer again.")
    synced_at = models.DateTimeField(null=True)
    sync_due_at = models.DateTimeField(null=True, default=timezone.now, db_index=True)
    sync_error = models.TextField(blank=True)

    class Meta:
        ordering = ["pk"]

    @property
    def is_draft(self) -> bool:
        return self.status == self.DRAFT

    @property
    def state(self) -> str:
        return "draft" if self.is_draft else self.status.lower()


class Submission(models.Model):
    AWAITING, APPROVED, REJECTED = "AWAITING REVIEW", "APPROVED", "REJECTED"
    RETURNED, TIMED_OUT = "RETURNED", "TIMED-OUT"
    APPROVAL_SENT = "APPROVAL SENT"
    """Our own: Prolific approves in bulk some time after it is asked."""
    APPROVAL_TAKES = timedelta(minutes=1)
    """After this long without it, the submission awaits review again."""
    SHOWN_PAID = (APPROVED, "PARTIALLY APPROVED")
    PAID = (*SHOWN_PAID, APPROVAL_SENT)
    GIVEN_UP = (RETURNED, TIMED_OUT)
    UNPAID = (*GIVEN_UP, REJECTED)
    AT_WORK = ("RESERVED", "ACTIVE")

    recruitment = models.ForeignKey(Recruitment, models.CASCADE, related_name="submissions")
    prolific_id = models.CharField(max_length=64, unique=True)
    person = models.ForeignKey(
        "crowd.Person",
        models.SET_NULL,
        null=True,
        related_name="submissions",
        help_text="Empty if they never got in.",
    )
    status = models.CharField(max_length=30)
    code = models.CharField(max_length=100, blank=True)
    return_requested = models.BooleanField(default=False)
    participant_hash = models.CharField(
        max_length=64, blank=True, db_index=True, help_text="Keyed, and of this study alone."
    )
    was_given_up = models.BooleanField(default=False, help_text="Or rejected, at any sync.")
    approval_asked_at = models.DateTimeField(
        null=True, help_text="Until Prolific shows an outcome."
    )
    approval_asked_by = models.CharField(max_length=200, blank=True)
    site_bonuses = models.PositiveIntegerField(default=0, help_text="Paid on Prolific, in cents.")
    site_task_pay = models.PositiveIntegerField(default=0, help_text="Of those, for the task.")
    bonuses_read_at = models.DateTimeField(null=True)

    @property
    def account_key(self) -> str:
        """The hash also joins submissions whose person never got in, or withdrew in between."""
        if self.participant_hash:
            return self.participant_hash
        return f"person-{self.person_id}" if self.person_id else f"submission-{self.pk}"

    @property
    def name(self) -> str:
        return (self.person.pseudonym if self.person else "") or self.prolific_id

    @property
    def status_here(self) -> str:
        return self.person.status.replace("_", " ") if self.person else "no record"


class BonusBatch(models.Model):
    """The bonuses of one pay call. It leaves `confirmed` once, just before that call."""

    class State(models.TextChoices):
        QUOTED = "quoted", "not confirmed"
        CONFIRMED = "confirmed", "waiting to be sent"
        UNKNOWN = "unknown", "outcome not known"
        ACCEPTED = "accepted", "accepted by Prolific"
        PAID = "paid", "paid"
        UNPAID = "unpaid", "not paid in full"

    OPEN = (State.CONFIRMED, State.UNKNOWN, State.ACCEPTED)

    recruitment = models.ForeignKey(Recruitment, models.CASCADE, related_name="bonus_batches")
    order = models.CharField(max_length=32, help_text="Shared by batches confirmed together.")
    purpose = models.CharField(max_length=100)
    prolific_id = models.CharField(max_length=64, unique=True)
    amount = models.PositiveIntegerField(help_text="In cents.")
    total = models.PositiveIntegerField(help_text="With fees and VAT, in cents.")
    state = models.CharField(max_length=10, choices=State, default=State.QUOTED)
    confirmed_by = models.CharField(max_length=200, blank=True)
    sent_at = models.DateTimeField(null=True)
    due_at = models.DateTimeField(null=True, db_index=True)
    error = models.TextField(blank=True)
    dismissed = models.BooleanField(default=False, help_text="It is meant to stay unpaid.")


class Bonus(models.Model):
    batch = models.ForeignKey(BonusBatch, models.CASCADE, related_name="bonuses")
    submission = models.ForeignKey(Submission, models.CASCADE, related_name="bonuses")
    purpose_key = models.CharField(max_length=100)
    cents = models.PositiveIntegerField()
    for_task = models.BooleanField(default=False, help_text="In place of the reward; else extra.")
    committed = models.BooleanField(default=False, help_text="Confirmed, and not known unpaid.")
    alike_before = models.PositiveIntegerField(
        null=True, help_text="Bonuses of this amount that Prolific listed before the pay call."
    )
    paid = models.BooleanField(default=False, help_text="Prolific lists it.")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["submission", "purpose_key"],
                condition=Q(committed=True),
                name="one_bonus_a_purpose",
            ),
            # With two under way, a new entry in Prolific's list could be either.
            models.UniqueConstraint(
                fields=["submission"],
                condition=Q(committed=True, paid=False),
                name="one_bonus_under_way",
            ),
        ]

    def is_among(self, listed: list[int]) -> bool:
        return self.alike_before is not None and listed.count(self.cents) > self.alike_before


class ProlificLock(models.Model):
    """Held while a study's recruitments or submissions are being changed on Prolific."""

    study = models.OneToOneField("crowd.Study", models.CASCADE, related_name="+")
    expires_at = models.DateTimeField()


class ProlificProfile(models.Model):
    """A person's row of Prolific's demographics file."""

    person = models.OneToOneField("crowd.Person", models.CASCADE, related_name="prolific_profile")
    submission_id = models.CharField(max_length=100, blank=True, help_text="Theirs at the import.")
    values = models.JSONField(default=dict)
