"""A label's cost on PostgreSQL, with ten times the paper's faces. The database's CPU counts."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import psutil

from benchmarks import support
from benchmarks.speed import labels
from benchmarks.speed.browsers import Coder
from benchmarks.speed.building import FACTS
from benchmarks.speed.folders import Home
from benchmarks.speed.rows import Bench, Row
from benchmarks.speed.timing import in_turns
from tests.support.servers import Postgres

TIMES = 10


@contextmanager
def _kept_server(folder: Path) -> Iterator[Postgres]:
    """With PostgreSQL's default settings, on data that outlasts it."""
    server = Postgres()
    if folder.exists():
        shutil.rmtree(server.folder)
    else:
        shutil.move(server.folder, folder)
        for path in [folder, *folder.rglob("*")] if server.owner else ():
            shutil.chown(path, **server.owner)
    server.folder, server.password = folder, (folder / "password").read_text()
    try:
        server.start()
        yield server
    finally:
        server.stop()


@contextmanager
def large(bench: Bench) -> Iterator[tuple[Postgres, Home]]:
    """It is too large to copy, so each run adds its labels to the one that is kept."""
    faces = TIMES * bench.faces
    folder = bench.folders.root / f"postgres-{faces}"
    if not (folder / "home" / FACTS).exists():
        shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(exist_ok=True)
    with _kept_server(folder / "server") as server:
        home = Home(folder / "home", {"DATABASE_URL": server.url()})
        if not home.path.exists():
            home.build("laid_out", faces)
        yield server, home


def postgres(bench: Bench) -> Iterator[Row]:
    with large(bench) as (server, home), tempfile.TemporaryDirectory() as scratch:
        cpu = partial(support.cpu_seconds, psutil.Process(server.process.pid))
        small = Home(Path(scratch), server.new_database())
        small.build("laid_out", bench.small)
        with (
            labels.ours(home, database_cpu=cpu) as many,
            labels.ours(small, database_cpu=cpu) as few,
        ):
            costs = in_turns(*(team.round_of(Coder.label, labels.LABELS) for team in (many, few)))
        server.run_sql(f"DROP DATABASE {small.servers['DATABASE_URL'].rpartition('/')[2]} (FORCE)")
    work = f"On PostgreSQL, {home.facts['faces']:,} faces against {bench.small:,}"
    yield labels.grown(work, *costs)
