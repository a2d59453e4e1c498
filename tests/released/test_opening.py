import re
import shutil
import subprocess
import sys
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


@pytest.mark.parametrize("folder", RELEASES or [None], ids=lambda one: one and one.name)
def test_what_a_release_made_opens_whole(installation, tmp_path, folder):
    """On SQLite its data folder is opened; on PostgreSQL its backup is restored."""
    if folder is None:  # Until there is a release, this code stands in for one.
        run(installation.environment, "make", folder := tmp_path / "made")
    if servers.ON_POSTGRES:
        installation.run("restore", folder / "backup.tar.gz", "--erasures", folder / "home")
    else:
        shutil.copytree(folder / "home", installation.home)
    printed = run(installation.environment, "check", folder)
    assert min(map(int, re.findall(r"\d+", printed))) >= 20
