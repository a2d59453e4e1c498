"""Start, pause and resume a run: in a command's own process, or as a chain of short jobs.

A run's `driver` is a token that names whoever started it last. Only that one may work on it.
"""

import math
import secrets
import time
from collections import Counter
from datetime import timedelta
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from django.conf import settings
from django.core.files.base import File
from django.core.files.storage import default_storage
from django.db.models import QuerySet
from django.dispatch import receiver
from django.utils import timezone

from corpus import collections
from corpus.cropping import crop_jobs
from corpus.gathering import addresses, entry_queue
from corpus.gathering.models import NO_FAILURE, WAITING, Entry, Plan, Run
from corpus.models import Collection
from corpus.moderation.erasure import images_erasing
from corpus.sources import failures
from foundation import jobs
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.files import storage
from foundation.models import Job
from foundation.progress import Progress, no_progress

JOB_SECONDS = 20
"""Then the job queues its successor, so that other jobs never wait long behind a run."""
POLL_SECONDS = 0.5
HEARTBEAT = timedelta(seconds=5)
HEARTBEAT_TIMEOUT = timedelta(seconds=90)


def start(run: Run, *, by: str = "", retrying: bool = False) -> None:
    """Start or resume it in the background."""
    from corpus.gathering.plans import RESUMED

    with writing():
        if by:
            require_permission(run, by)
        take_over(run)
        _queue_turn(run, 0, retrying=retrying)
        if by:
            collections.log(run.collection, by, RESUMED, run.title)


def start_from_upload(collection: Collection, table: File, *, by: str) -> Run:
    """For a table uploaded in the console. The request only stores it; a job reads it."""
    title = PurePosixPath(str(table.name)).name
    stored = f"gathering/{secrets.token_hex(8)}/{title}"
    storage.put_file(stored, table)
    with writing():
        source = f"{title}, uploaded in the console"
        run, _ = Run.objects.get_or_create(collection=collection, source=source)
        previous, run.upload, run.listed = run.upload, stored, False
        run.save()
        start(run)
        collections.log(collection, by, "uploaded", title)
    if previous:
        default_storage.delete(previous)
    return run


def require_permission(run: Run, by: str = "") -> None:
    from corpus.gathering import plans

    if run.plan:
        plans.require_permission(run.plan, by)


def pause(run: Run, *, by: str) -> None:
    with writing():
        if Run.objects.filter(pk=run.pk).exclude(driver="").update(driver=""):
            collections.log(run.collection, by, "paused gathering", run.title)


def take_over(run: Run) -> None:
    """Whoever was working on it stops at their next poll."""
    addresses.parse_networks(settings.ALLOW_ADDRESSES)
    with writing():
        _find_jobs(run).filter(state=Job.State.FAILED).delete()
        run.driver, run.worked_at = secrets.token_hex(8), timezone.now()
        run.ended_at, run.error = None, ""
        run.save(update_fields=["driver", "worked_at", "ended_at", "error"])


def retry(run: Run) -> None:
    """Requeue the failed searches and entries, unless their failure is permanent."""
    run.refresh_from_db()
    for field, rows in (("search_counts", run.searches), ("entry_counts", run.entries)):
        for cause in retryable_causes(getattr(run, field)):
            for ids in entry_queue.id_batches(rows.filter(outcome=cause)):
                with writing():
                    failed = rows.model.objects.filter(pk__in=ids, outcome=cause)
                    number = failed.update(outcome=WAITING, detail="", attempts=0)
                    run.tally(field, Counter({cause: -number, WAITING: number}))


def retryable_causes(counts: dict[str, int]) -> list[str]:
    return [cause for cause in counts if cause not in (*NO_FAILURE, *failures.PERMANENT)]


def run_in_process(run: Run, progress: Progress = no_progress) -> None:
    """Work on it until it ends, is paused, or is taken over by another process."""
    take_over(run)
    driver = run.driver
    try:
        _Runner(run, math.inf, progress).work()
    finally:
        with writing():
            Run.objects.filter(pk=run.pk, driver=driver).update(driver="")
        run.refresh_from_db()


@jobs.job(
    "gather",
    "Gathering images",
    jobs.Owner("run_id", Run, via="collection"),
    permission=require_permission,
)
def gather(run_id: int, driver: str, turn: int, retrying: bool) -> None:
    if not (run := Run.objects.filter(pk=run_id, driver=driver).first()):
        return
    if retrying:
        retry(run)
    try:
        require_permission(run)
        due = _Runner(run, JOB_SECONDS, no_progress).work()
    except UserError as error:
        with writing():
            Run.objects.filter(pk=run_id, driver=driver).update(driver="", error=str(error))
        return
    with writing():
        run.refresh_from_db()
        if run.ended_at:
            crop_jobs.start(run.collection)
        elif run.driver == driver:
            _queue_turn(run, turn + 1, max(0, due - time.time()))


def _queue_turn(run: Run, turn: int, delay: float = 0, *, retrying: bool = False) -> None:
    key = f"{run.pk}:{run.driver}:{turn}"
    gather.using(delay_seconds=delay).enqueue(key, run.pk, run.driver, turn, retrying)


def _find_jobs(run: Run) -> QuerySet[Job]:
    return gather.rows().filter(key__range=(f"{run.pk}:", f"{run.pk};"))


def get_state(run: Run) -> tuple[str, str]:
    """Done, running, paused or stopped, and the reason if it stopped."""
    if run.ended_at:
        return "done", ""
    if not run.driver:
        return ("stopped", run.error) if run.error else ("paused", "")
    if job := _find_jobs(run).filter(key__contains=run.driver).order_by("-pk").first():
        return ("stopped", job.error) if job.state == Job.State.FAILED else ("running", "")
    if run.worked_at and run.worked_at > timezone.now() - HEARTBEAT_TIMEOUT:
        return "running", ""
    return "stopped", "The command that ran it was interrupted."


@jobs.periodic
def start_due_waves() -> None:
    """A wave that lacks a service or a permission stays due, and its page says why."""
    for plan in Plan.objects.filter(next_wave_at__lte=timezone.now()).defer("queries"):
        from corpus.gathering import plans

        try:
            plans.check_services(plan)
            plans.require_permission(plan)
        except UserError:
            continue
        with writing():
            if Plan.objects.filter(pk=plan.pk, next_wave_at__lte=timezone.now()).exists():
                start(plans.open_wave(plan, plan.runs.count() + 1, by=plans.SCHEDULE))


@receiver(images_erasing)
def on_images_erasing(image_ids: list[int], **signal: Any) -> None:
    """Their entries are deleted with them, URLs and titles included, so the counts must fall."""
    erased = Counter(Entry.objects.filter(image__in=image_ids).values_list("run", "outcome"))
    for (run_id, outcome), number in erased.items():
        Run.objects.get(pk=run_id).tally("entry_counts", Counter({outcome: -number}))


class _Runner:
    """Works on a run for up to `seconds`."""

    def __init__(self, run: Run, seconds: float, progress: Progress) -> None:
        self.run, self.progress = run, progress
        self.owned_row = Run.objects.filter(pk=run.pk, driver=run.driver)
        self.may_wait = math.isinf(seconds)
        self.ends_at, self.next_poll_at = time.time() + seconds, 0.0
        self.heartbeat_at, self.is_owner = timezone.now(), True

    def work(self) -> float:
        """Returns the time at which more work is due, unless the run has ended."""
        from corpus.gathering import fetcher, searcher

        self._create_rows()
        while self.should_continue():
            due_times = searcher.next_due(self.run), fetcher.next_due(self.run)
            if due_times == (None, None):
                with writing():
                    self.owned_row.update(driver="", ended_at=timezone.now())
                break
            search_at, fetch_at = (math.inf if due is None else due for due in due_times)
            # Searches come first: they should be close in time, and a download can wait.
            if search_at <= time.time():
                searcher.run_searches(self.run, self.should_continue, self.sleep)
            elif fetch_at <= time.time():
                fetcher.fetch(self.run, partial(self.should_continue, until=search_at))
            elif self.may_wait or min(search_at, fetch_at) < time.time() + 1:
                self.sleep(min(search_at, fetch_at) - time.time())
            else:
                return min(search_at, fetch_at)
        self._report_progress()
        return 0

    def _create_rows(self) -> None:
        from corpus.gathering import imports, plans

        if self.run.listed:
            return
        if self.run.plan:
            plans.create_searches(self.run)
        elif self.run.upload:
            imports.import_upload(self.run)
        else:
            raise UserError("Its rows were not all read. Add the source again.")
        self.run.refresh_from_db(fields=["listed", "search_counts"])

    def sleep(self, seconds: float) -> None:
        time.sleep(max(0, min(seconds, POLL_SECONDS)))

    def should_continue(self, until: float = math.inf) -> bool:
        if (now := time.time()) >= self.next_poll_at:
            self.next_poll_at, self.is_owner = now + POLL_SECONDS, self.owned_row.exists()
            if timezone.now() > self.heartbeat_at + HEARTBEAT:
                self.heartbeat_at = timezone.now()
                with writing():
                    self.owned_row.update(worked_at=self.heartbeat_at)
            self._report_progress()
        return self.is_owner and now < min(self.ends_at, until)

    def _report_progress(self) -> None:
        counts = Counter(self.run.search_counts) + Counter(self.run.entry_counts)
        self.progress("Gathering", counts.total() - counts[WAITING], counts.total())
