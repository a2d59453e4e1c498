from dataclasses import dataclass
from pathlib import Path

from benchmarks.speed.folders import Folders


@dataclass
class Bench:
    folders: Folders
    faces: int
    small: int
    coders: int
    arrivals: float
    seconds: int
    potato: Path | None
    potato_labels: int


@dataclass
class Row:
    work: str
    target: str
    found: str
    met: bool | None
    """None if there was nothing to compare with."""

    def __str__(self) -> str:
        verdict = {True: "", False: " **Missed.**", None: " (not compared)"}[self.met]
        return f"| {self.work} | {self.target} | {self.found}{verdict} |"
