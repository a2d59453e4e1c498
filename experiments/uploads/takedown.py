"""Participants' uploads of an image that is being removed on request."""

import hashlib
import io
from functools import partial
from typing import Any

from django.core.files.storage import default_storage
from django.db import transaction

from experiments import seats
from experiments.protocol import LARGEST_UPLOAD_MB
from experiments.uploads import conversion, visibility
from foundation.models import Project


def as_uploaded(content: bytes, limit_mb: int = LARGEST_UPLOAD_MB) -> str | None:
    """The SHA-256 that this file has once a participant has uploaded it."""
    try:
        return hashlib.sha256(conversion.clean(io.BytesIO(content), limit_mb).jpeg).hexdigest()
    except conversion.NotUsable:
        return None


def as_pasted(content: bytes) -> str | None:
    """A clipboard holds every pixel, whereas a large JPEG file is decoded at a reduced scale."""
    from foundation.files import imaging

    try:
        decoded = imaging.decode(content, max_pixels=imaging.MAX_PIXELS_IN_A_REQUEST)
    except imaging.BadImage:
        return None
    if max(decoded.width, decoded.height) <= conversion.LONGEST_SIDE:
        return None
    decoded.pixels.save(clipboard := io.BytesIO(), "PNG", compress_level=0)
    return as_uploaded(clipboard.getvalue(), limit_mb=clipboard.tell() // 10**6 + 1)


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
