"""Prices and pace, which may change from one start of an audit to the next."""

from argparse import ArgumentParser, BooleanOptionalAction
from collections.abc import Mapping
from math import floor, log10
from typing import Any

from django.db.models import F

from audits.drafting import record
from audits.models import Audit
from audits.providers.models import Meter
from foundation.audit import COMMAND_LINE
from foundation.commands import number_between
from foundation.db import writing
from foundation.errors import UserError
from foundation.wording import count

MOST_AT_ONCE, HIGHEST_PRICE = 256, 10**6
PRICES = {
    "price_in": "the price of a million tokens of prompts",
    "price_out": "the price of a million tokens of replies",
    "price_call": "the price of one call, such as for an image",
}
TERMS = [*PRICES, "concurrency", "batch"]


def meter_of(audit: Audit) -> Meter:
    """Unsaved if the audit has none yet, so that a page's reading writes nothing."""
    return Meter.objects.filter(audit=audit).first() or Meter(audit_id=audit.pk)


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    for name, meaning in PRICES.items():
        price = number_between(0, HIGHEST_PRICE, float)
        add(f"--{name.replace('_', '-')}", type=price, metavar="X", help=meaning)
    at_once = number_between(1, MOST_AT_ONCE)
    add("--concurrency", type=at_once, metavar="N", help="calls at a time (at first, 8)")
    add("--batch", action=BooleanOptionalAction, help="use the Batch API: slower, at half price")
    add("--forget-batches", action="store_true", help="give up batches that the server has lost")


def change(audit: Audit, given: Mapping[str, Any], *, by: str = COMMAND_LINE) -> None:
    """A None changes nothing."""
    changes = {name: given[name] for name in TERMS if given.get(name) is not None}
    if not changes and not given.get("forget_batches"):
        return
    if not audit.kind.metered:
        raise UserError(f"An audit of {audit.kind_name} takes no prices, concurrency or batches.")
    if changes.get("batch") and audit.document.model.in_process:
        raise UserError("A model that runs here has no Batch API.")
    with writing():
        Meter.objects.update_or_create(audit=audit, defaults=changes)
        if changes:
            record(audit, by, "set terms", ", ".join(f"{k} {v}" for k, v in changes.items()))
        if given.get("forget_batches"):
            _forget_batches(audit, by)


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
