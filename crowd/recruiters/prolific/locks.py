"""One change on Prolific at a time per study, across all processes.

A transaction must not wait for Prolific, so the lock is a row. The second of two clicks waits for
it, and then finds that the change has been made.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.utils import timezone

from crowd.models import Study
from crowd.recruiters.prolific.models import ProlificLock
from foundation.db.transactions import writing
from foundation.errors import UserError

LIFETIME = timedelta(minutes=5)
"""After this, the process that holds the lock is assumed to have died."""
WAIT_SECONDS, PAUSE_SECONDS = 10, 0.1


@contextmanager
def lock_study(study: Study) -> Iterator[None]:
    until = time.monotonic() + WAIT_SECONDS
    while (lock := _try_to_lock(study)) is None:
        if time.monotonic() > until:
            raise UserError("An earlier change is still being sent to Prolific. Try again shortly.")
        time.sleep(PAUSE_SECONDS)
    try:
        yield
    finally:
        with writing():
            lock.delete()


def _try_to_lock(study: Study) -> ProlificLock | None:
    with writing():
        now = timezone.now()
        ProlificLock.objects.filter(study=study, expires_at__lt=now).delete()
        lock, taken = ProlificLock.objects.get_or_create(
            study=study, defaults={"expires_at": now + LIFETIME}
        )
    return lock if taken else None
