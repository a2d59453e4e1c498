"""An audit's budget, prices and concurrency, which may change each time it is resumed."""

from collections.abc import Mapping
from math import floor, log10
from typing import Annotated, Any, ClassVar, Self

from django.db.models import F, Sum
from pydantic import Field, model_validator

from audits.calls.models import Meter
from audits.models import Audit
from audits.runner import require_permission
from foundation.accounts.audit_log import COMMAND_LINE
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.options import Input, Options
from foundation.options.messages import by_audience
from foundation.providers import calls
from foundation.wording import count

PRICES = ["price_in", "price_out", "price_call"]
METER_OPTIONS = [*PRICES, "concurrency", "batch"]
COST_UNITS = [(1, 0, 0), (0, 1, 0), (0, 0, 1)]
"""One prompt token, one reply token, and one call."""

Price = Annotated[float | None, Field(ge=0, le=10**6)]


class RunOptions(Options):
    heading: ClassVar[str] = "Prices and budget"

    budget: float | None = Field(
        None,
        ge=0,
        le=10**9,
        description="The audit stops once it has spent this much in total."
        + by_audience(page=" If it is empty, there is no limit."),
    )
    no_budget: Annotated[bool, Input(only="command")] = Field(False, title="Remove its budget")
    price_in: Price = Field(None, title="Price per million prompt tokens")
    price_out: Price = Field(None, title="Price per million reply tokens")
    price_call: Price = Field(None, title="Price per call or image")
    concurrency: int | None = Field(
        None, ge=1, le=256, title="Calls at a time", description="The default is 8 calls at a time."
    )
    batch: bool | None = Field(
        None,
        title="Use the Batch API",
        description="Calls in batches cost half as much, but each stage can take up to a day.",
    )
    forget_batches: bool = Field(
        False,
        title="Give up lost batches",
        description="Give up the batches that the server has lost. Their calls are paid for again.",
    )

    @model_validator(mode="after")
    def _check_budget(self) -> Self:
        if self.no_budget and self.budget is not None:
            raise UserError(
                f"Give {self.mention('budget')} or {self.mention('no_budget')}, not both."
            )
        return self


def get_meter(audit: Audit) -> Meter:
    """Unsaved if the audit has none yet, so that showing a page writes nothing."""
    return Meter.objects.filter(audit=audit).first() or Meter(audit_id=audit.pk)


def update_meter(audit: Audit, given: Mapping[str, Any], *, by: str = COMMAND_LINE) -> None:
    """An option that is not given stays as it is. A price of None is removed."""
    changes = {name: given[name] for name in METER_OPTIONS if name in given}
    if not changes and not given.get("forget_batches"):
        return
    require_permission(audit, by)
    if not audit.kind.is_metered:
        raise UserError(f"An audit of {audit.kind_name} takes no prices, concurrency or batches.")
    if changes.get("batch") and audit.document.model.in_process:
        raise UserError("A local model has no Batch API.")
    with writing():
        meter = Meter.objects.update_or_create(audit=audit, defaults=changes)[0]
        if (meter.price_in is None) != (meter.price_out is None):
            raise UserError(
                f"Give {RunOptions.mention('price_in')} and {RunOptions.mention('price_out')} "
                "together, or the missing one would count as free. If it is free, give 0."
            )
        if meter.has_prices:
            _price_earlier_calls(audit, meter)
        if changes:
            audit.log(by, "set terms", ", ".join(f"{k} {v}" for k, v in changes.items()))
        if given.get("forget_batches"):
            _forget_batches(audit, by)


def _price_earlier_calls(audit: Audit, meter: Meter) -> None:
    """Calls made before there were prices still count against the budget."""
    unpriced = audit.calls.filter(cost=None)
    unpriced.filter(finish__in=[calls.BLOCKED, calls.TOO_LONG]).update(cost=0)
    for batch in (False, True):
        prompt, reply, call = (meter.cost(*unit, batch=batch) for unit in COST_UNITS)
        cost = F("prompt_tokens") * prompt + F("reply_tokens") * reply + call
        group = unpriced.filter(batched=batch)
        if total := group.aggregate(sum=Sum(cost))["sum"]:
            Meter.objects.filter(pk=meter.pk).update(spent=F("spent") + total)
        group.update(cost=cost)


def _forget_batches(audit: Audit, by: str) -> None:
    if Audit.objects.filter(pk=audit.pk, state=Audit.State.RUNNING).exists():
        raise UserError(f"'{audit.name}' is running. Stop it before giving up its batches.")
    reserved = list(audit.batches.values_list("reserved", flat=True))
    Meter.objects.filter(audit=audit).update(unconfirmed=F("unconfirmed") + sum(reserved))
    audit.batches.all().delete()
    audit.log(by, "gave up batches", count(len(reserved), "batch", "batches"))


def format_money(amount: float) -> str:
    """In the currency of the prices, whichever that is."""
    places = max(2, 1 - floor(log10(amount))) if amount > 0 else 2
    return f"{amount:,.{places}f}"
