"""The server's CPU for a label: one request that saves an answer and claims the next face.

    python -m benchmarks.labelling [--faces N ...]

Eight coders answer as fast as they can, over HTTP on the loopback, against `facetally serve`.
"""

import argparse
import re
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

import httpx

from benchmarks import support

if TYPE_CHECKING:
    from crowd.models import Study

TARGET_MS = 10
CODERS, WARM_UP, LABELS_EACH = 8, 20, 250
LATE = 0.9
LONG_SESSION = 3_000
ANSWERS = {"has_face": "yes", "drawing": "no", "gender": "female", "age_bin": "4"}


class Coder:
    """Arrives, consents and passes the check as a person does."""

    def __init__(self, server: support.Server, study: "Study") -> None:
        self.client = httpx.Client(base_url=server.address, follow_redirects=True, trust_env=False)
        self.client.timeout = httpx.Timeout(60)
        self.path = re.findall('data-person="(.*?)"', self.client.get(study.arrival_path).text)[0]
        for action in ("consent", "skip-demographics", "start"):
            self.post_form(action)
        self.waits: list[float] = []

    def post_form(self, action: str, **fields: str) -> None:
        page = self.client.post(self.path, data={"_action": action, **fields}).text
        self.tasks = [int(task) for task in re.findall(r'"tasks": \[(\d+)', page)]

    def label(self, times: int) -> None:
        for _ in range(times):
            submission = {"task": self.tasks[0], "request": "1", "answers": ANSWERS}
            start = time.perf_counter()
            desk = self.client.post(f"{self.path}answers", json=submission).raise_for_status()
            self.waits.append(time.perf_counter() - start)
            self.tasks = desk.json()["tasks"]
            if desk.json()["step"] == "check":
                self.post_form("check", index="0", answer="up")

    def look(self, times: int) -> None:
        for _ in range(times):
            self.client.get(f"{self.path}faces/{self.tasks[0]}.jpg").raise_for_status()


def cost(
    server: support.Server, coders: list[Coder], act: Callable[[Coder, int], None]
) -> tuple[float, float]:
    """Milliseconds of the server's CPU a request, and requests a second."""
    cpu, start = server.cpu_seconds(), time.perf_counter()
    with ThreadPoolExecutor(len(coders)) as threads:
        list(threads.map(lambda coder: act(coder, LABELS_EACH), coders))
    requests = LABELS_EACH * len(coders)
    return (server.cpu_seconds() - cpu) * 1000 / requests, requests / (time.perf_counter() - start)


def measure(
    server: support.Server, study: "Study", case: str, people: int = CODERS, warm_up: int = WARM_UP
) -> float:
    from annotation.progress import LabellingProgress
    from annotation.rules import Status

    coders = [Coder(server, study) for _ in range(people)]
    for coder in coders:
        coder.label(warm_up)
        coder.waits.clear()
    before = LabellingProgress(study)
    label_ms, rate = cost(server, coders, Coder.label)
    after = LabellingProgress(study)
    counted = after.labels[Status.COUNTED] - before.labels[Status.COUNTED]
    if counted != people * LABELS_EACH:
        raise RuntimeError(f"{people * LABELS_EACH} labels were sent, but {counted} count.")
    picture_ms, _ = cost(server, coders, Coder.look)
    slow = statistics.quantiles([wait for coder in coders for wait in coder.waits], n=100)[-1]
    print(
        f"| {after.total:,} | {case} | {label_ms:.1f} | {picture_ms:.1f} | {rate:.0f} "
        f"| {slow * 1000:.0f} |",
        flush=True,
    )
    return label_ms


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--faces", type=int, nargs="+", default=[10_000, support.PAPER_FACES])
    sizes = parser.parse_args().faces
    if min(sizes) < 10_000:
        parser.error("the coders need at least 10,000 faces")
    print(support.machine())
    print("| Faces | When | CPU ms a label | CPU ms a picture | Labels a second | p99 ms |")
    print("|---|---|---|---|---|---|")
    costs = []
    with support.scratch_home(), support.serving() as server:
        for faces in sizes:
            study = support.synthetic_study(f"early-{faces}", faces)
            costs.append(measure(server, study, "at the start"))
            study = support.synthetic_study(f"late-{faces}", faces)
            support.resolve_faces(study, LATE)
            costs.append(measure(server, study, f"with {LATE:.0%} of the faces resolved"))
        study = support.synthetic_study("alone", sizes[0], quota=sizes[0])
        case = f"one coder, after {LONG_SESSION:,} faces"
        costs.append(measure(server, study, case, people=1, warm_up=LONG_SESSION))
    if max(costs) > TARGET_MS:
        sys.exit(f"A label cost {max(costs):.1f} ms, over the target of {TARGET_MS} ms.")


if __name__ == "__main__":
    main()
