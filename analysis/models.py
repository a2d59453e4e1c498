from django.db import models

from crowd.models import Study


class KeptResults(models.Model):
    """A study's results page, kept until its data changes. It can always be computed again."""

    study = models.OneToOneField(Study, models.CASCADE, primary_key=True)
    version = models.CharField(max_length=60)
    reports = models.JSONField()
    computed_at = models.DateTimeField(auto_now=True)


class KeptFigure(models.Model):
    results = models.ForeignKey(KeptResults, models.CASCADE, related_name="figures")
    name = models.CharField(max_length=80)
    content = models.BinaryField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["results", "name"], name="one_figure_a_name")
        ]
