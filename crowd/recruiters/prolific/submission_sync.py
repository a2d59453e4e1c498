"""Copy submissions from Prolific, and release the work of returned or timed-out ones."""

from collections import defaultdict
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Count, F, QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac

from crowd.models import Person, Study
from crowd.participants import submissions
from crowd.participants.ids import id_key
from crowd.recruiters.prolific import client, recruitments, submission_updates
from crowd.recruiters.prolific.models import Recruitment, Submission
from foundation import jobs
from foundation.accounts import spending
from foundation.db.transactions import writing
from foundation.errors import UserError

ACTIVE_INTERVAL = timedelta(seconds=30)
IDLE_INTERVAL = timedelta(minutes=10)
RETURNED = {
    Submission.RETURNED: Person.Returned.RETURNED,
    Submission.TIMED_OUT: Person.Returned.TIMED_OUT,
}
BONUS_READS_PER_SYNC = 10
"""For approved submissions, and again for unpaid ones. Each read takes one call."""


def list_submissions(study: Study) -> QuerySet[Submission]:
    everyone = Submission.objects.filter(recruitment__study=study)
    return everyone.select_related("person", "recruitment").order_by("pk")


def count_statuses(recruitment: Recruitment) -> dict[str, int]:
    by_status = recruitment.submissions.values_list("status").annotate(Count("pk"))
    return dict(by_status.order_by("status"))


def find_people_without_submission(study: Study) -> QuerySet[Person]:
    """People without a submission, although every recruitment was synced after they arrived."""
    times = study.recruitments.exclude(status=Recruitment.DRAFT).values_list("synced_at", flat=True)
    if not times or not all(times):
        return Person.objects.none()
    people = study.people.filter(simulated=False, arrived_at__lt=min(filter(None, times)))
    return people.filter(submissions=None).exclude(number=None).exclude(submission_id="")


def create_finder(study: Study) -> Callable[[str], Submission]:
    """Finds a submission by its id, its participant's id or their pseudonym."""
    named: dict[str, Submission] = {}
    for submission in list_submissions(study):
        named[id_key(submission.prolific_id)] = submission
        if person := submission.person:
            is_current = id_key(person.submission_id) == id_key(submission.prolific_id)
            for name in filter(None, [person.pseudonym, id_key(person.recruiter_id)]):
                if name not in named or is_current:
                    named[name] = submission

    def find(name: str) -> Submission:
        if id_key(name) not in named:
            raise UserError(
                f"'{study.name}' has no submission for '{name}'. Give a name such as p0001, or a "
                "participant's or a submission's id. If it is new, sync first."
            )
        return named[id_key(name)]

    return find


@jobs.periodic
def enqueue_due_syncs() -> None:
    if not client.has_token():
        return
    now = timezone.now()
    for pk in list(Recruitment.objects.filter(sync_due_at__lte=now).values_list("pk", flat=True)):
        with writing():
            Recruitment.objects.filter(pk=pk).update(sync_due_at=now + ACTIVE_INTERVAL)
            sync_recruitment.enqueue(pk, recruitment=pk)


@jobs.job(
    "prolific-sync",
    "Syncing with Prolific",
    jobs.Owner("recruitment", Recruitment, via="study"),
    is_urgent=True,
    permission=lambda _, by: spending.require(by),
)
def sync_recruitment(recruitment: int) -> None:
    if found := Recruitment.objects.filter(pk=recruitment).first():
        sync(found, bonuses_max_age=IDLE_INTERVAL)


def sync_study(study: Study) -> None:
    """If one recruitment fails, the others are still synced."""
    errors = []
    for recruitment in study.recruitments.all():
        try:
            sync(recruitment)
        except UserError as error:
            errors.append(error)
    if errors:
        raise errors[0]


def sync(recruitment: Recruitment, bonuses_max_age: timedelta = timedelta()) -> None:
    began, stored = timezone.now(), Recruitment.objects.filter(pk=recruitment.pk)
    try:
        recruitments.refresh(recruitment)
        if not recruitment.is_draft:
            for page in client.fetch_pages("/submissions/", study=recruitment.prolific_id):
                _store_page(recruitment, page)
            _read_bonuses(recruitment, began - bonuses_max_age)
    except UserError as error:
        with writing():
            stored.update(sync_error=str(error), sync_due_at=timezone.now() + ACTIVE_INTERVAL)
        raise
    with writing():
        stored.update(synced_at=began, sync_error="", sync_due_at=_next_sync(recruitment))


def _read_bonuses(recruitment: Recruitment, stale: datetime) -> None:
    """Find bonuses that were paid on Prolific's site, reading the submissions in rotation."""
    due = recruitment.submissions.exclude(bonuses_read_at__gt=stale)
    due = due.order_by(F("bonuses_read_at").asc(nulls_first=True), "pk")
    for statuses in (Submission.UNPAID, Submission.SHOWN_PAID):
        for submission in due.filter(status__in=statuses)[:BONUS_READS_PER_SYNC]:
            try:
                submission_updates.fetch_bonuses(recruitment.study, [submission])
            except client.RefusedError as error:
                if error.status != 404:
                    raise
                with writing():  # Otherwise it would stay first, and fail every sync.
                    Submission.objects.filter(pk=submission.pk).update(
                        bonuses_read_at=timezone.now()
                    )


def _next_sync(recruitment: Recruitment) -> datetime | None:
    changing = (*Submission.AT_WORK, Submission.APPROVAL_SENT)
    at_work = recruitment.submissions.filter(status__in=changing).exists()
    over = (Recruitment.DRAFT, Recruitment.PAUSED, Recruitment.COMPLETED, Submission.AWAITING)
    if at_work or recruitment.status not in over:
        return timezone.now() + ACTIVE_INTERVAL
    if (recruitment.status, recruitment.study.state) == (Recruitment.COMPLETED, Study.State.CLOSED):
        return None
    return timezone.now() + IDLE_INTERVAL


def _store_page(recruitment: Recruitment, page: list[dict[str, Any]]) -> None:
    people, by_participant = recruitment.study.people, defaultdict(list)
    for record in people.filter(id_key__in=[id_key(row["participant_id"]) for row in page]):
        by_participant[record.id_key].append(record)
    gone = people.filter(submission_key__in=[id_key(row["id"]) for row in page], withdrawn=True)
    withdrawn = {record.submission_key: record for record in gone}
    seen = {}
    for row in page:
        seen[row["id"]] = {
            "recruitment_id": recruitment.pk,
            "participant_hash": _participant_hash(recruitment.study, row["participant_id"]),
            "status": row["status"],
            "code": (row.get("study_code") or "")[:100],
            "return_requested": bool(row.get("return_requested")),
        }
        # One id can have several records, since 0.1.0 stored one per spelling.
        theirs = by_participant[id_key(row["participant_id"])]
        came = [record for record in theirs if record.has_come_with(row["id"])] or theirs
        if person := came[0] if came else withdrawn.get(id_key(row["id"])):
            seen[row["id"]]["person_id"] = person.pk
            _apply_status(person, row["id"], row["status"])
    submission_updates.store(recruitment.study, seen)


def _participant_hash(study: Study, participant: str) -> str:
    same = id_key(participant)
    return salted_hmac(f"account:{study.token}", same, algorithm="sha256").hexdigest()


def _apply_status(person: Person, submission_id: str, status: str) -> None:
    if status == "UNKNOWN" or person.returned == RETURNED.get(status, ""):
        return
    if not person.worked_under(submission_id):
        return
    with writing():
        person.refresh_from_db()  # They may just have come back through a top-up.
        if not person.worked_under(submission_id):
            return
        if status in RETURNED:
            submissions.mark_returned(person, timed_out=status == Submission.TIMED_OUT)
        else:
            submissions.mark_reinstated(person)
