"""Approve submissions. Prolific approves asynchronously, so a later sync logs the result."""

from collections import Counter
from collections.abc import Sequence
from datetime import timedelta

from django.utils import timezone

from crowd.models import Study
from crowd.payments import accounts
from crowd.payments.money import Quote, currency_of, format_money
from crowd.recruiters.prolific import client, submission_review, submission_sync, submission_updates
from crowd.recruiters.prolific.models import Recruitment, Submission
from foundation.accounts import spending
from foundation.batches import batched
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.wording import count

APPROVALS_PER_CALL = 1000
SYNC_DELAY = timedelta(seconds=10)


def quote(study: Study, names: Sequence[str] = ()) -> Quote:
    return _quote(study, *_select_submissions(study, names))


def _select_submissions(study: Study, names: Sequence[str]) -> tuple[list[Submission], int]:
    """Those named, or else all whom the policy says to pay; and how many others await review."""
    if names:
        return _find_named(study, names), 0
    everyone = submission_sync.list_submissions(study)
    awaiting = list(everyone.filter(status=Submission.AWAITING))
    advice = submission_review.advise(study, awaiting)
    if not (chosen := [submission for submission in awaiting if advice[submission.pk].is_for_bulk]):
        more = f" {len(awaiting):,} must be decided one by one." if awaiting else ""
        if sent := everyone.filter(status=Submission.APPROVAL_SENT).count():
            more += f" Prolific has been asked for {count(sent, 'approval')} already."
        raise UserError(f"No submission is ready to be approved in bulk.{more}")
    return chosen, len(awaiting) - len(chosen)


def _find_named(study: Study, names: Sequence[str]) -> list[Submission]:
    chosen = list(dict.fromkeys(map(submission_sync.create_finder(study), names)))
    advice, seen = submission_review.advise(study, chosen), set()
    for submission in chosen:
        submission_review.require_awaiting(submission)
        if not advice[submission.pk].may_approve:
            raise UserError(f"{submission.name} cannot be approved. {advice[submission.pk].reason}")
        if submission.account_key in seen:
            raise UserError(f"Two of these submissions belong to {submission.name}. Approve one.")
        seen.add(submission.account_key)
    return chosen


def _quote(study: Study, chosen: list[Submission], held: int) -> Quote:
    currency = currency_of(study)
    rewards = Counter(submission.recruitment.reward for submission in chosen)
    lines = [
        f"{count(number, 'reward')} of {format_money(reward, currency)}"
        for reward, number in rewards.items()
    ]
    lines.append("Prolific set this aside, with its fees, when the places were published")
    if held:
        lines.append(f"Left for you to decide one by one: {held:,}")
    idle = sum(not submission.person or not submission.person.number for submission in chosen)
    warnings = [f"There is no work here from {idle:,} of them."] if idle else []
    found = accounts.find_accounts(study, chosen)
    if before := sum(found[submission.pk].task_pay for submission in chosen):
        warnings.append(
            f"This comes on top of {format_money(before, currency)} that they received as "
            "a bonus, since Prolific approves only the whole reward."
        )
    total = sum(submission.recruitment.reward for submission in chosen)
    action = f"Approve {count(len(chosen), 'submission')}"
    return Quote(action, total, currency, lines, warnings)


def approve(study: Study, names: Sequence[str] = (), *, confirmed: int, by: str) -> int:
    spending.require(by)
    _fetch_other_payments(study, _select_submissions(study, names)[0])
    with writing():  # Before the call, so that a second click finds nobody left to approve.
        chosen, held = _select_submissions(study, names)
        _quote(study, chosen, held).require(confirmed)
        found, now = accounts.find_accounts(study, chosen), timezone.now()
        accounts.claim_task_payment(study, (found[submission.pk] for submission in chosen))
        parts = list(batched(chosen, APPROVALS_PER_CALL))
        for part in parts:
            Submission.objects.filter(pk__in=[submission.pk for submission in part]).update(
                status=Submission.APPROVAL_SENT, approval_asked_at=now, approval_asked_by=by
            )
        submission_updates.record_in_audit_log(study, by, "asked for approvals", chosen)
        recruitments = Recruitment.objects.filter(
            pk__in={submission.recruitment_id for submission in chosen}
        )
        recruitments.update(sync_due_at=now + SYNC_DELAY)
    for at, part in enumerate(parts):
        body = {"submission_ids": [submission.prolific_id for submission in part]}
        try:
            client.call("POST", "/submissions/bulk-approve/", body)
        except UserError:
            # Asking again is harmless. If this call did take effect, a sync finds that out.
            for unsent in parts[at:]:
                _revert_approvals(study, unsent, by)
            raise
    return len(chosen)


def _fetch_other_payments(study: Study, chosen: list[Submission]) -> None:
    """Someone who timed out may have been paid on Prolific's site since the last sync."""
    found = accounts.find_accounts(study, chosen)
    doubtful = [
        submission
        for account in {found[submission.pk] for submission in chosen}
        for submission in account.submissions
        if submission.was_given_up or len(account.submissions) > 1
    ]
    submission_updates.fetch_bonuses(study, doubtful)


def _revert_approvals(study: Study, part: list[Submission], by: str) -> None:
    with writing():
        sent = Submission.objects.filter(
            pk__in=[submission.pk for submission in part], status=Submission.APPROVAL_SENT
        )
        if sent.update(status=Submission.AWAITING):
            accounts.update_claims(study, part)
            submission_updates.record_in_audit_log(
                study, by, "got no confirmation of approvals", part
            )
