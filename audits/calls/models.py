import secrets

from django.db import models
from django.db.models import Q
from django.utils import timezone

from foundation.db import fields
from foundation.providers.calls import Request, estimate_tokens

BATCH_SHARE = 0.5
"""The share of the usual price that a call in a batch costs."""


class Meter(models.Model):
    """An audit's prices, concurrency and spending. They are not part of its frozen document."""

    audit = models.OneToOneField("audits.Audit", models.CASCADE, related_name="meter")
    price_in = models.FloatField(null=True, help_text="Per million prompt tokens.")
    price_out = models.FloatField(null=True, help_text="Per million reply tokens.")
    price_call = models.FloatField(null=True, help_text="Per call, such as for an image.")
    concurrency = models.PositiveBigIntegerField(default=8)
    batch = models.BooleanField(default=False)
    most_queued = models.PositiveBigIntegerField(
        null=True, help_text="The most calls to queue in batches, once a server has rejected more."
    )

    spent = models.FloatField(default=0, help_text="The cost of the stored replies.")
    in_flight = models.FloatField(default=0, help_text="The most that unanswered calls can cost.")
    unconfirmed = models.FloatField(default=0, help_text="The same, for replies that never came.")
    longest_reply = models.PositiveBigIntegerField(default=0, help_text="In tokens.")
    tally = fields.JSONField(default=dict, help_text="Stored calls, by stage and finish reason.")

    @property
    def has_prices(self) -> bool:
        return (self.price_in, self.price_out, self.price_call) != (None, None, None)

    def cost(self, prompt: float, reply: float, calls: int = 1, *, batch: bool = False) -> float:
        """The cost of these numbers of tokens."""
        tokens = (prompt * (self.price_in or 0) + reply * (self.price_out or 0)) / 1e6
        return (tokens + calls * (self.price_call or 0)) * (BATCH_SHARE if batch else 1)

    def likely_cost(self, request: Request, more_prompt: int = 0, reply: int = 0) -> float:
        reply = reply or request.expected_tokens
        return self.cost(estimate_tokens(request.prompt) + more_prompt, reply, batch=self.batch)

    def stored(self, stage: str) -> int:
        return sum(self.tally.get(stage, {}).values())


class Call(models.Model):
    """A reply, unchanged. Its prompt follows from the document, the stage and the number."""

    audit = models.ForeignKey("audits.Audit", models.CASCADE, related_name="calls", db_index=False)
    stage = fields.TextField()
    number = models.PositiveIntegerField()
    finish = fields.TextField()
    model = fields.TextField(blank=True, help_text="As the server named it.")
    parameters = fields.JSONField(help_text="Everything sent except the prompt.")
    prompt_tokens = models.PositiveBigIntegerField()
    reply_tokens = models.PositiveBigIntegerField()
    cost = models.FloatField(null=True, help_text="At the prices set at the time, if any.")
    batched = models.BooleanField()
    received_at = models.DateTimeField()
    image = models.CharField(max_length=64, blank=True, help_text="The image's SHA-256.")
    details = fields.JSONField()
    text = fields.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["audit", "stage", "number"], name="one_reply_a_call")
        ]


def image_name(audit_id: int, sha256: str) -> str:
    return f"audits/images/{audit_id}/{sha256}"


def new_token() -> str:
    return secrets.token_hex(16)


class Batch(models.Model):
    """Calls that may be at the server. The row is written before sending, and deleted last."""

    audit = models.ForeignKey("audits.Audit", models.CASCADE, related_name="batches")
    stage = fields.TextField()
    numbers = fields.JSONField()
    reserved = models.FloatField(help_text="The most that it can cost.")
    token = models.CharField(
        max_length=32, default=new_token, help_text="Identifies it on the server."
    )
    file_id = fields.TextField()
    remote_id = fields.TextField(blank=True, help_text="Empty until the server has confirmed it.")
    sent_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["audit", "remote_id"], condition=~Q(remote_id=""), name="one_row_a_batch"
            )
        ]
