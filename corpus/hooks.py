"""Announcements to higher apps. Receivers run in the sender's transaction."""

from django.dispatch import Signal

visibility_changed = Signal()
"""Images, or faces in them, were withheld, removed or put back. Argument: `image_ids`."""
