"""Precision and recall of face boxes against boxes that people marked."""

import csv
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

MIN_HEIGHT = 32
MIN_OVERLAP = 0.5


class Box(NamedTuple):
    x: float
    y: float
    w: float
    h: float

    def overlap(self, other: "Box") -> float:
        """Intersection over union."""
        width = min(self.x + self.w, other.x + other.w) - max(self.x, other.x)
        height = min(self.y + self.h, other.y + other.h) - max(self.y, other.y)
        both = max(0, width) * max(0, height)
        return both / (self.w * self.h + other.w * other.h - both)


Boxes = Mapping[str, list[Box]]
"""By file."""


@dataclass
class Scores:
    faces: int
    right: int = 0
    wrong: int = 0

    @property
    def precision(self) -> float:
        return self.right / (self.right + self.wrong)

    @property
    def recall(self) -> float:
        return self.right / self.faces


def read_boxes(path: Path) -> Boxes:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return by_file(csv.DictReader(file))


def by_file(rows: Iterable[Mapping[str, str]]) -> Boxes:
    """The surest box comes first, where there are scores."""
    boxes = defaultdict(list)
    for row in sorted(rows, key=lambda row: -float(row.get("score", 0))):
        boxes[row["file"]].append(Box(*(float(row[side]) for side in "xywh")))
    return dict(boxes)


def score(found: Boxes, marked: Boxes, ignored: Boxes) -> Scores:
    """A match to a small or ignored face, and a small box that matches nothing, are neutral."""
    scores = Scores(sum(face.h >= MIN_HEIGHT for faces in marked.values() for face in faces))
    for file, boxes in found.items():
        waiting = [face for face in marked.get(file, []) if face.h >= MIN_HEIGHT]
        neutral = [face for face in marked.get(file, []) if face.h < MIN_HEIGHT]
        neutral += ignored.get(file, [])
        for box in boxes:
            if face := _match(box, waiting):
                waiting.remove(face)
                scores.right += 1
            elif box.h >= MIN_HEIGHT and not _match(box, neutral):
                scores.wrong += 1
    return scores


def _match(box: Box, faces: list[Box]) -> Box | None:
    best = max(faces, key=box.overlap, default=None)
    return best if best and box.overlap(best) >= MIN_OVERLAP else None
