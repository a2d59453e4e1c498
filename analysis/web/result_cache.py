"""Queue analyses, and keep their results until their data changes.

Only a worker computes, so that no coder waits on a researcher's page.
"""

import hashlib
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from importlib.metadata import version
from typing import Any

from django.db import transaction
from django.db.models import F, Q, QuerySet

from analysis import kinds
from analysis.models import Run, Upload
from analysis.web import result_files
from analysis.web.analysis_request import AnalysisRequest
from annotation.assignment import pools
from annotation.models import Pool
from audits.models import Audit
from corpus.bodies import totals
from corpus.models import Image
from crowd.models import Person, Study
from experiments.models import Experiment
from foundation import jobs
from foundation.accounts import audit_log
from foundation.db.transactions import writing
from foundation.models import Job

JOB_KIND = "analysis"
SWEEP_JOB_KIND = "sweep-results"
# A release may correct a result, so it outdates what earlier ones kept.
RELEASE = version("facetally")


class State(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"


@dataclass(frozen=True)
class Standing:
    run: Run
    state: State
    current: bool
    """Whether what is kept was computed from the data as it is now."""
    error: str = ""

    @property
    def pending(self) -> bool:
        return self.state in (State.QUEUED, State.RUNNING)


def ask(order: AnalysisRequest) -> Run:
    """The run for an order, queued unless its result is up to date."""
    key = order.key()
    same = Run.objects.filter(project=order.project, key=key)
    if (run := same.first()) is None:
        with writing():
            run = same.first() or _create(order, key)
    return refresh(run)


def _create(order: AnalysisRequest, key: str) -> Run:
    run = Run.objects.create(
        project=order.project,
        kind=order.kind.name,
        study=order.study,
        audit=order.audit,
        collection=order.collection,
        order=order.checked(),
        key=key,
    )
    run.studies_read.set(one for one in order.read() if isinstance(one, Study))
    run.uploads_read.set(one for one in order.read() if isinstance(one, Upload))
    return run


def refresh(run: Run) -> Run:
    if run.audit and (studies := run.audit.kind.studies(run.audit)):
        with writing():
            run.studies_read.add(*studies)
    if run.version != (now := data_version(run)):
        under_way = Q(asked_version=now, answered__lt=F("asked"))
        with writing():
            Run.objects.filter(~under_way, pk=run.pk).update(
                asked=F("asked") + 1, asked_version=now
            )
            jobs.enqueue(JOB_KIND, str(run.pk), run_id=run.pk)
    return run


def standing(run: Run) -> Standing:
    """For polling. New data does not start new work here, or a busy study would never settle."""
    # The job first: if it ends between the two reads, its result is seen.
    job = Job.objects.filter(kind=JOB_KIND, key=str(run.pk)).first()
    run = Run.objects.filter(pk=run.pk).first() or run
    current = run.version == data_version(run)
    if run.answered == run.asked:
        error = run.outcome.get("error", "")
        return Standing(run, State.FAILED if error else State.DONE, current, error)
    if job is None:  # It was asked again, or erased, while its last job was at work.
        jobs.enqueue(JOB_KIND, str(run.pk), run_id=run.pk)
    elif job.state == Job.State.FAILED:
        return Standing(run, State.FAILED, current, f"It could not be computed: {job.error}")
    working = run.progress or (job and job.state == Job.State.RUNNING)
    return Standing(run, State.RUNNING if working else State.QUEUED, current)


def data_version(run: Run) -> str:
    studies = run.studies_read.order_by("pk")
    parts = [RELEASE, *(f"{one.hash}:{one.design.progress(one).changes}" for one in studies)]
    if run.audit_id:
        parts += map(str, Audit.objects.values_list("state", "changes").get(pk=run.audit_id))
    if (kind := kinds.by_name().get(run.kind)) and kind.collections:
        pooled = Pool.objects.filter(study__in=studies).order_by("pk").values_list("collection")
        parts += (totals.version(pk) for (pk,) in [(run.collection_id,), *pooled] if pk)
    return hashlib.sha256(" ".join(parts).encode()).hexdigest()


def delete(run: Run, *, by: str = audit_log.COMMAND_LINE) -> None:
    with writing():
        Job.objects.filter(kind=JOB_KIND, key=str(run.pk)).delete()
        Run.objects.filter(pk=run.pk).delete()
        read = run.study or run.audit
        subject, detail = read.name if read else "files", f"{run.kind} {run.pk}"
        audit_log.record(run.project, by=by, action="deleted", subject=subject, detail=detail)
        _sweep_soon(run.pk)


def erase(runs: QuerySet[Run]) -> None:
    """Forget their results, and those being computed. Each is computed afresh when next read."""
    with writing():
        ids = list(runs.values_list("pk", flat=True))
        Run.objects.filter(pk__in=ids).update(
            asked=F("asked") + 1,
            edition=F("edition") + 1,
            progress={},
            kept_edition=None,
            version="",
            computed_at=None,
            outcome_json="{}",
        )
        for run_id in ids:
            _sweep_soon(run_id)


def on_outdated(study: Study, **details: Any) -> None:
    _erase_reading({study.pk})


def on_standing_changed(person: Person, **details: Any) -> None:
    """Passing a check only adds to the data. What sets work aside outdates all that was kept."""
    set_aside = person.excluded or person.returned or person.attention == Person.Attention.FAILED
    if person.number and (set_aside or person.exclusion_events.exists()):
        _erase_reading({person.study_id})


def on_images_changed(image_ids: list[int], **details: Any) -> None:
    """They are hidden, put back or erased. Kept tables name them, and a pack may hold them."""
    owners = Image.objects.filter(pk__in=image_ids).values("collection")
    erase(Run.objects.filter(collection__in=owners))
    _erase_reading(pools.holding(image_ids))


def on_taken_down(study_ids: set[int], **details: Any) -> None:
    _erase_reading(study_ids)


def _erase_reading(study_ids: set[int]) -> None:
    """An experiment's results hold the labels that coders gave to its uploads."""
    coded = Experiment.objects.filter(collection__pool__in=study_ids).values_list("pk", flat=True)
    erase(Run.objects.filter(studies_read__in={*study_ids, *coded}).distinct())


def _sweep_soon(run_id: int) -> None:
    """At once, and by a job in case this process dies first."""
    jobs.enqueue(SWEEP_JOB_KIND, str(run_id), run_id=run_id)
    transaction.on_commit(partial(result_files.sweep, run_id), robust=True)
