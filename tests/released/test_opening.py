import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.support import servers
from tests.support.reference import ROOT

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/expected.json"))


def run(environment, *arguments):
    command = [sys.executable, "-m", "tests.released", *map(str, arguments)]
    done = subprocess.run(command, env=environment, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def largest_tables(home):
    """A table that a migration rebuilds gets a new first page. That takes minutes for these."""
    tables = "'annotation_label', 'annotation_revision', 'annotation_slot', 'corpus_place'"
    with closing(sqlite3.connect(home / "facetally.sqlite3")) as database:
        query = f"SELECT rootpage, sql FROM sqlite_master WHERE tbl_name IN ({tables})"
        return set(database.execute(query))


@pytest.mark.parametrize("folder", RELEASES or [None], ids=lambda one: one and one.name)
def test_what_a_release_made_opens_whole(installation, tmp_path, folder):
    """On SQLite its data folder is opened; on PostgreSQL its backup is restored."""
    if folder is None:  # Until there is a release, this code stands in for one.
        run(installation.environment, "make", folder := tmp_path / "made")
    if servers.ON_POSTGRES:
        installation.run("restore", folder / "backup.tar.gz", "--erasures", folder / "home")
    else:
        shutil.copytree(folder / "home", installation.home)
        before = largest_tables(installation.home)
    printed = run(installation.environment, "check", folder)
    assert servers.ON_POSTGRES or largest_tables(installation.home) == before
    assert min(map(int, re.findall(r"\d+", printed))) >= 20
