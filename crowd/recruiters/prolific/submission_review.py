"""What may be done with a submission, and refusing one where Prolific's policy allows."""

from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from crowd.models import CheckAnswer, Study
from crowd.payments import accounts, alerts, pay_policy
from crowd.payments.money import currency_of, format_money
from crowd.recruiters.prolific import client, locks, submission_updates
from crowd.recruiters.prolific.models import Submission
from crowd.studies.lifecycle import log_event
from foundation.accounts import spending
from foundation.db.transactions import writing
from foundation.errors import UserError

MIN_REJECTION_LENGTH = 100


class Advice(NamedTuple):
    reason: str
    may_ask_return: bool = False
    may_reject: bool = False
    may_approve: bool = True
    partly_paid: bool = False

    @property
    def is_for_bulk(self) -> bool:
        return self.may_approve and not (self.may_ask_return or self.partly_paid)


def advise(study: Study, submissions: Sequence[Submission]) -> dict[int, Advice]:
    """What the policy and their accounts allow, by submission."""
    people = {submission.person for submission in submissions if submission.person}
    verdicts = pay_policy.get_verdicts(study, people)
    found, advice = accounts.find_accounts(study, submissions), {}
    for submission in submissions:
        account, verdict = found[submission.pk], verdicts.get(submission.person_id or 0)
        given = _advise_by_policy(submission, verdict, submission.code in account.no_work_codes)
        advice[submission.pk] = _adjust_for_account(given, submission, account, currency_of(study))
    return advice


def filter_doubtful(submissions: QuerySet[Submission]) -> QuerySet[Submission]:
    """A cheap filter that drops those who finished with no wrong check, whom `advise` passes."""
    wrong = CheckAnswer.objects.filter(person=OuterRef("person"), correct=False)
    finished = Q(person__finished_at__isnull=False, person__submission_id=F("prolific_id"))
    return submissions.filter(
        Q(person=None)
        | ~finished
        | Exists(wrong)
        | Q(pk__in=alerts.filter_possibly_paid(submissions))
    )


def _adjust_for_account(
    given: Advice, submission: Submission, account: accounts.Account, currency: str
) -> Advice:
    paid = f"They have received {format_money(account.task_pay, currency)} for this task"
    others = [other for other in account.submissions if other != submission]
    if account.is_settled:
        reason = f"{paid} already, so ask them to return the submission."
        return Advice(reason, True, given.may_reject, may_approve=False)
    if any(other.approval_asked_at for other in others):
        reason = "Prolific was asked to approve another submission of theirs. Approve that one."
        return Advice(reason, True, given.may_reject, may_approve=False)
    # Of two that await review, pay the one under which they worked, or else the first.
    awaiting = [other for other in account.reviewable if other.status == Submission.AWAITING]
    first = min(awaiting, key=lambda other: not _has_the_work(other), default=submission)
    if first != submission and not given.may_ask_return:
        return Advice("Another of their submissions awaits review. Have this one returned.", True)
    if account.task_pay:
        return given._replace(reason=f"{paid} as a bonus. {given.reason}", partly_paid=True)
    return given


def _has_the_work(submission: Submission) -> bool:
    return submission.person is not None and submission.person.worked_under(submission.prolific_id)


def _advise_by_policy(
    submission: Submission, verdict: pay_policy.Verdict | None, idle: bool
) -> Advice:
    person, ask_return = submission.person, "so ask them to return the submission."
    if person and not person.worked_under(submission.prolific_id):
        return Advice(f"Do not reject: they took part under another submission, {ask_return}", True)
    if person and verdict:
        if verdict.may_refuse:
            return Advice(verdict.reason, may_ask_return=True, may_reject=True)
        if verdict.worked or not idle:
            return Advice(verdict.reason, verdict.may_ask_to_return)
    if idle:
        return Advice(f"Do not reject: their code says that they did no work, {ask_return}", True)
    return Advice("Pay them: there is no record of them, which an outage of this server can cause.")


def request_return(submission: Submission, reason: str, *, by: str) -> None:
    spending.require(by)
    with locks.lock_study(study := submission.recruitment.study):
        if not (advice := _fresh_advice(submission)).may_ask_return:
            raise UserError(f"The policy gives no grounds to ask for a return. {advice.reason}")
        if submission.return_requested:
            raise UserError(f"{submission.name} has been asked for a return already.")
        if not reason.strip():
            raise UserError("Tell the participant why you ask them to return it.")
        body = {"request_return_reasons": [reason.strip()]}
        client.call_once("POST", f"/submissions/{submission.prolific_id}/request-return/", body)
        with writing():
            Submission.objects.filter(pk=submission.pk).update(return_requested=True)
            log_event(study, by, "requested a return", _pseudonym(submission))


def reject(submission: Submission, message: str, *, by: str) -> None:
    spending.require(by)
    study, message = submission.recruitment.study, message.strip()
    with locks.lock_study(study):
        if not (advice := _fresh_advice(submission)).may_reject:
            raise UserError(f"The policy gives no grounds to reject. {advice.reason}")
        if len(message) < MIN_REJECTION_LENGTH:
            raise UserError(
                f"Prolific needs a message of at least {MIN_REJECTION_LENGTH} characters for the "
                f"participant. Yours has {len(message)}."
            )
        body = {"action": "REJECT", "message": message, "rejection_category": "FAILED_CHECK"}
        client.call("POST", f"/submissions/{submission.prolific_id}/transition/", body)
        rejected = {submission.prolific_id: {"status": Submission.REJECTED}}
        with writing():
            submission_updates.store(study, rejected)
            log_event(study, by, "rejected a submission", _pseudonym(submission))


def _fresh_advice(submission: Submission) -> Advice:
    submission.refresh_from_db()
    require_awaiting(submission)
    return advise(submission.recruitment.study, [submission])[submission.pk]


def require_awaiting(submission: Submission) -> None:
    if submission.status == Submission.APPROVAL_SENT:
        raise UserError(f"Prolific has been asked to approve {submission.name} already.")
    if submission.status != Submission.AWAITING:
        raise UserError(f"{submission.name} is {submission.status.lower()}, not awaiting review.")


def _pseudonym(submission: Submission) -> str:
    return submission.person.pseudonym if submission.person else ""
