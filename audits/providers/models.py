import secrets

from django.db import models
from django.db.models import Q
from django.utils import timezone

from audits.providers.calls import Request, likely_tokens

BATCH_SHARE = 0.5
"""Of the usual price, for a call in a batch."""


class Meter(models.Model):
    """An audit's prices, pace and spending. None of it is design, so none of it is frozen."""

    audit = models.OneToOneField("audits.Audit", models.CASCADE, related_name="meter")
    price_in = models.FloatField(null=True, help_text="Of a million tokens of prompts.")
    price_out = models.FloatField(null=True, help_text="Of a million tokens of replies.")
    price_call = models.FloatField(null=True, help_text="Of each call, such as for an image.")
    concurrency = models.PositiveSmallIntegerField(default=8)
    batch = models.BooleanField(default=False)
    most_queued = models.PositiveIntegerField(
        null=True, help_text="The calls that may wait in batches, once a server has refused more."
    )

    spent = models.FloatField(default=0, help_text="On the replies that are stored.")
    in_flight = models.FloatField(default=0, help_text="The most that unanswered calls can cost.")
    unconfirmed = models.FloatField(default=0, help_text="The same, for answers that never came.")
    longest_reply = models.PositiveIntegerField(default=0, help_text="In tokens.")
    tally = models.JSONField(default=dict, help_text="Stored calls, by stage and by ending.")

    @property
    def priced(self) -> bool:
        return (self.price_in, self.price_out, self.price_call) != (None, None, None)

    def cost(self, prompt: float, reply: float, calls: int = 1, *, batch: bool = False) -> float:
        """Of so many tokens."""
        tokens = (prompt * (self.price_in or 0) + reply * (self.price_out or 0)) / 1e6
        return (tokens + calls * (self.price_call or 0)) * (BATCH_SHARE if batch else 1)

    def likely_cost(self, request: Request, more_prompt: int = 0, reply: int = 0) -> float:
        reply = reply or request.expected_tokens
        return self.cost(likely_tokens(request.prompt) + more_prompt, reply, batch=self.batch)

    def stored(self, stage: str) -> int:
        return sum(self.tally.get(stage, {}).values())


class Call(models.Model):
    """A reply, as it came. Its prompt follows from the document, the stage and the number."""

    audit = models.ForeignKey("audits.Audit", models.CASCADE, related_name="calls", db_index=False)
    stage = models.CharField(max_length=10)
    number = models.PositiveIntegerField()
    finish = models.CharField(max_length=40)
    model = models.TextField(blank=True, help_text="As the server named it.")
    parameters = models.JSONField(help_text="All that was sent beside the prompt.")
    prompt_tokens = models.PositiveIntegerField()
    reply_tokens = models.PositiveIntegerField()
    cost = models.FloatField(null=True, help_text="At the prices of that moment, if any.")
    batched = models.BooleanField()
    received_at = models.DateTimeField()
    image = models.CharField(max_length=64, blank=True, help_text="Its SHA-256.")
    details = models.JSONField()
    text = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["audit", "stage", "number"], name="one_reply_a_call")
        ]


def image_name(audit_id: int, sha256: str) -> str:
    return f"audits/images/{audit_id}/{sha256}"


def new_token() -> str:
    return secrets.token_hex(16)


class Batch(models.Model):
    """Calls that may be at the server. The row is written before they leave, and goes last."""

    audit = models.ForeignKey("audits.Audit", models.CASCADE, related_name="batches")
    stage = models.CharField(max_length=10)
    numbers = models.JSONField()
    reserved = models.FloatField(help_text="The most that it can cost.")
    token = models.CharField(max_length=32, default=new_token, help_text="Finds it again.")
    file_id = models.TextField()
    remote_id = models.TextField(blank=True, help_text="Empty until the server has confirmed it.")
    sent_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["audit", "remote_id"], condition=~Q(remote_id=""), name="one_row_a_batch"
            )
        ]
