"""Data folders that are built once and kept. Each timing works on a copy."""

import hashlib
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks import support
from benchmarks.speed.building import FACTS, STARTS_FROM

ROOT = support.MANAGE.parent


@dataclass
class Home:
    path: Path
    servers: Mapping[str, str]
    """The variables that name its database, unless that is SQLite."""

    @property
    def environment(self) -> dict[str, str]:
        return {**support.environment(self.path), **self.servers}

    @property
    def facts(self) -> dict[str, Any]:
        return json.loads((self.path / FACTS).read_text())

    def answers(self) -> int:
        """Counted in the database itself."""
        sql = "SELECT COUNT(*) FROM annotation_revision"
        if url := self.servers.get("DATABASE_URL"):
            import psycopg

            with psycopg.connect(url) as server:
                return server.execute(sql).fetchall()[0][0]
        with closing(sqlite3.connect(self.path / "facetally.sqlite3")) as file:
            return file.execute(sql).fetchall()[0][0]

    def build(self, recipe: str, faces: int) -> None:
        print(f"Building '{recipe}' with {faces:,} faces.", file=sys.stderr, flush=True)
        command = [sys.executable, "-m", "benchmarks.speed.building", recipe, str(faces)]
        subprocess.run(command, env=self.environment, cwd=ROOT, check=True)


class Folders:
    def __init__(self, root: Path) -> None:
        self.root = root / _schema()
        self.root.mkdir(parents=True, exist_ok=True)

    def kept(self, recipe: str, faces: int) -> Path:
        folder = self.root / f"{recipe}-{faces}"
        if not folder.exists():
            unfinished = folder.with_suffix(".part")
            shutil.rmtree(unfinished, ignore_errors=True)
            if earlier := STARTS_FROM.get(recipe):
                shutil.copytree(self.kept(earlier, faces), unfinished)
            Home(unfinished, {}).build(recipe, faces)
            unfinished.rename(folder)
        return folder

    @contextmanager
    def copy(self, recipe: str, faces: int) -> Iterator[Home]:
        with tempfile.TemporaryDirectory(dir=self.root) as scratch:
            home = Path(shutil.copytree(self.kept(recipe, faces), Path(scratch, "home")))
            for path in home.glob("*.sqlite3"):  # Or the first commit would wait for the copy.
                with path.open("rb") as file:
                    os.fsync(file.fileno())
            yield Home(home, {})


def _schema() -> str:
    """Folders of another schema are never reused."""
    files = sorted(ROOT.glob("*/migrations/0*.py"))
    lines = (line for path in files for line in path.read_text().splitlines())
    code = "".join(line for line in lines if not line.startswith("#"))
    return hashlib.sha256(code.encode()).hexdigest()[:12]
