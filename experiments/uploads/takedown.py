"""Participants' uploads of an image that is being removed on request."""

import hashlib
import io
from functools import partial
from typing import Any

from django.core.files.storage import default_storage
from django.db import transaction

from experiments import seats
from experiments.protocol import LARGEST_UPLOAD_MB
from experiments.uploads import cleaning, visibility
from foundation.models import Project


def as_uploaded(content: bytes) -> str | None:
    """The SHA-256 that this file has once a participant has uploaded it."""
    try:
        return hashlib.sha256(
            cleaning.clean(io.BytesIO(content), LARGEST_UPLOAD_MB).jpeg
        ).hexdigest()
    except cleaning.NotUsable:
        return None


def on_taking_down(project: Project, hashes: set[str], **signal: Any) -> set[int]:
    """The participant's answers stay."""
    uploads = visibility.having(project.pk, hashes)
    study_ids = set(uploads.values_list("participant__experiment", flat=True))
    for stored_name in uploads.values_list("stored_name", flat=True):
        transaction.on_commit(partial(default_storage.delete, stored_name), robust=True)
    uploads.delete()
    for study_id in study_ids:
        seats.note_change(study_id)
    return study_ids
