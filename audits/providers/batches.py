"""The Batch API. A batch is recorded before it is submitted, so a crash cannot submit it twice."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import timedelta
from functools import partial
from itertools import chain
from tempfile import TemporaryFile
from typing import IO, Any
from urllib.parse import quote

from django.utils import timezone

from audits.interface import Later, Pause
from audits.providers import calls
from audits.providers.calls import Reply, Request, Stage
from audits.providers.client import Connection, Declined, Passing, Stop, failure_of, patiently
from audits.providers.ledger import Ledger
from audits.providers.models import Batch, Meter
from foundation.db.transactions import writing
from foundation.wording import count

MAX_LINES = {calls.CHAT: 50_000, calls.IMAGES: 500}
"""The API's limit; and for images, as many as make a download of about a gigabyte."""
MAX_BYTES = 190_000_000
POLL_SECONDS = 30.0
APPEARS_WITHIN = timedelta(minutes=5)
"""A submission that got no answer may yet be listed. Only after this is it taken as not made."""
ENDED = ("completed", "expired", "cancelled", "failed")
LINES_PER_STORE, BYTES_A_STORE = 500, 20_000_000
TAG = "facetally"


class Batches:
    """One stage's."""

    def __init__(
        self, connection: Connection, ledger: Ledger, stage: Stage, report: Callable[[], object]
    ) -> None:
        self.connection, self.ledger, self.stage, self.report = connection, ledger, stage, report
        self.rows = ledger.audit.batches.filter(stage=stage.name).order_by("pk")
        self.who = f"The server '{connection.server.name}'"

    def queued(self) -> set[int]:
        return set(chain.from_iterable(self.rows.values_list("numbers", flat=True)))

    def collect(self) -> None:
        """Store every batch that has ended, and only then raise what went wrong with one."""
        troubles: list[Exception] = []
        for batch in self.rows.all():
            try:
                if batch.remote_id or self._find_again(batch):
                    state = self._ask("GET", f"/batches/{quote(batch.remote_id, safe='')}")
                    if state.get("status") in ENDED:
                        troubles += filter(None, [self._close(batch, state)])
            except Stop as stop:
                advice = "If the batch is gone for good, resume with --forget-batches."
                troubles.append(Stop(f"{stop} It was asked about a batch. {advice}"))
        if troubles:
            raise troubles[0]

    def wait(self) -> None:
        if sizes := [len(numbers) for numbers in self.rows.values_list("numbers", flat=True)]:
            what = f"{count(len(sizes), 'batch', 'batches')} of {count(sum(sizes), 'call')}"
            raise Later(f"Waiting for {what} at the server, for up to a day", POLL_SECONDS)

    def submit(self, requests: Iterator[Request], checkpoint: Callable[[], None]) -> None:
        """As many as the budget and the server's queue allow, in files within the API's limits."""
        following = next(requests, None)
        while following:
            checkpoint()
            room = self.ledger.room() - self.ledger.in_batches()
            endpoint, most_queued = following.endpoint, self.ledger.meter.most_queued
            places = most_queued - len(self.queued()) if most_queued else MAX_LINES[endpoint]
            batch = Batch(audit=self.ledger.audit, stage=self.stage.name, numbers=[], reserved=0)
            with TemporaryFile() as file:
                while following and len(batch.numbers) < min(places, MAX_LINES[endpoint]):
                    line, most = _line(following), self.ledger.most(following, batch=True)
                    if batch.reserved + most > room or file.tell() + len(line) > MAX_BYTES:
                        break
                    file.write(line)
                    batch.numbers.append(following.number)
                    batch.reserved += most
                    following = next(requests, None)
                if not batch.numbers:
                    if self.rows.exists():  # Its end will free money, or places.
                        return
                    raise self.ledger.out_of_money()
                self._send(batch, endpoint, file)

    def _send(self, batch: Batch, endpoint: str, file: IO[bytes]) -> None:
        file.flush()  # Its size is read from the disk.
        upload = {"file": (f"{TAG}-{batch.token}.jsonl", file, "application/jsonl")}
        try:
            uploaded = self._ask("POST", "/files", data={"purpose": "batch"}, files=upload)
        except Stop as stop:
            raise Stop(f"{stop} If it has no Batch API, resume with --no-batch.") from None
        batch.file_id, batch.sent_at = str(uploaded.get("id")), timezone.now()
        body = {
            "input_file_id": batch.file_id,
            "endpoint": f"/v1{endpoint}",
            "completion_window": "24h",
            "metadata": {TAG: batch.token},
        }
        with writing():
            batch.save()
        try:
            made = self.connection.send("POST", "/batches", json=body)
        except Passing:
            return  # It may have been made. It is looked for, and never simply sent again.
        except Stop:
            self._forget(batch)
            raise
        self._confirm(batch, str(made.get("id") or ""))

    def _confirm(self, batch: Batch, remote_id: str) -> None:
        batch.remote_id = remote_id
        with writing():
            batch.save(update_fields=["remote_id"])

    def _find_again(self, batch: Batch) -> bool:
        query: dict[str, Any] = {"limit": 100}
        while True:
            page = self._ask("GET", "/batches", params=query)
            for one in page["data"]:
                tagged = (one.get("metadata") or {}).get(TAG) == batch.token
                if tagged or one.get("input_file_id") == batch.file_id:
                    self._confirm(batch, one["id"])
                    return True
            if not (page.get("has_more") and page["data"]):
                break
            query["after"] = page["data"][-1]["id"]
        if timezone.now() - batch.sent_at >= APPEARS_WITHIN:
            self._forget(batch)
        return False

    def _close(self, batch: Batch, state: dict[str, Any]) -> Exception | None:
        """Calls that it left unanswered are made again, unless what it returns is raised."""
        failures: list[Exception] = []
        answered = lost = 0
        for file_id in filter(None, [state.get("output_file_id"), state.get("error_file_id")]):
            with TemporaryFile() as file:
                path = f"/files/{quote(file_id, safe='')}/content"
                patiently(partial(self.connection.download, path, file))
                for results in _results(file, self.stage.name, set(batch.numbers)):
                    outcomes = [
                        self._outcome(request, results[request.number])
                        for request in self.stage.requests(list(results))
                    ]
                    replies = [one for one in outcomes if isinstance(one, Reply)]
                    self.ledger.store(replies, batch=True)
                    self.report()
                    answered += len(replies)
                    failed = [one for one in outcomes if not isinstance(one, Reply)]
                    lost += sum(isinstance(one, Passing) and one.lost for one in failed)
                    failures = sorted([*failures, *failed], key=lambda f: isinstance(f, Passing))[
                        :1
                    ]
        self._forget(batch, lost=batch.reserved * lost / len(batch.numbers))
        if state["status"] == "failed":
            return self._failed(batch, state)
        if state["status"] == "cancelled":
            return Pause("A batch was cancelled at the server. Its finished part is stored.")
        if failures and isinstance(failures[0], Stop):
            return failures[0]
        if not answered:  # Or it would be submitted for ever.
            why = failures[0] if failures else ""
            return Stop(f"A batch ended as {state['status']} without one reply. {why}".strip())
        return None

    def _outcome(self, request: Request, result: dict[str, Any]) -> Reply | Stop | Passing:
        response, error = result.get("response") or {}, result.get("error") or {}
        if (status := response.get("status_code")) == 200:
            no_reply = Passing(f"{self.who} answered without a reply.", lost=True)
            return calls.read(request, response.get("body") or {}) or no_reply
        if not status:
            return Passing(f"{self.who} said: {error.get('message') or 'nothing'}")
        failure = failure_of(self.connection.server, status, response.get("body"), {})
        if isinstance(failure, Declined):
            return calls.declined(request, str(failure), blocked=failure.blocked)
        return failure

    def _failed(self, batch: Batch, state: dict[str, Any]) -> Stop | None:
        error = ((state.get("errors") or {}).get("data") or [{}])[0]
        fewer = len(self.queued()) or len(batch.numbers) // 2
        if error.get("code") != "token_limit_exceeded" or not fewer:
            return Stop(
                f"{self.who} failed a batch: {error.get('message') or 'it gave no reason.'}"
            )
        meter = self.ledger.meter
        meter.most_queued = min(fewer, meter.most_queued or fewer)
        with writing():
            Meter.objects.filter(pk=meter.pk).update(most_queued=meter.most_queued)
        return None

    def _forget(self, batch: Batch, lost: float = 0) -> None:
        with writing():
            self.ledger.store([], lost=lost)
            batch.delete()
        with suppress(Stop, Passing):  # Only tidiness: uploads count against an account's space.
            self.connection.send("DELETE", f"/files/{quote(batch.file_id, safe='')}")

    def _ask(self, method: str, path: str, **arguments: Any) -> dict[str, Any]:
        return patiently(partial(self.connection.send, method, path, **arguments))


def _line(request: Request) -> bytes:
    name, url = f"{request.stage}-{request.number}", f"/v1{request.endpoint}"
    line = {"custom_id": name, "method": "POST", "url": url, "body": request.body}
    return json.dumps(line).encode() + b"\n"


def _results(file: IO[bytes], stage: str, ours: set[int]) -> Iterator[dict[int, dict[str, Any]]]:
    """Some at a time, by number. They come in any order."""
    results: dict[int, dict[str, Any]] = {}
    size = 0
    for line in filter(bytes.strip, file):
        try:
            result = json.loads(line)
            number = int(result["custom_id"].removeprefix(f"{stage}-"))
        except (AttributeError, LookupError, TypeError, ValueError):
            number = None
        if number is None or number not in ours:
            yield results
            # The batch stays, so that what was paid for can be fetched again.
            raise Stop("A batch's results hold a line that answers none of its calls.")
        results[number], size = result, size + len(line)
        if len(results) == LINES_PER_STORE or size > BYTES_A_STORE:
            yield results
            results, size = {}, 0
    yield results
