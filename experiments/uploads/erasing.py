"""Erase a participant's images, wherever they have gone."""

from contextlib import suppress
from functools import partial

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet

from corpus import visibility
from corpus.erasing import erase_images
from corpus.models import Image, Place
from experiments.models import Experiment, Participant, Upload
from experiments.uploads.keeping import folder_of
from foundation import jobs
from foundation.db import writing

JOB_KIND = "erase-uploads"
SOURCE = "uploads"
"""The source of a collection's places that are uploads."""


def erase_uploads(participant: Participant) -> None:
    """Call inside a transaction."""
    sent = {upload.file: upload.sha256 for upload in participant.uploads.filter(sent=True)}
    # While the uploads still tie each copy to its original, which inherits its reports.
    if collection_id := participant.experiment.collection_id:
        _remove(places_of(collection_id).filter(file__in=list(sent)))
    participant.uploads.all().delete()
    visibility.follow_uploads(participant.person.study.project_id, set(sent.values()))
    jobs.enqueue(JOB_KIND, str(participant.pk), person_id=participant.pk, sent=[*sent.values()])
    transaction.on_commit(partial(delete_files, participant.pk), robust=True)


def run_job(person_id: int, sent: list[str]) -> None:
    """For what a crash leaves: files whose rows are gone, and copies and crops that never had any.

    `sent` holds the SHA-256 of each upload that went to the coders.
    """
    delete_files(person_id)
    for sha256 in sent:
        if not Image.objects.filter(sha256=sha256).exists():
            default_storage.delete(Image(sha256=sha256).stored_name)
            _delete_within(f"crops/{sha256[:2]}", sha256)


def delete_files(person_id: int) -> None:
    _delete_within(folder_of(person_id))


def _delete_within(folder: str, prefix: str = "") -> None:
    with suppress(FileNotFoundError):
        for name in default_storage.listdir(folder)[1]:
            if name.startswith(prefix):
                default_storage.delete(f"{folder}/{name}")


def drop_orphans(experiment_id: int) -> None:
    """Take out of the coders' collection whatever is nobody's upload any more."""
    with writing():
        uploads = Upload.objects.filter(participant__experiment=experiment_id, sent=True)
        known = {upload.file for upload in uploads.select_related("participant__person")}
        places = places_of(Experiment.objects.get(pk=experiment_id).collection_id or 0)
        orphans = [pk for pk, file in places.values_list("pk", "file") if file not in known]
        _remove(places.filter(pk__in=orphans))


def places_of(collection_id: int) -> QuerySet[Place]:
    return Place.objects.filter(image__collection=collection_id, source=SOURCE)


def _remove(places: QuerySet[Place]) -> None:
    """An image that someone else uploaded too stays, as theirs."""
    image_ids = list(places.values_list("image", flat=True))
    places.delete()
    erase_images(Image.objects.filter(pk__in=image_ids, places=None).values_list("pk", flat=True))
