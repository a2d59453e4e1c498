"""Make a stage's calls that are not yet stored: directly, in batches, or in this process."""

import json
import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from statistics import fmean
from typing import TYPE_CHECKING

from audits import files
from audits.interface import Pause, Plan
from audits.models import Audit
from audits.providers import servers
from audits.providers.calls import Request, Stage
from audits.providers.document import Model
from audits.providers.ledger import Ledger
from audits.providers.local import LocalModel
from audits.providers.models import Call, Meter
from audits.providers.rates import meter_of, money
from foundation.errors import UserError
from foundation.tables.writer import Table
from foundation.wording import count

if TYPE_CHECKING:
    from audits.runner import Work

ROWS_PER_READ, TRIAL = 500, 3


class Caller:
    def __init__(self, audit: Audit, work: "Work") -> None:
        self.audit, self.work, self.ledger = audit, work, Ledger(audit)
        self.model: Model = audit.document.model
        if audit.budget is not None and not (self.model.in_process or self.ledger.meter.priced):
            raise UserError(
                "A budget needs prices. Give --price-in and --price-out, or --price-call."
            )

    def make(self, stage: Stage, *, at_once: bool = False) -> None:
        """Returns once every call is stored. With `at_once`, none goes in a batch."""

        def going_on() -> bool:
            self.work.step(stage.words, self.ledger.meter.stored(stage.name), len(stage.numbers))
            return self.work.wanted()

        going_on()
        if self.model.in_process:
            self._here(stage.requests(missing(self.audit, stage)), going_on)
        else:
            self._at_server(stage, going_on, self.ledger.meter.batch and not at_once)
        going_on()
        self.work.checkpoint()

    def try_out(self, first: Stage, useless: str, warning: str) -> None:
        """Make a stage's first calls alone, and pause, once, if all have the `useless` ending."""
        begun = self.ledger.meter.stored(first.name) >= len(first.numbers)
        if begun or self.model.in_process or self.audit.batches.exists():
            return
        self.make(first, at_once=True)
        if self.ledger.meter.tally[first.name].keys() == {useless}:
            raise Pause(f"{warning} Resuming pays for the rest all the same.")

    def _at_server(self, stage: Stage, going_on: Callable[[], bool], in_batches: bool) -> None:
        from audits.providers.batches import Batches
        from audits.providers.client import Connection
        from audits.providers.direct import Dispatcher

        server = servers.named(self.model.server)
        with Connection(server) as connection:
            # Batches from an earlier start are paid for, whichever way calls are made now.
            batches = Batches(connection, self.ledger, stage, going_on)
            batches.collect()
            queued = batches.queued()
            requests = stage.requests([n for n in missing(self.audit, stage) if n not in queued])
            if in_batches:
                batches.submit(requests, self.work.checkpoint)
            batches.wait()
        if not in_batches:
            Dispatcher(server, self.ledger, requests).run(going_on)

    def _here(self, requests: Iterator[Request], going_on: Callable[[], bool]) -> None:
        for group in _alike(requests, self.ledger.meter.concurrency):
            if not going_on():
                return
            self.ledger.store(self._local.answer(group, self.audit.document.seed))

    @cached_property
    def _local(self) -> LocalModel:
        folder = files.model_folder(self.audit, self.model.name)
        return LocalModel(self.model.name, folder, self.work.device)


def has_results(audit: Audit) -> bool:
    return audit.calls.exists() or audit.batches.exists()


def shuffled(total: int, seed: int) -> list[int]:
    """So that a model's drift, or a stop half way, falls on every condition alike."""
    return random.Random(seed).sample(range(total), total)


def missing(audit: Audit, stage: Stage) -> list[int]:
    stored = set(audit.calls.filter(stage=stage.name).values_list("number", flat=True))
    return [number for number in stage.numbers if number not in stored]


def stored(audit: Audit, stage: str) -> Iterator[Call]:
    """In the order of their numbers, a page at a time."""
    calls, last = audit.calls.filter(stage=stage).order_by("number"), -1
    while page := list(calls.filter(number__gt=last)[:ROWS_PER_READ]):
        yield from page
        last = page[-1].number


def mean_reply_tokens(audit: Audit, stage: str) -> int:
    """Of the first few. 0 if there are none."""
    some = audit.calls.filter(stage=stage, finish="stop").values_list("reply_tokens", flat=True)
    return round(fmean(list(some[:ROWS_PER_READ]) or [0]))


def _alike(requests: Iterable[Request], size: int) -> Iterator[list[Request]]:
    groups: defaultdict[str, list[Request]] = defaultdict(list)
    for request in requests:
        groups[key := repr(request.parameters)].append(request)
        if len(groups[key]) == size:
            yield groups.pop(key)
    yield from groups.values()


def plan(audit: Audit, lines: list[str], calls: int, cost: float, assumption: str) -> Plan:
    """`cost` is the likely one of the `calls` that are left, on the `assumption`."""
    model: Model = audit.document.model
    meter = meter_of(audit)
    if not calls:
        return Plan([*lines, "Every call is stored.", *spending(audit, meter)])
    if model.in_process:
        return Plan([*lines, f"{count(calls, 'reply', 'replies')} to go, from {model.name} here."])
    way = "in batches, at half price" if meter.batch else f"{meter.concurrency} at a time"
    lines = [*lines, f"{count(calls, 'call')} to go, to {model.name} at {model.server}, {way}."]
    if meter.priced:
        lines.append(f"They will cost about {money(cost)}, {assumption}.")
    else:
        lines.append("Their cost is unknown, and no budget can hold, until prices are given.")
    return Plan([*lines, *spending(audit, meter)], calls)


def spending(audit: Audit, meter: Meter) -> list[str]:
    lines = [f"Spent so far: {money(meter.spent)}."] if meter.spent else []
    if meter.unconfirmed:
        lines.append(f"Answers that never came may have cost up to {money(meter.unconfirmed)}.")
    if waiting := audit.batches.count():
        lines.append(f"At the server, and not sent again: {count(waiting, 'batch', 'batches')}.")
    return lines


def calls_table(audit: Audit, stages: Sequence[tuple[str, Callable[[Call], str]]]) -> Table:
    """Each stage comes with the way to its calls' prompts."""
    columns = ["stage", "number", "server", "model", "parameters", "prompt", "reply", "image"]
    columns += ["finish", "prompt_tokens", "reply_tokens", "cost", "batched", "received_at"]
    server = audit.document.model.server
    rows = (
        [
            *(stage, call.number, server, call.model, json.dumps(call.parameters), prompt_of(call)),
            *(call.text, call.image, call.finish, call.prompt_tokens, call.reply_tokens, call.cost),
            *(call.batched, call.received_at, json.dumps(call.details)),
        ]
        for stage, prompt_of in stages
        for call in stored(audit, stage)
    )
    return Table([*columns, "details"], rows)
