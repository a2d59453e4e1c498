"""Send confirmed bonuses. Prolific repeats a payment if asked again, so each is sent once.

A batch is committed as `unknown` before its payment call, and is never sent again from that state.
Its outcome is read from the bonuses that Prolific lists on each submission.
"""

from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from crowd.models import Study
from crowd.payments import accounts
from crowd.payments.money import currency_of, format_money
from crowd.recruiters.prolific import bonuses, client, submission_updates
from crowd.recruiters.prolific.models import Bonus, BonusBatch, Submission
from crowd.studies.lifecycle import log_event
from foundation import jobs
from foundation.accounts import spending
from foundation.db.transactions import writing
from foundation.errors import UserError

FIRST_CHECK_DELAY = timedelta(seconds=10)
MAX_CHECK_DELAY = timedelta(hours=1)
RETRY_DELAY = timedelta(minutes=1)
RELEASE_AFTER = timedelta(days=1)

State = BonusBatch.State


@jobs.periodic
def enqueue_due_batch() -> None:
    """One batch at a time, since Prolific answers concurrent payments with 429."""
    if not client.has_token() or jobs.unfinished_jobs().filter(kind=advance_batch.kind).exists():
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
    for batch in bonuses.list_batches(study).filter(state__in=BonusBatch.OPEN).order_by("pk"):
        advance(batch)


def advance(batch: BonusBatch) -> None:
    """Take a batch's next step. A failure is recorded on the batch, and a retry is scheduled."""
    with writing():
        _if_unsettled(batch).update(due_at=timezone.now() + RETRY_DELAY)
    try:
        if batch.state == State.CONFIRMED:
            _send(batch)
        elif batch.state in BonusBatch.OPEN:
            _reconcile(batch)
    except UserError as error:
        with writing():
            _if_unsettled(batch).update(error=str(error))


def can_release(batch: BonusBatch) -> bool:
    unsettled = batch.state in (State.UNKNOWN, State.ACCEPTED)
    return (
        unsettled and batch.sent_at is not None and batch.sent_at < timezone.now() - RELEASE_AFTER
    )


def release(batch: BonusBatch, *, by: str) -> None:
    """Abandon the bonuses that Prolific still does not list, so that they can be paid again."""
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
    """Stop showing an alert for its unpaid bonuses."""
    with writing():
        unpaid = BonusBatch.objects.filter(pk=batch.pk, state=State.UNPAID, dismissed=False)
        if unpaid.update(dismissed=True):
            _record(batch, by, "dismissed unpaid bonuses")


def _if_unsettled(batch: BonusBatch) -> QuerySet[BonusBatch]:
    return BonusBatch.objects.filter(pk=batch.pk, state__in=BonusBatch.OPEN)


def _find_late_payments(bonus: Bonus, listed: list[int]) -> list[int]:
    """Earlier attempts at this bonus that were considered unpaid, but that Prolific now lists."""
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
    for_task = [bonus for bonus in everyone if bonus.for_task]
    found = accounts.find_accounts(study, [bonus.submission for bonus in for_task])
    return any(
        found[b.submission_id].overpaid or found[b.submission_id].reviewable for b in for_task
    )


def _send(batch: BonusBatch) -> None:
    study, everyone = batch.recruitment.study, list(batch.bonuses.select_related("submission"))
    submissions = [bonus.submission for bonus in everyone]
    found = accounts.find_accounts(study, submissions)
    theirs = {other for submission in submissions for other in found[submission.pk].submissions}
    listed, late = submission_updates.fetch_bonuses(study, theirs), []
    for bonus in everyone:
        bonus.alike_before = listed[bonus.submission_id].count(bonus.cents)
        late += _find_late_payments(bonus, listed[bonus.submission_id])
    with writing():
        waiting = BonusBatch.objects.filter(pk=batch.pk, state=State.CONFIRMED)
        if late and waiting.exists():
            cause = (
                "An earlier attempt did pay some of these. Confirm the bonus again for the rest."
            )
            _close_unpaid(batch, batch.confirmed_by, cause)
            Bonus.objects.filter(pk__in=late).update(committed=True, paid=True)
            for other in submissions:
                submission_updates.store_bonuses(study, other, listed[other.pk])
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
            _if_unsettled(batch).update(
                state=State.ACCEPTED, due_at=timezone.now() + FIRST_CHECK_DELAY
            )


def _reconcile(batch: BonusBatch) -> None:
    unseen = list(batch.bonuses.filter(paid=False).select_related("submission"))
    listed = submission_updates.fetch_bonuses(
        batch.recruitment.study, (bonus.submission for bonus in unseen)
    )
    seen = [bonus.pk for bonus in unseen if bonus.is_among(listed[bonus.submission_id])]
    now = timezone.now()
    with writing():
        batch.bonuses.filter(pk__in=seen, committed=True).update(paid=True)
        if len(seen) < len(unseen):
            waited = now - (batch.sent_at or now)
            _if_unsettled(batch).update(
                due_at=now + min(FIRST_CHECK_DELAY + waited, MAX_CHECK_DELAY)
            )
        elif _if_unsettled(batch).update(state=State.PAID, due_at=None, error=""):
            _record(batch, batch.confirmed_by, "paid bonuses")


def _close_unpaid(batch: BonusBatch, by: str, cause: str) -> None:
    if _if_unsettled(batch).update(state=State.UNPAID, due_at=None, error=cause):
        batch.bonuses.filter(paid=False).update(committed=False)
        submissions = list(Submission.objects.filter(bonuses__batch=batch))
        accounts.update_claims(batch.recruitment.study, submissions)
        _record(batch, by, "left bonuses unpaid")


def _record(batch: BonusBatch, by: str, action: str) -> None:
    study = batch.recruitment.study
    total = format_money(batch.total, currency_of(study))
    detail = f"{batch.purpose}: batch {batch.pk}, {total}"
    log_event(study, by, action, detail)
