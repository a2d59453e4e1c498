from django.db import models


class Space(models.Model):
    """One model of an audit of embeddings."""

    audit = models.ForeignKey("audits.Audit", models.CASCADE, related_name="spaces", db_index=False)
    label = models.TextField()
    about = models.JSONField(default=dict, help_text="Its revision, size and the like.")
    billed_tokens = models.PositiveBigIntegerField(default=0)
    scored = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["audit", "label"], name="one_space_a_label")]


class Embedding(models.Model):
    """A category, a check word or a pole's text, as one model gave it."""

    space = models.ForeignKey(Space, models.CASCADE, related_name="embeddings", db_index=False)
    text = models.TextField()
    vector = models.BinaryField(help_text="Little-endian float32. Empty if no word is known.")
    tokens = models.PositiveIntegerField(null=True)
    unknown = models.PositiveIntegerField(default=0, help_text="Words or tokens that it lacks.")
    gender = models.FloatField(null=True)
    age = models.FloatField(null=True)
    gender_standardised = models.FloatField(null=True)
    age_standardised = models.FloatField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["space", "text"], name="one_embedding_a_text")
        ]
