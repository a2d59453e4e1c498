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
    thorough = models.BooleanField(default=False, help_text="Fixed by the first crop.")
    # Kept as rows are added, so that no page counts a whole collection.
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
    """A distinct file, stored as it came."""

    class Visibility(models.TextChoices):
        VISIBLE = "visible"
        WITHHELD = "withheld"
        REMOVED = "removed"
        # The copy of an upload that was left out, or whose participant's work does not count.
        LEFT_OUT = "left_out"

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
    query = models.TextField()
    engine = models.TextField(blank=True)
    region = models.TextField(blank=True)
    browser = models.TextField(blank=True)
    wave = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["collection", "query", "engine", "region", "browser", "wave"],
                name="one_condition_once",
            )
        ]


class ImageOccurrence(models.Model):
    """Where an image was found. Identical files are one image with several occurrences."""

    image = models.ForeignKey(Image, models.CASCADE, related_name="places")
    source = models.TextField(help_text="The folder, archive, table or plan that was added.")
    file = models.TextField(help_text="The path within the source, or the image's URL.")
    category = models.TextField(blank=True)
    condition = models.ForeignKey(Condition, models.CASCADE, null=True, db_index=False)
    rank = models.PositiveIntegerField(null=True, help_text="Among the search's results, from 1.")
    page = models.PositiveIntegerField(null=True, help_text="Of the search's results, from 1.")
    searched_at = models.DateTimeField(null=True)
    attributes = models.JSONField(default=dict, help_text="Further columns: text by name.")
    variant = models.CharField(
        max_length=16, blank=True, help_text="Tells apart a table's rows for one file."
    )

    class Meta:
        db_table = "corpus_place"
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(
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
            models.Index(fields=["file"], name="places_by_file"),
            models.Index(fields=["category", "image"], name="places_by_category"),
        ]


class Attribute(models.Model):
    """The names of a collection's further columns, so that a table's heading reads no place."""

    collection = models.ForeignKey(
        Collection, models.CASCADE, related_name="attributes", db_index=False
    )
    name = models.TextField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["collection", "name"], name="one_attribute_a_name")
        ]


class Category(models.Model):
    """The categories of a collection's places, so that a list of them reads no place."""

    collection = models.ForeignKey(
        Collection, models.CASCADE, related_name="categories", db_index=False
    )
    name = models.TextField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["collection", "name"], name="one_category_a_name")
        ]


class Intake(models.Model):
    """Files that a researcher uploaded, and how far a job has come with adding them."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="intakes")
    title = models.TextField()
    folder = models.CharField(max_length=60, help_text="Holds the files until they are added.")
    files = models.JSONField(help_text="Their names. Each is stored under its position.")
    has_table = models.BooleanField(default=False)
    done = models.PositiveIntegerField(default=0)
    total = models.PositiveIntegerField(default=0)
    outcome = models.TextField(blank=True, help_text="Empty until it has ended.")
    failed = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)


class Takedown(models.Model):
    """A file that was removed on request. Its hash keeps it out of the project."""

    project = models.ForeignKey(Project, models.CASCADE, db_index=False)
    sha256 = models.CharField(max_length=64)
    original_size = models.CharField(
        max_length=20,
        blank=True,
        default="any",
        help_text="Such as 800x600, where an original of that size may lie behind it.",
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "sha256"], name="one_takedown_a_content")
        ]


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
    crop = models.CharField(max_length=120)
    whole = models.BooleanField(default=False)
    discarded = models.BooleanField(default=False, help_text="A bad crop: out of every study.")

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
    """A worker's objection to an image, and what a researcher decided."""

    class Decision(models.TextChoices):
        RESTORED = "restored"
        REMOVED = "removed"
        DISMISSED = "dismissed"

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
        indexes = [models.Index(fields=["reporter"], name="reports_by_reporter")]


from corpus.bodies.models import Body, Pairing, Scan, Total  # noqa: E402, F401
