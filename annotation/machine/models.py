from django.db import models
from django.db.models import Q
from django.utils import timezone

from corpus.models import Collection, Face, Image


class MachineCoder(models.Model):
    """A model that labelled a collection: ours, or an outside service. It is in no study."""

    collection = models.ForeignKey(
        Collection, models.CASCADE, related_name="machine_coders", db_index=False
    )
    name = models.CharField(max_length=64)
    imported = models.TextField(blank=True, help_text="What its last import did.")
    calibration = models.JSONField(null=True, help_text="Until there is one, it gives no ages.")

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["collection", "name"], name="one_machine_a_name")
        ]

    @property
    def total_key(self) -> str:
        return f"labels:{self.pk}"


class MachineLabel(models.Model):
    """As the model gave it. A person's correction is a `Review`."""

    coder = models.ForeignKey(MachineCoder, models.CASCADE, related_name="labels", db_index=False)
    face = models.ForeignKey(Face, models.CASCADE, related_name="machine_labels", db_index=False)
    gender = models.CharField(max_length=12, blank=True)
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
    faces = models.JSONField(help_text="A detected face that is not among them is no face.")
    persons = models.JSONField(null=True, help_text="Null if nobody had looked for them.")
    by = models.CharField(max_length=150)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["image", "number"], name="one_review_a_number"),
            models.CheckConstraint(condition=~Q(by=""), name="a_review_has_its_reviewer"),
        ]
