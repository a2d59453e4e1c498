"""Run commands.txt on a copy of release 0.1.0's data folder, and print or record the results."""

import contextlib
import gzip
import io
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from facetally import cli

HERE = Path(__file__).resolve().parent
RECORDED = HERE / "results.json.gz"


def analyze(command):
    sys.argv = ["facetally", "analyze", *command.split(), "--json"]
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        cli.main()
    return json.loads(printed.getvalue())


def analyze_all():
    commands = (HERE / "commands.txt").read_text().splitlines()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(HERE.parents[2] / "shared/data"):
        os.environ["FACETALLY_HOME"] = home = f"{folder}/home"
        shutil.copytree(HERE.parent / "released/0.1.0/home", home)
        return json.dumps({command: analyze(command) for command in commands})


if sys.argv[1:] == ["record"]:
    RECORDED.write_bytes(gzip.compress(analyze_all().encode(), mtime=0))
else:
    print(analyze_all())
