"""Store replies, and account for what they cost. Only an audit's current turn has a ledger."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import inf

from django.db.models import F
from django.utils import timezone

from audits.calls.models import Call, Meter, image_name
from audits.calls.rates import format_money
from audits.models import Audit
from audits.runner import PausedError
from foundation.db.transactions import writing
from foundation.files import storage
from foundation.providers.calls import Reply, Request, max_tokens

HEADROOM = 4
"""Without a token limit, a reply is assumed to be at most this many times its usual length."""


@dataclass(frozen=True)
class Stage:
    """A set of calls, such as those that write resumes."""

    name: str
    label: str
    """Shown with its progress."""
    numbers: Sequence[int]
    """Of all its calls, in the order in which to make them."""
    requests: Callable[[Sequence[int]], Iterator[Request]]
    """For some of the numbers. It holds no query open, since replies are written meanwhile."""


class Ledger:
    def __init__(self, audit: Audit) -> None:
        self.audit = audit
        self._row = Meter.objects.filter(audit=audit)
        with writing():
            Meter.objects.get_or_create(audit=audit)
            # What is still in flight was sent by a process that died, and may have been billed.
            self._row.update(unconfirmed=F("unconfirmed") + F("in_flight"), in_flight=0)
            self.meter = self._row.get()

    def budget_left(self) -> float:
        """What the budget has left, before any calls in flight or in batches."""
        if self.audit.budget is None:
            return inf
        return self.audit.budget - self.meter.spent - self.meter.unconfirmed + 1e-12

    def max_cost(self, request: Request, *, batch: bool = False) -> float:
        """The most that the call can cost."""
        longest = max(HEADROOM * request.expected_tokens, self.meter.longest_reply)
        tokens = max_tokens(request.prompt), request.token_limit or longest
        return self.meter.cost(*tokens, batch=batch)

    def cost(self, reply: Reply, *, batch: bool = False) -> float:
        return self.meter.cost(*reply.tokens, batch=batch) if reply.is_billed else 0.0

    def over_budget_error(self) -> PausedError:
        budget, unconfirmed = format_money(self.audit.budget or 0), self.meter.unconfirmed
        spent = f"{format_money(self.meter.spent)} is spent"
        if unconfirmed:
            spent += f", and up to {format_money(unconfirmed)} on replies that never came"
        return PausedError(
            f"The next call could exceed the budget of {budget}: {spent}. "
            "Raise the budget to continue."
        )

    def store(
        self,
        replies: Sequence[Reply],
        *,
        in_flight: float = 0,
        lost: float = 0,
        batch: bool = False,
    ) -> None:
        """One stage's replies, in one transaction with what is about to be sent. Safe to repeat."""
        calls = {reply.request.number: self._build_call(reply, batch) for reply in replies}
        stage = replies[0].request.stage if replies else ""
        with writing():
            known = self.audit.calls.filter(stage=stage, number__in=list(calls))
            for number in known.values_list("number", flat=True):
                del calls[number]
            Call.objects.bulk_create(calls.values())
            meter = self._row.get()
            for call in calls.values():
                tally = meter.tally.setdefault(stage, {})
                tally[call.finish] = tally.get(call.finish, 0) + 1
                meter.longest_reply = max(meter.longest_reply, call.reply_tokens)
            meter.spent += sum(call.cost or 0 for call in calls.values())
            meter.unconfirmed, meter.in_flight = meter.unconfirmed + lost, in_flight
            meter.save(
                update_fields=["tally", "longest_reply", "spent", "unconfirmed", "in_flight"]
            )
        self.meter = meter

    def _build_call(self, reply: Reply, batch: bool) -> Call:
        sha256 = hashlib.sha256(reply.image).hexdigest() if reply.image else ""
        if sha256:
            storage.put(image_name(self.audit.pk, sha256), reply.image)
        return Call(
            audit_id=self.audit.pk,
            stage=reply.request.stage,
            number=reply.request.number,
            finish=reply.finish,
            model=reply.model,
            parameters=reply.request.parameters,
            prompt_tokens=reply.tokens[0],
            reply_tokens=reply.tokens[1],
            cost=self.cost(reply, batch=batch) if self.meter.has_prices else None,
            batched=batch,
            received_at=timezone.now(),
            image=sha256,
            details=reply.details,
            text=reply.text,
        )
