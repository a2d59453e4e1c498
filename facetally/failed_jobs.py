"""List, retry and dismiss the jobs that failed."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from foundation import jobs
from foundation.accounts import audit_log
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.models import Job, Project


@dataclass
class Failure:
    """The jobs with the same description and owner that failed with the same error."""

    description: str
    subject: str
    project_id: int | None
    """None for a job with no owner, or whose owner has been deleted."""
    error: str
    jobs: list[Job]

    @property
    def number(self) -> int:
        return self.jobs[0].pk

    @property
    def title(self) -> str:
        return f"{self.description}: {self.subject}" if self.subject else self.description

    @property
    def is_dismissible(self) -> bool:
        return not jobs.get_type(self.jobs[0].kind).is_erasure

    def require_dismissible(self) -> None:
        if not self.is_dismissible:
            raise UserError(f"'{self.title}' erases data, so it can only be retried.")


def list_failures(project_ids: Iterable[int] | None = None) -> list[Failure]:
    """Those of these projects, or of all. An erasure with no project is shown in every project."""
    groups: dict[tuple[str, str, int | None, str], list[Job]] = {}
    wanted = None if project_ids is None else set(project_ids)
    look_up = cache(jobs.Owner.look_up)
    for job in Job.objects.filter(state=Job.State.FAILED).order_by("pk"):
        job_type = jobs.get_type(job.kind)
        owner = job_type.owner
        name, project_id = look_up(owner, job.arguments[owner.argument]) if owner else ("", None)
        is_for_everyone = project_id is None and job_type.is_erasure
        if wanted is None or project_id in wanted or (wanted and is_for_everyone):
            groups.setdefault((job_type.description, name, project_id, job.error), []).append(job)
    return [Failure(*key, group) for key, group in groups.items()]


def retry(failure: Failure, *, by: str) -> None:
    """Queue each job again, with a full set of attempts."""
    for job in failure.jobs:
        _require_permission(job, by)
    for job in failure.jobs:
        with writing():
            if Job.objects.filter(pk=job.pk, state=Job.State.FAILED).exists():
                queue = jobs.best_queue() if job.queue == jobs.GPU else job.queue
                jobs.get_type(job.kind).using(queue=queue).enqueue_all({job.key: job.arguments})
    _record(failure, by, "retried a job")


def _require_permission(job: Job, by: str) -> None:
    job_type = jobs.get_type(job.kind)
    if job_type.permission and (owner := job_type.owner):
        for row in owner.model._base_manager.filter(pk=job.arguments[owner.argument]):
            job_type.permission(row, by)


def dismiss(failure: Failure, *, by: str) -> None:
    failure.require_dismissible()
    with writing():
        ids = [job.pk for job in failure.jobs]
        Job.objects.filter(pk__in=ids, state=Job.State.FAILED).delete()
        _record(failure, by, "dismissed a job")


def _record(failure: Failure, by: str, action: str) -> None:
    if project := Project.objects.filter(pk=failure.project_id or 0).first():
        audit_log.record(
            project, by=by, action=action, subject=failure.subject, detail=failure.description
        )
