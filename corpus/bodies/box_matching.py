"""Which person's box holds each face, after Ulloa and colleagues."""

from collections.abc import Sequence
from typing import NamedTuple

TOLERANCE = 0.05
SAME_BOX = 0.5
"""Two boxes that overlap this much are of one thing."""
NO_HOLDER = "no person's box holds the face"
SEVERAL_HOLDERS = "several persons' boxes hold the face"
SHARED_HOLDER = "the person's box holds several faces"


class Box(NamedTuple):
    """In pixels of the upright image."""

    x: float
    y: float
    w: float
    h: float

    def holds(self, face: "Box") -> bool:
        """Once it is widened on each side by 5% of its own size."""
        across, down = self.w * TOLERANCE + 1e-9, self.h * TOLERANCE + 1e-9
        return (
            self.x - across <= face.x
            and self.y - down <= face.y
            and face.x + face.w <= self.x + self.w + across
            and face.y + face.h <= self.y + self.h + down
        )

    def overlap(self, other: "Box") -> float:
        """Intersection over union."""
        width = min(self.x + self.w, other.x + other.w) - max(self.x, other.x)
        height = min(self.y + self.h, other.y + other.h) - max(self.y, other.y)
        both = max(0, width) * max(0, height)
        return both / (self.w * self.h + other.w * other.h - both)


class Pair(NamedTuple):
    person: int | None = None
    """Its place among the persons."""
    faceism: float | None = None
    why: str = ""
    """Why there is no index."""


def pair(faces: Sequence[Box], persons: Sequence[Box]) -> list[Pair]:
    """One for each face. Where it is in doubt whose body a face has, nothing is guessed."""
    holders = [[at for at, one in enumerate(persons) if one.holds(face)] for face in faces]
    pairs = []
    for face, own in zip(faces, holders, strict=True):
        if len(own) != 1:
            pairs.append(Pair(why=SEVERAL_HOLDERS if own else NO_HOLDER))
        elif holders.count(own) > 1:
            pairs.append(Pair(why=SHARED_HOLDER))
        else:  # The tolerance lets a face be a little taller than its person.
            pairs.append(Pair(own[0], min(1.0, face.h / persons[own[0]].h)))
    return pairs
