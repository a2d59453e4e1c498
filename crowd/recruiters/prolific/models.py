"""Participant ids stay on `Person` alone, so that a withdrawal leaves none behind."""

from django.db import models
from django.db.models import Q
from django.utils import timezone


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
    """Our own, until the next sync: Prolific approves in bulk some time after it is asked."""
    PAID = (APPROVED, APPROVAL_SENT, "PARTIALLY APPROVED")
    GIVEN_UP = (RETURNED, TIMED_OUT)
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


class Bonus(models.Model):
    batch = models.ForeignKey(BonusBatch, models.CASCADE, related_name="bonuses")
    submission = models.ForeignKey(Submission, models.CASCADE, related_name="bonuses")
    purpose_key = models.CharField(max_length=100)
    cents = models.PositiveIntegerField()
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


class ProlificProfile(models.Model):
    """A person's row of Prolific's demographics file."""

    person = models.OneToOneField("crowd.Person", models.CASCADE, related_name="prolific_profile")
    submission_id = models.CharField(max_length=100, blank=True, help_text="Theirs at the import.")
    values = models.JSONField(default=dict)
