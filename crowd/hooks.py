"""Announcements to higher apps. Receivers run in the sender's transaction."""

from django.dispatch import Signal

standing_changed = Signal()
"""A person passed or failed the attention checks, or was excluded or restored.

Argument: `person`.
"""
