"""Store what Prolific shows of submissions: their status, and the bonuses that it lists."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from django.utils import timezone

from crowd.models import Study
from crowd.payments import accounts
from crowd.payments.money import currency_of, format_money
from crowd.recruiters.prolific import client
from crowd.recruiters.prolific.models import Submission
from crowd.studies.lifecycle import log_event
from foundation.db.transactions import writing
from foundation.wording import count

RemoteFields = Mapping[str, Mapping[str, Any]]
"""Values of a submission's fields, by its id on Prolific."""

APPROVED, NOT_APPROVED = "approved submissions", "found approvals not carried out"
APPROVED_ON_PROLIFIC = "found approvals made on Prolific"


def store(study: Study, seen: RemoteFields) -> None:
    if not _find_changes(seen):  # True for most pages, which then take no write lock.
        return
    with writing():
        changed, events = [], defaultdict[tuple[str, str], list[Submission]](list)
        for submission, changes in _find_changes(seen):
            was = submission.status
            for name, value in changes.items():
                setattr(submission, name, value)
            if event := _approval_event(submission, was):
                events[event].append(submission)
            if submission.status not in (Submission.AWAITING, Submission.APPROVAL_SENT):
                submission.approval_asked_at = None
            submission.was_given_up |= submission.status in Submission.UNPAID
            submission.save()
            if submission.person_id and {"person_id", "participant_hash"} & changes.keys():
                # An account must not split while only some of its rows have been synced.
                older = Submission.objects.filter(person=submission.person_id, participant_hash="")
                older.update(participant_hash=submission.participant_hash)
            changed.append(submission)
        accounts.update_claims(study, changed)
        for (by, action), affected in events.items():
            record_in_audit_log(study, by, action, affected)


def _find_changes(seen: RemoteFields) -> list[tuple[Submission, dict[str, Any]]]:
    known = Submission.objects.in_bulk(list(seen), field_name="prolific_id")
    found = []
    for prolific_id, fields in seen.items():
        submission = known.get(prolific_id) or Submission(prolific_id=prolific_id)
        values = {**fields, "status": _resolve_status(submission, fields["status"])}
        if changes := {
            name: new for name, new in values.items() if getattr(submission, name) != new
        }:
            found.append((submission, changes))
    return found


def _resolve_status(stored: Submission, shown: str) -> str:
    """A page that was fetched before an approval must not undo it."""
    if shown not in (Submission.AWAITING, "UNKNOWN") or stored.status not in Submission.PAID:
        return shown
    asked = stored.approval_asked_at
    overdue = asked and asked < timezone.now() - Submission.APPROVAL_TAKES
    return shown if overdue and shown == Submission.AWAITING else stored.status


def _approval_event(submission: Submission, was: str) -> tuple[str, str] | None:
    """Who did what, if the new status settles an approval."""
    asked = submission.approval_asked_at is not None
    by = (submission.approval_asked_by if asked else "") or "Prolific"
    if submission.status in Submission.SHOWN_PAID:
        if was not in Submission.SHOWN_PAID:
            return by, APPROVED if asked and submission.approval_asked_by else APPROVED_ON_PROLIFIC
    elif was == Submission.APPROVAL_SENT != submission.status:
        return by, NOT_APPROVED
    return None


def record_in_audit_log(study: Study, by: str, action: str, submissions: list[Submission]) -> None:
    total = sum(submission.recruitment.reward for submission in submissions)
    shown = format_money(total, currency_of(study))
    detail = f"{count(len(submissions), 'submission')}, {shown}"
    log_event(study, by, action, detail)


def fetch_bonuses(study: Study, submissions: Iterable[Submission]) -> dict[int, list[int]]:
    """One call per submission, since a page of them omits bonuses. Returns them in cents."""
    listed = {}
    for submission in submissions:
        shown = client.call("GET", f"/submissions/{submission.prolific_id}/")
        listed[submission.pk] = [round(cents) for cents in shown.get("bonus_payments") or []]
        with writing():
            store(study, {submission.prolific_id: {"status": shown["status"]}})
            store_bonuses(study, submission, listed[submission.pk])
    return listed


def store_bonuses(study: Study, submission: Submission, listed: list[int]) -> None:
    """Those that were not sent from here were paid on Prolific's site."""
    submission.refresh_from_db()
    ours = sum(
        bonus.cents
        for bonus in submission.bonuses.filter(committed=True)
        if bonus.paid or bonus.is_among(listed)
    )
    before, submission.site_bonuses = submission.site_bonuses, max(0, sum(listed) - ours)
    if submission.was_given_up and submission.status not in Submission.SHOWN_PAID:
        submission.site_task_pay = submission.site_bonuses
    submission.bonuses_read_at = timezone.now()
    submission.save(update_fields=["site_bonuses", "site_task_pay", "bonuses_read_at"])
    if submission.site_bonuses != before:
        accounts.update_claims(study, [submission])
