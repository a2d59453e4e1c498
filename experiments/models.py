from django.db import models
from django.db.models import Q

from corpus.models import Collection
from crowd.models import Person, Study
from foundation.db import fields


class Experiment(models.Model):
    study = models.OneToOneField(Study, models.CASCADE, primary_key=True)
    changes = models.BigIntegerField(default=0, help_text="Counts changes to the data.")
    collection = models.OneToOneField(
        Collection, models.SET_NULL, null=True, help_text="The uploads that went to coders."
    )
    labelling = models.OneToOneField(Study, models.SET_NULL, null=True, related_name="+")


class Group(models.Model):
    """An arm's running counts, so that admitting someone never counts the study."""

    experiment = models.ForeignKey(Experiment, models.CASCADE, related_name="groups")
    arm = fields.TextField()
    active = models.PositiveIntegerField(default=0)
    finished = models.PositiveIntegerField(default=0)
    loads = fields.JSONField(help_text="Active and finished participants per stimulus.")
    raters = fields.JSONField(help_text="Finished participants per stimulus.")

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["experiment", "arm"], name="one_group_an_arm")
        ]


class Participant(models.Model):
    """A person's randomisation, which is kept even if they leave or withdraw."""

    class Seat(models.TextChoices):
        ACTIVE = "active"
        FINISHED = "finished"
        RELEASED = "released"

    # As the primary key, it gives a person one arm.
    person = models.OneToOneField(Person, models.CASCADE, primary_key=True)
    experiment = models.ForeignKey(Experiment, models.CASCADE, db_index=False)
    arm = fields.TextField()
    sequence = models.PositiveIntegerField()
    counts_before = fields.JSONField(null=True, help_text="The arms' counts, for a refill draw.")
    seat = models.CharField(max_length=10, choices=Seat, default=Seat.RELEASED)
    active_until = models.DateTimeField(null=True)
    position = models.PositiveIntegerField(default=0, help_text="Steps finished.")
    shown_at = models.DateTimeField(null=True, help_text="When the current step was shown.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["experiment", "sequence"], name="one_person_a_draw"),
            models.CheckConstraint(
                condition=Q(seat="active", active_until__isnull=False)
                | (~Q(seat="active") & Q(active_until=None)),
                name="only_an_active_seat_expires",
            ),
        ]
        indexes = [models.Index(fields=["experiment", "active_until"], name="seats_due")]


class Trial(models.Model):
    participant = models.ForeignKey(
        Participant, models.CASCADE, related_name="trials", db_index=False
    )
    number = models.PositiveIntegerField()
    stimulus = models.PositiveIntegerField(help_text="An index into the document's stimuli.")
    filler = fields.TextField(blank=True)

    class Meta:
        ordering = ["number"]
        constraints = [
            models.UniqueConstraint(fields=["participant", "number"], name="one_trial_a_number"),
            models.UniqueConstraint(fields=["participant", "stimulus"], name="each_stimulus_once"),
        ]


class Response(models.Model):
    """A step's answers, as given. A correction is a new revision; only a withdrawal deletes."""

    participant = models.ForeignKey(
        Participant, models.CASCADE, related_name="responses", db_index=False
    )
    position = models.PositiveIntegerField(help_text="Steps finished before it.")
    trial = models.PositiveIntegerField(help_text="0 for a step that is shown once.")
    step = fields.TextField()
    answers = fields.JSONField()
    shown_at = models.DateTimeField(null=True)
    answered_at = models.DateTimeField()
    revision = models.PositiveIntegerField(default=1)
    superseded = models.BooleanField(default=False, help_text="Its image was changed afterwards.")

    class Meta:
        ordering = ["position", "revision"]
        constraints = [
            models.UniqueConstraint(
                fields=["participant", "position", "revision"], name="one_response_a_revision"
            ),
            models.UniqueConstraint(
                fields=["participant", "position"],
                condition=Q(superseded=False),
                name="one_standing_response_a_step",
            ),
        ]

    @property
    def seconds(self) -> float | None:
        if self.shown_at is None:
            return None
        return round((self.answered_at - self.shown_at).total_seconds(), 3)


class Upload(models.Model):
    """The image uploaded for a question. It can be replaced until its round is over."""

    participant = models.ForeignKey(
        Participant, models.CASCADE, related_name="uploads", db_index=False
    )
    trial = models.PositiveIntegerField()
    question = fields.TextField()
    subject = fields.TextField(blank=True, help_text="What they were asked to find.")
    stored_name = fields.TextField()
    sha256 = models.CharField(max_length=64, db_index=True, help_text="SHA-256 of the stored JPEG.")
    original_sha256 = models.CharField(
        max_length=64, blank=True, db_index=True, help_text="SHA-256 of the original, if known."
    )
    fingerprint = fields.TextField(help_text="A perceptual hash.")
    format = fields.TextField()
    width = models.PositiveIntegerField()
    height = models.PositiveIntegerField()
    method = fields.TextField()
    replaced = models.PositiveIntegerField(default=0)
    changed = models.BooleanField(default=False, help_text="Uploaded after its step was answered.")
    repeat_of = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    confirmed = models.BooleanField(default=False, help_text="Its step is answered.")
    left_out = models.BooleanField(default=False)
    sent = models.BooleanField(default=False, help_text="It is in the coders' collection.")

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["participant", "trial", "question"], name="one_upload_a_question"
            ),
            models.CheckConstraint(
                condition=Q(sent=False) | Q(confirmed=True, left_out=False),
                name="coders_get_only_accepted_uploads",
            ),
        ]

    @property
    def file(self) -> str:
        """Its name in exports, and in the coders' collection."""
        return f"{self.participant.person.pseudonym}-{self.trial:02}-{self.question}.jpg"


class SamePerson(models.Model):
    """A coder of an experiment's uploads who is one of its participants."""

    participant = models.ForeignKey(Participant, models.CASCADE)
    coder = models.ForeignKey(Person, models.CASCADE, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["participant", "coder"], name="one_link_a_pair")
        ]
