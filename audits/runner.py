"""Start, stop and resume an audit, in a worker process or in the command's own process.

Each start is a new turn with its own job. A turn works only once the earlier ones have ended or
lost their lease, so no two processes ever pay for the same call.
"""

import logging
import time
from datetime import timedelta
from functools import cached_property
from typing import Any

from django.db.models import F, QuerySet
from django.utils import timezone

from audits.models import JOB_KIND, Audit
from foundation import jobs
from foundation.accounts import spending
from foundation.accounts.audit_log import COMMAND_LINE
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.ml import devices
from foundation.models import Job
from foundation.progress import Progress

POLL_SECONDS = 0.5
# An audit can take hours, so it yields to its worker process's other jobs.
MIN_TURN_SECONDS = 30
MAX_WAIT_OF_OTHER_JOBS = timedelta(seconds=5)
STARTED, RESUMED = "started", "resumed"

State = Audit.State

logger = logging.getLogger(__name__)


class PausedError(Exception):
    """Stop until someone resumes the audit, as when the budget is spent. The message is shown."""


class DeferredError(Exception):
    """End the turn and queue another in `seconds`, as while a batch is at the provider."""

    def __init__(self, message: str, seconds: float) -> None:
        super().__init__(message)
        self.seconds = seconds


class TurnEndedError(Exception):
    """The audit was stopped or taken over, or its worker process is needed for another job."""


class Turn:
    """Given to a kind's `run`, which reports progress to it and asks it whether to continue."""

    def __init__(self, audit: Audit, terminal: Progress | None = None, device: str = "cpu") -> None:
        """`terminal` shows the progress of a turn that a command runs in the foreground."""
        self.audit, self.terminal, self._device = audit, terminal, device
        self.last_progress: dict[str, Any] = dict(audit.progress)
        self._store_progress = jobs.stored_progress(_this_turn(audit), changes=F("changes") + 1)
        self._started_at, self._polled_at = time.monotonic(), 0.0
        self._is_current, self._should_yield = True, False

    @property
    def device(self) -> str:
        return devices.choose_device(self._device)

    @cached_property
    def _sponsor(self) -> str:
        if not self.audit.kind.calls_server(self.audit):
            return COMMAND_LINE
        events = self.audit.project.audit_events.filter(subject=self.audit.name)
        return spending.find_sponsor(events.filter(action__in=[STARTED, RESUMED]))

    def progress(self, stage: str, done: int = 0, total: int = 0, /) -> None:
        """Cheap enough to call for every result."""
        self.last_progress = {"words": stage, "done": done, "total": total}
        if self.terminal:
            self.terminal(stage, done, total)
        self._store_progress(stage, done, total)

    def progress_or_stop(self, stage: str, done: int = 0, total: int = 0, /) -> None:
        """For a stage that would have to start again: it ends at a stop, but does not yield."""
        self.progress(stage, done, total)
        if not self.should_continue() and not self._is_current:
            raise TurnEndedError

    def should_continue(self) -> bool:
        """Once this is false, store what is in flight and call `checkpoint`."""
        if self._is_current and time.monotonic() - self._polled_at > POLL_SECONDS:
            self._polled_at = time.monotonic()
            if cause := spending.denial_reason(self._sponsor):
                _end_turn(self.audit, State.STOPPED, cause)
            self._is_current = _this_turn(self.audit).exists()
            self._should_yield = self._should_yield or self._is_blocking_other_jobs()
        return self._is_current and not self._should_yield

    def checkpoint(self) -> None:
        if not self.should_continue():
            raise TurnEndedError

    def _is_blocking_other_jobs(self) -> bool:
        if self.terminal or time.monotonic() - self._started_at < MIN_TURN_SECONDS:
            return False
        queue = jobs.GPU if self._device == "cuda" else jobs.ORDINARY
        waiting = Job.objects.filter(state=Job.State.QUEUED, queue=queue)
        return waiting.filter(available_at__lt=timezone.now() - MAX_WAIT_OF_OTHER_JOBS).exists()


def require_permission(audit: Audit, by: str) -> None:
    """To start it, and to set the budget and the prices that limit its spending."""
    if audit.kind.calls_server(audit):
        spending.require(by)


def start(audit: Audit, *, by: str = COMMAND_LINE) -> Job:
    """Queue it for a worker process. Also resumes it."""
    with writing():
        require_permission(audit, by)
        audit.refresh_from_db()
        action = STARTED if audit.state == State.DRAFT else RESUMED
        audit.run_date = audit.run_date or timezone.now().date()
        audit.state, audit.message = State.RUNNING, ""
        audit.save()
        audit.log(by, action, "" if audit.budget is None else f"Budget {audit.budget:g}")
        return _enqueue_next_turn(audit)


def set_budget(audit: Audit, budget: float | None, *, by: str = COMMAND_LINE) -> None:
    """For its next start: a running turn keeps its own. None removes the budget."""
    require_permission(audit, by)
    if budget is not None:
        audit.kind.check_budget(audit)
    with writing():
        audit.budget = budget
        audit.save(update_fields=["budget"])
        audit.log(by, "set terms", "no budget" if budget is None else f"budget {budget:g}")


def stop(audit: Audit, *, by: str = COMMAND_LINE) -> None:
    """Calls in flight are still stored."""
    with writing():
        running = Audit.objects.filter(pk=audit.pk, state=State.RUNNING)
        if not running.update(state=State.STOPPED, message=""):
            raise UserError(f"'{audit.name}' is not running: its state is {audit.state}.")
        audit.jobs.exclude(state=Job.State.RUNNING).delete()
        audit.log(by, "stopped")
    audit.refresh_from_db()


def run_in_foreground(audit: Audit, progress: Progress, *, device: str = "auto") -> None:
    """Start it, and do its work in this process. Its state then shows how it ended."""
    with writing():  # Claimed at once, or a worker process without this shell's keys might take it.
        job = start(audit)
        job.state, job.attempt = Job.State.RUNNING, jobs.MAX_ATTEMPTS
        job.available_at = timezone.now() + jobs.LEASE
        job.save()
    try:
        with jobs.keep_lease(job):
            _take_turn(Turn(audit, progress, device))
    except KeyboardInterrupt:
        _end_turn(audit, State.STOPPED)
        raise
    finally:
        with writing():
            Job.objects.filter(pk=job.pk).delete()
    audit.refresh_from_db()


@jobs.job(
    JOB_KIND, "Running an audit", jobs.Owner("audit_id", Audit), permission=require_permission
)
def run_turn(audit_id: int, turn: int) -> None:
    if audit := Audit.objects.filter(pk=audit_id, turn=turn, state=State.RUNNING).first():
        _take_turn(Turn(audit, device=jobs.current_device()))


def stop_if_abandoned(audit: Audit) -> Audit:
    """Call before showing it: marks it as stopped if its process was killed."""
    if audit.state == State.RUNNING:
        abandoned = {"attempt__gte": jobs.MAX_ATTEMPTS, "available_at__lt": timezone.now()}
        if not audit.jobs.exclude(state=Job.State.FAILED).exclude(**abandoned).exists():
            _end_turn(audit, State.STOPPED, "Its process ended before it was done.")
            audit.refresh_from_db()
    return audit


def _take_turn(turn: Turn) -> None:
    audit = turn.audit
    try:
        _await_earlier_turns(turn)
        turn.checkpoint()
        _run_kind(turn)
    except (TurnEndedError, DeferredError) as error:
        with writing():
            if _this_turn(audit).update(message=str(error)):
                _enqueue_next_turn(audit, error.seconds if isinstance(error, DeferredError) else 0)
            Audit.objects.filter(pk=audit.pk).update(changes=F("changes") + 1)
    except PausedError as error:
        _end_turn(audit, State.STOPPED, str(error), turn)
    except UserError as error:
        _end_turn(audit, State.FAILED, str(error), turn)
    except Exception as error:
        logger.exception("The audit %s failed", audit.name)
        message = f"It failed ({type(error).__name__}). The log has the details."
        _end_turn(audit, State.FAILED, message, turn)
    else:
        _end_turn(audit, State.DONE, "", turn)


def _run_kind(turn: Turn) -> None:
    """In the foreground, a deferred turn waits instead of ending."""
    while True:
        try:
            turn.audit.kind.run(turn.audit, turn)
            return
        except DeferredError as error:
            if not turn.terminal:
                raise
            last = turn.last_progress
            turn.progress(str(error), last.get("done", 0), last.get("total", 0))
            until = time.monotonic() + error.seconds
            while (left := until - time.monotonic()) > 0:
                turn.checkpoint()
                time.sleep(min(left, POLL_SECONDS))


def _await_earlier_turns(turn: Turn) -> None:
    earlier = turn.audit.jobs.filter(arguments__turn__lt=turn.audit.turn)
    while earlier.filter(state=Job.State.RUNNING, available_at__gt=timezone.now()).exists():
        if turn.terminal:
            turn.terminal("Waiting for the process that ran it before", 0, 0)
        turn.checkpoint()
        time.sleep(POLL_SECONDS)
    with writing():
        earlier.delete()


def _enqueue_next_turn(audit: Audit, delay_seconds: float = 0) -> Job:
    audit.turn += 1
    audit.save(update_fields=["turn"])
    key = f"{audit.pk}-{audit.turn}"
    queue = jobs.best_queue() if audit.kind.uses_gpu else jobs.ORDINARY
    job = run_turn.using(queue=queue, delay_seconds=delay_seconds)
    job.enqueue(key, audit_id=audit.pk, turn=audit.turn)
    return job.rows(key).get()


def _end_turn(audit: Audit, state: str, message: str = "", turn: Turn | None = None) -> None:
    last = {"progress": turn.last_progress} if turn else {}
    with writing():
        _this_turn(audit).update(state=state, message=message, **last)
        Audit.objects.filter(pk=audit.pk).update(changes=F("changes") + 1)


def _this_turn(audit: Audit) -> QuerySet[Audit]:
    return Audit.objects.filter(pk=audit.pk, turn=audit.turn, state=State.RUNNING)
