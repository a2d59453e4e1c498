"""Facetally as a user runs it: real processes on a data folder of their own."""

import csv
import os
import re
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from tests.support.reference import ROOT

DATABASE = "facetally.sqlite3"
RUN_FOLDER = "FACETALLY_TEST_RUN_FOLDER"
"""The variable that names a folder which all the processes of one run of the tests share."""


@dataclass
class Running:
    address: str
    links: dict[str, str]
    """By the first word of their title: Researcher, Coders."""
    process: subprocess.Popen


@cache
def empty_database():
    """Migrating takes seconds, so the first process of a run that needs it does it for all."""
    with TemporaryDirectory() as folder:
        made = Path(os.environ.get(RUN_FOLDER, folder), DATABASE)
        with FileLock(made.with_suffix(".lock")):
            if not made.exists():
                first = Installation(Path(folder))
                first.first_start = True
                first.run("jobs")
                with closing(sqlite3.connect(first.home / DATABASE)) as database:
                    made.write_bytes(database.serialize())
        return made.read_bytes()


class Installation:
    first_start = False
    """Whether its first command makes the database, which takes seconds, or finds a copy."""

    def __init__(self, folder):
        self.folder = folder
        self.home = folder / "home"
        self.environment = {**os.environ, "FACETALLY_HOME": str(self.home)}

    def start(self, *arguments, **options):
        on_sqlite = "DATABASE_URL" not in self.environment
        if on_sqlite and not self.first_start and not self.home.exists():
            self.home.mkdir(0o700)
            (self.home / DATABASE).write_bytes(empty_database())
        command = [sys.executable, str(ROOT / "manage.py"), *map(str, arguments)]
        return subprocess.Popen(
            command, env=self.environment, cwd=self.folder, encoding="utf-8", **options
        )

    def attempt(self, *arguments):
        with self.start(*arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            output, errors = process.communicate()
        return subprocess.CompletedProcess(arguments, process.returncode, output, errors)

    def run(self, *arguments):
        done = self.attempt(*arguments)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def export(self, name, table):
        path = self.folder / f"{name}-{table}.csv"
        self.run("export", name, table, "-o", path)
        with path.open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    @contextmanager
    def serving(self, *arguments, port=0):
        """`serve`, or the command given, until the block ends. Fails if it logged an error."""
        log = self.folder / "server.log"
        command = [*(arguments or ["serve"]), "--port", port]
        with (
            log.open("w") as errors,
            self.start(*command, stdout=subprocess.PIPE, stderr=errors) as process,
        ):
            try:
                printed = ""
                while "Ctrl-C" not in printed:
                    line = process.stdout.readline()
                    assert line, printed + log.read_text()
                    printed += line
                links = dict(re.findall(r"^  (\w+).*: (http\S+)$", printed, re.MULTILINE))
                yield Running(re.search(r"running at (\S+),", printed)[1], links, process)
            finally:
                process.terminate()
        assert "Traceback" not in log.read_text(), log.read_text()
