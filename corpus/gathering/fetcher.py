"""Fetch a run's waiting entries: URLs in parallel and politely, and files in their order."""

import time
from collections import defaultdict, deque
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass

import httpx
from django.conf import settings

from corpus.gathering import downloader as downloading
from corpus.gathering import hosts
from corpus.gathering.fetch_results import Keeper
from corpus.gathering.models import WAITING, Entry, Run
from corpus.sources import failures, kinds
from corpus.sources.failures import Failure

CONNECTIONS = 32
ENTRIES_PER_READ = 250
MAX_URLS_HELD = 1000
MAX_REDIRECTS = 5
MAX_ATTEMPTS = 3
TICK = 0.5


@dataclass
class _Task:
    entries: list[Entry]
    """All have one URL, which is asked for once."""
    url: httpx.URL
    redirects: int = 0

    def __post_init__(self) -> None:
        self.host = self.url.netloc.decode()


def next_due(run: Run) -> float | None:
    waiting = run.entries.filter(outcome=WAITING).order_by("due")
    return waiting.values_list("due", flat=True).first()


def fetch(run: Run, go_on: Callable[[], bool]) -> None:
    """Until nothing is due, or `go_on` says no. Requests that are under way are then finished."""
    with (
        closing(downloading.Downloader(CONNECTIONS)) as downloader,
        closing(kinds.Reader(run.kind)) as reader,
        closing(Keeper(run)) as keeper,
    ):
        threads = ThreadPoolExecutor(CONNECTIONS, "download")
        try:
            _Fetching(run, downloader, reader, keeper, threads).work(go_on)
        finally:
            threads.shutdown(wait=False, cancel_futures=True)


class _Fetching:
    """Only requests run in other threads, so nothing here needs a lock."""

    def __init__(
        self,
        run: Run,
        downloader: downloading.Downloader,
        reader: kinds.Reader,
        keeper: Keeper,
        threads: ThreadPoolExecutor,
    ) -> None:
        self.run, self.keeper, self.threads = run, keeper, threads
        self.downloader, self.reader = downloader, reader
        self.hosts = hosts.of(run.driver)
        self.files: deque[Entry] = deque()
        self.tasks: dict[str, _Task] = {}
        self.queues: defaultdict[str, deque[_Task]] = defaultdict(deque)
        self.flying: dict[Future[bytes | downloading.Redirect], _Task] = {}
        self.last = (-1.0, 0)
        self.read_again_at = 0.0

    def work(self, go_on: Callable[[], bool]) -> None:
        while go_on():
            more = self._take_more()
            if not (more or self.files or self.tasks):
                break
            seconds = self._launch()
            if self.files:
                self._read(self.files.popleft())
            self._collect(0 if more or self.files else seconds)
        while self.flying:
            self._collect(TICK)
        self.keeper.flush()

    def _take_more(self) -> bool:
        resting = self.tasks and time.time() < self.read_again_at
        if self.files or len(self.tasks) >= MAX_URLS_HELD or resting:
            return False
        self.hosts.refresh()
        if not (entries := self._next_entries()):
            self.read_again_at = time.time() + TICK
            return False
        self.last = entries[-1].due, entries[-1].pk
        fetched = self.keeper.earlier({entry.file for entry in entries if not entry.path})
        for entry in entries:
            if entry.path:
                self.files.append(entry)
            elif entry.file in fetched:
                self.keeper.reuse(entry, fetched[entry.file])
            else:
                self._hold(entry)
        return True

    def _next_entries(self) -> list[Entry]:
        """Those after the last one taken. One that is put off comes round again."""
        waiting = self.run.entries.filter(outcome=WAITING).order_by("due", "pk")
        due, pk = self.last
        return list(waiting.filter(due=due, pk__gt=pk)[:ENTRIES_PER_READ]) or list(
            waiting.filter(due__gt=due, due__lte=time.time())[:ENTRIES_PER_READ]
        )

    def _hold(self, entry: Entry) -> None:
        if entry.file in self.tasks:
            self.tasks[entry.file].entries.append(entry)
            return
        try:
            task = self.tasks[entry.file] = _Task([entry], downloading.parse(entry.file))
        except Failure as failure:
            self.keeper.fail([entry], failure)
        else:
            self.queues[task.host].append(task)

    def _read(self, entry: Entry) -> None:
        try:
            self.keeper.keep([entry], self.reader.read(entry.path))
        except Failure as failure:
            self.keeper.fail([entry], failure)

    def _launch(self) -> float:
        """Start every request that politeness allows. Returns the seconds until the next may."""
        seconds, now = TICK, time.time()
        for name, queue in list(self.queues.items()):
            if len(self.flying) >= CONNECTIONS:
                break
            host = self.hosts.known[name]
            if failure := self.hosts.hopeless(name):
                while queue:
                    self.keeper.fail(self._release(queue.popleft()), failure)
            elif (until := self.hosts.pauses.get(name, 0)) > now:
                while queue:  # Back to the table, which makes room for other hosts.
                    self.keeper.put_off(self._release(queue.popleft()), until)
            while queue and host.next_at <= now and self._in_flight(name) < hosts.AT_ONCE:
                task = queue.popleft()
                host.next_at = now + settings.HOST_DELAY
                self.flying[self.threads.submit(self.downloader.get, task.url)] = task
            if not queue:
                del self.queues[name]
            elif host.next_at > now:
                seconds = min(seconds, host.next_at - now)
        return seconds

    def _in_flight(self, name: str) -> int:
        return sum(task.host == name for task in self.flying.values())

    def _collect(self, seconds: float) -> None:
        if self.flying:
            for future in wait(self.flying, seconds, FIRST_COMPLETED).done:
                self._settle(self.flying.pop(future), future)
        elif self.queues:
            time.sleep(seconds)
        self.keeper.flush_if_due()

    def _settle(self, task: _Task, future: Future[bytes | downloading.Redirect]) -> None:
        try:
            answer = future.result()
        except Failure as failure:
            self.hosts.known[task.host].heard(failure)
            self._failed(task, failure)
            return
        self.hosts.known[task.host].heard(None)
        if isinstance(answer, bytes):
            self.keeper.keep(self._release(task), answer)
        elif task.redirects >= MAX_REDIRECTS:
            self._failed(task, Failure(failures.REDIRECTS, f"the limit is {MAX_REDIRECTS}"))
        else:
            onward = _Task(task.entries, answer.url, task.redirects + 1)
            self.queues[onward.host].appendleft(onward)

    def _failed(self, task: _Task, failure: Failure) -> None:
        entries = self._release(task)
        attempts = 1 + max(entry.attempts for entry in entries)
        for entry in entries:
            entry.attempts = attempts
        seconds = hosts.backoff(attempts)
        if failure.wait is not None or failure.cause == failures.RATE_LIMITED:
            seconds = seconds if failure.wait is None else failure.wait
            self.hosts.pause(task.host, seconds)
        if seconds > hosts.LONGEST_WAIT:
            self.keeper.fail(entries, self.hosts.hopeless(task.host) or failure)
        elif failure.cause in failures.PASSING and attempts < MAX_ATTEMPTS:
            self.keeper.put_off(entries, time.time() + seconds)
        else:
            self.keeper.fail(entries, failure)

    def _release(self, task: _Task) -> list[Entry]:
        return self.tasks.pop(task.entries[0].file).entries
