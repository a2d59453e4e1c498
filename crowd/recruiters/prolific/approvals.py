"""Approve submissions. Prolific does it some time after it is asked, so a sync logs it as done."""

from collections import Counter
from collections.abc import Sequence
from datetime import timedelta

from django.utils import timezone

from crowd.models import Study
from crowd.payments import accounts
from crowd.recruiters.prolific import (
    client,
    money,
    submission_review,
    submission_sync,
    submission_updates,
)
from crowd.recruiters.prolific.models import Recruitment, Submission
from crowd.studies import cost_estimates
from foundation.accounts import spending
from foundation.batches import batched
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.wording import count

APPROVALS_PER_CALL = 1000
LOOK_AGAIN = timedelta(seconds=10)


def quote(study: Study, names: Sequence[str] = ()) -> money.Quote:
    return _quote(study, *_choose(study, names))


def _choose(study: Study, names: Sequence[str]) -> tuple[list[Submission], int]:
    """Those named, or else all whom the policy says to pay; and how many others await review."""
    if names:
        return _named(study, names), 0
    everyone = submission_sync.submissions_of(study)
    awaiting = list(everyone.filter(status=Submission.AWAITING))
    advice = submission_review.advise(study, awaiting)
    if not (chosen := [one for one in awaiting if advice[one.pk].is_for_bulk]):
        more = f" {len(awaiting):,} must be decided one by one." if awaiting else ""
        if sent := everyone.filter(status=Submission.APPROVAL_SENT).count():
            more += f" Prolific has been asked for {count(sent, 'approval')} already."
        raise UserError(f"No submission is ready to be approved in bulk.{more}")
    return chosen, len(awaiting) - len(chosen)


def _named(study: Study, names: Sequence[str]) -> list[Submission]:
    chosen = list(dict.fromkeys(map(submission_sync.finder(study), names)))
    advice, seen = submission_review.advise(study, chosen), set()
    for one in chosen:
        submission_review.require_awaiting(one)
        if not advice[one.pk].may_approve:
            raise UserError(f"{one.name} cannot be approved. {advice[one.pk].reason}")
        if one.account_key in seen:
            raise UserError(f"Two of these submissions are those of {one.name}. Approve one.")
        seen.add(one.account_key)
    return chosen


def _quote(study: Study, chosen: list[Submission], held: int) -> money.Quote:
    currency = money.currency_of(study)
    lines = [
        f"{count(number, 'reward')} of {cost_estimates.money(reward, currency)}"
        for reward, number in Counter(one.recruitment.reward for one in chosen).items()
    ]
    lines.append("Prolific set this aside, with its fees, when the places were published")
    if held:
        lines.append(f"Left for you to decide one by one: {held:,}")
    idle = sum(not one.person or not one.person.number for one in chosen)
    warnings = [f"There is no work here from {idle:,} of them."] if idle else []
    found = accounts.by_submission(study, chosen)
    if before := sum(found[one.pk].task_pay for one in chosen):
        warnings.append(
            f"This comes on top of {cost_estimates.money(before, currency)} that they had by "
            "a bonus, since Prolific approves only the whole reward."
        )
    total = sum(one.recruitment.reward for one in chosen)
    action = f"Approve {count(len(chosen), 'submission')}"
    return money.Quote(action, total, currency, lines, warnings)


def approve(study: Study, names: Sequence[str] = (), *, confirmed: int, by: str) -> int:
    spending.require(by)
    _look_for_other_pay(study, _choose(study, names)[0])
    with writing():  # Before the call, so that a second click finds nobody left to approve.
        chosen, held = _choose(study, names)
        _quote(study, chosen, held).require(confirmed)
        found, now = accounts.by_submission(study, chosen), timezone.now()
        accounts.claim(study, (found[one.pk] for one in chosen))
        parts = [list(part) for part in batched(chosen, APPROVALS_PER_CALL)]
        for part in parts:
            Submission.objects.filter(pk__in=[one.pk for one in part]).update(
                status=Submission.APPROVAL_SENT, approval_asked_at=now, approval_asked_by=by
            )
        submission_updates.record(study, by, "asked for approvals", chosen)
        recruitments = Recruitment.objects.filter(pk__in={one.recruitment_id for one in chosen})
        recruitments.update(sync_due_at=now + LOOK_AGAIN)
    for at, part in enumerate(parts):
        body = {"submission_ids": [one.prolific_id for one in part]}
        try:
            client.call("POST", "/submissions/bulk-approve/", body)
        except UserError:
            # Asking again is harmless. If this call did take effect, a sync finds that out.
            for unsent in parts[at:]:
                _take_back(study, unsent, by)
            raise
    return len(chosen)


def _look_for_other_pay(study: Study, chosen: list[Submission]) -> None:
    """Whoever timed out may have been made good on Prolific's site since the last sync."""
    found = accounts.by_submission(study, chosen)
    theirs = {one for account in {found[s.pk] for s in chosen} for one in account.submissions}
    submission_updates.fetch(
        study, (one for one in theirs if one.was_given_up or len(found[one.pk].submissions) > 1)
    )


def _take_back(study: Study, part: list[Submission], by: str) -> None:
    with writing():
        sent = Submission.objects.filter(
            pk__in=[one.pk for one in part], status=Submission.APPROVAL_SENT
        )
        if sent.update(status=Submission.AWAITING):
            accounts.update_claims(study, part)
            submission_updates.record(study, by, "got no confirmation of approvals", part)
