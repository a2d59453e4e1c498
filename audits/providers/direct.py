"""Make calls a few at a time. Threads only send; one loop decides, and stores what comes back.

No call leaves before the replies in hand, and its own possible cost, are on the disk. So a kill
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

from audits.providers import calls
from audits.providers.calls import Reply, Request
from audits.providers.client import Connection, Declined, Passing, Stop
from audits.providers.ledger import Ledger
from audits.providers.servers import Server

LOOK_SECONDS = 0.1
STORE_TRIES = 10
Outcome = Reply | Exception


class Dispatcher:
    def __init__(self, server: Server, ledger: Ledger, requests: Iterator[Request]) -> None:
        self.server, self.ledger, self.requests = server, ledger, requests
        self.at_once = ledger.meter.concurrency
        self.outbox: SimpleQueue[Request | None] = SimpleQueue()
        self.inbox: SimpleQueue[tuple[Request, Outcome]] = SimpleQueue()
        self.flying: dict[int, float] = {}
        """The most that each call can cost."""
        self.waiting: list[tuple[float, int, Request]] = []
        """A heap of calls that are not yet due, or that the budget has no room for yet."""
        self.tries: Counter[tuple[int, bool]] = Counter()
        """By call, with rate limits apart from failures."""
        self.replies: list[Reply] = []
        self.lost, self.quiet_until = 0.0, 0.0
        self.halt: BaseException | None = None

    def run(self, going_on: Callable[[], bool]) -> None:
        """Until all is stored, or `going_on` says no. Calls in flight are awaited even then."""
        for _ in range(self.at_once):
            threading.Thread(target=self._send, daemon=True).start()
        try:
            with _ctrl_c_noted(self._interrupt):
                while self._turn(going_on):
                    self._collect()
        finally:
            for _ in range(self.at_once):
                self.outbox.put(None)
        if self.halt:
            raise self.halt

    def _interrupt(self) -> None:
        self.halt = KeyboardInterrupt()

    def _turn(self, going_on: Callable[[], bool]) -> bool:
        """Store, then send. False once nothing more will come."""
        leaving: list[Request] = []
        wanted = False
        try:
            if (wanted := going_on()) and not self.halt:
                self._choose(leaving)
        except Exception as error:  # Whatever it is, the replies in flight are paid for.
            self.halt = self.halt or error
        in_flight = sum(self.flying.values())
        if self.replies or self.lost or in_flight != self.ledger.meter.in_flight:
            self._store(in_flight)
        for request in leaving:
            self.outbox.put(request)
        return bool(self.flying or (self.waiting and wanted and not self.halt))

    def _store(self, in_flight: float) -> None:
        """A database that another process holds for a while must not cost what is in hand."""
        for tries_left in reversed(range(STORE_TRIES)):
            try:
                self.ledger.store(self.replies, in_flight=in_flight, lost=self.lost)
                break
            except OperationalError:
                if not tries_left:
                    raise
                time.sleep(LOOK_SECONDS)
        self.replies, self.lost = [], 0.0

    def _choose(self, leaving: list[Request]) -> None:
        unsettled = sum(map(self.ledger.cost, self.replies)) + self.lost
        room = self.ledger.room() - unsettled - sum(self.flying.values())
        now = time.monotonic()
        # A call that waits for another try keeps its place, so a failing server is not flooded.
        while len(self.flying) < self.at_once and now >= self.quiet_until:
            if self.waiting and self.waiting[0][0] <= now:
                request = heapq.heappop(self.waiting)[2]
            elif len(self.flying) + len(self.waiting) < self.at_once and (
                following := next(self.requests, None)
            ):
                request = following
            else:
                return
            if (most := self.ledger.most(request)) > room:
                heapq.heappush(self.waiting, (0, request.number, request))
                if not (self.flying or self.replies or self.lost):
                    self.halt = self.ledger.out_of_money()
                return
            room -= most
            self.flying[request.number] = most
            leaving.append(request)

    def _collect(self) -> None:
        with suppress(Empty):
            self._settle(*self.inbox.get(timeout=LOOK_SECONDS))
            while True:
                self._settle(*self.inbox.get_nowait())

    def _settle(self, request: Request, outcome: Outcome) -> None:
        most = self.flying.pop(request.number)
        if isinstance(outcome, Reply):
            self.replies.append(outcome)
        elif isinstance(outcome, Passing):
            self.lost += most * outcome.lost
            self.tries[key := (request.number, outcome.limited)] += 1
            try:
                due = time.monotonic() + outcome.pause(self.tries[key])
            except Stop as stop:
                self.halt = self.halt or stop
                return
            heapq.heappush(self.waiting, (due, request.number, request))
            if outcome.limited:  # The limit is the account's, so every call waits.
                self.quiet_until = max(self.quiet_until, due)
        else:
            self.lost += 0 if isinstance(outcome, Stop) else most
            self.halt = self.halt or outcome

    def _send(self) -> None:
        with Connection(self.server) as connection:
            while request := self.outbox.get():
                self.inbox.put((request, _attempt(connection, request)))


def _attempt(connection: Connection, request: Request) -> Outcome:
    try:
        content = connection.send("POST", request.endpoint, json=request.body)
    except Declined as error:
        return calls.declined(request, str(error), blocked=error.blocked)
    except Exception as error:  # The loop raises it, once the other calls are stored.
        return error
    no_reply = f"The server '{connection.server.name}' answered without a reply."
    return calls.read(request, content) or Passing(no_reply, lost=True)


@contextmanager
def _ctrl_c_noted(note: Callable[[], None]) -> Iterator[None]:
    """The first Ctrl-C lets the calls in flight finish. A second one stops at once."""
    if threading.current_thread() is not threading.main_thread() or (
        signal.getsignal(signal.SIGINT) is not signal.default_int_handler
    ):
        yield
        return

    def first(*details: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        os.write(2, b"\nStoring the calls in flight. Press Ctrl-C again to abandon them.\n")
        note()

    signal.signal(signal.SIGINT, first)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
