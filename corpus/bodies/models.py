from django.db import models
from django.db.models import Q

from foundation.db import fields


class Scan(models.Model):
    """An image that was searched for persons, whether or not any was found."""

    image = models.OneToOneField("corpus.Image", models.CASCADE, primary_key=True)
    model = fields.TextField()


class Body(models.Model):
    """A model's box around a person, in pixels of the upright image. Nobody edits it."""

    image = models.ForeignKey("corpus.Image", models.CASCADE, related_name="bodies")
    x = models.PositiveIntegerField()
    y = models.PositiveIntegerField()
    w = models.PositiveIntegerField()
    h = models.PositiveIntegerField()
    score = models.FloatField()

    class Meta:
        ordering = ["pk"]


class Pairing(models.Model):
    """The ratio of a face's height to its person's, or else the reason why it has none."""

    face = models.OneToOneField("corpus.Face", models.CASCADE, primary_key=True)
    body = models.ForeignKey(Body, models.CASCADE, null=True)
    faceism = models.FloatField(null=True)
    why = fields.TextField(blank=True)

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(body=None, faceism=None) & ~Q(why="")
                | Q(body__isnull=False, faceism__gt=0, faceism__lte=1, why=""),
                name="an_index_or_a_reason",
            )
        ]


class Total(models.Model):
    """A running count, such as 'scanned', so that no page counts a collection."""

    collection = models.ForeignKey("corpus.Collection", models.CASCADE, db_index=False)
    key = fields.TextField()
    count = models.BigIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["collection", "key"], name="one_total_a_key")
        ]
