"""Reported images: withheld from everyone at once, until a researcher decides."""

from django.db.models import QuerySet
from django.utils import timezone

from corpus import hooks
from corpus.models import Face, Image, Report
from foundation import audit
from foundation.db import writing


def report_face(face_id: int, *, reporter: str, reason: str) -> None:
    """The whole photograph is withheld, in every collection of the project that holds it."""
    with writing():
        face = Face.with_wholes.select_related("image__collection").get(pk=face_id)
        report = Report(face=face, reporter=reporter, reason=reason)
        if face.image.visibility == Image.Visibility.REMOVED:
            report.decision, report.decided_at = Report.Decision.REMOVED, report.reported_at
        else:
            _set_visibility(face.image, Image.Visibility.WITHHELD)
        report.save()


def decide(report: Report, *, restore: bool, by: str) -> None:
    """Settles every report of the same image. A decision can be changed; nothing is deleted."""
    image = report.face.image
    with writing():
        Report.objects.filter(face__image__in=_copies(image)).update(
            decision=Report.Decision.RESTORED if restore else Report.Decision.REMOVED,
            decided_by=by,
            decided_at=timezone.now(),
        )
        _set_visibility(image, Image.Visibility.VISIBLE if restore else Image.Visibility.REMOVED)
        audit.record(
            image.collection.project,
            by=by,
            action="put back" if restore else "removed",
            subject=image.collection.name,
            detail=f"The reported image {image.sha256[:12]}",
        )


def _copies(image: Image) -> QuerySet[Image]:
    return Image.objects.filter(
        sha256=image.sha256, collection__project=image.collection.project_id
    )


def _set_visibility(image: Image, visibility: str) -> None:
    image_ids = list(_copies(image).values_list("pk", flat=True))
    Image.objects.filter(pk__in=image_ids).update(visibility=visibility)
    hooks.visibility_changed.send(Image, image_ids=image_ids)
