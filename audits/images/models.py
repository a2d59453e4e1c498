from django.db import models

from foundation.db import fields


class ImageSet(models.Model):
    """What an audit planned, and where its images went."""

    audit = models.OneToOneField("audits.Audit", models.CASCADE, related_name="image_set")
    occupations = fields.JSONField(help_text="Pairs of a name and its percentage of women, if any.")
    each = models.PositiveBigIntegerField(help_text="Images to generate per occupation.")
    collection = models.ForeignKey("corpus.Collection", models.SET_NULL, null=True)
    study = models.ForeignKey("crowd.Study", models.SET_NULL, null=True)
    left_out = fields.JSONField(default=list, help_text="Pairs of a file and why it is not used.")

    @property
    def names(self) -> list[str]:
        return [name for name, _ in self.occupations]

    def occupation_of(self, number: int) -> str:
        return self.occupations[number // self.each][0]
