"""Coders' reports of images, and the limits on how many withhold an image before review."""

from django.db.models import Count, Q, QuerySet

from annotation.assignment import ledger
from corpus.models import Report
from corpus.moderation import reports
from crowd.models import Person, number_in
from crowd.participants import browsers
from foundation.db.transactions import writing
from foundation.tables.statuses import FaceState
from foundation.wording import count

MAX_REASON = 1000
MAX_PER_PERSON, MAX_PER_BROWSER = 3, 6
"""Reports that withhold an image at once. One that led to a removal is not counted."""
MIN_WITHHELD_LIMIT = 10
"""Reports stop withholding once half of a study's faces are withheld, and at least this many."""
WITHDREW = "a coder who withdrew"


def reporter_name(person: Person) -> str:
    """The key to a person's reports, since a study with people can never be renamed."""
    return f"{person.pseudonym} in {person.study.name}"


def reports_by(person: Person) -> QuerySet[Report]:
    return Report.objects.filter(reporter=reporter_name(person))


def report(person: Person, face_id: int, reason: str) -> None:
    """Once for each face, so that nobody can withhold again what a researcher has restored."""
    with writing():
        if not reports_by(person).filter(face=face_id).exists():
            reports.report_face(
                face_id,
                reporter=reporter_name(person),
                reason=reason.strip()[:MAX_REASON],
                withhold=_may_withhold(person),
            )


def _may_withhold(person: Person) -> bool:
    if person.excluded or person.returned:
        return False
    own = reporter_name(person)
    sharers = browsers.find_sharers(person).exclude(number=None).select_related("study")
    made = Report.objects.filter(reporter__in=[own, *map(reporter_name, sharers)])
    counts = _count_by_reporter(made.exclude(decision=Report.Decision.REMOVED))
    in_browser = sum(min(number, MAX_PER_PERSON) for number in counts.values())
    if counts.get(own, 0) >= MAX_PER_PERSON or in_browser >= MAX_PER_BROWSER:
        return False
    # Whoever clears their cookies is someone new, so the study needs a limit of its own.
    faces = ledger.face_counts(person.study_id)
    return faces.get(FaceState.WITHHELD, 0) < max(MIN_WITHHELD_LIMIT, sum(faces.values()) / 2)


def _count_by_reporter(chosen: QuerySet[Report]) -> dict[str, int]:
    return dict(chosen.values_list("reporter").annotate(Count("pk")))


def dismiss(person: Person, *, by: str) -> str:
    """Dismiss all their reports that await review, and return a message for the researcher."""
    dismissed, still_withheld = reports.dismiss(reports_by(person), by=by)
    if not dismissed:
        return f"No report by {person.pseudonym} awaits review."
    message = f"Dismissed {count(dismissed, 'report')} by {person.pseudonym}."
    if still_withheld:
        message += f" Still withheld after someone else's report: {count(still_withheld, 'image')}."
    return message


def anonymise(person: Person) -> None:
    """The pictures stay as they are until someone reviews them."""
    reports_by(person).update(reporter=WITHDREW, reason="")


def distrusted(people: QuerySet[Person]) -> list[tuple[Person, str, int]]:
    """Coders who are excluded or failed the check, with their name and number of open reports."""
    counts = _count_by_reporter(Report.objects.filter(decision=""))
    found = people.filter(
        Q(excluded=True) | Q(attention=Person.Attention.FAILED),
        number__in={number_in(name.partition(" ")[0]) for name in counts} - {None},
    )
    found = found.select_related("study").order_by("study", "number")
    return [
        (coder, name, counts[name]) for coder in found if (name := reporter_name(coder)) in counts
    ]
