import threading
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction

# SQLite's own waiting is a sleep-and-retry that starves unlucky threads; this lock queues them.
_write_lock = threading.RLock()


@contextmanager
def writing() -> Iterator[None]:
    """A transaction that has the database to itself. Keep it short."""
    with _write_lock, transaction.atomic():
        yield
