"""Prices and pace, which may change from one start of an audit to the next."""

from argparse import ArgumentParser, BooleanOptionalAction
from collections.abc import Mapping
from math import floor, log10
from typing import Any

from django.db.models import F, Sum

from audits.drafts import record
from audits.models import Audit
from audits.providers import calls
from audits.providers.models import Meter
from audits.runner import require_permission
from foundation.accounts.audit_log import COMMAND_LINE
from foundation.commands import number_between
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.wording import count

MAX_AT_ONCE, HIGHEST_PRICE = 256, 10**6
PRICES = {
    "price_in": "the price of a million tokens of prompts",
    "price_out": "the price of a million tokens of replies",
    "price_call": "the price of one call, such as for an image",
}
TERMS = [*PRICES, "concurrency", "batch"]
ONE_OF_EACH = [(1, 0, 0), (0, 1, 0), (0, 0, 1)]
"""A token of a prompt, a token of a reply, and a call."""


def meter_of(audit: Audit) -> Meter:
    """Unsaved if the audit has none yet, so that a page's reading writes nothing."""
    return Meter.objects.filter(audit=audit).first() or Meter(audit_id=audit.pk)


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    for name, meaning in PRICES.items():
        price = number_between(0, HIGHEST_PRICE, float)
        add(f"--{name.replace('_', '-')}", type=price, metavar="X", help=meaning)
    at_once = number_between(1, MAX_AT_ONCE)
    add("--concurrency", type=at_once, metavar="N", help="calls at a time (at first, 8)")
    add("--batch", action=BooleanOptionalAction, help="use the Batch API: slower, at half price")
    add("--forget-batches", action="store_true", help="give up batches that the server has lost")


def change(audit: Audit, given: Mapping[str, Any], *, by: str = COMMAND_LINE) -> None:
    """A term that is not given stays as it is. A price of None is removed."""
    changes = {name: given[name] for name in TERMS if name in given}
    if not changes and not given.get("forget_batches"):
        return
    require_permission(audit, by)
    if not audit.kind.metered:
        raise UserError(f"An audit of {audit.kind_name} takes no prices, concurrency or batches.")
    if changes.get("batch") and audit.document.model.in_process:
        raise UserError("A model that runs here has no Batch API.")
    with writing():
        meter = Meter.objects.update_or_create(audit=audit, defaults=changes)[0]
        if (meter.price_in is None) != (meter.price_out is None):
            raise UserError(
                "Give the price of prompts and that of replies together, or the one left out "
                "would count as free. If it is free, give 0."
            )
        if meter.priced:
            _price_earlier_calls(audit, meter)
        if changes:
            record(audit, by, "set terms", ", ".join(f"{k} {v}" for k, v in changes.items()))
        if given.get("forget_batches"):
            _forget_batches(audit, by)


def _price_earlier_calls(audit: Audit, meter: Meter) -> None:
    """Those made before there were prices were not free, and a budget is for the whole audit."""
    unpriced = audit.calls.filter(cost=None)
    unpriced.filter(finish__in=[calls.BLOCKED, calls.TOO_LONG]).update(cost=0)
    for batch in (False, True):
        prompt, reply, call = (meter.cost(*one, batch=batch) for one in ONE_OF_EACH)
        cost = F("prompt_tokens") * prompt + F("reply_tokens") * reply + call
        some = unpriced.filter(batched=batch)
        if total := some.aggregate(sum=Sum(cost))["sum"]:
            Meter.objects.filter(pk=meter.pk).update(spent=F("spent") + total)
        some.update(cost=cost)


def _forget_batches(audit: Audit, by: str) -> None:
    if Audit.objects.filter(pk=audit.pk, state=Audit.State.RUNNING).exists():
        raise UserError(f"'{audit.name}' is running. Stop it before giving up its batches.")
    reserved = list(audit.batches.values_list("reserved", flat=True))
    Meter.objects.filter(audit=audit).update(unconfirmed=F("unconfirmed") + sum(reserved))
    audit.batches.all().delete()
    record(audit, by, "gave up batches", count(len(reserved), "batch", "batches"))


def money(amount: float) -> str:
    """In the currency of the prices, whichever that is."""
    places = max(2, 1 - floor(log10(amount))) if amount > 0 else 2
    return f"{amount:,.{places}f}"
