"""Signals for higher apps. Receivers run in the sender's transaction."""

from collections.abc import Callable
from typing import NamedTuple

from django.dispatch import Signal

visibility_changed = Signal()
"""Images, or faces in them, were hidden or restored. Argument: `image_ids`."""

takedown_started = Signal()
"""An image is being removed on request. A receiver returns the ids of the studies that held it.

Arguments: `project`; `hashes`, of each form of the file; `image_ids`, about to be erased.
"""

taken_down = Signal()
"""The image was removed, so results derived from these studies must be deleted.

Argument: `study_ids`.
"""

upload_hashers: list[Callable[[bytes], str | None]] = []
"""Each returns the SHA-256 under which a higher app would store a file."""


class UploadInfo(NamedTuple):
    """A participant's upload."""

    sha256: str
    original_sha256: str
    """Empty if it was not recorded."""
    width: int
    """Of the original file."""
    height: int
    confirmed: bool
    accepted: bool

    @property
    def hashes(self) -> set[str]:
        return {self.sha256, self.original_sha256} - {""}


upload_finders: list[Callable[[int, set[str]], list[UploadInfo]]] = []
"""Each finds a project's uploads whose stored or original file has one of these hashes."""
