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
    """Return the number of visits with each outcome."""
    is_experiment = isinstance(study.document, ExperimentDocument)
    work = participants.answer_steps if is_experiment else coders.label_faces
    arrival = f"{study.arrival_path}?simulated=1&id=simulated-{secrets.token_hex(4)}"
    outcomes: Counter[str] = Counter()
    client = http.create_client(
        url, timeout=60, follow_redirects=True, use_proxy=False, idle_connections=plan.concurrency
    )
    threads = ThreadPoolExecutor(plan.concurrency)
    try:
        futures = [
            threads.submit(visit.run, person, f"{arrival}-{number}", work)
            for number, person in enumerate(_visits(study, client, plan), 1)
        ]
        for done, finished in enumerate(as_completed(futures), 1):
            outcomes[finished.result()] += 1
            progress("Simulating", done, plan.people)
    finally:
        # With the client closed, running visits stop at their next request.
        threads.shutdown(wait=False, cancel_futures=True)
        client.close()
    return outcomes


def _visits(study: Study, client: httpx.Client, plan: Plan) -> list[visit.Visit]:
    rng = random.Random(plan.seed)
    order = rng.sample(range(plan.people), plan.people)
    failing = set(order[: round(plan.people * plan.fail_rate)])
    leaving = set(order[::-1][: round(plan.people * plan.leave_rate)])
    return [
        visit.Visit(
            client,
            study.document,
            random.Random(rng.random()),
            fails_check=number in failing,
            leaves=number in leaving,
            patience=plan.patience,
        )
        for number in range(plan.people)
    ]
