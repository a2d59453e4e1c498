from django.db import models
from django.db.models import Q

from crowd.models import Study
from foundation.db import fields


class KnownFace(models.Model):
    """A face whose true gender or age is known: for practice, or as a hidden check.

    Its item is in no pool and has no slots. Answers to a hidden one are ordinary labels, so a
    coder's page and requests cannot tell it from any other face.
    """

    study = models.ForeignKey(Study, models.CASCADE, db_index=False)
    item = models.OneToOneField("annotation.Item", models.CASCADE, related_name="known")
    practice = models.BooleanField()
    rank = models.PositiveIntegerField(help_text="Table order for practice, otherwise random.")
    gender = fields.TextField(blank=True)
    age = models.FloatField(null=True, help_text="In years.")
    age_bin = models.PositiveSmallIntegerField(null=True)
    feedback = fields.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "practice", "rank"], name="one_face_a_rank"),
            models.CheckConstraint(
                condition=~Q(gender="", age_bin=None), name="known_face_has_an_answer"
            ),
        ]


class PracticeAnswer(models.Model):
    coder = models.ForeignKey("annotation.Coder", models.CASCADE, db_index=False)
    known = models.ForeignKey(KnownFace, models.CASCADE)
    answers = fields.JSONField(null=True, help_text="Null if skipped or reported.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["coder", "known"], name="one_try_a_practice_face")
        ]
