"""Opening, exporting and the console, at the paper's size."""

import statistics
import sys
import time
from collections.abc import Iterator

from benchmarks import console, support
from benchmarks.console import NAME
from benchmarks.speed.browsers import Browser
from benchmarks.speed.rows import Bench, Row

MAX_SECONDS, MOST_MB, PAGE_MS = 30, 300, 300
REPEATS = 5


def opening(bench: Bench) -> Iterator[Row]:
    with bench.folders.copy("draft", bench.faces) as home:
        spent = support.command(home.environment, "study", "open", NAME)
    work = f"Opening a study on {bench.faces:,} faces"
    yield Row(work, f"{MAX_SECONDS} s", str(spent), spent.seconds <= MAX_SECONDS)


def export(bench: Bench) -> Iterator[Row]:
    with bench.folders.copy("labelled", bench.faces) as home:
        spent = support.command(
            home.environment, "export", NAME, "labels", "-o", home.path / "labels.csv"
        )
        with (home.path / "labels.csv").open("rb") as file:
            rows = sum(1 for _ in file) - 1
        if rows != home.facts["labels"]:
            raise RuntimeError(f"The export has {rows:,} of {home.facts['labels']:,} labels.")
    met = spent.seconds <= MAX_SECONDS and spent.megabytes < MOST_MB
    target = f"{MAX_SECONDS} s, in under {MOST_MB} MB"
    yield Row(f"Exporting {rows:,} labels as CSV", target, str(spent), met)


def formats(bench: Bench) -> Iterator[Row]:
    with bench.folders.copy("labelled", bench.faces) as home:
        for name in ("labels.jsonl", "labels.parquet", "labels.dta", "pack.zip"):
            words = ["pack", NAME] if name == "pack.zip" else ["export", NAME, "labels"]
            spent = support.command(home.environment, *words, "-o", path := home.path / name)
            yield Row(name, "", f"{spent}; a file of {path.stat().st_size / 1e6:,.0f} MB", True)


def pages(bench: Bench) -> Iterator[Row]:
    times = {}
    with (
        bench.folders.copy("furnished", bench.faces) as home,
        support.serving(home.environment) as server,
    ):
        browser = Browser(server.address)
        browser.cookies.update(pair.split("=") for pair in home.facts["cookie"].split("; "))
        _milliseconds(browser, "/")
        for title, path in console.pages(bench.faces // 2).items():
            times[title] = [_milliseconds(browser, path) for _ in range(REPEATS)]
    medians = {title: statistics.median(some) for title, some in times.items()}
    for title, median in medians.items():
        print(f"{title:<36} {median:5.0f} ms  (first {times[title][0]:.0f})", file=sys.stderr)
    slowest = max(medians, key=medians.__getitem__)
    yield Row(
        f"The slowest of {len(times)} console pages, as the median of {REPEATS} requests",
        f"{PAGE_MS} ms",
        f"{medians[slowest]:.0f} ms ({slowest}); the slowest single request, "
        f"{max(map(max, times.values())):.0f} ms",
        medians[slowest] <= PAGE_MS,
    )


def _milliseconds(browser: Browser, path: str) -> float:
    started = time.perf_counter()
    if b'action="/sign-out/"' not in (page := browser.get(path)) and b'"password"' in page:
        raise RuntimeError("The session was refused.")
    return (time.perf_counter() - started) * 1000
