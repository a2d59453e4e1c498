"""Announcements to higher apps. Receivers run in the sender's transaction."""

from collections.abc import Callable

from django.dispatch import Signal

visibility_changed = Signal()
"""Images, or faces in them, were withheld, removed or put back. Argument: `image_ids`."""

taking_down = Signal()
"""An image is being removed on request. A receiver returns the ids of the studies that held it.

Arguments: `project`; `hashes`, of each form of the file; `image_ids`, about to be erased.
"""

taken_down = Signal()
"""It must go from whatever was derived from these studies. Argument: `study_ids`."""

other_forms: list[Callable[[bytes], str | None]] = []
"""Each gives the SHA-256 under which a higher app would keep a file."""
