"""Queue analyses, and cache their results until their data changes.

Only a worker process computes, so that a researcher's page never holds up a coder.
"""

from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.dispatch import receiver

import corpus.moderation.erasure
import corpus.signals
import crowd.signals
from analysis.models import Run, Upload
from analysis.web import result_files, run_job
from analysis.web.analysis_request import AnalysisRequest
from annotation.assignment import pools
from corpus.models import Collection, Image
from crowd.models import Person, Study
from experiments.models import Experiment
from foundation.accounts import audit_log
from foundation.db.transactions import writing
from foundation.models import Job


class State(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"


@dataclass(frozen=True)
class RunStatus:
    run: Run
    state: State
    is_current: bool
    """Whether the cached result was computed from the data as it is now."""
    error: str = ""

    @property
    def is_pending(self) -> bool:
        return self.state in (State.QUEUED, State.RUNNING)


def request_run(request: AnalysisRequest) -> Run:
    """The run for a request, queued unless its result is up to date."""
    key = request.cache_key()
    same = Run.objects.filter(project=request.project, key=key)
    if (run := same.first()) is None:
        with writing():
            run = same.first() or _create(request, key)
    return refresh(run)


def _create(request: AnalysisRequest, key: str) -> Run:
    run = Run.objects.create(
        project=request.project,
        kind=request.kind.name,
        study=request.study,
        audit=request.audit,
        collection=request.collection,
        order=request.validate(),
        key=key,
    )
    run.studies_read.set(table for table in request.stored_inputs() if isinstance(table, Study))
    run.collections_read.set(table for table in request.more if isinstance(table, Collection))
    run.uploads_read.set(table for table in request.stored_inputs() if isinstance(table, Upload))
    return run


def refresh(run: Run) -> Run:
    if run.audit and (studies := run.audit.kind.studies(run.audit)):
        with writing():
            run.studies_read.add(*studies)
    if run.version != (now := run_job.data_version(run)):
        in_progress = Q(asked_version=now, answered__lt=F("asked"))
        with writing():
            Run.objects.filter(~in_progress, pk=run.pk).update(
                asked=F("asked") + 1, asked_version=now
            )
            run_job.compute.enqueue(run.pk, run_id=run.pk)
    return run


def get_status(run: Run) -> RunStatus:
    """For polling. New data does not start new work here, or a busy study would never finish."""
    # Read the job first, so that its result is seen if it ends between the two reads.
    job = run_job.compute.rows(run.pk).first()
    run = Run.objects.filter(pk=run.pk).first() or run
    is_current = run.version == run_job.data_version(run)
    if run.answered == run.asked:
        error = run.outcome.get("error", "")
        return RunStatus(run, State.FAILED if error else State.DONE, is_current, error)
    if job is None:  # It was requested again, or erased, while its last job was running.
        run_job.compute.enqueue(run.pk, run_id=run.pk)
    elif job.state == Job.State.FAILED:
        return RunStatus(run, State.FAILED, is_current, f"It could not be computed: {job.error}")
    is_running = run.progress or (job and job.state == Job.State.RUNNING)
    return RunStatus(run, State.RUNNING if is_running else State.QUEUED, is_current)


def delete(run: Run, *, by: str = audit_log.COMMAND_LINE) -> None:
    with writing():
        run_job.compute.rows(run.pk).delete()
        Run.objects.filter(pk=run.pk).delete()
        subject, detail = run.subject_name, f"{run.kind} {run.pk}"
        audit_log.record(run.project, by=by, action="deleted", subject=subject, detail=detail)
        _sweep_soon(run.pk)


def erase(runs: QuerySet[Run]) -> None:
    """Delete their results, including any being computed. Each is recomputed when next opened."""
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


@receiver([crowd.signals.withdrawn, crowd.signals.outdated])
def on_outdated(study: Study, **details: Any) -> None:
    _erase_for_studies({study.pk})


@receiver(crowd.signals.standing_changed)
def on_standing_changed(person: Person, **details: Any) -> None:
    """Passing a check only adds to the data. Leaving work out invalidates cached results."""
    is_left_out = person.excluded or person.returned or person.attention == Person.Attention.FAILED
    if person.number and (is_left_out or person.exclusion_events.exists()):
        _erase_for_studies({person.study_id})


@receiver([corpus.signals.visibility_changed, corpus.moderation.erasure.images_erasing])
def on_images_changed(image_ids: list[int], **details: Any) -> None:
    """They were hidden, restored or erased. Cached tables name them, and a pack may hold them."""
    owners = Image.objects.filter(pk__in=image_ids).values("collection")
    erase(Run.objects.filter(collection__in=owners))
    erase(Run.objects.filter(collections_read__in=owners).distinct())
    _erase_for_studies(pools.find_affected_studies(image_ids))


@receiver(corpus.signals.taken_down)
def on_taken_down(study_ids: set[int], **details: Any) -> None:
    _erase_for_studies(study_ids)


def _erase_for_studies(study_ids: set[int]) -> None:
    """An experiment's results hold the labels that coders gave to its uploads."""
    coded = Experiment.objects.filter(collection__pool__in=study_ids).values_list("pk", flat=True)
    erase(Run.objects.filter(studies_read__in={*study_ids, *coded}).distinct())


def _sweep_soon(run_id: int) -> None:
    """Immediately, and also by a job in case this process dies first."""
    result_files.sweep.enqueue(run_id, run_id=run_id)
    transaction.on_commit(partial(result_files.sweep, run_id), robust=True)
