import gzip
import json
import subprocess
import sys
from pathlib import Path

import pytest

from analysis import kinds
from tests.support.reference import ROOT, shared

HERE = Path(__file__).parent
COMMANDS = (HERE / "commands.txt").read_text().splitlines()


def leaves(value, path=""):
    """Every value by its path, except sentences, which may be reworded."""
    if isinstance(value, list | dict):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if key != "notes":
                yield from leaves(item, f"{path}/{key}")
    elif not (isinstance(value, str) and " " in value and value.endswith(".")):
        yield path, value


@pytest.fixture(scope="module")
def results():
    shared("data")
    command = [sys.executable, "-m", "tests.recorded"]
    return json.loads(subprocess.check_output(command, cwd=ROOT))


@pytest.fixture(scope="module")
def recorded():
    return json.loads(gzip.decompress((HERE / "results.json.gz").read_bytes()))


@pytest.mark.parametrize("command", COMMANDS)
def test_no_number_has_changed(command, results, recorded):
    expected = {
        path: pytest.approx(value, rel=1e-6, abs=1e-10) if isinstance(value, float) else value
        for path, value in leaves(recorded[command])
    }

    assert dict(leaves(results[command])) == expected


def test_every_kind_is_recorded():
    assert {command.split()[0] for command in COMMANDS} == set(kinds.all_kinds())
