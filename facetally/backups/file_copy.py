"""Put many files into storage, with few syncs to the disk and in little memory."""

from collections.abc import Iterable
from typing import IO

from django.core.files import File

from foundation.commands import Progress
from foundation.files import storage

BYTES_PER_BATCH = 8_000_000
FILES_PER_BATCH = 1000


def store(files: Iterable[tuple[str, IO[bytes], int]], progress: Progress, total: int = 0) -> int:
    """Each file comes as its name, content and size. Returns how many there were."""
    batch: dict[str, bytes] = {}
    done = waiting = 0
    for name, content, size in files:
        if size > BYTES_PER_BATCH:
            (file := File(content)).size = size
            storage.put_file(name, file)
        else:
            batch[name], waiting = content.read(), waiting + size
        if waiting > BYTES_PER_BATCH or len(batch) > FILES_PER_BATCH:
            storage.put_all(batch)
            batch, waiting = {}, 0
        progress(done := done + 1, total)
    storage.put_all(batch)
    return done
