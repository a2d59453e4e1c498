"""Fetch a run's waiting entries: URLs in parallel with per-host limits, and files in order."""

import time
from collections import defaultdict, deque
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass

import httpx
from django.conf import settings

from corpus.gathering import downloader, hosts
from corpus.gathering.fetch_results import ResultWriter
from corpus.gathering.models import WAITING, Entry, Run
from corpus.sources import failures, kinds
from corpus.sources.failures import FetchError

CONNECTIONS = 32
REQUESTS_PER_HOST = 2
ENTRIES_PER_READ = 250
MAX_URLS_HELD = 1000
MAX_REDIRECTS = 5
MAX_ATTEMPTS = 3
POLL_SECONDS = 0.5


@dataclass
class _Download:
    entries: list[Entry]
    """All have one URL, which is requested once."""
    url: httpx.URL
    redirects: int = 0

    def __post_init__(self) -> None:
        self.host = self.url.netloc.decode()


def next_due(run: Run) -> float | None:
    waiting = run.entries.filter(outcome=WAITING).order_by("due")
    return waiting.values_list("due", flat=True).first()


def fetch(run: Run, should_continue: Callable[[], bool]) -> None:
    """Until nothing is due, or `should_continue` returns false. Requests in flight then finish."""
    with closing(_Fetcher(run)) as fetcher:
        fetcher.work(should_continue)


class _Fetcher:
    """Only requests run in other threads, so nothing here needs a lock."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.client = downloader.Downloader(CONNECTIONS)
        self.threads = ThreadPoolExecutor(CONNECTIONS, "download")
        self.reader = kinds.FileReader(run.kind)
        self.results = ResultWriter(run)
        self.hosts = hosts.get_limits(run.driver)
        self.files: deque[Entry] = deque()
        self.tasks: dict[str, _Download] = {}
        self.queues: defaultdict[str, deque[_Download]] = defaultdict(deque)
        self.in_flight: dict[Future[bytes | httpx.URL], _Download] = {}
        self.last = (-1.0, 0)
        self.read_again_at = 0.0

    def close(self) -> None:
        self.threads.shutdown(wait=False, cancel_futures=True)
        self.reader.close()
        self.client.close()

    def work(self, should_continue: Callable[[], bool]) -> None:
        while should_continue():
            more = self._load_entries()
            if not (more or self.files or self.tasks):
                break
            seconds = self._start_requests()
            if self.files:
                self._read_file(self.files.popleft())
            self._collect(0 if more or self.files else seconds)
        while self.in_flight:
            self._collect(POLL_SECONDS)
        self.results.flush()

    def _load_entries(self) -> bool:
        is_waiting = self.tasks and time.time() < self.read_again_at
        if self.files or len(self.tasks) >= MAX_URLS_HELD or is_waiting:
            return False
        self.hosts.refresh()
        if not (entries := self._next_entries()):
            self.read_again_at = time.time() + POLL_SECONDS
            return False
        self.last = entries[-1].due, entries[-1].pk
        fetched = self.results.find_fetched({entry.file for entry in entries if not entry.path})
        for entry in entries:
            if entry.path:
                self.files.append(entry)
            elif entry.file in fetched:
                self.results.reuse(entry, fetched[entry.file])
            else:
                self._queue_url(entry)
        return True

    def _next_entries(self) -> list[Entry]:
        """The entries after the last one taken. A postponed entry comes up again."""
        waiting = self.run.entries.filter(outcome=WAITING).order_by("due", "pk")
        due, pk = self.last
        return list(waiting.filter(due=due, pk__gt=pk)[:ENTRIES_PER_READ]) or list(
            waiting.filter(due__gt=due, due__lte=time.time())[:ENTRIES_PER_READ]
        )

    def _queue_url(self, entry: Entry) -> None:
        if entry.file in self.tasks:
            self.tasks[entry.file].entries.append(entry)
            return
        try:
            task = self.tasks[entry.file] = _Download([entry], downloader.parse_url(entry.file))
        except FetchError as failure:
            self.results.fail([entry], failure)
        else:
            self.queues[task.host].append(task)

    def _read_file(self, entry: Entry) -> None:
        try:
            self.results.add_content([entry], self.reader.read(entry.path))
        except FetchError as failure:
            self.results.fail([entry], failure)

    def _start_requests(self) -> float:
        """Start every request that the host limits allow. Returns the seconds until the next."""
        seconds, now = POLL_SECONDS, time.time()
        for name, queue in list(self.queues.items()):
            if len(self.in_flight) >= CONNECTIONS:
                break
            host = self.hosts.by_name[name]
            if failure := self.hosts.permanent_error(name):
                while queue:
                    self.results.fail(self._release(queue.popleft()), failure)
            elif (until := self.hosts.pauses.get(name, 0)) > now:
                while queue:  # Back to the table, which makes room for other hosts.
                    self.results.postpone(self._release(queue.popleft()), until)
            while queue and host.next_at <= now and self._count_in_flight(name) < REQUESTS_PER_HOST:
                task = queue.popleft()
                host.next_at = now + settings.HOST_DELAY
                self.in_flight[self.threads.submit(self.client.get, task.url)] = task
            if not queue:
                del self.queues[name]
            elif host.next_at > now:
                seconds = min(seconds, host.next_at - now)
        return seconds

    def _count_in_flight(self, name: str) -> int:
        return sum(task.host == name for task in self.in_flight.values())

    def _collect(self, seconds: float) -> None:
        if self.in_flight:
            for future in wait(self.in_flight, seconds, FIRST_COMPLETED).done:
                self._on_response(self.in_flight.pop(future), future)
        elif self.queues:
            time.sleep(seconds)
        self.results.flush_if_due()

    def _on_response(self, task: _Download, future: Future[bytes | httpx.URL]) -> None:
        try:
            response = future.result()
        except FetchError as failure:
            self.hosts.by_name[task.host].record_outcome(failure)
            self._on_failure(task, failure)
            return
        self.hosts.by_name[task.host].record_outcome(None)
        if isinstance(response, bytes):
            self.results.add_content(self._release(task), response)
        elif task.redirects >= MAX_REDIRECTS:
            self._on_failure(task, FetchError(failures.REDIRECTS, f"the limit is {MAX_REDIRECTS}"))
        else:
            redirected = _Download(task.entries, response, task.redirects + 1)
            self.queues[redirected.host].appendleft(redirected)

    def _on_failure(self, task: _Download, failure: FetchError) -> None:
        entries = self._release(task)
        attempts = 1 + max(entry.attempts for entry in entries)
        for entry in entries:
            entry.attempts = attempts
        seconds = hosts.backoff(attempts)
        if failure.wait is not None or failure.cause == failures.RATE_LIMITED:
            seconds = seconds if failure.wait is None else failure.wait
            self.hosts.pause(task.host, seconds)
        if seconds > hosts.MAX_WAIT_SECONDS:
            self.results.fail(entries, self.hosts.permanent_error(task.host) or failure)
        elif failure.cause in failures.TRANSIENT and attempts < MAX_ATTEMPTS:
            self.results.postpone(entries, time.time() + seconds)
        else:
            self.results.fail(entries, failure)

    def _release(self, task: _Download) -> list[Entry]:
        return self.tasks.pop(task.entries[0].file).entries
