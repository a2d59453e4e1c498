"""The demo's reports, each queued as soon as its data exists."""

import time
from typing import Any

from django.core.files.base import ContentFile

from analysis import kinds
from analysis.models import Run
from analysis.web import result_cache, uploads
from analysis.web.analysis_request import AnalysisRequest
from audits.models import Audit
from crowd.models import Study
from facetally.demo import world
from foundation.progress import Progress

POLL_SECONDS = 0.2


def queue(
    kind: str, study: Study | None = None, audit: Audit | None = None, **settings: Any
) -> None:
    request = AnalysisRequest(kinds.get_kind(kind), study, audit=audit, settings=settings)
    result_cache.request_run(request)


def queue_labelling(study: Study) -> None:
    for kind in ("age-gap", "agreement", "consensus", "parity", "representation"):
        queue(kind, study)
    category = ["category"]
    queue(
        "regress", study, outcome="age_bin", terms=["gender"], effects=category, clusters=category
    )
    queue("census", study, bls=[uploads.add(study.project, _labour_force())])


def _labour_force() -> ContentFile:
    rows = [
        f"{job.name},{100 * job.women:.1f},{job.age:.1f},true" for job in world.OCCUPATIONS.values()
    ]
    text = "\n".join(["occupation,percent_women,median_age,simulated", *rows, ""])
    return ContentFile(text.encode(), "simulated-labour-force.csv")


def list_statuses() -> list[result_cache.RunStatus]:
    """Of every report on the demo's studies and audit, oldest first. A visitor may add some."""
    runs = Run.objects.filter(kind__in=kinds.all_kinds()).select_related("study", "audit")
    ours = runs.filter(study__name__in=world.STUDIES) | runs.filter(audit__name=world.AUDIT)
    return [result_cache.get_status(run) for run in ours.order_by("pk")]


def wait_until_computed(deadline: float, progress: Progress) -> None:
    """`deadline` is on the monotonic clock."""
    waiting = Run.objects.filter(computed_at=None)
    while (left := waiting.count()) and time.monotonic() < deadline:
        progress("Computing the reports", (total := Run.objects.count()) - left, total)
        time.sleep(POLL_SECONDS)
