"""Copy submissions from Prolific, and free the work of those who gave theirs up."""

from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Count, QuerySet
from django.utils import timezone

from crowd import submissions
from crowd.models import Person, Study
from crowd.recruiters.prolific import client, recruitments
from crowd.recruiters.prolific.models import Recruitment, Submission
from foundation import jobs
from foundation.db import writing
from foundation.errors import UserError

JOB_KIND = "prolific-sync"
WHILE_LIVE = timedelta(seconds=30)
OTHERWISE = timedelta(minutes=10)
RETURNED = {
    Submission.RETURNED: Person.Returned.RETURNED,
    Submission.TIMED_OUT: Person.Returned.TIMED_OUT,
}
SYNCED_FIELDS = ["person_id", "status", "code", "return_requested"]


def submissions_of(study: Study) -> QuerySet[Submission]:
    everyone = Submission.objects.filter(recruitment__study=study)
    return everyone.select_related("person", "recruitment").order_by("pk")


def counts(recruitment: Recruitment) -> dict[str, int]:
    by_status = recruitment.submissions.values_list("status").annotate(Count("pk"))
    return dict(by_status.order_by("status"))


def without_submission(study: Study) -> QuerySet[Person]:
    """Those whom no sync has found, though one of each recruitment began after they came."""
    times = study.recruitments.exclude(status=Recruitment.DRAFT).values_list("synced_at", flat=True)
    if not times or not all(times):
        return Person.objects.none()
    people = study.people.filter(simulated=False, arrived_at__lt=min(filter(None, times)))
    return people.filter(submissions=None).exclude(number=None).exclude(submission_id="")


def finder(study: Study) -> Callable[[str], Submission]:
    """Finds a submission by its id, its participant's id or their pseudonym."""
    named: dict[str, Submission] = {}
    for one in submissions_of(study):
        named[one.prolific_id.casefold()] = one
        if person := one.person:
            for name in filter(None, [person.pseudonym, person.recruiter_id.casefold()]):
                if name not in named or person.submission_id == one.prolific_id:
                    named[name] = one

    def find(name: str) -> Submission:
        if name.casefold() not in named:
            raise UserError(
                f"'{study.name}' has no submission for '{name}'. Give a name such as p0001, or a "
                "participant's or a submission's id. If it is new, sync first."
            )
        return named[name.casefold()]

    return find


def queue_due() -> None:
    """A chore."""
    if not client.has_token():
        return
    now = timezone.now()
    for pk in list(Recruitment.objects.filter(sync_due_at__lte=now).values_list("pk", flat=True)):
        with writing():
            Recruitment.objects.filter(pk=pk).update(sync_due_at=now + WHILE_LIVE)
            jobs.enqueue(JOB_KIND, str(pk), recruitment=pk)


def run_job(recruitment: int) -> None:
    if found := Recruitment.objects.filter(pk=recruitment).first():
        sync(found)


def sync_study(study: Study) -> None:
    """One recruitment that fails does not keep the others from their turn."""
    errors = []
    for recruitment in study.recruitments.all():
        try:
            sync(recruitment)
        except UserError as error:
            errors.append(error)
    if errors:
        raise errors[0]


def sync(recruitment: Recruitment) -> None:
    began, stored = timezone.now(), Recruitment.objects.filter(pk=recruitment.pk)
    try:
        recruitments.refresh(recruitment)
        if not recruitment.is_draft:
            for page in client.pages("/submissions/", study=recruitment.prolific_id):
                _take_in(recruitment, page)
    except UserError as error:
        with writing():
            stored.update(sync_error=str(error), sync_due_at=timezone.now() + WHILE_LIVE)
        raise
    with writing():
        stored.update(synced_at=began, sync_error="", sync_due_at=_next_sync(recruitment))


def _next_sync(recruitment: Recruitment) -> datetime | None:
    at_work = recruitment.submissions.filter(status__in=Submission.AT_WORK).exists()
    over = (Recruitment.DRAFT, Recruitment.PAUSED, Recruitment.COMPLETED, Submission.AWAITING)
    if at_work or recruitment.status not in over:
        return timezone.now() + WHILE_LIVE
    if (recruitment.status, recruitment.study.state) == (Recruitment.COMPLETED, Study.State.CLOSED):
        return None
    return timezone.now() + OTHERWISE


def _take_in(recruitment: Recruitment, page: list[dict[str, Any]]) -> None:
    people, ids = recruitment.study.people, [row["id"] for row in page]
    participants = [row["participant_id"] for row in page]
    here = people.exclude(recruiter_id="").filter(recruiter_id__in=participants)
    by_participant = {person.recruiter_id: person for person in here}
    withdrawn = {
        one.submission_id: one for one in people.filter(submission_id__in=ids, withdrawn=True)
    }
    known = Submission.objects.in_bulk(ids, field_name="prolific_id")
    changed = []
    for row in page:
        person = by_participant.get(row["participant_id"]) or withdrawn.get(row["id"])
        old = known.get(row["id"])
        new = Submission(
            recruitment=recruitment,
            prolific_id=row["id"],
            person_id=person.pk if person else (old.person_id if old else None),
            status=row["status"],
            code=(row.get("study_code") or "")[:100],
            return_requested=bool(row.get("return_requested")),
        )
        if not old or any(getattr(old, name) != getattr(new, name) for name in SYNCED_FIELDS):
            changed.append(new)
        if person:
            _follow(person, new)
    if changed:
        with writing():
            Submission.objects.bulk_create(
                changed,
                update_conflicts=True,
                update_fields=SYNCED_FIELDS,
                unique_fields=["prolific_id"],
            )


def _follow(person: Person, submission: Submission) -> None:
    if submission.status == "UNKNOWN" or person.returned == RETURNED.get(submission.status, ""):
        return
    if not is_current(person, submission):
        return
    with writing():
        person.refresh_from_db()  # They may just have come back through a top-up.
        if not is_current(person, submission):
            return
        if submission.status in RETURNED:
            submissions.mark_returned(person, timed_out=submission.status == Submission.TIMED_OUT)
        else:
            submissions.mark_back(person)


def is_current(person: Person, submission: Submission) -> bool:
    """Whether their work here was done under this submission."""
    return person.submission_id in ("", submission.prolific_id)
