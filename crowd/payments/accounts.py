"""One account for each person in a study, across all their submissions. Amounts are in cents.

It is read from the submissions and bonuses themselves, so it cannot disagree with them. Whatever
pays for the task reads it, and calls `claim`, in the transaction that records the payment.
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

MAX_LOOKED_UP = 300
"""For more submissions than this, the study's are all read."""
AT_THE_END = (Outcome.FINISHED, Outcome.FAILED_CHECK)
"""What a withdrawal leaves in place of the time at which someone finished."""


class Payment(NamedTuple):
    title: str
    for_task: int
    extra: int
    done: bool
    """Prolific shows it. Until then it is on its way, and counts against paying again."""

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
        return next((one.person for one in self.submissions if one.person), None)

    @property
    def name(self) -> str:
        return (self.person.pseudonym if self.person else "") or self.submissions[0].prolific_id

    @property
    def reward(self) -> int:
        """The lowest, or a top-up with better pay would reopen a task that is paid."""
        return min(one.recruitment.reward for one in self.submissions)

    @cached_property
    def payments(self) -> list[Payment]:
        return [one for one in self._payments() if one.cents]

    def _payments(self) -> Iterator[Payment]:
        for one in self.submissions:
            if one.status in Submission.PAID:
                done = one.status != Submission.APPROVAL_SENT
                yield Payment("Approval", one.recruitment.reward, 0, done)
            for_task = min(one.site_task_pay, one.site_bonuses, self.reward)
            yield Payment("Bonus paid on Prolific", for_task, one.site_bonuses - for_task, True)
        for bonus in self.bonuses:
            for_task = min(bonus.cents, self.reward) if bonus.for_task else 0
            title = f"Bonus “{bonus.batch.purpose}”"
            yield Payment(title, for_task, bonus.cents - for_task, bonus.paid)

    @property
    def task_pay(self) -> int:
        """Paid, or on its way."""
        return sum(one.for_task for one in self.payments)

    @property
    def is_settled(self) -> bool:
        return self.task_pay >= self.reward

    @property
    def owed(self) -> int:
        """To those who finished or await review, unless they returned it or were rejected."""
        earned = [one.recruitment.reward for one in self.submissions if self._earns(one)]
        return earned[-1] - self.task_pay if earned and not self.is_settled else 0

    @property
    def overpaid(self) -> int:
        return max(0, self.task_pay - max(one.recruitment.reward for one in self.submissions))

    @property
    def reviewable(self) -> list[Submission]:
        """Those that await approval, or soon will. Prolific pays them unless it is told not to."""
        open_to_pay = (Submission.AWAITING, *Submission.AT_WORK)
        return [
            one
            for one in self.submissions
            if one.status in open_to_pay and one.code not in self.no_work_codes
        ]

    def _earns(self, submission: Submission) -> bool:
        if submission.status == Submission.AWAITING:
            return submission.code not in self.no_work_codes
        person = submission.person
        return (
            submission.status in (Submission.TIMED_OUT, *Submission.AT_WORK)
            and person is not None
            and person.worked_under(submission.prolific_id)
            and bool(person.finished_at or person.last_outcome in AT_THE_END)
        )


def of_study(study: Study) -> list[Account]:
    return _read(study, Q())


def by_submission(study: Study, submissions: Collection[Submission]) -> dict[int, Account]:
    """Their accounts as stored at this moment, by the id of each submission in them."""
    wanted = Q()
    if len(submissions) <= MAX_LOOKED_UP:
        these = Submission.objects.filter(pk__in=[one.pk for one in submissions])
        hashes = these.exclude(participant_hash="").values("participant_hash")
        wanted = Q(pk__in=these) | Q(person__in=these.values("person"))
        wanted |= Q(participant_hash__in=hashes)
    return {one.pk: account for account in _read(study, wanted) for one in account.submissions}


def _read(study: Study, wanted: Q) -> list[Account]:
    submissions = Submission.objects.filter(wanted, recruitment__study=study)
    given = defaultdict(list)
    committed = Bonus.objects.filter(submission__in=submissions, committed=True)
    for bonus in committed.select_related("batch").order_by("pk"):
        given[bonus.submission_id].append(bonus)
    codes, found = recruiters.codes(study), dict[str, Account]()
    for one in submissions.select_related("person", "recruitment").order_by("pk"):
        key = one.account_key
        account = found.setdefault(key, Account(key, (codes.no_consent, codes.no_work)))
        account.submissions.append(one)
        account.bonuses += given[one.pk]
    return list(found.values())


def claim(study: Study, accounts: Iterable[Account]) -> None:
    """For a payment that completes their pay for the task. The database refuses a second."""
    try:
        with writing():
            PaidTask.objects.bulk_create(PaidTask(study=study, account=a.key) for a in accounts)
    except IntegrityError:
        raise UserError("Some of them are paid for this task already. Nothing was spent.") from None


def update_claims(study: Study, submissions: Collection[Submission]) -> None:
    """After a payment to them has failed, or one was found that was made on Prolific."""
    accounts = set(by_submission(study, submissions).values())
    unpaid = [one.key for one in accounts if not one.is_settled]
    PaidTask.objects.filter(study=study, account__in=unpaid).delete()
    paid = [PaidTask(study=study, account=one.key) for one in accounts if one.is_settled]
    PaidTask.objects.bulk_create(paid, ignore_conflicts=True)
