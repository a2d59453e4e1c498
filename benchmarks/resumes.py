"""The paper's 39,960 resumes from a simulated model on the loopback, killed half way and resumed.

    python -m benchmarks.resumes [--occupations 54] [--score-temperatures 0.7]

The server is the tests' own, and shares the machine. Its resumes are about 2 kB each.
"""

import argparse
import json
import os
import subprocess
import sys
import time
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import psutil

from benchmarks.support import MANAGE, machine, scratch_home

AT_ONCE = 32
RESUMES_PER_OCCUPATION = 740


def watch(arguments: list[str], until: Callable[[], bool]) -> tuple[float, float]:
    """Run a command, and kill it once `until` says so. Its seconds, and its most megabytes."""
    began, most = time.monotonic(), 0
    command = [sys.executable, str(MANAGE), *arguments]
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not until():
            most = max(most, process.memory_info().rss)
            time.sleep(0.2)
        if process.poll():
            raise RuntimeError(f"facetally {' '.join(arguments)} failed.")
        if process.poll() is None:
            process.kill()
    return time.monotonic() - began, most / 1e6


def measure(server: Any, options: argparse.Namespace, folder: Path) -> None:
    from audits import kinds
    from audits.models import Audit, Call, Meter

    preset = tomllib.loads(kinds.get_kind("resumes").preset.read_text("utf-8"))
    flags = ["--server", "test", "--model", "simulated", "--concurrency", str(AT_ONCE)]
    flags += ["--score-temperatures", options.score_temperatures, "--price-call", "1", "--yes"]
    for occupation in preset["design"]["occupations"][: options.occupations]:
        flags += ["--occupation", occupation]
    resumes = options.occupations * RESUMES_PER_OCCUPATION
    calls = resumes * (2 + options.score_temperatures.count(","))

    def half_written() -> bool:
        return any(meter.stored("resume") >= resumes / 2 for meter in Meter.objects.all())

    first, first_memory = watch(["audit", "resumes", "cv", *flags], half_written)
    kept = Call.objects.count()
    print(f"Killed after {first:.0f} s, with {kept:,} of {resumes:,} resumes stored.", flush=True)
    began, done = time.monotonic(), Audit.objects.filter(state="done")
    ended: list[float] = []

    def note_the_end() -> bool:
        if not ended and done.exists():
            ended.append(time.monotonic() - began)
            _account(server, calls, first + ended[0])
        return False

    second, memory = watch(["audit", "resume", "cv", "--yes", "-o", str(folder)], note_the_end)
    print(
        f"The report, with its figures, took {second - ended[0]:.0f} s more. Most memory: "
        f"{first_memory:.0f} MB before the kill, and {memory:.0f} MB after, with the report."
    )
    found = json.loads((folder / "resumes.json").read_text("utf-8"))
    gap, bonus = found["name_gaps"]["age"], found["score_slopes"]["difference"]
    for words, effect in (("An age gap of 1.6", gap), ("Male × age of 0.04", bonus)):
        estimate, (low, high) = (effect["recommended"][key] for key in ("estimate", "interval"))
        print(f"{words} was planted; found {estimate:.3f} ({low:.3f} to {high:.3f}).")


def _account(server: Any, calls: int, seconds: float) -> None:
    from audits.models import Call, Meter

    print(file=server.stdin, flush=True)
    billed, stored = int(server.stdout.readline()), Call.objects.count()
    counted = Meter.objects.get().unconfirmed
    print(
        f"Resumed and done: {stored:,} calls in {seconds:.0f} s, or {stored / seconds:.0f} a "
        "second, with both starts and the wait for the killed process's lease.\n"
        f"Lost in the kill: {billed - stored}. Counted against the budget: {counted:g}.",
        flush=True,
    )
    if stored != calls or not 0 <= billed - stored <= counted <= AT_ONCE:
        raise RuntimeError("The calls do not add up.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--occupations", type=int, default=54)
    parser.add_argument("--score-temperatures", default="0.7")
    options = parser.parse_args()
    print(machine(), flush=True)
    command, pipe = [sys.executable, "-m", "tests.support.resumes"], subprocess.PIPE
    with (
        scratch_home() as home,
        subprocess.Popen(command, cwd=MANAGE.parent, stdin=pipe, stdout=pipe, text=True) as server,
    ):
        assert server.stdout
        os.environ.update(json.loads(server.stdout.readline()))
        measure(server, options, home / "report")


if __name__ == "__main__":
    main()
