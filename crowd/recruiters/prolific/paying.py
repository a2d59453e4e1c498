"""Send confirmed bonuses. Prolific pays again if asked again, so a batch is asked for once.

A batch is committed as `unknown` before its pay call. Nothing leads from there back to a call:
what happened is learnt from the bonuses that Prolific lists on each submission.
"""

from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from crowd import estimates
from crowd.models import Study
from crowd.recruiters.prolific import bonuses, client, money
from crowd.recruiters.prolific.models import Bonus, BonusBatch
from foundation import audit, jobs
from foundation.db import writing
from foundation.errors import UserError

JOB_KIND = "prolific-bonus"
FIRST_LOOK = timedelta(seconds=10)
LONGEST_WAIT = timedelta(hours=1)
RETRY_DELAY = timedelta(minutes=1)
RELEASE_AFTER = timedelta(days=1)

State = BonusBatch.State


def queue_due() -> None:
    """A chore. One batch at a time, since payments at once draw 429s."""
    if not client.has_token() or jobs.unfinished().filter(kind=JOB_KIND).exists():
        return
    if batch := BonusBatch.objects.filter(due_at__lte=timezone.now()).order_by("due_at").first():
        jobs.enqueue(JOB_KIND, "next", batch=batch.pk)


def run_job(batch: int) -> None:
    advance(BonusBatch.objects.get(pk=batch))


def advance_all(study: Study) -> None:
    for batch in bonuses.batches_of(study).filter(state__in=BonusBatch.OPEN).order_by("pk"):
        advance(batch)


def advance(batch: BonusBatch) -> None:
    """Take a batch's next step. A failure is noted on the batch, and its next turn is set."""
    with writing():
        _open(batch).update(due_at=timezone.now() + RETRY_DELAY)
    try:
        if batch.state == State.CONFIRMED:
            _send(batch)
        elif batch.state in BonusBatch.OPEN:
            _reconcile(batch)
    except UserError as error:
        with writing():
            _open(batch).update(error=str(error))


def can_release(batch: BonusBatch) -> bool:
    unsettled = batch.state in (State.UNKNOWN, State.ACCEPTED)
    return (
        unsettled and batch.sent_at is not None and batch.sent_at < timezone.now() - RELEASE_AFTER
    )


def release(batch: BonusBatch, *, by: str) -> None:
    """Give up on the bonuses that Prolific still does not list, so that they can be paid anew."""
    if not can_release(batch):
        raise UserError(
            "Only a batch that has been unsettled for a day can be released, "
            "since Prolific pays some time after it is asked."
        )
    _reconcile(batch)
    with writing():
        _close_unpaid(batch, by, "Released: Prolific did not list every bonus after a day.")


def _open(batch: BonusBatch) -> QuerySet[BonusBatch]:
    return BonusBatch.objects.filter(pk=batch.pk, state__in=BonusBatch.OPEN)


def _listed(bonus: Bonus) -> list[int]:
    submission = client.call("GET", f"/submissions/{bonus.submission.prolific_id}/")
    return [round(cents) for cents in submission.get("bonus_payments") or []]


def _paid_after_all(bonus: Bonus, listed: list[int]) -> list[int]:
    """Earlier tries at this bonus that were taken for unpaid, and that Prolific now lists."""
    theirs = Bonus.objects.filter(submission=bonus.submission)
    found = []
    for tried in theirs.filter(purpose_key=bonus.purpose_key, committed=False):
        since = theirs.filter(pk__gt=tried.pk, cents=tried.cents, paid=True).count()
        if (
            tried.alike_before is not None
            and listed.count(tried.cents) > tried.alike_before + since
        ):
            found.append(tried.pk)
    return found[-1:]


def _send(batch: BonusBatch) -> None:
    everyone = list(batch.bonuses.select_related("submission"))
    late = []
    for bonus in everyone:
        listed = _listed(bonus)
        bonus.alike_before = listed.count(bonus.cents)
        late += _paid_after_all(bonus, listed)
    with writing():
        waiting = BonusBatch.objects.filter(pk=batch.pk, state=State.CONFIRMED)
        if late and waiting.exists():
            cause = "An earlier try did pay some of these. Confirm the bonus again for the rest."
            _close_unpaid(batch, batch.confirmed_by, cause)
            Bonus.objects.filter(pk__in=late).update(committed=True, paid=True)
        if not waiting.update(state=State.UNKNOWN, sent_at=timezone.now(), error=""):
            return
        Bonus.objects.bulk_update(everyone, ["alike_before"])
        _record(batch, batch.confirmed_by, "sent bonuses")
    try:
        client.call_once("POST", f"/bulk-bonus-payments/{batch.prolific_id}/pay/")
    except client.RefusedError as error:
        with writing():
            _close_unpaid(batch, batch.confirmed_by, str(error))
    else:
        with writing():
            _open(batch).update(state=State.ACCEPTED, due_at=timezone.now() + FIRST_LOOK)


def _reconcile(batch: BonusBatch) -> None:
    unseen = list(batch.bonuses.filter(paid=False).select_related("submission"))
    seen = [one.pk for one in unseen if _listed(one).count(one.cents) > (one.alike_before or 0)]
    now = timezone.now()
    with writing():
        batch.bonuses.filter(pk__in=seen, committed=True).update(paid=True)
        if len(seen) < len(unseen):
            waited = now - (batch.sent_at or now)
            _open(batch).update(due_at=now + min(FIRST_LOOK + waited, LONGEST_WAIT))
        elif _open(batch).update(state=State.PAID, due_at=None, error=""):
            _record(batch, batch.confirmed_by, "paid bonuses")


def _close_unpaid(batch: BonusBatch, by: str, cause: str) -> None:
    if _open(batch).update(state=State.UNPAID, due_at=None, error=cause):
        batch.bonuses.filter(paid=False).update(committed=False)
        _record(batch, by, "left bonuses unpaid")


def _record(batch: BonusBatch, by: str, action: str) -> None:
    study = batch.recruitment.study
    total = estimates.money(batch.total, money.currency_of(study))
    detail = f"{batch.purpose}: batch {batch.pk}, {total}"
    audit.record(study.project, by=by, action=action, subject=study.name, detail=detail)
