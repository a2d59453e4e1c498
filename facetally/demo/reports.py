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
GAP_WITHIN_OCCUPATIONS = {
    "outcome": "age_bin",
    "terms": ["gender"],
    "effects": ["category"],
    "clusters": ["category"],
}


def queue_labelling(study: Study) -> None:
    for kind in ("age-gap", "agreement", "consensus", "parity", "representation"):
        _queue(kind, study)
    _queue("regress", study, **GAP_WITHIN_OCCUPATIONS)
    _queue("census", study, bls=[uploads.add(study.project, _labour_force())])


def queue_experiment(study: Study) -> None:
    _queue("experiment", study)


def queue_survey(study: Study, labelling: Study) -> None:
    _queue("status", study)
    _queue("status", study, ages=labelling)


def queue_audit(audit: Audit) -> None:
    result_cache.request_run(AnalysisRequest(kinds.get_kind(audit.kind.analysis), audit=audit))


def _queue(kind: str, study: Study, **settings: Any) -> None:
    result_cache.request_run(AnalysisRequest(kinds.get_kind(kind), study, settings=settings))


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
