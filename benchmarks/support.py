"""What benchmarks share: a scratch data folder, the real server, and a synthetic pool.

Import the product's models only inside `scratch_home()`, which sets Django up.
"""

import io
import os
import platform
import re
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import psutil

if TYPE_CHECKING:
    from resource import struct_rusage

    from django.db.models import Model

    from crowd.models import Study

MANAGE = Path(__file__).resolve().parent.parent / "manage.py"
PAPER_FACES, PAPER_CATEGORIES = 657_035, 3_495
CROP = "crops/synthetic.jpg"
ELSEWHERE = (
    *("DATABASE_URL", "CELERY_", "AWS_"),
    *("FACETALLY_S3", "FACETALLY_PUBLIC_URL", "FACETALLY_PROLIFIC"),
)


def machine() -> str:
    return (
        f"{platform.machine()}, {os.cpu_count()} cores, load {psutil.getloadavg()[0]:.1f}, "
        f"Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}"
    )


def environment(home: Path) -> dict[str, str]:
    """Ours, without whatever would lead to a real installation's servers or accounts."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(ELSEWHERE)}
    return {**kept, "FACETALLY_HOME": str(home)}


@contextmanager
def scratch_home() -> Iterator[Path]:
    """An empty data folder, for this process and those that it starts. Once a process."""
    with tempfile.TemporaryDirectory(prefix="facetally-benchmark-") as folder:
        own = environment(Path(folder))
        os.environ.clear()
        os.environ.update(own)
        yield set_up()


def set_up() -> Path:
    """Prepare the data folder that the environment names, and return it."""
    import django

    from foundation.files import data_folder

    os.environ["DJANGO_SETTINGS_MODULE"] = "facetally.settings"
    data_folder.create()
    django.setup()
    data_folder.migrate()
    return data_folder.folder()


def cpu_seconds(process: psutil.Process) -> float:
    """User and system time so far, with that of its children, running or ended."""
    total = 0.0
    for member in [process, *process.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            total += sum(member.cpu_times()[:4])
    return total


def peak_mb(usage: "struct_rusage") -> float:
    """macOS counts in bytes, and Linux in kibibytes."""
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


@dataclass
class Server:
    address: str
    process: psutil.Process

    def cpu_seconds(self) -> float:
        return cpu_seconds(self.process)


@contextmanager
def serving(environment: dict[str, str] | None = None) -> Iterator[Server]:
    """`facetally serve` on the scratch folder and a free port of the loopback."""
    command = [sys.executable, str(MANAGE), "serve", "--port", "0"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            announced = (re.search(r"running at (\S+),", line) for line in process.stdout or ())
            if (found := next(filter(None, announced), None)) is None:
                raise RuntimeError("The server did not start.")
            yield Server(found[1], psutil.Process(process.pid))
        finally:
            process.terminate()


@dataclass
class Spent:
    seconds: float
    cpu: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s ({self.cpu:.1f} s of CPU), in {self.megabytes:,.0f} MB"


def command(environment: dict[str, str], *arguments: object) -> Spent:
    words = [sys.executable, str(MANAGE), *map(str, arguments)]
    started = time.perf_counter()
    with subprocess.Popen(words, env=environment, stdout=subprocess.DEVNULL) as child:
        _, status, used = os.wait4(child.pid, 0)
    if status:
        raise RuntimeError(f"facetally {arguments[0]} failed.")
    seconds = time.perf_counter() - started
    return Spent(seconds, used.ru_utime + used.ru_stime, peak_mb(used))


def synthetic_study(name: str, faces: int, **labelling: Any) -> "Study":
    from crowd.studies import lifecycle

    lifecycle.open_study(study := synthetic_draft(name, faces, **labelling))
    return study


def synthetic_draft(name: str, faces: int, **labelling: Any) -> "Study":
    """A labelling study on a new collection. Its faces all share one stored crop."""
    from crowd.studies import lifecycle

    _synthetic_collection(name, faces)
    scheme = {"collection": name, **labelling}
    return lifecycle.create(name, {"design": "face-labelling", "seed": 1, "labelling": scheme})


def _synthetic_collection(name: str, faces: int) -> None:
    from PIL.Image import effect_noise

    from corpus.models import Collection, Face, Image, ImageOccurrence
    from foundation.accounts import researchers
    from foundation.files import storage

    crop = io.BytesIO()
    effect_noise((320, 320), 10).convert("RGB").save(crop, "JPEG", quality=85)
    storage.put(CROP, crop.getvalue())
    counts = dict.fromkeys(("image_count", "cropped_count", "face_count"), faces)
    pk = Collection.objects.create(name=name, project=researchers.default_project(), **counts).pk
    numbers = (
        f"(WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {faces}) "
        "SELECT i FROM n) numbers"
    )
    images = f"corpus_image WHERE collection_id = {pk}"
    image = Image(collection_id=pk, format="JPEG", width=320, height=320, face_count=1)
    _insert(image, numbers, sha256=f"({10**17 + pk} + CAST(i AS bigint) * 1000) || '{'0' * 46}'")
    category = f"'category ' || (id %% {PAPER_CATEGORIES})"
    _insert(
        ImageOccurrence(source="synthetic"),
        images,
        image_id="id",
        file="id || '.jpg'",
        category=category,
    )
    face = Face(collection_id=pk, number=0, x=60, y=60, w=200, crop=CROP)
    _insert(face, images, image_id="id", h="20 + id * 37 %% 240", score="0.6 + id %% 4000 / 1e4")


def _insert(like: "Model", source: str, **columns: str) -> None:
    """A row for each of `source`: as `like` is, but for the columns that are given as SQL."""
    from django.db import connection

    from foundation.db.transactions import writing

    fields = [f for f in like._meta.fields if not f.primary_key and f.column not in columns]
    values = [field.get_db_prep_save(getattr(like, field.attname), connection) for field in fields]
    names = ", ".join(f'"{name}"' for name in [*columns, *(field.column for field in fields)])
    cells = ", ".join([*columns.values(), *["%s"] * len(fields)])
    with writing(), connection.cursor() as cursor:
        statement = f"INSERT INTO {like._meta.db_table} ({names}) SELECT {cells} FROM {source}"
        cursor.execute(statement, values)


def execute(*statements: str) -> None:
    from django.db import connection

    from foundation.db.transactions import writing

    with writing(), connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)
