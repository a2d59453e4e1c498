"""Erase a participant's images, wherever they have gone."""

from contextlib import suppress
from functools import partial

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet

from corpus.models import Image, ImageOccurrence
from corpus.moderation import visibility
from corpus.moderation.erasure import erase_images
from crowd import signals
from crowd.models import Person, Study
from experiments import seats
from experiments.models import Experiment, Participant, Upload
from foundation import jobs
from foundation.db.transactions import writing
from foundation.files import erasure_log

SOURCE = "uploads"
"""The `source` of the image occurrences that are uploads."""


def folder_of(person_id: int) -> str:
    return f"uploads/{person_id}"


def erase_uploads(participant: Participant) -> None:
    """Call inside a transaction."""
    _erase(participant, participant.uploads.all())


def erase_replaced(upload: Upload) -> None:
    """One that was changed after its step was answered. Call inside a transaction."""
    participant, name = upload.participant, upload.stored_name.rpartition("/")[2]
    _erase(participant, participant.uploads.filter(pk=upload.pk), name)
    seats.record_change(participant.experiment_id)
    signals.outdated.send(Study, study=participant.person.study)
    erasure_log.record(erasure_log.UPLOAD, stored_name=upload.stored_name)


def _erase(participant: Participant, uploads: QuerySet[Upload], name: str = "") -> None:
    """With a `name`, that is the only file to go from their folder."""
    sent = {upload.file: upload.sha256 for upload in uploads.filter(sent=True)}
    # While the uploads still tie each copy to its original, which inherits its reports.
    if collection_id := participant.experiment.collection_id:
        _remove(find_occurrences(collection_id).filter(file__in=list(sent)))
    uploads.delete()
    visibility.sync_with_uploads(participant.person.study.project_id, set(sent.values()))
    key = f"{participant.pk}/{name}"
    delete_leftover_files.enqueue(key, person_id=participant.pk, sent=[*sent.values()], name=name)
    transaction.on_commit(partial(delete_files, participant.pk, name), robust=True)


@jobs.job(
    "erase-uploads",
    "Erasing withdrawn uploads",
    jobs.Owner("person_id", Person, via="study"),
    is_erasure=True,
)
def delete_leftover_files(person_id: int, sent: list[str], name: str = "") -> None:
    """Delete what a crash may leave: files without rows, and their copies and crops.

    `sent` contains the SHA-256 of each upload that was sent to the coders.
    """
    delete_files(person_id, name)
    for sha256 in sent:
        if not Image.objects.filter(sha256=sha256).exists():
            default_storage.delete(Image(sha256=sha256).stored_name)
            _delete_by_prefix(f"crops/{sha256[:2]}", sha256)


def delete_files(person_id: int, name: str = "") -> None:
    _delete_by_prefix(folder_of(person_id), name)


def _delete_by_prefix(folder: str, prefix: str = "") -> None:
    with suppress(FileNotFoundError):
        for name in default_storage.listdir(folder)[1]:
            if name.startswith(prefix):
                default_storage.delete(f"{folder}/{name}")


def drop_orphans(experiment_id: int) -> None:
    """Remove from the coders' collection every image that is no longer an upload."""
    with writing():
        uploads = Upload.objects.filter(participant__experiment=experiment_id, sent=True)
        known = {upload.file for upload in uploads.select_related("participant__person")}
        occurrences = find_occurrences(Experiment.objects.get(pk=experiment_id).collection_id or 0)
        orphans = [pk for pk, file in occurrences.values_list("pk", "file") if file not in known]
        _remove(occurrences.filter(pk__in=orphans))


def find_occurrences(collection_id: int) -> QuerySet[ImageOccurrence]:
    return ImageOccurrence.objects.filter(image__collection=collection_id, source=SOURCE)


def _remove(occurrences: QuerySet[ImageOccurrence]) -> None:
    """An image that someone else uploaded too stays, as theirs."""
    image_ids = list(occurrences.values_list("image", flat=True))
    occurrences.delete()
    erase_images(
        Image.objects.filter(pk__in=image_ids, occurrences=None).values_list("pk", flat=True)
    )
