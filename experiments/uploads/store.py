"""Store a participant's image for their current step."""

import hashlib
import secrets
from typing import IO

from django.core.files.storage import default_storage
from django.db import DatabaseError

from corpus.moderation import takedowns
from crowd.models import Person
from experiments import responses, revisions
from experiments.models import Participant, Upload
from experiments.uploads import conversion, erasure
from experiments.uploads.erasure import folder_of
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.files import storage

REMOVED_MESSAGE = "That image was removed from this study on request. Choose another."
METHODS = ("picker", "drop", "paste")


def receive(person: Person, position: int, key: str, file: IO[bytes], method: str) -> Upload:
    """Store the image, replacing any that they gave for this question before."""
    current = responses.get_current_step(person, position)
    if key not in current.scheduled.step.image_keys:
        raise UserError("This page does not ask for that image.")
    converted = conversion.convert(file, current.protocol.max_upload_mb)
    upload = Upload(
        participant=current.participant,
        trial=current.scheduled.trial,
        question=key,
        subject=current.wording().subject(current.scheduled.step),
        stored_name=f"{folder_of(person.pk)}/{secrets.token_hex(8)}.jpg",
        sha256=hashlib.sha256(converted.jpeg).hexdigest(),
        original_sha256=converted.original_sha256,
        fingerprint=converted.fingerprint,
        format=converted.format,
        width=converted.width,
        height=converted.height,
        method=method if method in METHODS else METHODS[0],
    )
    storage.put(upload.stored_name, converted.jpeg)
    unwanted = upload.stored_name
    try:
        with writing():
            # They may have moved on or withdrawn, in another tab, while it was decoded.
            responses.record_presence(person)
            if takedowns.find_taken_down(
                person.study.project, {upload.sha256, upload.original_sha256}
            ):
                raise UserError(REMOVED_MESSAGE)
            upload, replaced = _record(current.participant, upload)
        unwanted = replaced
    except DatabaseError:
        unwanted = ""  # The connection may have gone after the commit, and the row needs its file.
        raise
    finally:
        if unwanted:
            default_storage.delete(unwanted)
    return upload


def _record(participant: Participant, upload: Upload) -> tuple[Upload, str]:
    """Returns the current upload, and the stored name of any file that is no longer needed."""
    earlier = list(participant.uploads.all())
    by_question = {(other.trial, other.question): other for other in earlier}
    old = by_question.get((upload.trial, upload.question))
    # The same image again is a retry by the page, not a change.
    if old and old.confirmed and old.sha256 == upload.sha256:
        return old, upload.stored_name
    upload.changed = revisions.supersede(participant)
    if old:
        earlier.remove(old)
        upload.replaced = old.replaced + (old.sha256 != upload.sha256)
        if old.confirmed:
            erasure.erase_replaced(old)
        else:
            old.delete()
    for other in earlier:
        distance = conversion.distance(other.fingerprint, upload.fingerprint)
        if distance <= conversion.SAME_PICTURE_BITS:
            upload.repeat_of = other
            break
    upload.save()
    return upload, old.stored_name if old else ""
