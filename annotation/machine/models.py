from django.db import models
from django.db.models import Q
from django.utils import timezone

from corpus.models import Collection, Face, Image
from foundation.db import fields


class MachineCoder(models.Model):
    """A built-in model or an external service that labelled a collection. It is in no study."""

    collection = models.ForeignKey(
        Collection, models.CASCADE, related_name="machine_coders", db_index=False
    )
    name = fields.TextField()
    imported = fields.TextField(blank=True, help_text="What its last import did.")
    calibration = fields.JSONField(null=True, help_text="Without one, it gives no ages.")

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["collection", "name"], name="one_machine_a_name")
        ]

    @property
    def total_key(self) -> str:
        return f"labels:{self.pk}"


class MachineLabel(models.Model):
    """A model's label, unchanged. A person's correction is a `Review`."""

    coder = models.ForeignKey(MachineCoder, models.CASCADE, related_name="labels", db_index=False)
    face = models.ForeignKey(Face, models.CASCADE, related_name="machine_labels", db_index=False)
    gender = fields.TextField(blank=True)
    confidence = models.FloatField(null=True, help_text="The model's own, from 0 to 1.")
    raw_age = models.FloatField(null=True, help_text="In years. Never shown or exported.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["face", "coder"], name="one_label_a_machine_a_face")
        ]
        indexes = [models.Index(fields=["coder", "face"], name="labels_of_a_machine")]


class Review(models.Model):
    """An image's faces and persons as a researcher saw them. The latest counts; none is changed."""

    image = models.ForeignKey(Image, models.CASCADE, related_name="reviews", db_index=False)
    number = models.PositiveIntegerField()
    faces = fields.JSONField(help_text="A detected face that is missing here is a false detection.")
    persons = fields.JSONField(null=True, help_text="Null if nobody had looked for them.")
    by = fields.TextField()
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["image", "number"], name="one_review_a_number"),
            models.CheckConstraint(condition=~Q(by=""), name="a_review_has_its_reviewer"),
        ]
