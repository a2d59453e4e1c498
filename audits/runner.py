"""Start, stop and resume an audit, in a worker or in the command's own process.

Each start is a new turn with a job of its own. A turn works only once the earlier ones have ended
or lost their lease, so no two processes ever pay for the same call.
"""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from functools import cached_property
from typing import Any

from django.db import DatabaseError
from django.db.models import F, QuerySet
from django.utils import timezone

from audits.drafts import record
from audits.interface import Later, Pause
from audits.models import JOB_KIND, Audit
from foundation import jobs
from foundation.accounts import spending
from foundation.accounts.audit_log import COMMAND_LINE
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.ml import devices
from foundation.models import Job

SECONDS_BETWEEN_LOOKS = 0.5
# An audit can take hours, so it lets a worker's other jobs by.
MIN_TURN_SECONDS = 30
OTHERS_MAY_WAIT = timedelta(seconds=5)
STARTED, RESUMED = "started", "resumed"

Watcher = Callable[[str, int, int], None]
State = Audit.State

logger = logging.getLogger(__name__)


class Interrupted(Exception):
    """The audit was stopped or taken over, or its worker is needed for something else."""


class Work:
    """A kind's line to whoever runs it."""

    def __init__(self, audit: Audit, watcher: Watcher | None = None, device: str = "cpu") -> None:
        self.audit, self.watcher, self._device = audit, watcher, device
        self.began = time.monotonic()
        self._looked = self._said = 0.0
        self._ours, self._asked_to_yield = True, False
        self.progress: dict[str, Any] = dict(audit.progress)

    @property
    def device(self) -> str:
        return devices.choose(self._device)

    @cached_property
    def _sponsor(self) -> str:
        if not self.audit.kind.calls_server(self.audit):
            return COMMAND_LINE
        events = self.audit.project.audit_events.filter(subject=self.audit.name)
        return spending.sponsor(events.filter(action__in=[STARTED, RESUMED]))

    def step(self, words: str, done: int = 0, total: int = 0) -> None:
        """Say how far it is. Cheap enough to call for every result."""
        news = words != self.progress.get("words")
        self.progress = {"words": words, "done": done, "total": total}
        if self.watcher:
            self.watcher(words, done, total)
        if news or time.monotonic() - self._said > SECONDS_BETWEEN_LOOKS:
            self._said = time.monotonic()
            # SQLite refuses a write in the midst of a long read, if another has written since.
            with suppress(DatabaseError), writing():
                _this_turn(self.audit).update(progress=self.progress, changes=F("changes") + 1)

    def wanted(self, *, may_yield: bool = True) -> bool:
        """Once false, store what is in flight and call `checkpoint`.

        A stage that would have to begin again does not yield to other jobs, only to a stop.
        """
        if self._ours and time.monotonic() - self._looked > SECONDS_BETWEEN_LOOKS:
            self._looked = time.monotonic()
            if cause := spending.refusal(self._sponsor):
                _end(self.audit, State.STOPPED, cause)
            self._ours = _this_turn(self.audit).exists()
            self._asked_to_yield = self._asked_to_yield or self._in_the_way()
        return self._ours and not (may_yield and self._asked_to_yield)

    def checkpoint(self, *, may_yield: bool = True) -> None:
        if not self.wanted(may_yield=may_yield):
            raise Interrupted

    def _in_the_way(self) -> bool:
        if self.watcher or time.monotonic() - self.began < MIN_TURN_SECONDS:
            return False
        long_ago = timezone.now() - OTHERS_MAY_WAIT
        queue = jobs.GPU if self._device == "cuda" else jobs.ORDINARY
        waiting = Job.objects.filter(state=Job.State.QUEUED, queue=queue)
        return waiting.filter(available_at__lt=long_ago).exists()


def require_permission(audit: Audit, by: str) -> None:
    """To start it, and to set the budget and the prices that hold its spending back."""
    if audit.kind.calls_server(audit):
        spending.require(by)


def start(audit: Audit, *, by: str = COMMAND_LINE) -> Job:
    """Queue it for a worker. Also resumes it."""
    with writing():
        require_permission(audit, by)
        audit.refresh_from_db()
        action = STARTED if audit.state == State.DRAFT else RESUMED
        audit.run_date = audit.run_date or timezone.now().date()
        audit.state, audit.message = State.RUNNING, ""
        audit.save()
        record(audit, by, action, "" if audit.budget is None else f"Budget {audit.budget:g}")
        return _next_turn(audit)


def keep_budget(audit: Audit, budget: float | None, *, by: str = COMMAND_LINE) -> None:
    """For its next start: a running turn keeps its own. None removes the budget."""
    require_permission(audit, by)
    if budget is not None:
        audit.kind.check_budget(audit)
    with writing():
        audit.budget = budget
        audit.save(update_fields=["budget"])
        record(audit, by, "set terms", "no budget" if budget is None else f"budget {budget:g}")


def stop(audit: Audit, *, by: str = COMMAND_LINE) -> None:
    """What is in flight is still stored."""
    with writing():
        running = Audit.objects.filter(pk=audit.pk, state=State.RUNNING)
        if not running.update(state=State.STOPPED, message=""):
            raise UserError(f"'{audit.name}' is not running: its state is {audit.state}.")
        audit.jobs.exclude(state=Job.State.RUNNING).delete()
        record(audit, by, "stopped")
    audit.refresh_from_db()


def run_here(audit: Audit, watcher: Watcher, *, device: str = "auto") -> None:
    """Start it, and do its work in this process. Its state then tells how it ended."""
    with writing():  # Claimed at once, or a worker without this shell's keys might take it.
        job = start(audit)
        job.state, job.attempt = Job.State.RUNNING, jobs.MAX_ATTEMPTS
        job.available_at = timezone.now() + jobs.LEASE
        job.save()
    try:
        with jobs.lease_renewed(job):
            _take_turn(Work(audit, watcher, device))
    except KeyboardInterrupt:
        _end(audit, State.STOPPED)
        raise
    finally:
        with writing():
            Job.objects.filter(pk=job.pk).delete()
    audit.refresh_from_db()


def run_job(audit_id: int, turn: int) -> None:
    if audit := Audit.objects.filter(pk=audit_id, turn=turn, state=State.RUNNING).first():
        _take_turn(Work(audit, device=jobs.device()))


def settle(audit: Audit) -> Audit:
    """Before showing it: an audit whose process was killed must not be said to run."""
    if audit.state == State.RUNNING:
        spent = {"attempt__gte": jobs.MAX_ATTEMPTS, "available_at__lt": timezone.now()}
        with_life = audit.jobs.exclude(state=Job.State.FAILED).exclude(**spent)
        if not with_life.exists():
            _end(audit, State.STOPPED, "Its process ended before it was done.")
            audit.refresh_from_db()
    return audit


def _take_turn(work: Work) -> None:
    audit = work.audit
    try:
        _await_earlier_turns(audit, work)
        work.checkpoint()
        _work_to_the_end(audit, work)
    except (Interrupted, Later) as why:
        with writing():
            if _this_turn(audit).update(message=str(why)):
                _next_turn(audit, why.seconds if isinstance(why, Later) else 0)
            Audit.objects.filter(pk=audit.pk).update(changes=F("changes") + 1)
    except Pause as why:
        _end(audit, State.STOPPED, str(why), work)
    except UserError as error:
        _end(audit, State.FAILED, str(error), work)
    except Exception as error:
        logger.exception("The audit %s failed", audit.name)
        _end(audit, State.FAILED, f"It failed ({type(error).__name__}); the log says more.", work)
    else:
        _end(audit, State.DONE, "", work)


def _work_to_the_end(audit: Audit, work: Work) -> None:
    while True:
        try:
            return audit.kind.run(audit, work)
        except Later as why:
            if not work.watcher:
                raise
            work.step(str(why), work.progress.get("done", 0), work.progress.get("total", 0))
            until = time.monotonic() + why.seconds
            while (left := until - time.monotonic()) > 0:
                work.checkpoint()
                time.sleep(min(left, SECONDS_BETWEEN_LOOKS))


def _await_earlier_turns(audit: Audit, work: Work) -> None:
    earlier = audit.jobs.filter(arguments__turn__lt=audit.turn)
    while earlier.filter(state=Job.State.RUNNING, available_at__gt=timezone.now()).exists():
        if work.watcher:
            work.watcher("Waiting for the process that ran it before", 0, 0)
        work.checkpoint()
        time.sleep(SECONDS_BETWEEN_LOOKS)
    with writing():
        earlier.delete()


def _next_turn(audit: Audit, after_seconds: float = 0) -> Job:
    audit.turn += 1
    audit.save(update_fields=["turn"])
    key = f"{audit.pk}-{audit.turn}"
    queue = jobs.best_queue() if audit.kind.uses_gpu else jobs.ORDINARY
    jobs.enqueue(JOB_KIND, key, queue=queue, audit_id=audit.pk, turn=audit.turn)
    job = Job.objects.filter(kind=JOB_KIND, key=key)
    job.update(available_at=timezone.now() + timedelta(seconds=after_seconds))
    return job.get()


def _end(audit: Audit, state: str, message: str = "", work: Work | None = None) -> None:
    last = {"progress": work.progress} if work else {}
    with writing():
        _this_turn(audit).update(state=state, message=message, **last)
        Audit.objects.filter(pk=audit.pk).update(changes=F("changes") + 1)


def _this_turn(audit: Audit) -> QuerySet[Audit]:
    return Audit.objects.filter(pk=audit.pk, turn=audit.turn, state=State.RUNNING)
