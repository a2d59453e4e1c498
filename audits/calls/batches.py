"""The Batch API. A batch is recorded before it is submitted, so a crash cannot submit it twice."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import timedelta
from itertools import chain
from tempfile import TemporaryFile
from typing import IO, Any
from urllib.parse import quote

from django.db.models import Sum
from django.utils import timezone

from audits.calls.ledger import Ledger, Stage
from audits.calls.models import Batch, Meter
from audits.calls.rates import RunOptions
from audits.runner import DeferredError, PausedError
from foundation.db.transactions import writing
from foundation.http import PermanentError, RetryableError
from foundation.providers import calls
from foundation.providers.calls import Reply, Request
from foundation.providers.client import Connection, DeclinedError, classify_failure
from foundation.wording import count

MAX_LINES = {calls.CHAT: 50_000, calls.IMAGES: 500}
"""The API's limit; and for images, as many as make a download of about a gigabyte."""
MAX_BYTES = 190_000_000
POLL_SECONDS = 30.0
MAX_LISTING_DELAY = timedelta(minutes=5)
"""A submission that got no answer may yet be listed. After this, it is assumed to have failed."""
FINAL_STATUSES = ("completed", "expired", "cancelled", "failed")
LINES_PER_STORE, BYTES_PER_STORE = 500, 20_000_000
TAG = "facetally"


class Batches:
    """The batches of one stage."""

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
        errors: list[Exception] = []
        for batch in self.rows.all():
            try:
                if batch.remote_id or self._recover(batch):
                    path = f"/batches/{quote(batch.remote_id, safe='')}"
                    state = self.connection.send("GET", path)
                    if state.get("status") in FINAL_STATUSES:
                        errors += filter(None, [self._close(batch, state)])
            except PermanentError as error:
                forget = RunOptions.mention("forget_batches")
                advice = f"If the batch is permanently lost, resume with {forget}."
                errors.append(PermanentError(f"{error} This was a request about a batch. {advice}"))
        if errors:
            raise errors[0]

    def wait(self) -> None:
        if sizes := [len(numbers) for numbers in self.rows.values_list("numbers", flat=True)]:
            what = f"{count(len(sizes), 'batch', 'batches')} of {count(sum(sizes), 'call')}"
            raise DeferredError(f"Waiting for {what} at the server, for up to a day", POLL_SECONDS)

    def submit(self, requests: Iterator[Request], checkpoint: Callable[[], None]) -> None:
        """As many as the budget and the server's queue allow, in files within the API's limits."""
        request = next(requests, None)
        while request:
            checkpoint()
            reserved = self.ledger.audit.batches.aggregate(sum=Sum("reserved", default=0.0))["sum"]
            budget_left = self.ledger.budget_left() - reserved
            endpoint, most_queued = request.endpoint, self.ledger.meter.most_queued
            max_lines = most_queued - len(self.queued()) if most_queued else MAX_LINES[endpoint]
            batch = Batch(audit=self.ledger.audit, stage=self.stage.name, numbers=[], reserved=0)
            with TemporaryFile() as file:
                while request and len(batch.numbers) < min(max_lines, MAX_LINES[endpoint]):
                    line, cost = _encode_line(request), self.ledger.max_cost(request, batch=True)
                    if batch.reserved + cost > budget_left or file.tell() + len(line) > MAX_BYTES:
                        break
                    file.write(line)
                    batch.numbers.append(request.number)
                    batch.reserved += cost
                    request = next(requests, None)
                if not batch.numbers:
                    if self.rows.exists():  # Its end will free budget, or room in the queue.
                        return
                    raise self.ledger.over_budget_error()
                self._send(batch, endpoint, file)

    def _send(self, batch: Batch, endpoint: str, file: IO[bytes]) -> None:
        file.flush()  # Its size is read from the disk.
        fields = {"purpose": "batch"}
        upload = {"file": (f"{TAG}-{batch.token}.jsonl", file, "application/jsonl")}
        try:
            uploaded = self.connection.send("POST", "/files", data=fields, files=upload)
        except PermanentError as error:
            advice = f"If it has no Batch API, resume with {RunOptions.mention('batch', False)}."
            raise PermanentError(f"{error} {advice}") from None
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
            created = self.connection.send_once("POST", "/batches", json=body)
        except RetryableError:
            return  # It may have been created, so it is looked for before it is sent again.
        except PermanentError:
            self._forget(batch)
            raise
        self._confirm(batch, str(created.get("id") or ""))

    def _confirm(self, batch: Batch, remote_id: str) -> None:
        batch.remote_id = remote_id
        with writing():
            batch.save(update_fields=["remote_id"])

    def _recover(self, batch: Batch) -> bool:
        query: dict[str, Any] = {"limit": 100}
        while True:
            page = self.connection.send("GET", "/batches", params=query)
            for remote in page["data"]:
                tagged = (remote.get("metadata") or {}).get(TAG) == batch.token
                if tagged or remote.get("input_file_id") == batch.file_id:
                    self._confirm(batch, remote["id"])
                    return True
            if not (page.get("has_more") and page["data"]):
                break
            query["after"] = page["data"][-1]["id"]
        if timezone.now() - batch.sent_at >= MAX_LISTING_DELAY:
            self._forget(batch)
        return False

    def _close(self, batch: Batch, state: dict[str, Any]) -> Exception | None:
        """Store its replies. Unanswered calls are made again, unless an error is returned."""
        failures: list[Exception] = []
        answered = lost = 0
        for file_id in filter(None, [state.get("output_file_id"), state.get("error_file_id")]):
            with TemporaryFile() as file:
                path = f"/files/{quote(file_id, safe='')}/content"
                self.connection.download(path, file)
                for results in _read_results(file, self.stage.name, set(batch.numbers)):
                    outcomes = [
                        self._parse_outcome(request, results[request.number])
                        for request in self.stage.requests(list(results))
                    ]
                    replies = [outcome for outcome in outcomes if isinstance(outcome, Reply)]
                    self.ledger.store(replies, batch=True)
                    self.report()
                    answered += len(replies)
                    failed = [outcome for outcome in outcomes if not isinstance(outcome, Reply)]
                    lost += sum(getattr(failure, "may_have_run", False) for failure in failed)
                    failures += failed
                    failures.sort(key=lambda failure: isinstance(failure, RetryableError))
                    del failures[1:]  # Only one is reported: a permanent one, if any.
        self._forget(batch, lost=batch.reserved * lost / len(batch.numbers))
        if state["status"] == "failed":
            return self._handle_failed(batch, state)
        if state["status"] == "cancelled":
            return PausedError("A batch was cancelled at the server. Its finished part is stored.")
        if failures and isinstance(failures[0], PermanentError):
            return failures[0]
        if not answered:  # Or it would be submitted forever.
            cause = f" {failures[0]}" if failures else ""
            return PermanentError(f"A batch ended as {state['status']} without any reply.{cause}")
        return None

    def _parse_outcome(self, request: Request, result: dict[str, Any]) -> Reply | Exception:
        response, error = result.get("response") or {}, result.get("error") or {}
        if (status := response.get("status_code")) == 200:
            no_reply = RetryableError(f"{self.who} answered without a reply.", may_have_run=True)
            return calls.parse_reply(request, response.get("body") or {}) or no_reply
        if not status:
            return RetryableError(f"{self.who} said: {error.get('message') or 'nothing'}")
        failure = classify_failure(self.connection.server, status, response.get("body"), {})
        if isinstance(failure, DeclinedError):
            return calls.declined_reply(request, str(failure), blocked=failure.blocked)
        return failure

    def _handle_failed(self, batch: Batch, state: dict[str, Any]) -> PermanentError | None:
        error = ((state.get("errors") or {}).get("data") or [{}])[0]
        fewer = len(self.queued()) or len(batch.numbers) // 2
        if error.get("code") != "token_limit_exceeded" or not fewer:
            cause = error.get("message") or "it gave no reason."
            return PermanentError(f"{self.who} failed a batch: {cause}")
        meter = self.ledger.meter
        meter.most_queued = min(fewer, meter.most_queued or fewer)
        with writing():
            Meter.objects.filter(pk=meter.pk).update(most_queued=meter.most_queued)
        return None

    def _forget(self, batch: Batch, lost: float = 0) -> None:
        with writing():
            self.ledger.store([], lost=lost)
            batch.delete()
        # Not essential, but uploads count against the account's storage.
        with suppress(PermanentError, RetryableError):
            self.connection.send_once("DELETE", f"/files/{quote(batch.file_id, safe='')}")


def _encode_line(request: Request) -> bytes:
    name, url = f"{request.stage}-{request.number}", f"/v1{request.endpoint}"
    line = {"custom_id": name, "method": "POST", "url": url, "body": request.body}
    return json.dumps(line).encode() + b"\n"


def _read_results(
    file: IO[bytes], stage: str, numbers: set[int]
) -> Iterator[dict[int, dict[str, Any]]]:
    """Some results at a time, by call number. The file has them in any order."""
    results: dict[int, dict[str, Any]] = {}
    size = 0
    for line in filter(bytes.strip, file):
        try:
            result = json.loads(line)
            number = int(result["custom_id"].removeprefix(f"{stage}-"))
        except (AttributeError, LookupError, TypeError, ValueError):
            number = None
        if number is None or number not in numbers:
            yield results
            # The batch stays, so that what was paid for can be fetched again.
            raise PermanentError("A batch's results contain a line that matches none of its calls.")
        results[number], size = result, size + len(line)
        if len(results) == LINES_PER_STORE or size > BYTES_PER_STORE:
            yield results
            results, size = {}, 0
    yield results
