from datetime import timedelta

import pytest
from django.utils import timezone

from annotation.assignment import slots


@pytest.fixture
def wait(monkeypatch):
    """Move the clock on by some seconds, then run the periodic task unless told not to."""
    real, ahead = timezone.now, []
    monkeypatch.setattr(timezone, "now", lambda: real() + timedelta(seconds=sum(ahead)))

    def advance(seconds, *, worker=True):
        ahead.append(seconds)
        if worker:
            slots.release_everywhere()

    return advance
