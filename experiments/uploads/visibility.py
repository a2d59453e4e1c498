"""Hide and remove uploads, following the rules of `corpus.moderation`."""

import hashlib
import io
from collections.abc import Iterable
from functools import partial
from typing import Any

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import BooleanField, Exists, ExpressionWrapper, OuterRef, Q, QuerySet

from corpus import signals as corpus_signals
from corpus.models import Image
from corpus.moderation import visibility
from corpus.signals import UploadInfo
from crowd import signals
from crowd.models import Person, Study
from experiments import responses, seats
from experiments.models import Upload
from experiments.protocol import MAX_UPLOAD_MB, NO_TRIAL
from experiments.uploads import conversion
from foundation import jobs
from foundation.batches import batched
from foundation.db.transactions import writing
from foundation.models import Project

HASHES_PER_QUERY = 500
ACCEPTED = Q(
    left_out=False, participant__person__excluded=False, participant__person__returned=""
) & ~Q(participant__person__attention=Person.Attention.FAILED)
"""The researcher has not left it out, and its participant's work may count."""


def visible_uploads(study: Study) -> QuerySet[Upload]:
    """The uploads that are not hidden."""
    images = visibility.project_images(study.project_id).filter(visibility__in=visibility.REPORTED)
    uploads = Upload.objects.filter(ACCEPTED, participant__experiment=study.pk, confirmed=True)
    for form in ("sha256", "original_sha256"):
        uploads = uploads.filter(~Exists(images.filter(sha256=OuterRef(form))))
    return uploads


def is_visible_to_uploader(upload: Upload) -> bool:
    """The uploader sees it during its trial, even if it is hidden from everyone else."""
    person = upload.participant.person
    try:
        is_current = upload.trial in (NO_TRIAL, responses.get_current_step(person).scheduled.trial)
    except responses.StalePageError:
        is_current = False
    return is_current or visible_uploads(person.study).filter(pk=upload.pk).exists()


def find_by_hashes(project_id: int, hashes: set[str]) -> QuerySet[Upload]:
    """The project's uploads that have one of these hashes, as they are stored or as they came."""
    ours = Person.objects.filter(pk=OuterRef("participant"), study__project=project_id)
    return Upload.objects.filter(Q(sha256__in=hashes) | Q(original_sha256__in=hashes), Exists(ours))


def find_uploads(project_id: int, hashes: set[str]) -> list[UploadInfo]:
    uploads = find_by_hashes(project_id, hashes).annotate(
        accepted=ExpressionWrapper(ACCEPTED, BooleanField())
    )
    return [UploadInfo(*row) for row in uploads.order_by().values_list(*UploadInfo._fields)]


def update_copies(study: Study, hashes: Iterable[str]) -> None:
    """Call it in the transaction that leaves these uploads out, or restores them."""
    for batch in batched(hashes, HASHES_PER_QUERY):
        visibility.sync_with_uploads(study.project_id, set(batch))


def on_standing_changed(person: Person, **signal: Any) -> None:
    own = Upload.objects.filter(participant=person.pk)
    update_copies(person.study, own.values_list("sha256", flat=True))


def on_visibility_changed(image_ids: list[int], **signal: Any) -> None:
    images = Image.objects.filter(pk__in=image_ids)
    for project_id, sha256 in set(images.values_list("collection__project", "sha256")):
        holders = find_by_hashes(project_id, {sha256}).values("participant__experiment")
        for study in Study.objects.filter(pk__in=holders):
            seats.record_change(study.pk)
            signals.outdated.send(Study, study=study)


@jobs.job("settle-left-out", "Hiding copies of left-out uploads", jobs.Owner("study_id", Study))
def announce_hidden_copies(study_id: int) -> None:
    """Remove from their studies the copies that a migration hid, since it cannot send signals."""
    images = visibility.project_images(Study.objects.get(pk=study_id).project_id)
    uploads = Upload.objects.filter(participant__experiment=study_id).values("sha256")
    hidden = images.filter(sha256__in=uploads, visibility=Image.Visibility.LEFT_OUT)
    with writing():
        image_ids = list(hidden.values_list("pk", flat=True))
        corpus_signals.visibility_changed.send(Image, image_ids=image_ids)


def hash_as_uploaded(content: bytes, limit_mb: int = MAX_UPLOAD_MB) -> str | None:
    """The SHA-256 that this file has once a participant has uploaded it."""
    try:
        return hashlib.sha256(conversion.convert(io.BytesIO(content), limit_mb).jpeg).hexdigest()
    except conversion.UnusableImageError:
        return None


def hash_as_pasted(content: bytes) -> str | None:
    """A clipboard holds every pixel, whereas a large JPEG file is decoded at a reduced scale."""
    from foundation.files import imaging

    try:
        decoded = imaging.decode(content, max_pixels=imaging.MAX_PIXELS_PER_REQUEST)
    except imaging.BadImageError:
        return None
    if max(decoded.width, decoded.height) <= conversion.MAX_SIDE:
        return None
    decoded.pixels.save(clipboard := io.BytesIO(), "PNG", compress_level=0)
    return hash_as_uploaded(clipboard.getvalue(), limit_mb=clipboard.tell() // 10**6 + 1)


def on_taking_down(project: Project, hashes: set[str], **signal: Any) -> set[int]:
    """The participant's answers stay."""
    uploads = find_by_hashes(project.pk, hashes)
    study_ids = set(uploads.values_list("participant__experiment", flat=True))
    for stored_name in uploads.values_list("stored_name", flat=True):
        transaction.on_commit(partial(default_storage.delete, stored_name), robust=True)
    uploads.delete()
    for study_id in study_ids:
        seats.record_change(study_id)
    return study_ids
