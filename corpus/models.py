from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from foundation import names
from foundation.models import Project


class Collection(models.Model):
    project = models.ForeignKey(Project, models.PROTECT)
    name = models.CharField(max_length=names.MAX_LENGTH, unique=True)
    detector = models.CharField(max_length=40, blank=True)
    # Kept as rows are added, so that no page counts a whole collection.
    image_count = models.PositiveIntegerField(default=0)
    cropped_count = models.PositiveIntegerField(default=0)
    faceless_count = models.PositiveIntegerField(default=0)
    face_count = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)

    def get_absolute_url(self) -> str:
        return reverse("collection", args=[self.name])

    @property
    def uncropped_count(self) -> int:
        return self.image_count - self.cropped_count


class Image(models.Model):
    """A distinct file, stored as it came."""

    class Visibility(models.TextChoices):
        VISIBLE = "visible"
        WITHHELD = "withheld"
        REMOVED = "removed"

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="images")
    sha256 = models.CharField(max_length=64)
    format = models.CharField(max_length=8)
    width = models.PositiveIntegerField()
    height = models.PositiveIntegerField()
    face_count = models.PositiveIntegerField(null=True, help_text="Null until cropped.")
    visibility = models.CharField(max_length=10, choices=Visibility, default=Visibility.VISIBLE)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["sha256", "collection"], name="one_image_a_content")
        ]
        indexes = [
            models.Index(
                fields=["collection", "id"], condition=Q(face_count=None), name="images_to_crop"
            )
        ]

    @property
    def stored_name(self) -> str:
        return f"images/{self.sha256[:2]}/{self.sha256}"


class Place(models.Model):
    """Where an image was found. Identical files are one image with several places."""

    image = models.ForeignKey(Image, models.CASCADE, related_name="places")
    source = models.TextField(help_text="The folder or archive that was added.")
    file = models.TextField(help_text="The path within the source.")
    category = models.TextField(blank=True)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["image", "source", "file"], name="one_place_once")
        ]
        indexes = [models.Index(fields=["file"], name="places_by_file")]


class Rejection(models.Model):
    """A file that could not be added."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="rejections")
    source = models.TextField()
    file = models.TextField()
    reason = models.TextField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["collection", "source", "file"], name="one_rejection_a_file"
            )
        ]


class Face(models.Model):
    """A box in pixels of the upright image, and its crop."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="faces")
    image = models.ForeignKey(Image, models.CASCADE, related_name="faces", db_index=False)
    number = models.PositiveIntegerField(help_text="Within its image, from the left.")
    x = models.PositiveIntegerField()
    y = models.PositiveIntegerField()
    w = models.PositiveIntegerField()
    h = models.PositiveIntegerField()
    score = models.FloatField()
    crop = models.CharField(max_length=120)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["image", "number"], name="one_face_once")]


class Report(models.Model):
    """A worker's objection to an image, and what a researcher decided."""

    class Decision(models.TextChoices):
        RESTORED = "restored"
        REMOVED = "removed"

    face = models.ForeignKey(Face, models.CASCADE)
    reporter = models.CharField(max_length=100)
    reason = models.TextField(blank=True)
    reported_at = models.DateTimeField(default=timezone.now)
    decision = models.CharField(max_length=10, choices=Decision, blank=True)
    decided_by = models.CharField(max_length=150, blank=True)
    decided_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(decision="", decided_at=None)
                | (~Q(decision="") & Q(decided_at__isnull=False)),
                name="decision_has_its_time",
            )
        ]
