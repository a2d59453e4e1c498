"""Background jobs. Declare one with `@job` and a periodic task with `@periodic`.

The jobs table is the queue. A worker process claims a job with a lease and an attempt number, and
another takes it over if the lease expires, so every handler must be safe to run twice.
"""

import inspect
import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any, Generic, ParamSpec, Self

from django.db import DatabaseError, connection
from django.db.models import Model, QuerySet
from django.utils import timezone

from foundation.db.transactions import (
    lock,
    reconnect_if_lost,
    row_locking_transaction,
    select_for_update,
    single_row_write,
    writing,
)
from foundation.errors import UserError
from foundation.models import Heartbeat, Job, Project
from foundation.progress import Progress, throttle

P = ParamSpec("P")

# Short, so that work resumes soon after a kill. A live worker process renews its lease.
LEASE = timedelta(seconds=12)
RETRY_DELAY = timedelta(seconds=1)
MAX_ATTEMPTS = 3
ORDINARY, GPU = Job.Queue.ORDINARY.value, Job.Queue.GPU.value

logger = logging.getLogger(__name__)
_running_from = ContextVar("queue", default=ORDINARY)


@dataclass(frozen=True)
class Owner:
    """The row that a job works on. It gives a failed job its name and its project."""

    argument: str
    """The handler's argument that holds the row's id."""
    model: type[Model]
    via: str = ""
    """The lookup from that row to the one that has a name and a project, if they differ."""
    name_field: str = "name"

    def look_up(self, pk: int) -> tuple[str, int | None]:
        """The name and the project's id. Empty and None if the row has been deleted."""
        prefix = f"{self.via}__" if self.via else ""
        project = "pk" if self.model is Project else f"{prefix}project"
        rows = self.model._base_manager.filter(pk=pk)
        return rows.values_list(prefix + self.name_field, project).first() or ("", None)


@dataclass(frozen=True)
class JobType(Generic[P]):
    """A declared kind of job. Calling it runs the handler in this process."""

    handler: Callable[P, object]
    kind: str
    description: str
    owner: Owner | None = None
    is_urgent: bool = False
    is_erasure: bool = False
    permission: Callable[[Any, str], None] | None = None
    queue: str = ORDINARY
    delay_seconds: float = 0

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> None:
        self.handler(*args, **kwargs)

    def using(self, *, queue: str = ORDINARY, delay_seconds: float = 0) -> Self:
        """A copy that enqueues on another queue, or for later."""
        return replace(self, queue=queue, delay_seconds=delay_seconds)

    def enqueue(self, key: int | str, /, *args: P.args, **kwargs: P.kwargs) -> None:
        """Queue a job, unless one with this key is queued or running. A failed one is replaced.

        One in the other queue moves to this queue, which rescues it from a GPU that has gone.
        """
        arguments = inspect.signature(self.handler).bind(*args, **kwargs).arguments
        self.enqueue_all({str(key): arguments})

    def enqueue_all(self, arguments_by_key: dict[str, dict[str, Any]]) -> None:
        """Like `enqueue`, for up to a few hundred keys."""
        with writing():
            existing = self.rows().filter(key__in=arguments_by_key)
            lock(existing)  # A queued job must not start before this transaction commits.
            existing.filter(state=Job.State.FAILED).delete()
            # A running job's lease still keeps the other queue's worker processes away.
            existing.exclude(queue=self.queue).update(queue=self.queue)
            start = timezone.now() + timedelta(seconds=self.delay_seconds)
            Job.objects.bulk_create(
                (
                    Job(
                        kind=self.kind,
                        key=key,
                        queue=self.queue,
                        arguments=arguments,
                        available_at=start,
                    )
                    for key, arguments in arguments_by_key.items()
                ),
                ignore_conflicts=True,
            )

    def rows(self, key: int | str | None = None) -> QuerySet[Job]:
        """Its queued, running and failed jobs, or only the one with this key."""
        rows = Job.objects.filter(kind=self.kind)
        return rows if key is None else rows.filter(key=str(key))


registry: dict[str, JobType[...]] = {}
periodic_tasks: list[Callable[[], None]] = []


def job(
    kind: str,
    description: str,
    owner: Owner | None,
    *,
    is_urgent: bool = False,
    is_erasure: bool = False,
    permission: Callable[[Any, str], None] | None = None,
) -> Callable[[Callable[P, object]], JobType[P]]:
    """Declare a handler as a job. Its app's `ready()` must import the module.

    `kind` and the names of the handler's arguments are stored, so they must never change.
    `description` names the work in the list of failed jobs. An urgent job is short, and has its
    own thread in each worker process, so that it never waits behind a long one. A failed erasure
    cannot be dismissed. `permission(owner's row, researcher's name)` raises UserError if that
    researcher may not retry the job.
    """

    def declare(handler: Callable[P, object]) -> JobType[P]:
        job_type = JobType(handler, kind, description, owner, is_urgent, is_erasure, permission)
        registry[kind] = job_type
        return job_type

    return declare


def get_type(kind: str) -> JobType[...]:
    """An unknown kind, which a newer release on another machine may queue, fails when it is run."""

    def fail(**arguments: Any) -> None:
        # Not a UserError, so that it is retried, perhaps by a worker process that knows it.
        raise LookupError(f"This release has no job of the kind '{kind}'. Upgrade Facetally.")

    return registry.get(kind) or JobType(fail, kind, description=kind)


def periodic(task: Callable[[], None]) -> Callable[[], None]:
    """Declare a task that every general worker process runs every two seconds."""
    periodic_tasks.append(task)
    return task


def stored_progress(rows: QuerySet[Any], **other_fields: Any) -> Progress:
    """Write progress to the `progress` column of these rows, for a page or the API to show."""

    def store(stage: str, done: int = 0, total: int = 0, /) -> None:
        # SQLite rejects a write during a long read, if another process has written since.
        with suppress(DatabaseError), writing():
            rows.update(progress={"words": stage, "done": done, "total": total}, **other_fields)

    return throttle(store)


def best_queue() -> str:
    """The queue for work that a GPU speeds up: the GPU's, if a worker process is serving it."""
    served = Heartbeat.objects.filter(queue=GPU, expires_at__gt=timezone.now())
    return GPU if served.exists() else ORDINARY


def announce_gpu() -> None:
    with writing():
        Heartbeat.objects.update_or_create(
            queue=GPU, defaults={"expires_at": timezone.now() + LEASE}
        )


def current_device() -> str:
    """The device for the running job: "cuda" if it came from the GPU's queue, or else "cpu"."""
    return "cuda" if _running_from.get() == GPU else "cpu"


def unfinished_jobs() -> QuerySet[Job]:
    return Job.objects.exclude(state=Job.State.FAILED)


def due_jobs(queue: str) -> QuerySet[Job]:
    """Jobs that are ready to start, including those whose lease has expired."""
    waiting = unfinished_jobs().filter(queue=queue, available_at__lte=timezone.now())
    return waiting.order_by("available_at")


def claim(kind: str | None = None, queue: str = ORDINARY, pk: int | None = None) -> Job | None:
    reconnect_if_lost()
    candidates = due_jobs(queue)
    if kind:
        candidates = candidates.filter(kind=kind)
    if pk:
        candidates = candidates.filter(pk=pk)
    if not candidates.exists():  # An idle worker process never takes the write lock.
        return None
    return row_locking_transaction(lambda: _claim_first(candidates))


def _claim_first(candidates: QuerySet[Job]) -> Job | None:
    while (job := select_for_update(candidates).first()) and job.attempt >= MAX_ATTEMPTS:
        _this_attempt(job).update(
            state=Job.State.FAILED, error="Its worker process stopped before it finished."
        )
    if job:
        job.state, job.attempt = Job.State.RUNNING, job.attempt + 1
        job.available_at = timezone.now() + LEASE
        job.save()
    return job


def run(job: Job) -> None:
    token = _running_from.set(job.queue)
    try:
        with keep_lease(job):
            get_type(job.kind)(**job.arguments)
    except Exception as error:
        final = isinstance(error, UserError) or job.attempt >= MAX_ATTEMPTS
        if not isinstance(error, UserError):
            logger.exception("Job %s %s failed", job.kind, job.key)
        with single_row_write():
            _this_attempt(job).update(
                state=Job.State.FAILED if final else Job.State.QUEUED,
                available_at=timezone.now() + RETRY_DELAY * job.attempt,
                error=str(error) or type(error).__name__,
            )
    else:
        with single_row_write():
            _this_attempt(job).delete()
    finally:
        _running_from.reset(token)


def run_periodic_tasks() -> None:
    for task in periodic_tasks:
        try:
            reconnect_if_lost()
            task()
        except Exception:  # A task that keeps failing must not block the others.
            logger.exception("A periodic task failed, and will be retried")


def _this_attempt(job: Job) -> QuerySet[Job]:
    """Empty once another worker process has taken over the job, so that its outcome stands."""
    return Job.objects.filter(pk=job.pk, attempt=job.attempt)


@contextmanager
def keep_lease(job: Job) -> Iterator[None]:
    done = threading.Event()

    def renew() -> None:
        while not done.wait(LEASE.total_seconds() / 4):
            try:
                with single_row_write():
                    _this_attempt(job).update(available_at=timezone.now() + LEASE)
            except DatabaseError:
                logger.warning("Could not renew the lease of job %s %s", job.kind, job.key)
        connection.close()

    renewer = threading.Thread(target=renew, daemon=True)
    renewer.start()
    try:
        yield
    finally:
        done.set()
        renewer.join()
