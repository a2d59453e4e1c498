"""Start, stop and carry on a run: in a command's own process, or as a chain of short jobs."""

import math
import secrets
import time
from collections import Counter
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import Any

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from corpus.cropping import crop_jobs
from corpus.gathering import addresses
from corpus.gathering.models import NO_FAILURE, WAITING, Entry, Plan, Run
from corpus.sources import failures
from foundation import jobs
from foundation.accounts import audit_log
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.models import Job

JOB_KIND = "gather"
JOB_SECONDS = 20
"""Then it queues its successor, so that other jobs never wait long behind a run."""
LOOK_SECONDS = 0.5
BEAT = timedelta(seconds=5)
SILENCE = timedelta(seconds=90)
SCHEDULE = "the plan's schedule"
RESUMED = "resumed gathering"


def start(run: Run, *, by: str = "", retrying: bool = False) -> None:
    """Have the server's worker carry on with it."""
    with writing():
        if by:
            require_permission(run, by)
        take_over(run)
        _queue(run, 0, retrying=retrying)
        if by:
            _record(run, by, RESUMED)


def require_permission(run: Run, by: str = "") -> None:
    from corpus.gathering import plans

    if run.plan:
        plans.require_permission(run.plan, by)


def stop(run: Run, *, by: str) -> None:
    with writing():
        if Run.objects.filter(pk=run.pk).exclude(driver="").update(driver=""):
            _record(run, by, "paused gathering")


def _record(run: Run, by: str, action: str) -> None:
    name = run.collection.name
    audit_log.record(run.collection.project, by=by, action=action, subject=name, detail=run.title)


def take_over(run: Run) -> None:
    """Whoever was working on it stops at their next look."""
    addresses.networks(settings.ALLOW_ADDRESSES)
    with writing():
        _jobs_of(run).filter(state=Job.State.FAILED).delete()
        run.driver, run.worked_at = secrets.token_hex(8), timezone.now()
        run.ended_at, run.error = None, ""
        run.save(update_fields=["driver", "worked_at", "ended_at", "error"])


def retry(run: Run) -> None:
    """Put back the searches and entries whose failure need not last."""
    from corpus.gathering.entry_queue import pages

    run.refresh_from_db()
    for field, rows in (("search_counts", run.searches), ("entry_counts", run.entries)):
        for cause in retriable(getattr(run, field)):
            for ids in pages(rows.filter(outcome=cause)):
                with writing():
                    failed = rows.model.objects.filter(pk__in=ids, outcome=cause)
                    number = failed.update(outcome=WAITING, detail="", attempts=0)
                    run.tally(field, Counter({cause: -number, WAITING: number}))


def retriable(counts: dict[str, int]) -> list[str]:
    return [cause for cause in counts if cause not in (*NO_FAILURE, *failures.LASTING)]


def finish_here(run: Run, look: Callable[[Run], None] = lambda run: None) -> None:
    """Work on it in this process until it ends, or is paused or taken over from elsewhere."""
    take_over(run)
    driver = run.driver
    try:
        _Shift(run, math.inf, look).work()
    finally:
        with writing():
            Run.objects.filter(pk=run.pk, driver=driver).update(driver="")
        run.refresh_from_db()


def run_job(run_id: int, driver: str, turn: int, retrying: bool) -> None:
    if not (run := Run.objects.filter(pk=run_id, driver=driver).first()):
        return
    if retrying:
        retry(run)
    try:
        require_permission(run)
        due = _Shift(run, JOB_SECONDS, lambda run: None).work()
    except UserError as error:
        with writing():
            Run.objects.filter(pk=run_id, driver=driver).update(driver="", error=str(error))
        return
    with writing():
        run.refresh_from_db()
        if run.ended_at:
            crop_jobs.start(run.collection)
        elif run.driver == driver:
            _queue(run, turn + 1, due - time.time())


def _queue(run: Run, turn: int, seconds: float = 0, *, retrying: bool = False) -> None:
    key = f"{run.pk}:{run.driver}:{turn}"
    jobs.enqueue(JOB_KIND, key, run_id=run.pk, driver=run.driver, turn=turn, retrying=retrying)
    if seconds > 0:
        later = timezone.now() + timedelta(seconds=seconds)
        Job.objects.filter(kind=JOB_KIND, key=key).update(available_at=later)


def _jobs_of(run: Run) -> QuerySet[Job]:
    return Job.objects.filter(kind=JOB_KIND, key__range=(f"{run.pk}:", f"{run.pk};"))


def standing(run: Run) -> tuple[str, str]:
    """Done, running, paused or stopped; and for the last, why."""
    if run.ended_at:
        return "done", ""
    if not run.driver:
        return ("stopped", run.error) if run.error else ("paused", "")
    if job := _jobs_of(run).filter(key__contains=run.driver).order_by("-pk").first():
        return ("stopped", job.error) if job.state == Job.State.FAILED else ("running", "")
    if run.worked_at and run.worked_at > timezone.now() - SILENCE:
        return "running", ""
    return "stopped", "The command that ran it was interrupted."


def start_due_waves() -> None:
    """A chore. A wave that lacks a service or a permission stays due, and says why."""
    for plan in Plan.objects.filter(next_wave_at__lte=timezone.now()).defer("queries"):
        from corpus.gathering import plans

        try:
            plans.check_services(plan)
            plans.require_permission(plan)
        except UserError:
            continue
        with writing():
            if Plan.objects.filter(pk=plan.pk, next_wave_at__lte=timezone.now()).exists():
                start(plans.open_wave(plan, plan.runs.count() + 1, by=SCHEDULE))


def on_images_erasing(image_ids: list[int], **signal: Any) -> None:
    """Their entries go with them, addresses and titles included, and so leave the counts."""
    gone = Counter(Entry.objects.filter(image__in=image_ids).values_list("run", "outcome"))
    for (run_id, outcome), number in gone.items():
        Run.objects.get(pk=run_id).tally("entry_counts", Counter({outcome: -number}))


class _Shift:
    """A spell of work on a run."""

    def __init__(self, run: Run, seconds: float, look: Callable[[Run], None]) -> None:
        self.run, self.look = run, look
        self.ours = Run.objects.filter(pk=run.pk, driver=run.driver)
        self.waits = math.isinf(seconds)
        self.ends_at, self.looks_at = time.time() + seconds, 0.0
        self.beat_at, self.driving = timezone.now(), True

    def work(self) -> float:
        """Returns when there is more to do, unless the run has ended."""
        from corpus.gathering import fetcher, searcher

        self._list()
        while self.go_on():
            dues = searcher.next_due(self.run), fetcher.next_due(self.run)
            if dues == (None, None):
                with writing():
                    self.ours.update(driver="", ended_at=timezone.now())
                break
            search_at, fetch_at = (math.inf if due is None else due for due in dues)
            # Searches come first: they are to be close in time, and a download can wait.
            if search_at <= time.time():
                searcher.search(self.run, self.go_on, self.rest)
            elif fetch_at <= time.time():
                fetcher.fetch(self.run, partial(self.go_on, until=search_at))
            elif self.waits or min(search_at, fetch_at) < time.time() + 1:
                self.rest(min(search_at, fetch_at) - time.time())
            else:
                return min(search_at, fetch_at)
        self.look(self.run)
        return 0

    def _list(self) -> None:
        from corpus.gathering import imports, plans

        if self.run.listed:
            return
        if self.run.plan:
            plans.list_searches(self.run)
        elif self.run.upload:
            imports.list_upload(self.run)
        else:
            raise UserError("Its rows were not all read. Add the source again.")
        self.run.refresh_from_db(fields=["listed", "search_counts"])

    def rest(self, seconds: float) -> None:
        time.sleep(max(0, min(seconds, LOOK_SECONDS)))

    def go_on(self, until: float = math.inf) -> bool:
        if (now := time.time()) >= self.looks_at:
            self.looks_at, self.driving = now + LOOK_SECONDS, self.ours.exists()
            if timezone.now() > self.beat_at + BEAT:
                self.beat_at = timezone.now()
                with writing():
                    self.ours.update(worked_at=self.beat_at)
            self.look(self.run)
        return self.driving and now < min(self.ends_at, until)
