"""Send confirmed bonuses. Prolific pays again if asked again, so a batch is asked for once.

A batch is committed as `unknown` before its pay call. Nothing leads from there back to a call:
what happened is learnt from the bonuses that Prolific lists on each submission.
"""

from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from crowd.models import Study
from crowd.payments import accounts
from crowd.recruiters.prolific import bonuses, client, money, submission_updates
from crowd.recruiters.prolific.models import Bonus, BonusBatch, Submission
from crowd.studies import cost_estimates
from foundation import jobs
from foundation.accounts import audit_log, spending
from foundation.db.transactions import writing
from foundation.errors import UserError

FIRST_LOOK = timedelta(seconds=10)
LONGEST_WAIT = timedelta(hours=1)
RETRY_DELAY = timedelta(minutes=1)
RELEASE_AFTER = timedelta(days=1)

State = BonusBatch.State


@jobs.periodic
def queue_due() -> None:
    """One batch at a time, since Prolific answers concurrent payments with 429."""
    if not client.has_token() or jobs.unfinished().filter(kind=advance_batch.kind).exists():
        return
    if batch := BonusBatch.objects.filter(due_at__lte=timezone.now()).order_by("due_at").first():
        advance_batch.enqueue("next", batch=batch.pk)


@jobs.job(
    "prolific-bonus",
    "Paying bonuses",
    jobs.Owner("batch", BonusBatch, via="recruitment__study"),
    is_urgent=True,
    permission=lambda _, by: spending.require(by),
)
def advance_batch(batch: int) -> None:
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
    spending.require(by)
    if not can_release(batch):
        raise UserError(
            "Only a batch that has been unsettled for a day can be released, "
            "since Prolific pays some time after it is asked."
        )
    _reconcile(batch)
    with writing():
        _close_unpaid(batch, by, "Released: Prolific did not list every bonus after a day.")


def dismiss(batch: BonusBatch, *, by: str) -> None:
    """Its unpaid bonuses stop asking for attention."""
    with writing():
        unpaid = BonusBatch.objects.filter(pk=batch.pk, state=State.UNPAID, dismissed=False)
        if unpaid.update(dismissed=True):
            _record(batch, by, "dismissed unpaid bonuses")


def _open(batch: BonusBatch) -> QuerySet[BonusBatch]:
    return BonusBatch.objects.filter(pk=batch.pk, state__in=BonusBatch.OPEN)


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


def _would_pay_twice(study: Study, everyone: list[Bonus]) -> bool:
    """Their accounts, which hold these bonuses, may have changed since they were confirmed."""
    for_task = [one for one in everyone if one.for_task]
    found = accounts.by_submission(study, [one.submission for one in for_task])
    return any(
        found[b.submission_id].overpaid or found[b.submission_id].reviewable for b in for_task
    )


def _send(batch: BonusBatch) -> None:
    study, everyone = batch.recruitment.study, list(batch.bonuses.select_related("submission"))
    submissions = [one.submission for one in everyone]
    found = accounts.by_submission(study, submissions)
    theirs = {one for submission in submissions for one in found[submission.pk].submissions}
    listed, late = submission_updates.fetch(study, theirs), []
    for bonus in everyone:
        bonus.alike_before = listed[bonus.submission_id].count(bonus.cents)
        late += _paid_after_all(bonus, listed[bonus.submission_id])
    with writing():
        waiting = BonusBatch.objects.filter(pk=batch.pk, state=State.CONFIRMED)
        if late and waiting.exists():
            cause = "An earlier try did pay some of these. Confirm the bonus again for the rest."
            _close_unpaid(batch, batch.confirmed_by, cause)
            Bonus.objects.filter(pk__in=late).update(committed=True, paid=True)
            for one in submissions:
                submission_updates.store_bonuses(study, one, listed[one.pk])
        elif _would_pay_twice(study, everyone) and waiting.exists():
            cause = (
                "Some were paid, or came up for review, meanwhile. Confirm it again for the rest."
            )
            _close_unpaid(batch, batch.confirmed_by, cause)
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
    listed = submission_updates.fetch(batch.recruitment.study, (one.submission for one in unseen))
    seen = [one.pk for one in unseen if one.is_among(listed[one.submission_id])]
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
        submissions = list(Submission.objects.filter(bonuses__batch=batch))
        accounts.update_claims(batch.recruitment.study, submissions)
        _record(batch, by, "left bonuses unpaid")


def _record(batch: BonusBatch, by: str, action: str) -> None:
    study = batch.recruitment.study
    total = cost_estimates.money(batch.total, money.currency_of(study))
    detail = f"{batch.purpose}: batch {batch.pk}, {total}"
    audit_log.record(study.project, by=by, action=action, subject=study.name, detail=detail)
