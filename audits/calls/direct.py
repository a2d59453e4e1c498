"""Make calls a few at a time. Threads only send; one loop decides, and stores what comes back.

No call is sent until the replies so far, and its own maximum cost, are on the disk. So a kill
loses at most the calls in flight, and the budget still counts them.
"""

import heapq
import os
import signal
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue

from django.db import OperationalError

from audits.calls.ledger import Ledger
from foundation.http import PermanentError, RetryableError
from foundation.providers import calls, client
from foundation.providers.calls import Reply, Request
from foundation.providers.client import Connection, DeclinedError
from foundation.providers.servers import Server

POLL_SECONDS = 0.1
MAX_STORE_TRIES = 10
Outcome = Reply | Exception


class Dispatcher:
    def __init__(self, server: Server, ledger: Ledger, requests: Iterator[Request]) -> None:
        self.server, self.ledger, self.requests = server, ledger, requests
        self.concurrency = ledger.meter.concurrency
        self.outbox: SimpleQueue[Request | None] = SimpleQueue()
        self.inbox: SimpleQueue[tuple[Request, Outcome]] = SimpleQueue()
        self.in_flight: dict[int, float] = {}
        """The most that each call can cost."""
        self.waiting: list[tuple[float, int, Request]] = []
        """A heap of calls that are not yet due, or that the budget has no room for yet."""
        self.tries: Counter[tuple[int, bool]] = Counter()
        """By call, with rate limits counted separately from failures."""
        self.replies: list[Reply] = []
        self.lost, self.paused_until = 0.0, 0.0
        self.error: BaseException | None = None

    def run(self, should_continue: Callable[[], bool]) -> None:
        """Until all is stored or `should_continue` is false. It awaits the calls in flight."""
        try:
            for _ in range(self.concurrency):
                connection = Connection(self.server)
                threading.Thread(target=self._send, args=[connection], daemon=True).start()
            with _defer_ctrl_c(self._interrupt):
                while self._store_and_send(should_continue):
                    self._collect()
        finally:
            for _ in range(self.concurrency):
                self.outbox.put(None)
        if self.error:
            raise self.error

    def _interrupt(self) -> None:
        self.error = KeyboardInterrupt()

    def _store_and_send(self, should_continue: Callable[[], bool]) -> bool:
        """False once nothing more will come."""
        outgoing: list[Request] = []
        may_continue = False
        try:
            if (may_continue := should_continue()) and not self.error:
                self._choose_requests(outgoing)
        except Exception as error:  # Whatever it is, the replies in flight are paid for.
            self.error = self.error or error
        reserved = sum(self.in_flight.values())
        if self.replies or self.lost or reserved != self.ledger.meter.in_flight:
            self._store(reserved)
        for request in outgoing:
            self.outbox.put(request)
        return bool(self.in_flight or (self.waiting and may_continue and not self.error))

    def _store(self, in_flight: float) -> None:
        """A database that is locked for a while must not lose paid-for replies."""
        for tries_left in reversed(range(MAX_STORE_TRIES)):
            try:
                self.ledger.store(self.replies, in_flight=in_flight, lost=self.lost)
                break
            except OperationalError:
                if not tries_left:
                    raise
                time.sleep(POLL_SECONDS)
        self.replies, self.lost = [], 0.0

    def _choose_requests(self, outgoing: list[Request]) -> None:
        unsettled = sum(map(self.ledger.cost, self.replies)) + self.lost
        budget_left = self.ledger.budget_left() - unsettled - sum(self.in_flight.values())
        now = time.monotonic()
        # A call that waits for another try counts as in flight, so a failing server is not flooded.
        while len(self.in_flight) < self.concurrency and now >= self.paused_until:
            if self.waiting and self.waiting[0][0] <= now:
                request = heapq.heappop(self.waiting)[2]
            elif len(self.in_flight) + len(self.waiting) < self.concurrency and (
                following := next(self.requests, None)
            ):
                request = following
            else:
                return
            if (max_cost := self.ledger.max_cost(request)) > budget_left:
                heapq.heappush(self.waiting, (0, request.number, request))
                if not (self.in_flight or self.replies or self.lost):
                    self.error = self.ledger.over_budget_error()
                return
            budget_left -= max_cost
            self.in_flight[request.number] = max_cost
            outgoing.append(request)

    def _collect(self) -> None:
        with suppress(Empty):
            self._handle_outcome(*self.inbox.get(timeout=POLL_SECONDS))
            while True:
                self._handle_outcome(*self.inbox.get_nowait())

    def _handle_outcome(self, request: Request, outcome: Outcome) -> None:
        max_cost = self.in_flight.pop(request.number)
        if isinstance(outcome, Reply):
            self.replies.append(outcome)
        elif isinstance(outcome, RetryableError):
            self.lost += max_cost * outcome.may_have_run
            self.tries[key := (request.number, outcome.is_rate_limit)] += 1
            try:
                due = time.monotonic() + client.RETRIES.delay(outcome, self.tries[key])
            except PermanentError as error:
                self.error = self.error or error
                return
            heapq.heappush(self.waiting, (due, request.number, request))
            if outcome.is_rate_limit:  # The limit is the account's, so every call waits.
                self.paused_until = max(self.paused_until, due)
        else:
            self.lost += 0 if isinstance(outcome, PermanentError) else max_cost
            self.error = self.error or outcome

    def _send(self, connection: Connection) -> None:
        with connection:
            while request := self.outbox.get():
                self.inbox.put((request, _attempt(connection, request)))


def _attempt(connection: Connection, request: Request) -> Outcome:
    try:
        content = connection.send_once("POST", request.endpoint, json=request.body)
    except DeclinedError as error:
        return calls.declined_reply(request, str(error), blocked=error.blocked)
    except Exception as error:  # The loop raises it, once the other calls are stored.
        return error
    no_reply = f"The server '{connection.server.name}' answered without a reply."
    return calls.parse_reply(request, content) or RetryableError(no_reply, may_have_run=True)


@contextmanager
def _defer_ctrl_c(on_interrupt: Callable[[], None]) -> Iterator[None]:
    """The first Ctrl-C lets the calls in flight finish. A second one stops at once."""
    if threading.current_thread() is not threading.main_thread() or (
        signal.getsignal(signal.SIGINT) is not signal.default_int_handler
    ):
        yield
        return

    def handle_first(*details: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        os.write(2, b"\nStoring the calls in flight. Press Ctrl-C again to abandon them.\n")
        on_interrupt()

    signal.signal(signal.SIGINT, handle_first)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
