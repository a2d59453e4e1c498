"""Approve submissions, or refuse them where Prolific's policy allows."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from crowd import estimates, pay_policy, recruiters
from crowd.models import CheckAnswer, Study
from crowd.recruiters.prolific import client, money, syncing
from crowd.recruiters.prolific.models import Recruitment, Submission
from foundation import audit
from foundation.batches import batched
from foundation.db import writing
from foundation.errors import UserError
from foundation.wording import count

APPROVALS_A_CALL = 1000
SHORTEST_REJECTION = 100
LOOK_AGAIN = timedelta(seconds=10)
PAID_BEFORE = "They were paid for an earlier submission, which may have been the same work."


class Advice(NamedTuple):
    reason: str
    may_ask_return: bool = False
    may_reject: bool = False
    paid_before: bool = False

    @property
    def is_for_bulk(self) -> bool:
        return not (self.may_ask_return or self.paid_before)


def advise(study: Study, submissions: Sequence[Submission]) -> dict[int, Advice]:
    """What the policy allows, by submission."""
    verdicts = pay_policy.verdicts(study, {one.person for one in submissions if one.person})
    codes = recruiters.codes(study)
    no_work = (codes.no_consent, codes.no_work)
    advice, paid = {}, _paid_before(study)
    for one in submissions:
        given = _advice(one, verdicts.get(one.person_id or 0), one.code in no_work)
        if one.person_id in paid:
            given = given._replace(reason=f"{PAID_BEFORE} {given.reason}", paid_before=True)
        advice[one.pk] = given
    return advice


def in_doubt(study: Study, submissions: QuerySet[Submission]) -> QuerySet[Submission]:
    """Without the many whom `advise` is sure to pass: they finished, and got no check wrong."""
    wrong = CheckAnswer.objects.filter(person=OuterRef("person"), correct=False)
    finished = Q(person__finished_at__isnull=False, person__submission_id=F("prolific_id"))
    return submissions.filter(
        Q(person=None) | ~finished | Exists(wrong) | Q(person__in=_paid_before(study))
    )


def _paid_before(study: Study) -> set[int]:
    """The ids of people who await review, and got a reward or a bonus for another submission."""
    made_good = Q(status__in=Submission.GIVEN_UP, bonuses__committed=True)
    paid = Submission.objects.filter(Q(status__in=Submission.PAID) | made_good)
    awaiting = paid.filter(person__study=study, person__submissions__status=Submission.AWAITING)
    return set(awaiting.values_list("person", flat=True))


def _advice(submission: Submission, verdict: pay_policy.Verdict | None, idle: bool) -> Advice:
    person, give_back = submission.person, "so ask them to return the submission."
    if person and not syncing.is_current(person, submission):
        return Advice(f"Do not reject: they took part under another submission, {give_back}", True)
    if person and verdict:
        if verdict.may_refuse:
            return Advice(verdict.reason, may_ask_return=True, may_reject=True)
        if verdict.worked or not idle:
            return Advice(verdict.reason, verdict.may_ask_to_return)
    if idle:
        return Advice(f"Do not reject: their code says that they did no work, {give_back}", True)
    return Advice("Pay them: there is no record of them, which an outage of this server can cause.")


def _to_approve(study: Study, names: Sequence[str]) -> tuple[list[Submission], int]:
    """Those named, or else all whom the policy says to pay; and how many others await review."""
    if names:
        chosen = list(dict.fromkeys(map(syncing.finder(study), names)))
        for submission in chosen:
            _require_awaiting(submission)
        return chosen, 0
    awaiting = list(syncing.submissions_of(study).filter(status=Submission.AWAITING))
    advice = advise(study, awaiting)
    if not (chosen := [one for one in awaiting if advice[one.pk].is_for_bulk]):
        held = f" {len(awaiting):,} must be decided one by one." if awaiting else ""
        raise UserError(f"No submission is ready to be approved in bulk.{held}")
    return chosen, len(awaiting) - len(chosen)


def quote_approval(study: Study, names: Sequence[str] = ()) -> money.Quote:
    return _quote(study, *_to_approve(study, names))


def _quote(study: Study, chosen: list[Submission], held: int) -> money.Quote:
    currency, by_reward = money.currency_of(study), defaultdict[int, int](int)
    for one in chosen:
        by_reward[one.recruitment.reward] += 1
    lines = [
        f"{count(number, 'reward')} of {estimates.money(reward, currency)}"
        for reward, number in by_reward.items()
    ]
    lines.append("Prolific set this aside, with its fees, when the places were published")
    if held:
        lines.append(f"Left for you to decide one by one: {held:,}")
    idle = sum(not one.person or not one.person.number for one in chosen)
    warnings = [f"There is no work here from {idle:,} of them."] if idle else []
    total = sum(one.recruitment.reward for one in chosen)
    action = f"Approve {count(len(chosen), 'submission')}"
    return money.Quote(action, total, currency, lines, warnings)


def approve(study: Study, names: Sequence[str] = (), *, confirmed: int, by: str) -> int:
    chosen, held = _to_approve(study, names)
    _quote(study, chosen, held).require(confirmed)
    for part in batched(chosen, APPROVALS_A_CALL):
        ids = [one.prolific_id for one in part]
        detail = f"{count(len(part), 'submission')}, {_quote(study, part, 0).shown_total}"
        try:
            client.call("POST", "/submissions/bulk-approve/", {"submission_ids": ids})
        except client.NoAnswerError:
            _record(study, by, "asked for approvals, with no answer", detail)
            raise
        with writing():
            awaiting = Submission.objects.filter(prolific_id__in=ids, status=Submission.AWAITING)
            if awaiting.update(status=Submission.APPROVAL_SENT):
                _record(study, by, "approved submissions", detail)
            recruitments = Recruitment.objects.filter(pk__in={one.recruitment_id for one in part})
            recruitments.update(sync_due_at=timezone.now() + LOOK_AGAIN)
    return len(chosen)


def request_return(submission: Submission, reason: str, *, by: str) -> None:
    study = submission.recruitment.study
    _require_awaiting(submission)
    if not (advice := advise(study, [submission])[submission.pk]).may_ask_return:
        raise UserError(f"The policy gives no ground to ask for a return. {advice.reason}")
    if not reason.strip():
        raise UserError("Tell the participant why you ask them to return it.")
    body = {"request_return_reasons": [reason.strip()]}
    client.call_once("POST", f"/submissions/{submission.prolific_id}/request-return/", body)
    with writing():
        Submission.objects.filter(pk=submission.pk).update(return_requested=True)
        _record(study, by, "requested a return", _pseudonym(submission))


def reject(submission: Submission, message: str, *, by: str) -> None:
    study, message = submission.recruitment.study, message.strip()
    _require_awaiting(submission)
    if not (advice := advise(study, [submission])[submission.pk]).may_reject:
        raise UserError(f"The policy gives no ground to reject. {advice.reason}")
    if len(message) < SHORTEST_REJECTION:
        raise UserError(
            f"Prolific needs a message of at least {SHORTEST_REJECTION} characters for the "
            f"participant. Yours has {len(message)}."
        )
    body = {"action": "REJECT", "message": message, "rejection_category": "FAILED_CHECK"}
    client.call("POST", f"/submissions/{submission.prolific_id}/transition/", body)
    with writing():
        Submission.objects.filter(pk=submission.pk).update(status=Submission.REJECTED)
        _record(study, by, "rejected a submission", _pseudonym(submission))


def _require_awaiting(submission: Submission) -> None:
    if submission.status != Submission.AWAITING:
        raise UserError(f"{submission.name} is {submission.status.lower()}, not awaiting review.")


def _pseudonym(submission: Submission) -> str:
    return submission.person.pseudonym if submission.person else ""


def _record(study: Study, by: str, action: str, detail: str) -> None:
    audit.record(study.project, by=by, action=action, subject=study.name, detail=detail)
