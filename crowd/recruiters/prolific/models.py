"""Recruiter ids are stored only on `Person`, so that a withdrawal leaves none behind."""

from datetime import timedelta

from django.db import models
from django.db.models import Q
from django.utils import timezone

from crowd.payments.models import PaidTask  # noqa: F401
from foundation.db import fields


class Recruitment(models.Model):
    """One study on Prolific that sends people to a study here. A top-up is another."""

    DRAFT, ACTIVE, PAUSED, COMPLETED = "UNPUBLISHED", "ACTIVE", "PAUSED", "COMPLETED"

    study = models.ForeignKey("crowd.Study", models.CASCADE, related_name="recruitments")
    prolific_id = fields.TextField(unique=True)
    status = fields.TextField(help_text="In Prolific's spelling.")
    places = models.PositiveBigIntegerField()
    reward = models.PositiveBigIntegerField(help_text="In cents.")
    minutes = models.FloatField()
    audience = fields.JSONField(default=dict, help_text="The filters, for reuse in a top-up.")
    synced_at = models.DateTimeField(null=True)
    sync_due_at = models.DateTimeField(null=True, default=timezone.now, db_index=True)
    sync_error = fields.TextField(blank=True)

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
    """Not one of Prolific's statuses. Prolific approves in bulk some time after the request."""
    APPROVAL_TAKES = timedelta(minutes=1)
    """If it is not approved within this time, the submission awaits review again."""
    SHOWN_PAID = (APPROVED, "PARTIALLY APPROVED")
    PAID = (*SHOWN_PAID, APPROVAL_SENT)
    GIVEN_UP = (RETURNED, TIMED_OUT)
    UNPAID = (*GIVEN_UP, REJECTED)
    AT_WORK = ("RESERVED", "ACTIVE")

    recruitment = models.ForeignKey(Recruitment, models.CASCADE, related_name="submissions")
    prolific_id = fields.TextField(unique=True)
    person = models.ForeignKey(
        "crowd.Person",
        models.SET_NULL,
        null=True,
        related_name="submissions",
        help_text="Null if they never entered the study.",
    )
    status = fields.TextField()
    code = fields.TextField(blank=True)
    return_requested = models.BooleanField(default=False)
    participant_hash = fields.TextField(
        blank=True, db_index=True, help_text="A keyed hash, specific to this study."
    )
    was_given_up = models.BooleanField(default=False, help_text="Ever in an UNPAID status.")
    approval_asked_at = models.DateTimeField(
        null=True, help_text="Cleared when Prolific shows an outcome."
    )
    approval_asked_by = fields.TextField(blank=True)
    site_bonuses = models.PositiveBigIntegerField(
        default=0, help_text="Paid on Prolific, in cents."
    )
    site_task_pay = models.PositiveBigIntegerField(
        default=0, help_text="The part paid for the task."
    )
    bonuses_read_at = models.DateTimeField(null=True)

    @property
    def account_key(self) -> str:
        """The hash also joins submissions whose person never entered, or withdrew in between."""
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
    order = fields.TextField(help_text="Shared by batches confirmed together.")
    purpose = fields.TextField()
    prolific_id = fields.TextField(unique=True)
    amount = models.PositiveBigIntegerField(help_text="In cents.")
    total = models.PositiveBigIntegerField(help_text="With fees and VAT, in cents.")
    state = models.CharField(max_length=10, choices=State, default=State.QUOTED)
    confirmed_by = fields.TextField(blank=True)
    sent_at = models.DateTimeField(null=True)
    due_at = models.DateTimeField(null=True, db_index=True)
    error = fields.TextField(blank=True)
    dismissed = models.BooleanField(default=False, help_text="Deliberately left unpaid.")


class Bonus(models.Model):
    batch = models.ForeignKey(BonusBatch, models.CASCADE, related_name="bonuses")
    submission = models.ForeignKey(Submission, models.CASCADE, related_name="bonuses")
    purpose_key = fields.TextField()
    cents = models.PositiveBigIntegerField()
    for_task = models.BooleanField(default=False, help_text="Paid instead of the reward.")
    committed = models.BooleanField(default=False, help_text="Confirmed, and not shown as unpaid.")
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
            # With two in progress, a new entry in Prolific's list could be either.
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
    submission_id = fields.TextField(blank=True, help_text="Their submission when imported.")
    values = fields.JSONField(default=dict)
