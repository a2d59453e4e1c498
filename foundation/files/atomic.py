"""Atomic file writes. No Django."""

import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

PARTIAL_FILE = re.compile(r"\.[0-9a-f]{16}\.part")


@contextmanager
def atomic_write(path: Path) -> Iterator[IO[bytes]]:
    """The file appears complete and synced to the disk, or not at all."""
    partial = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
