"""One account per person and study, across all their submissions. Amounts are in cents.

An account is computed from the submissions and bonuses, so it cannot disagree with them. Code that
pays for the task reads the account, and calls `claim_task_payment`, in the transaction that records
the payment.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from django.db import IntegrityError
from django.db.models import Q

from crowd import recruiters
from crowd.models import Person, Study
from crowd.payments.models import PaidTask
from crowd.recruiters.base import Outcome
from crowd.recruiters.prolific.models import Bonus, Submission
from foundation.db.transactions import writing
from foundation.errors import UserError

MAX_SUBMISSIONS_PER_LOOKUP = 300
"""Above this number, all the study's submissions are read."""
COMPLETED_OUTCOMES = (Outcome.FINISHED, Outcome.FAILED_CHECK)
"""After a withdrawal, these are the only evidence that someone finished."""


class Payment(NamedTuple):
    title: str
    for_task: int
    extra: int
    done: bool
    """Prolific lists it. Until then it is pending, and still prevents a second payment."""

    @property
    def cents(self) -> int:
        return self.for_task + self.extra


@dataclass(eq=False)
class Account:
    key: str
    no_work_codes: Collection[str]
    submissions: list[Submission] = field(default_factory=list)
    bonuses: list[Bonus] = field(default_factory=list)
    """Those that are confirmed, and not known to be unpaid."""

    @property
    def person(self) -> Person | None:
        return next(filter(None, (submission.person for submission in self.submissions)), None)

    @property
    def name(self) -> str:
        return (self.person.pseudonym if self.person else "") or self.submissions[0].prolific_id

    @property
    def reward(self) -> int:
        """The lowest, since otherwise a top-up with a higher reward would reopen a paid task."""
        return min(submission.recruitment.reward for submission in self.submissions)

    @cached_property
    def payments(self) -> list[Payment]:
        return [payment for payment in self._payments() if payment.cents]

    def _payments(self) -> Iterator[Payment]:
        for submission in self.submissions:
            if submission.status in Submission.PAID:
                done = submission.status != Submission.APPROVAL_SENT
                yield Payment("Approval", submission.recruitment.reward, 0, done)
            for_task = min(submission.site_task_pay, submission.site_bonuses, self.reward)
            extra = submission.site_bonuses - for_task
            yield Payment("Bonus paid on Prolific", for_task, extra, True)
        for bonus in self.bonuses:
            for_task = min(bonus.cents, self.reward) if bonus.for_task else 0
            title = f"Bonus “{bonus.batch.purpose}”"
            yield Payment(title, for_task, bonus.cents - for_task, bonus.paid)

    @property
    def task_pay(self) -> int:
        """Paid or pending."""
        return sum(payment.for_task for payment in self.payments)

    @property
    def is_settled(self) -> bool:
        return self.task_pay >= self.reward

    @property
    def owed(self) -> int:
        """To those who finished or await review, unless they returned it or were rejected."""
        earned = list(filter(self._earns, self.submissions))
        return (
            earned[-1].recruitment.reward - self.task_pay if earned and not self.is_settled else 0
        )

    @property
    def overpaid(self) -> int:
        highest = max(submission.recruitment.reward for submission in self.submissions)
        return max(0, self.task_pay - highest)

    @property
    def reviewable(self) -> list[Submission]:
        """Those that await approval, or soon will. Prolific pays them unless it is told not to."""
        open_to_pay = (Submission.AWAITING, *Submission.AT_WORK)
        return [
            submission
            for submission in self.submissions
            if submission.status in open_to_pay and submission.code not in self.no_work_codes
        ]

    def _earns(self, submission: Submission) -> bool:
        if submission.status == Submission.AWAITING:
            return submission.code not in self.no_work_codes
        person = submission.person
        return (
            submission.status in (Submission.TIMED_OUT, *Submission.AT_WORK)
            and person is not None
            and person.worked_under(submission.prolific_id)
            and bool(person.finished_at or person.last_outcome in COMPLETED_OUTCOMES)
        )


def list_accounts(study: Study) -> list[Account]:
    return _read_accounts(study, Q())


def find_accounts(study: Study, submissions: Collection[Submission]) -> dict[int, Account]:
    """Their accounts as stored at this moment, by the id of each submission in them."""
    wanted = Q()
    if len(submissions) <= MAX_SUBMISSIONS_PER_LOOKUP:
        these = Submission.objects.filter(pk__in=[submission.pk for submission in submissions])
        hashes = these.exclude(participant_hash="").values("participant_hash")
        wanted = Q(pk__in=these) | Q(person__in=these.values("person"))
        wanted |= Q(participant_hash__in=hashes)
    accounts = _read_accounts(study, wanted)
    return {submission.pk: account for account in accounts for submission in account.submissions}


def _read_accounts(study: Study, wanted: Q) -> list[Account]:
    submissions = Submission.objects.filter(wanted, recruitment__study=study)
    given = defaultdict(list)
    committed = Bonus.objects.filter(submission__in=submissions, committed=True)
    for bonus in committed.select_related("batch").order_by("pk"):
        given[bonus.submission_id].append(bonus)
    codes, found = recruiters.get_codes(study), dict[str, Account]()
    for submission in submissions.select_related("person", "recruitment").order_by("pk"):
        key = submission.account_key
        account = found.setdefault(key, Account(key, (codes.no_consent, codes.no_work)))
        account.submissions.append(submission)
        account.bonuses += given[submission.pk]
    return list(found.values())


def claim_task_payment(study: Study, accounts: Iterable[Account]) -> None:
    """For a payment that completes their pay for the task. A constraint prevents a second."""
    try:
        with writing():
            PaidTask.objects.bulk_create(PaidTask(study=study, account=a.key) for a in accounts)
    except IntegrityError:
        raise UserError("Some of them are paid for this task already. Nothing was spent.") from None


def update_claims(study: Study, submissions: Collection[Submission]) -> None:
    """After a payment to them has failed, or one was found that was made on Prolific."""
    accounts = set(find_accounts(study, submissions).values())
    unpaid = [account.key for account in accounts if not account.is_settled]
    PaidTask.objects.filter(study=study, account__in=unpaid).delete()
    paid = [
        PaidTask(study=study, account=account.key) for account in accounts if account.is_settled
    ]
    PaidTask.objects.bulk_create(paid, ignore_conflicts=True)
