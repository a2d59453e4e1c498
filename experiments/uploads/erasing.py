"""Erase a participant's images, wherever they have gone."""

from contextlib import suppress
from functools import partial

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet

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
    sent = [upload.file for upload in participant.uploads.filter(sent=True)]
    participant.uploads.all().delete()
    if collection_id := participant.experiment.collection_id:
        _remove(places_of(collection_id).filter(file__in=sent))
    # The job is for a crash between the commit and the deletion.
    jobs.enqueue(JOB_KIND, str(participant.pk), person_id=participant.pk)
    transaction.on_commit(partial(delete_files, participant.pk))


def delete_files(person_id: int) -> None:
    with suppress(FileNotFoundError):
        for name in default_storage.listdir(folder_of(person_id))[1]:
            default_storage.delete(f"{folder_of(person_id)}/{name}")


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
