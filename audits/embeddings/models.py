from django.db import models

from foundation.db import fields


class Space(models.Model):
    """One model of an audit of embeddings."""

    audit = models.ForeignKey("audits.Audit", models.CASCADE, related_name="spaces", db_index=False)
    label = fields.TextField()
    about = fields.JSONField(default=dict, help_text="Details such as its revision and size.")
    billed_tokens = models.PositiveBigIntegerField(default=0)
    scored = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["audit", "label"], name="one_space_a_label")]


class Embedding(models.Model):
    """A category, a check word or a pole's text, as one model gave it."""

    space = models.ForeignKey(Space, models.CASCADE, related_name="embeddings", db_index=False)
    text = fields.TextField()
    vector = models.BinaryField(help_text="Little-endian float32. Empty if no word is known.")
    tokens = models.PositiveBigIntegerField(null=True)
    unknown = models.PositiveIntegerField(default=0, help_text="Unknown words or tokens.")
    gender = models.FloatField(null=True)
    age = models.FloatField(null=True)
    gender_standardised = models.FloatField(null=True)
    age_standardised = models.FloatField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["space", "text"], name="one_embedding_a_text")
        ]
