"""What adding 1,000 images costs in an empty collection and in a large one, by each way in.

python -m benchmarks.gathering [--existing 100000]
python -m benchmarks.gathering --rows 1000000      the time and memory of listing a table
"""

import argparse
import hashlib
import io
import os
import re
import resource
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks import support

IMAGES = 1000
WAYS = ("folder", "table of files", "table of URLs")


@contextmanager
def serving(folder: Path) -> Iterator[str]:
    command = [sys.executable, "-u", "-m", "http.server", "0", "-b", "127.0.0.1", "-d", str(folder)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            assert server.stdout
            port = re.findall(r"port (\d+)", server.stdout.readline().decode())[0]
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def make_source(root: Path, number: int, way: str, address: str) -> Path:
    """Small images, so that the database's share of the cost is as large as it gets."""
    (folder := root / str(number)).mkdir()
    noise = np.random.default_rng(number).integers(0, 256, (IMAGES, 64, 64, 3), np.uint8)
    for index, pixels in enumerate(noise):
        Image.fromarray(pixels).save(folder / f"{index}.jpg")
    if way == "folder":
        return folder
    start = f"{address}/" if way == "table of URLs" else ""
    lines = (f"{start}{number}/{index}.jpg,query {index % 10},bing\n" for index in range(IMAGES))
    (table := root / f"{number}.csv").write_text("file,query,engine\n" + "".join(lines))
    return table


def add(source: Path) -> tuple[float, float]:
    from django.core.management import call_command

    wall, cpu, printed = time.perf_counter(), time.process_time(), io.StringIO()
    call_command("images", "add", "photos", str(source), stdout=printed)
    assert f"Added {IMAGES:,} images" in printed.getvalue(), printed.getvalue()
    return time.perf_counter() - wall, time.process_time() - cpu


def work_in(folder: Path, blank: Path) -> None:
    """Switch to another data folder, which starts as a copy of the empty database `blank`."""
    from django.db import connection
    from django.test import override_settings

    connection.close()
    if not folder.exists():
        folder.mkdir()
        shutil.copy(blank, folder)
    connection.settings_dict["NAME"] = folder / blank.name
    override_settings(MEDIA_ROOT=folder / "files").enable()


def grow(home: Path, existing: int) -> None:
    """As many images, each with a stored file, a place in a search and an entry in a run."""
    from corpus import collections
    from corpus.gathering.models import ADDED, Entry
    from corpus.models import Image as Stored
    from corpus.models import ImageOccurrence
    from foundation.batches import batched
    from foundation.db.transactions import writing

    collection = collections.find_or_create("photos")
    run = collection.gatherings.create(source="earlier", entry_counts={ADDED: existing})
    hashes = (hashlib.sha256(b"%d" % number).hexdigest() for number in range(existing))
    for batch in batched(hashes, 1000):
        with writing():
            condition = collection.conditions.create(query=batch[0], engine="bing")
            images = Stored.objects.bulk_create(
                Stored(collection=collection, sha256=sha, width=1, height=1) for sha in batch
            )
            rows = [{"image": one, "file": one.sha256, "condition": condition} for one in images]
            ImageOccurrence.objects.bulk_create(
                ImageOccurrence(source=run.source, **row) for row in rows
            )
            Entry.objects.bulk_create(
                Entry(run=run, digest=sha[:16], outcome=ADDED, **row)
                for sha, row in zip(batch, rows, strict=True)
            )
        for image in images:
            (path := home / "files" / image.stored_name).parent.mkdir(parents=True, exist_ok=True)
            path.touch()


def compare(home: Path, root: Path, address: str, existing: int, rounds: int) -> None:
    """The two sizes take turns with the same images, so that a change in load hits both."""
    blank = home / "facetally.sqlite3"
    work_in(home / "first", blank)
    add(make_source(root, 0, WAYS[-1], address))  # Loads the modules.
    work_in(home / "large", blank)
    grow(home / "large", existing)
    os.sync()
    times: dict[tuple[str, bool], list[tuple[float, float]]] = {}
    for number, way in enumerate(WAYS * rounds, 1):
        source = make_source(root, number, way, address)
        for large in (False, True) if number % 2 else (True, False):
            work_in(home / ("large" if large else f"empty-{number}"), blank)
            times.setdefault((way, large), []).append(add(source))
    print(f"Medians of {rounds}, in seconds: empty, with {existing:,}, and their ratio")
    for way in WAYS:
        for at, clock in enumerate(("wall", "CPU")):
            small, big = (statistics.median(t[at] for t in times[way, k]) for k in (False, True))
            print(f"{way:<15} {clock:<5} {small:6.2f} {big:6.2f} {big / small:6.2f}")


def list_table(root: Path, address: str, rows: int) -> None:
    """Nothing is downloaded. The peak is the process's, so the sizes go in rising order."""
    from corpus.gathering import imports
    from corpus.sources.base import SourceRequest

    for size in (rows // 10, rows):
        with (table := root / f"{size}.csv").open("w") as file:
            file.write("url,category,caption\n")
            file.writelines(f"{address}/{n}.jpg,job {n % 3495},{n:080}\n" for n in range(size))
        cpu = time.process_time()
        run = imports.import_source(f"rows-{size}", "table", SourceRequest(table))
        assert sum(run.entry_counts.values()) == size
        peak = support.peak_mb(resource.getrusage(resource.RUSAGE_SELF))
        print(f"{size:,} rows: {time.process_time() - cpu:.1f} s of CPU, a peak of {peak:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--existing", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--rows", type=int)
    options = parser.parse_args()
    with support.scratch_home() as home:
        from django.conf import settings

        settings.ALLOW_ADDRESSES, settings.HOST_DELAY = "127.0.0.1", 0
        (root := home / "sources").mkdir()
        with serving(root) as address:
            if options.rows:
                list_table(root, address, options.rows)
            else:
                compare(home, root, address, options.existing, options.rounds)
    print(support.machine())


if __name__ == "__main__":
    main()
