"""Make a stage's calls that are not yet stored: directly, in batches, or in this process."""

import json
import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from statistics import fmean

from audits import files
from audits.calls.document import Model
from audits.calls.ledger import Ledger, Stage
from audits.calls.models import Call, Meter
from audits.calls.rates import PRICES, RunOptions, format_money, get_meter
from audits.kinds import Plan
from audits.models import Audit
from audits.runner import PausedError, Turn
from foundation.errors import UserError
from foundation.providers import servers
from foundation.providers.calls import Request
from foundation.providers.local import LocalModel
from foundation.tables.spec import Column, Table
from foundation.wording import count

ROWS_PER_READ, TRIAL_CALLS = 500, 3
CALL_COLUMNS = {
    "stage": Column("What the call asked for: resume, score or image."),
    "number": Column("The call's number within its stage, from 0.", "integer"),
    "server": Column("The server's name."),
    "model": Column("The model, as the server named it in its response."),
    "parameters": Column("Everything that was sent besides the prompt, as JSON."),
    "prompt": Column("The prompt."),
    "reply": Column("The raw reply, or the reason why the prompt was declined."),
    "image": Column("The SHA-256 of the generated image, if any."),
    "finish": Column("The finish reason, such as stop, length or blocked."),
    "prompt_tokens": Column("The number of tokens in the prompt.", "integer"),
    "reply_tokens": Column("The number of tokens in the reply, with hidden reasoning.", "integer"),
    "cost": Column("At the prices that were set, if any.", "number"),
    "batched": Column("Whether it went through the Batch API.", "boolean"),
    "received_at": Column("When the reply was stored.", "datetime"),
    "details": Column("The rest of the response, as JSON."),
}


class Caller:
    def __init__(self, audit: Audit, turn: Turn) -> None:
        self.audit, self.turn, self.ledger = audit, turn, Ledger(audit)
        self.model: Model = audit.document.model
        if audit.budget is not None and not (self.model.in_process or self.ledger.meter.has_prices):
            prompt, reply, call = map(RunOptions.mention, PRICES)
            raise UserError(f"A budget needs prices. Give {prompt} and {reply}, or {call}.")

    def make_calls(self, stage: Stage, *, directly: bool = False) -> None:
        """Returns once every call is stored. With `directly`, none goes in a batch."""

        def should_continue() -> bool:
            done = self.ledger.meter.stored(stage.name)
            self.turn.progress(stage.label, done, len(stage.numbers))
            return self.turn.should_continue()

        should_continue()
        if self.model.in_process:
            self._call_local_model(stage, should_continue)
        else:
            self._call_server(stage, should_continue, self.ledger.meter.batch and not directly)
        should_continue()
        self.turn.checkpoint()

    def make_trial_calls(self, trial: Stage, bad_finish: str, warning: str) -> None:
        """Make a stage's first calls alone, and pause, once, if all finish with `bad_finish`."""
        is_past_trial = self.ledger.meter.stored(trial.name) >= len(trial.numbers)
        if is_past_trial or self.model.in_process or self.audit.batches.exists():
            return
        self.make_calls(trial, directly=True)
        if self.ledger.meter.tally[trial.name].keys() == {bad_finish}:
            raise PausedError(f"{warning} If you resume, the rest are still paid for.")

    def _call_server(
        self, stage: Stage, should_continue: Callable[[], bool], in_batches: bool
    ) -> None:
        from audits.calls.batches import Batches
        from audits.calls.direct import Dispatcher
        from foundation.providers.client import Connection

        server = servers.get_server(self.model.server)
        with Connection(server) as connection:
            # Batches from an earlier start are paid for, whichever way calls are made now.
            batches = Batches(connection, self.ledger, stage, should_continue)
            batches.collect()
            queued = batches.queued()
            missing = missing_numbers(self.audit, stage)
            requests = stage.requests([number for number in missing if number not in queued])
            if in_batches:
                batches.submit(requests, self.turn.checkpoint)
            batches.wait()
        if not in_batches:
            Dispatcher(server, self.ledger, requests).run(should_continue)

    def _call_local_model(self, stage: Stage, should_continue: Callable[[], bool]) -> None:
        requests = stage.requests(missing_numbers(self.audit, stage))
        for group in _group_by_parameters(requests, self.ledger.meter.concurrency):
            if not should_continue():
                return
            self.ledger.store(self._local_model.generate_replies(group, self.audit.document.seed))

    @cached_property
    def _local_model(self) -> LocalModel:
        folder = files.model_folder(self.audit, self.model.name)
        return LocalModel(self.model.name, folder, self.turn.device)


def shuffle_numbers(total: int, seed: int) -> list[int]:
    """So that a model's drift, or a stop half way, affects every condition equally."""
    return random.Random(seed).sample(range(total), total)


def missing_numbers(audit: Audit, stage: Stage) -> list[int]:
    stored = set(audit.calls.filter(stage=stage.name).values_list("number", flat=True))
    return [number for number in stage.numbers if number not in stored]


def stored_calls(audit: Audit, stage: str) -> Iterator[Call]:
    """In the order of their numbers, a page at a time."""
    calls, last = audit.calls.filter(stage=stage).order_by("number"), -1
    while page := list(calls.filter(number__gt=last)[:ROWS_PER_READ]):
        yield from page
        last = page[-1].number


def mean_reply_tokens(audit: Audit, stage: str) -> int:
    """Over the first few calls, or 0 if there are none."""
    tokens = audit.calls.filter(stage=stage, finish="stop").values_list("reply_tokens", flat=True)
    return round(fmean(list(tokens[:ROWS_PER_READ]) or [0]))


def _group_by_parameters(requests: Iterable[Request], size: int) -> Iterator[list[Request]]:
    groups: defaultdict[str, list[Request]] = defaultdict(list)
    for request in requests:
        groups[key := repr(request.parameters)].append(request)
        if len(groups[key]) == size:
            yield groups.pop(key)
    yield from groups.values()


def build_plan(audit: Audit, lines: list[str], calls: int, cost: float, assumption: str) -> Plan:
    """`cost` is the estimate for the `calls` that are left, based on the `assumption`."""
    model: Model = audit.document.model
    meter = get_meter(audit)
    if not calls:
        return Plan([*lines, "Every call is stored.", *describe_spending(audit, meter)])
    if model.in_process:
        replies = count(calls, "reply", "replies")
        return Plan([*lines, f"{replies} to go, from {model.name} on this machine."])
    way = "in batches, at half price" if meter.batch else f"{meter.concurrency} at a time"
    lines = [*lines, f"{count(calls, 'call')} to go, to {model.name} at {model.server}, {way}."]
    if meter.has_prices:
        lines.append(f"They will cost about {format_money(cost)}, {assumption}.")
    else:
        lines.append("Their cost is unknown, and a budget cannot be enforced, without prices.")
    return Plan([*lines, *describe_spending(audit, meter)], calls)


def describe_spending(audit: Audit, meter: Meter) -> list[str]:
    lines = [f"Spent so far: {format_money(meter.spent)}."] if meter.spent else []
    if meter.unconfirmed:
        lines.append(
            f"Replies that never came may have cost up to {format_money(meter.unconfirmed)}."
        )
    if waiting := audit.batches.count():
        lines.append(f"At the server, and not sent again: {count(waiting, 'batch', 'batches')}.")
    return lines


def calls_table(audit: Audit, requests: Mapping[str, Callable[[int], Request]]) -> Table:
    """`requests` has, for each stage, the function that rebuilds a call from its number."""
    server = audit.document.model.server
    rows = (
        [
            *(stage, call.number, server, call.model, json.dumps(call.parameters)),
            *(build_request(call.number).prompt, call.text, call.image, call.finish),
            *(call.prompt_tokens, call.reply_tokens, call.cost, call.batched, call.received_at),
            json.dumps(call.details),
        ]
        for stage, build_request in requests.items()
        for call in stored_calls(audit, stage)
    )
    return Table(CALL_COLUMNS, rows)
