"""A crowd at a human pace, while a researcher exports and analyses the same study."""

import random
import statistics
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import psutil

from benchmarks import support
from benchmarks.console import NAME
from benchmarks.speed import labels
from benchmarks.speed.browsers import Coder
from benchmarks.speed.folders import Home
from benchmarks.speed.rows import Bench, Row

PACE_SECONDS = 8
GOAL_MS = 300
KINDS = ("agreement", "consensus", "age-gap")


class Crowd:
    def __init__(self, address: str, arrival: str) -> None:
        self.address, self.arrival = address, arrival
        self.over = threading.Event()
        self.arrived = threading.Semaphore(0)
        self.waits: list[float] = []
        self.errors: list[str] = []

    def work(self, delay: float) -> None:
        try:
            try:
                time.sleep(delay)
                coder = Coder(self.address, self.arrival)
                coder.waits = self.waits
            finally:
                self.arrived.release()
            # By the clock, so that a slow server is not spared any of the load.
            due = time.monotonic() + random.uniform(0, PACE_SECONDS)
            while not self.over.wait(max(0, due - time.monotonic())):
                coder.label_and_look()
                due += PACE_SECONDS
        except Exception as error:
            self.errors.append(repr(error))


def load(bench: Bench) -> Iterator[Row]:
    _allow_open_files(2 * bench.coders + 500)
    with (
        bench.folders.copy("stored", bench.faces) as home,
        support.serving(home.environment) as server,
        ThreadPoolExecutor(bench.coders + 2) as threads,
    ):
        before = home.answers()
        crowd = Crowd(server.address, home.facts["arrivals"][NAME])
        try:
            coders = [threads.submit(crowd.work, n / bench.arrivals) for n in range(bench.coders)]
            for _ in coders:
                crowd.arrived.acquire()
            first, began = len(crowd.waits), time.monotonic()
            tasks = [threads.submit(task, server, home) for task in (_export, _analyse)]
            web = worker = 0
            while (
                not all(task.done() for task in tasks) or time.monotonic() < began + bench.seconds
            ):
                time.sleep(0.5)
                web = max(web, server.process.memory_info().rss)
                with suppress(psutil.NoSuchProcess):
                    for child in server.process.children():
                        worker = max(worker, child.memory_info().rss)
            waits, seconds = crowd.waits[first:], time.monotonic() - began
        finally:
            crowd.over.set()
        for coder in coders:
            coder.result()
        if not crowd.errors:
            labels.require_all(len(crowd.waits), home.answers() - before)
    for error, times in Counter(crowd.errors).most_common(5):
        print(f"{times} times: {error}", file=sys.stderr)
    cuts = [1000 * cut for cut in statistics.quantiles(waits, n=100, method="inclusive")]
    yield Row(
        f"{bench.coders:,} coders, one answer in {PACE_SECONDS} s, during an export and analyses",
        f"no errors; 99% within {GOAL_MS} ms",
        f"{len(crowd.errors)} errors in {len(waits):,} answers over {seconds:.0f} s; median "
        f"{cuts[49]:.0f} ms, 99% within {cuts[98]:.0f} ms, slowest {max(waits) * 1000:.0f} ms",
        not crowd.errors and cuts[98] <= GOAL_MS,
    )
    memory = f"web process {web / 1e6:.0f} MB, worker {worker / 1e6:.0f} MB"
    meanwhile = "; ".join([*(task.result() for task in tasks), memory])
    yield Row("The researcher, meanwhile", "", meanwhile, True)


def _export(server: support.Server, home: Home) -> str:
    began = time.monotonic()
    with (
        labels.api(server, home) as api,
        api.stream("GET", f"/api/studies/{NAME}/tables/labels.csv") as response,
    ):
        rows = sum(chunk.count(b"\n") for chunk in response.raise_for_status().iter_bytes()) - 1
    if rows < home.facts["labels"]:
        raise RuntimeError(f"The export has only {rows:,} labels.")
    return f"{rows:,} labels downloaded in {time.monotonic() - began:.0f} s"


def _analyse(server: support.Server, home: Home) -> str:
    began = time.monotonic()
    with labels.api(server, home) as api:
        asked = [api.post(f"/api/kinds/{kind}/analyses/", json={"study": NAME}) for kind in KINDS]
        for response in asked:
            _await(api, response.raise_for_status().json()["url"])
    return f"{', '.join(KINDS)} kept after {time.monotonic() - began:.0f} s"


def _await(api: httpx.Client, address: str) -> None:
    while (run := api.get(address).raise_for_status().json())["state"] in ("queued", "running"):
        time.sleep(1)
    if run["state"] != "done":
        raise RuntimeError(f"An analysis failed: {run['error']}")


def _allow_open_files(number: int) -> None:
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(number, hard)), hard))
