"""Reported images: withheld from everyone, or only queued, until a researcher decides."""

from collections import defaultdict

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from corpus import collections
from corpus.models import Face, Image, Report
from corpus.moderation import visibility
from corpus.moderation.visibility import Visibility
from foundation.db.transactions import writing
from foundation.models import Project


def report_face(face_id: int, *, reporter: str, reason: str, withhold: bool = True) -> None:
    """The whole photograph is withheld, in every collection of the project that holds it."""
    with writing():
        face = Face.with_wholes.select_related("image__collection").get(pk=face_id)
        report = Report(face=face, reporter=reporter, reason=reason)
        if face.image.visibility == Visibility.REMOVED:
            report.decision, report.decided_at = Report.Decision.REMOVED, report.reported_at
        elif withhold:
            visibility.set_visibility(face.image, Visibility.WITHHELD)
        report.save()


def decide(report: Report, *, restore: bool, by: str) -> None:
    """Decides every report of the same image. A decision can be changed; nothing is deleted."""
    image = report.face.image
    with writing():
        Report.objects.filter(face__image__in=visibility.find_copies(image)).update(
            decision=Report.Decision.RESTORED if restore else Report.Decision.REMOVED,
            decided_by=by,
            decided_at=timezone.now(),
        )
        visibility.set_visibility(image, Visibility.VISIBLE if restore else Visibility.REMOVED)
        _log(image, "put back" if restore else "removed", by)


def decide_all(reports: QuerySet[Report], *, restore: bool, by: str) -> int:
    """Returns the number of images. Each has its own transaction, so coders are not held up."""
    one_per_image = _group_by_image(reports)
    for first, *_ in one_per_image:
        decide(first, restore=restore, by=by)
    return len(one_per_image)


def dismiss(reports: QuerySet[Report], *, by: str) -> tuple[int, int]:
    """Dismiss pending reports without deciding on their images.

    Returns how many, and how many of the images stay withheld for another report.
    """
    dismissed = still_withheld = 0
    for image_reports in _group_by_image(reports.filter(decision="")):
        image = image_reports[0].face.image
        pending = Report.objects.filter(face__image__in=visibility.find_copies(image), decision="")
        with writing():
            changed = pending.filter(pk__in=[report.pk for report in image_reports]).update(
                decision=Report.Decision.DISMISSED, decided_by=by, decided_at=timezone.now()
            )
            if not changed:
                continue
            dismissed += changed
            if visibility.find_copies(image).filter(visibility=Visibility.WITHHELD).exists():
                if pending.exists():
                    still_withheld += 1
                else:
                    visibility.set_visibility(image, Visibility.VISIBLE)
            _log(image, "dismissed a report", by)
    return dismissed, still_withheld


def filter_by_projects(reports: QuerySet[Report], projects: QuerySet[Project]) -> QuerySet[Report]:
    # As a join, SQLite would reach the few reports by way of every face.
    in_project = Face.with_wholes.filter(pk=OuterRef("face"), collection__project__in=projects)
    return reports.filter(Exists(in_project))


def _group_by_image(reports: QuerySet[Report]) -> list[list[Report]]:
    groups = defaultdict(list)
    for report in reports.select_related("face__image__collection__project").order_by("pk"):
        image = report.face.image
        groups[image.collection.project_id, image.sha256].append(report)
    return list(groups.values())


def _log(image: Image, action: str, by: str) -> None:
    collections.log(image.collection, by, action, f"The reported image {image.sha256[:12]}")
