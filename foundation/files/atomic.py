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
def atomic_write(path: Path, *, is_private: bool = False) -> Iterator[IO[bytes]]:
    """The file appears complete and synced, or not at all. A private one has mode 600."""
    partial = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        if is_private:
            partial.touch(mode=0o600)
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
