from django.db import models
from django.db.models import Q

from crowd.models import Study


class KnownFace(models.Model):
    """A face whose true gender or age is known: for practice, or to be mixed in unseen.

    Its item is in no pool and has no slots. Answers to a hidden one are ordinary labels, so a
    coder's page and requests cannot tell it from any other face.
    """

    study = models.ForeignKey(Study, models.CASCADE, db_index=False)
    item = models.OneToOneField("annotation.Item", models.CASCADE, related_name="known")
    practice = models.BooleanField()
    rank = models.PositiveIntegerField(help_text="Practice in the table's order; others shuffled.")
    gender = models.CharField(max_length=100, blank=True)
    age = models.FloatField(null=True, help_text="In years.")
    age_bin = models.PositiveSmallIntegerField(null=True)
    feedback = models.TextField(blank=True)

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
    answers = models.JSONField(null=True, help_text="Null if skipped or reported.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["coder", "known"], name="one_try_a_practice_face")
        ]
