"""The record of erasures, which a restore reapplies.

It is stored as one file per erasure, so that it outlives the database. It identifies what was
erased only by hashes and random names.
"""

import hashlib
import json
from collections.abc import Iterator
from typing import Any

from django.utils import timezone

from foundation.errors import UserError
from foundation.files import storage

FOLDER = "erasures"
PERSON, IMAGE, TABLE, UPLOAD = "person", "image", "table", "upload"

Erasure = dict[str, Any]


def record(kind: str, **what: Any) -> None:
    """Call it last in the erasure's transaction, so that none commits without its record."""
    store({"kind": kind, "day": timezone.now().date().isoformat(), **what})


def store(erasure: Erasure) -> None:
    content = json.dumps(erasure, sort_keys=True).encode()
    storage.put(f"{FOLDER}/{_name(content)}", content)


def read_all() -> Iterator[Erasure]:
    for name in storage.walk(FOLDER):
        yield parse(name, storage.get(name))


def parse(name: str, content: bytes) -> Erasure:
    if not name.endswith(_name(content)):
        raise UserError(f"The record of an erasure, {name}, is damaged. Replace it from a copy.")
    return json.loads(content)


def _name(content: bytes) -> str:
    """The checksum, so that records can be merged by copying and damage can be detected."""
    return f"{hashlib.sha256(content).hexdigest()}.json"
