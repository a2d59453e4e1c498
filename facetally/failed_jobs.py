"""Jobs that gave up: what each was for, whose it is, and trying it again."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from django.apps import apps

from audits import runner
from audits.models import Audit
from corpus.gathering import runs
from corpus.gathering.models import Run
from foundation import jobs
from foundation.accounts import audit_log, spending
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.models import Job, Project

ERASURES = ("erase-uploads", "sweep-results", "empty-log")
"""These must be done. One that belongs to no project is shown to every project."""


class Subject(NamedTuple):
    """The argument that holds its id, its model, and the paths to its project and its name."""

    argument: str
    model: str
    project: str = "project"
    name: str = "name"


def _within(owner: str, argument: str, model: str) -> Subject:
    return Subject(argument, model, f"{owner}__project", f"{owner}__name")


COLLECTION = Subject("collection_id", "corpus.Collection")
STUDY = Subject("study_id", "crowd.Study")
RUN = Subject("run_id", "analysis.Run", name="kind")
PURPOSES: dict[str, tuple[str, Subject | None]] = {
    "add-upload": ("Adding uploaded images", _within("collection", "intake_id", "corpus.Intake")),
    **dict.fromkeys(["crop", "crop-batched", "crop-onward"], ("Cropping", COLLECTION)),
    "prepare-study": ("Laying out a study", STUDY),
    "analysis": ("Computing a result", RUN),
    "sweep-results": ("Deleting outdated results", RUN),
    "erase-uploads": ("Erasing withdrawn uploads", _within("study", "person_id", "crowd.Person")),
    "empty-log": ("Emptying the database's log of erased rows", None),
    "gather": ("Gathering images", _within("collection", "run_id", "corpus.Run")),
    "bodies": ("Finding persons", COLLECTION),
    "machine-labels": ("Labelling by a model", COLLECTION),
    "machine-import": ("Importing machine labels", COLLECTION),
    "machine-calibration": (
        "Calibrating ages",
        _within("collection", "coder_id", "annotation.MachineCoder"),
    ),
    "label-uploads": ("Sending uploads to coders", STUDY),
    "one-place-per-person": ("Matching imported coders with those who arrived", STUDY),
    "settle-left-out": ("Hiding the copies of left-out uploads", STUDY),
    "find-originals": (
        "Removing the originals of removed uploads",
        Subject("project_id", "foundation.Project", "pk"),
    ),
    "audit": ("Running an audit", Subject("audit_id", "audits.Audit")),
    "explain-posting": ("Scoring a posting", _within("audit", "pasted_id", "audits.Pasted")),
    "prolific-sync": (
        "Syncing with Prolific",
        _within("study", "recruitment", "crowd.Recruitment"),
    ),
    "prolific-bonus": (
        "Paying bonuses",
        _within("recruitment__study", "batch", "crowd.BonusBatch"),
    ),
}


@dataclass
class Failure:
    """The jobs of one purpose and subject that failed for one reason."""

    purpose: str
    subject: str
    project_id: int | None
    """None for housekeeping, and for a job whose subject has since been deleted."""
    error: str
    jobs: list[Job]

    @property
    def number(self) -> int:
        return self.jobs[0].pk

    @property
    def title(self) -> str:
        return f"{self.purpose}: {self.subject}" if self.subject else self.purpose

    @property
    def may_be_dismissed(self) -> bool:
        return self.jobs[0].kind not in ERASURES

    def require_dismissible(self) -> None:
        if not self.may_be_dismissed:
            raise UserError(f"'{self.title}' removes data that must go, so it can only be retried.")


def failures(project_ids: Iterable[int] | None = None) -> list[Failure]:
    """All of them, or those of some projects."""
    grouped: dict[tuple[str, str, int | None, str], list[Job]] = {}
    known: dict[tuple[Subject, int], tuple[str, int | None]] = {}
    wanted = None if project_ids is None else set(project_ids)
    for job in Job.objects.filter(state=Job.State.FAILED).order_by("pk"):
        purpose, subject = PURPOSES.get(job.kind, (job.kind, None))
        name, project_id = "", None
        if subject:
            key = subject, job.arguments[subject.argument]
            name, project_id = known[key] = known.get(key) or _owner(*key)
        everyones = project_id is None and job.kind in ERASURES
        if wanted is None or project_id in wanted or (wanted and everyones):
            grouped.setdefault((purpose, name, project_id, job.error), []).append(job)
    return [Failure(*key, some) for key, some in grouped.items()]


def _owner(subject: Subject, pk: int) -> tuple[str, int | None]:
    rows = apps.get_model(subject.model).objects.filter(pk=pk)
    return rows.values_list(subject.name, subject.project).first() or ("", None)


def retry(failure: Failure, *, by: str) -> None:
    """Each job starts afresh, with all its attempts."""
    for job in failure.jobs:
        _require_permission(job, by)
    for job in failure.jobs:
        with writing():
            if Job.objects.filter(pk=job.pk, state=Job.State.FAILED).exists():
                queue = jobs.best_queue() if job.queue == jobs.GPU else job.queue
                jobs.enqueue_all(job.kind, {job.key: job.arguments}, queue)
    _record(failure, by, "retried a job")


def _require_permission(job: Job, by: str) -> None:
    """For the kinds of job that can use the server's tokens and keys."""
    if job.kind.startswith("prolific-"):
        spending.require(by)
    elif job.kind == "audit":
        for one in Audit.objects.filter(pk=job.arguments["audit_id"]):
            runner.require_permission(one, by)
    elif job.kind == "gather":
        for run in Run.objects.filter(pk=job.arguments["run_id"]):
            runs.require_permission(run, by)


def dismiss(failure: Failure, *, by: str) -> None:
    """For work that is no longer wanted."""
    failure.require_dismissible()
    with writing():
        ids = [job.pk for job in failure.jobs]
        Job.objects.filter(pk__in=ids, state=Job.State.FAILED).delete()
        _record(failure, by, "dismissed a job")


def _record(failure: Failure, by: str, action: str) -> None:
    if project := Project.objects.filter(pk=failure.project_id or 0).first():
        audit_log.record(
            project, by=by, action=action, subject=failure.subject, detail=failure.purpose
        )
