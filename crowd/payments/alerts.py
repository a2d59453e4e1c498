"""Payments that went wrong, or will unless a researcher acts."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from crowd.models import Study
from crowd.payments import accounts
from crowd.recruiters.prolific.models import Bonus, BonusBatch, Submission
from foundation.wording import count

MAX_BONUS_DELAY = timedelta(minutes=10)
State = BonusBatch.State


class Alert(NamedTuple):
    study: Study
    badge: str
    text: str


def find_alerts(studies: list[Study]) -> list[Alert]:
    """A study with no problem adds no query."""
    studies = [study for study in studies if study.document.recruiting.recruiter == "prolific"]
    if not studies:
        return []
    return [*_approval_alerts(studies), *_bonus_alerts(studies), *_double_payment_alerts(studies)]


def _group_by_study(
    studies: list[Study], submissions: QuerySet[Submission]
) -> Iterator[tuple[Study, list[Submission]]]:
    known = {study.pk: study for study in studies}
    found = submissions.filter(recruitment__study__in=studies).select_related("recruitment")
    ordered = found.order_by("recruitment__study")
    for pk, matches in groupby(ordered, attrgetter("recruitment.study_id")):
        yield known[pk], list(matches)


def _approval_alerts(studies: list[Study]) -> Iterator[Alert]:
    late = Q(approval_asked_at__lt=timezone.now() - Submission.APPROVAL_TAKES)
    late |= Q(approval_asked_at__lt=F("recruitment__synced_at"))
    late |= Q(approval_asked_at__isnull=False, status=Submission.AWAITING)
    for study, matches in _group_by_study(studies, Submission.objects.filter(late)):
        text = f"Prolific has not carried out {count(len(matches), 'requested approval')}."
        yield Alert(study, "not approved", text)


def _bonus_alerts(studies: list[Study]) -> Iterator[Alert]:
    unsettled = Q(state=State.UNKNOWN) | (Q(state__in=BonusBatch.OPEN) & ~Q(error=""))
    long_ago = timezone.now() - MAX_BONUS_DELAY
    unsettled |= Q(state=State.ACCEPTED, sent_at__lt=long_ago)
    unsettled |= Q(state=State.CONFIRMED, due_at__lt=long_ago)
    batches = BonusBatch.objects.filter(
        unsettled | Q(state=State.UNPAID, dismissed=False), recruitment__study__in=studies
    )
    for batch in batches.select_related("recruitment__study").order_by("pk"):
        study, name = batch.recruitment.study, f"The bonus “{batch.purpose}”"
        if batch.state != State.UNPAID:
            text = f"{name} is not settled: {batch.get_state_display()}. {batch.error}"
            yield Alert(study, "unsettled", text.strip())
        elif missed := count_missed(batch):
            text = f"{name} was not paid to {count(missed, 'person', 'people')}. {batch.error}"
            yield Alert(study, "not paid", text)


def count_missed(batch: BonusBatch) -> int:
    """Those whom the batch did not pay, and who have not had that pay in another way since."""
    missed = list(batch.bonuses.filter(paid=False).select_related("submission"))
    found = accounts.find_accounts(batch.recruitment.study, [bonus.submission for bonus in missed])

    def was_paid_since(bonus: Bonus) -> bool:
        account = found[bonus.submission_id]
        return (bonus.for_task and account.is_settled) or any(
            other.purpose_key == bonus.purpose_key
            or (bonus.for_task and other.for_task and other.pk > bonus.pk)
            for other in account.bonuses
        )

    return sum(not was_paid_since(bonus) for bonus in missed)


def filter_possibly_paid(submissions: QuerySet[Submission]) -> QuerySet[Submission]:
    """A cheap filter that drops submissions whose account certainly contains nothing else."""
    others = Submission.objects.exclude(pk=OuterRef("pk"))
    same_id = others.filter(participant_hash=OuterRef("participant_hash"))
    task_bonuses = Bonus.objects.filter(submission=OuterRef("pk"), for_task=True, committed=True)
    return submissions.filter(
        # Outside the subquery, or each row without a hash would be compared with all others.
        (~Q(participant_hash="") & Exists(same_id))
        | Exists(others.filter(person=OuterRef("person")))
        | Exists(task_bonuses)
        | Q(site_task_pay__gt=0)
    )


def _double_payment_alerts(studies: list[Study]) -> Iterator[Alert]:
    awaiting = Submission.objects.filter(status=Submission.AWAITING, return_requested=False)
    for study, matches in _group_by_study(studies, filter_possibly_paid(awaiting)):
        found = accounts.find_accounts(study, matches)
        if paid := sum(found[submission.pk].is_settled for submission in matches):
            text = (
                f"Awaiting review, though paid for the task already: {paid:,}. "
                "Prolific pays them again after 21 days, unless they return the submission."
            )
            yield Alert(study, "paid already", text)
