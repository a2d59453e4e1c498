"""The jobs table: a job is claimed with a lease and an attempt number, and is safe to run twice."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta
from typing import Any

from django.db import DatabaseError, connection
from django.db.models import QuerySet
from django.utils import timezone

from foundation.db.transactions import lock, locked, one_row, row_locking_transaction, writing
from foundation.errors import UserError
from foundation.models import Heartbeat, Job

# Short, so that work resumes soon after a kill. A live worker renews its lease.
LEASE = timedelta(seconds=12)
RETRY_DELAY = timedelta(seconds=1)
MAX_ATTEMPTS = 3
ORDINARY, GPU = Job.Queue.ORDINARY.value, Job.Queue.GPU.value

handlers: dict[str, Callable[..., object]] = {}
chores: list[Callable[[], None]] = []
"""Run by a worker every few seconds."""
urgent: list[str] = []
"""Kinds of short job that must not wait behind a long one. Each gets a thread in every worker."""

logger = logging.getLogger(__name__)
_running_from = ContextVar("queue", default=ORDINARY)


def enqueue(kind: str, key: str, *, queue: str = ORDINARY, **arguments: Any) -> None:
    """Queue a job unless it is queued or running already. One that failed starts afresh.

    One in the other queue moves to this, so asking again frees it from a GPU that has gone.
    """
    enqueue_all(kind, {key: arguments}, queue)


def enqueue_all(kind: str, arguments: dict[str, dict[str, Any]], queue: str = ORDINARY) -> None:
    """As `enqueue`, for a few hundred keys at once."""
    with writing():
        same = Job.objects.filter(kind=kind, key__in=arguments)
        lock(same)  # One that is queued must not start before what it is for is committed.
        same.filter(state=Job.State.FAILED).delete()
        # A running job's lease still holds off the other queue's workers.
        same.exclude(queue=queue).update(queue=queue)
        Job.objects.bulk_create(
            [Job(kind=kind, key=key, queue=queue, arguments=one) for key, one in arguments.items()],
            ignore_conflicts=True,
        )


def best_queue() -> str:
    """For work that a GPU speeds up: its queue only while a worker serves it."""
    served = Heartbeat.objects.filter(queue=GPU, expires_at__gt=timezone.now())
    return GPU if served.exists() else ORDINARY


def announce_gpu() -> None:
    with writing():
        Heartbeat.objects.update_or_create(
            queue=GPU, defaults={"expires_at": timezone.now() + LEASE}
        )


def device() -> str:
    """What a handler should compute on: "cuda" for a job from the GPU's queue, or else "cpu"."""
    return "cuda" if _running_from.get() == GPU else "cpu"


def unfinished() -> QuerySet[Job]:
    return Job.objects.exclude(state=Job.State.FAILED)


def due(queue: str) -> QuerySet[Job]:
    """Queued, or else left by a worker whose lease has ended."""
    waiting = unfinished().filter(queue=queue, available_at__lte=timezone.now())
    return waiting.order_by("available_at")


def claim(kind: str | None = None, queue: str = ORDINARY, pk: int | None = None) -> Job | None:
    wanted = due(queue)
    if kind:
        wanted = wanted.filter(kind=kind)
    if pk:
        wanted = wanted.filter(pk=pk)
    if not wanted.exists():  # An idle worker never takes the write lock.
        return None
    return row_locking_transaction(lambda: _claim_first(wanted))


def _claim_first(wanted: QuerySet[Job]) -> Job | None:
    while (job := locked(wanted).first()) and job.attempt >= MAX_ATTEMPTS:
        _this_attempt(job).update(
            state=Job.State.FAILED, error="Its worker stopped before it was done."
        )
    if job:
        job.state, job.attempt = Job.State.RUNNING, job.attempt + 1
        job.available_at = timezone.now() + LEASE
        job.save()
    return job


def run(job: Job) -> None:
    token = _running_from.set(job.queue)
    try:
        with lease_renewed(job):
            handlers[job.kind](**job.arguments)
    except Exception as error:
        final = isinstance(error, UserError) or job.attempt >= MAX_ATTEMPTS
        if not isinstance(error, UserError):
            logger.exception("Job %s %s failed", job.kind, job.key)
        with one_row():
            _this_attempt(job).update(
                state=Job.State.FAILED if final else Job.State.QUEUED,
                available_at=timezone.now() + RETRY_DELAY * job.attempt,
                error=str(error) or type(error).__name__,
            )
    else:
        with one_row():
            _this_attempt(job).delete()
    finally:
        _running_from.reset(token)


def do_chores() -> None:
    for chore in chores:
        try:
            chore()
        except Exception:  # One that keeps failing must not starve the others, or the jobs.
            logger.exception("A chore failed, and will be tried again")


def _this_attempt(job: Job) -> QuerySet[Job]:
    """Empty once the lease has passed to another worker, whose word then stands."""
    return Job.objects.filter(pk=job.pk, attempt=job.attempt)


@contextmanager
def lease_renewed(job: Job) -> Iterator[None]:
    done = threading.Event()

    def renew() -> None:
        while not done.wait(LEASE.total_seconds() / 4):
            try:
                with one_row():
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
