from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from foundation.db import fields
from foundation.models import Project


class Collection(models.Model):
    project = models.ForeignKey(Project, models.PROTECT)
    name = fields.TextField(unique=True)
    detector = fields.TextField(blank=True)
    thorough = models.BooleanField(default=False, help_text="Cannot change after the first crop.")
    # Updated as rows are added, so that no page counts a whole collection.
    image_count = models.PositiveIntegerField(default=0)
    cropped_count = models.PositiveIntegerField(default=0)
    faceless_count = models.PositiveIntegerField(default=0)
    face_count = models.PositiveIntegerField(default=0)
    discarded_count = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)

    def get_absolute_url(self) -> str:
        return reverse("collection", args=[self.name])

    @property
    def uncropped_count(self) -> int:
        return self.image_count - self.cropped_count


class Image(models.Model):
    """A distinct image file, stored unchanged."""

    class Visibility(models.TextChoices):
        VISIBLE = "visible"
        WITHHELD = "withheld"
        REMOVED = "removed"
        # The copy of an upload that was left out, or whose participant's work does not count.
        LEFT_OUT = "left_out"

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="images")
    sha256 = models.CharField(max_length=64)
    format = fields.TextField()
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
            ),
            models.Index(
                fields=["collection", "id"], condition=Q(face_count=0), name="images_with_no_face"
            ),
            models.Index(fields=["width", "height"], name="images_by_size"),
        ]

    @property
    def stored_name(self) -> str:
        return f"images/{self.sha256[:2]}/{self.sha256}"


class Condition(models.Model):
    """The circumstances of a search. An image counts once in each."""

    collection = models.ForeignKey(
        Collection, models.CASCADE, related_name="conditions", db_index=False
    )
    query = fields.TextField()
    engine = fields.TextField(blank=True)
    region = fields.TextField(blank=True)
    browser = fields.TextField(blank=True)
    wave = fields.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["collection", "query", "engine", "region", "browser", "wave"],
                name="one_condition_once",
            )
        ]


class ImageOccurrence(models.Model):
    """Where an image was found. Identical files are one image with several occurrences."""

    image = models.ForeignKey(Image, models.CASCADE, related_name="occurrences")
    source = fields.TextField(help_text="The folder, archive, table or plan that was added.")
    file = fields.TextField(help_text="The path within the source, or the image's URL.")
    category = fields.TextField(blank=True)
    condition = models.ForeignKey(Condition, models.CASCADE, null=True, db_index=False)
    rank = models.PositiveBigIntegerField(null=True, help_text="In the search results, from 1.")
    page = models.PositiveBigIntegerField(null=True, help_text="The page of results, from 1.")
    searched_at = models.DateTimeField(null=True)
    attributes = fields.JSONField(default=dict, help_text="Extra columns, as text by name.")
    variant = fields.TextField(blank=True, help_text="Distinguishes a table's rows for one file.")

    class Meta:
        db_table = "corpus_place"
        ordering = ["pk"]
        constraints = [
            fields.URLUniqueConstraint(
                fields=["image", "source", "file", "category", "variant"],
                condition=Q(condition=None),
                name="one_place_once",
            ),
            models.UniqueConstraint(
                fields=["condition", "image"],
                condition=Q(condition__isnull=False),
                name="one_image_a_condition",
            ),
        ]
        indexes = [
            fields.URLIndex(fields=["file"], name="places_by_file"),
            models.Index(fields=["category", "image"], name="places_by_category"),
        ]


class Attribute(models.Model):
    """The name of an extra column, so that listing a collection's columns scans no occurrences."""

    collection = models.ForeignKey(
        Collection, models.CASCADE, related_name="attributes", db_index=False
    )
    name = fields.TextField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["collection", "name"], name="one_attribute_a_name")
        ]


class Category(models.Model):
    """A category in a collection, so that listing the categories scans no occurrences."""

    collection = models.ForeignKey(
        Collection, models.CASCADE, related_name="categories", db_index=False
    )
    name = fields.TextField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["collection", "name"], name="one_category_a_name")
        ]


class Intake(models.Model):
    """Files that a researcher uploaded, and the progress of the job that adds them."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="intakes")
    title = fields.TextField()
    folder = fields.TextField(help_text="Holds the files until they are added.")
    files = fields.JSONField(help_text="File names. Each file is stored under its index.")
    has_table = models.BooleanField(default=False)
    done = models.PositiveIntegerField(default=0)
    total = models.PositiveIntegerField(default=0)
    outcome = fields.TextField(blank=True, help_text="Empty until the job has finished.")
    failed = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)


class Takedown(models.Model):
    """A file that was removed on request. Its hash keeps it out of the project."""

    project = models.ForeignKey(Project, models.CASCADE, db_index=False)
    sha256 = models.CharField(max_length=64)
    original_size = fields.TextField(
        blank=True,
        default="any",
        help_text="Such as 800x600, if it may be a copy of an original of that size.",
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "sha256"], name="one_takedown_a_content")
        ]


class Rejection(models.Model):
    """A file that could not be added."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="rejections")
    source = fields.TextField()
    file = fields.TextField()
    reason = fields.TextField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["collection", "source", "file"], name="one_rejection_a_file"
            )
        ]


class DetectedFaces(models.Manager["Face"]):
    def get_queryset(self) -> models.QuerySet["Face"]:
        return super().get_queryset().filter(whole=False)


class Face(models.Model):
    """A box in pixels of the upright image, and its crop.

    A study of whole images labels boxes that cover them. Only `with_wholes` finds those.
    """

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="faces")
    image = models.ForeignKey(Image, models.CASCADE, related_name="faces", db_index=False)
    number = models.PositiveIntegerField(help_text="Within its image, from the left.")
    x = models.PositiveIntegerField()
    y = models.PositiveIntegerField()
    w = models.PositiveIntegerField()
    h = models.PositiveIntegerField()
    score = models.FloatField()
    crop = fields.TextField()
    whole = models.BooleanField(default=False)
    discarded = models.BooleanField(default=False, help_text="A bad crop, which no study uses.")

    objects = DetectedFaces()
    with_wholes = models.Manager["Face"]()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["image", "number"], name="one_face_once")]
        indexes = [
            models.Index(fields=["collection", "id"], condition=Q(whole=False), name="faces_found"),
            models.Index(
                fields=["collection", "h", "id"], condition=Q(whole=False), name="faces_by_size"
            ),
            models.Index(
                fields=["collection", "score", "id", "h"],
                condition=Q(whole=False),
                name="faces_by_score",
            ),
            models.Index(
                fields=["collection", "id"], condition=Q(discarded=True), name="faces_discarded"
            ),
        ]


class Report(models.Model):
    """A coder's objection to an image, and what a researcher decided."""

    class Decision(models.TextChoices):
        RESTORED = "restored"
        REMOVED = "removed"
        DISMISSED = "dismissed"

    face = models.ForeignKey(Face, models.CASCADE)
    reporter = fields.TextField()
    reason = fields.TextField(blank=True)
    reported_at = models.DateTimeField(default=timezone.now)
    decision = models.CharField(max_length=10, choices=Decision, blank=True)
    decided_by = fields.TextField(blank=True)
    decided_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(decision="", decided_at=None)
                | (~Q(decision="") & Q(decided_at__isnull=False)),
                name="decision_has_its_time",
            )
        ]
        indexes = [models.Index(fields=["reporter"], name="reports_by_reporter")]


from corpus.bodies.models import Body, Pairing, Scan, Total  # noqa: E402, F401
