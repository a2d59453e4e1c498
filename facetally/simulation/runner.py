"""Send many simulated people to a study at once."""

import random
import secrets
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import NamedTuple

import httpx

from crowd.models import Study
from experiments.protocol import ExperimentDocument
from facetally.simulation import coders, participants, visit
from foundation import http
from foundation.progress import Progress


class Plan(NamedTuple):
    people: int
    concurrency: int
    fail_rate: float
    leave_rate: float
    patience: float
    seed: int | None


def send(study: Study, url: str, plan: Plan, progress: Progress) -> Counter[str]:
    """Returns how many visits ended in each way."""
    is_experiment = isinstance(study.document, ExperimentDocument)
    work = participants.answer_steps if is_experiment else coders.label_faces
    arrival = f"{study.arrival_path}?simulated=1&id=simulated-{secrets.token_hex(4)}"
    endings: Counter[str] = Counter()
    client = http.create_client(
        url, timeout=60, follow_redirects=True, use_proxy=False, idle_connections=plan.concurrency
    )
    threads = ThreadPoolExecutor(plan.concurrency)
    try:
        under_way = [
            threads.submit(visit.run, one, f"{arrival}-{number}", work)
            for number, one in enumerate(_visits(study, client, plan), 1)
        ]
        for done, finished in enumerate(as_completed(under_way), 1):
            endings[finished.result()] += 1
            progress("Simulating", done, plan.people)
    finally:
        # With the client closed, those who are still on their way stop at their next request.
        threads.shutdown(wait=False, cancel_futures=True)
        client.close()
    return endings


def _visits(study: Study, client: httpx.Client, plan: Plan) -> list[visit.Visit]:
    chance = random.Random(plan.seed)
    order = chance.sample(range(plan.people), plan.people)
    failing = set(order[: round(plan.people * plan.fail_rate)])
    leaving = set(order[::-1][: round(plan.people * plan.leave_rate)])
    return [
        visit.Visit(
            client,
            study.document,
            random.Random(chance.random()),
            fails_check=number in failing,
            leaves=number in leaving,
            patience=plan.patience,
        )
        for number in range(plan.people)
    ]
