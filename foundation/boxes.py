"""Match each face to the person's box that contains it, following Ulloa and colleagues."""

from collections.abc import Sequence
from typing import NamedTuple

TOLERANCE = 0.05
SAME_BOX = 0.5
"""Two boxes that overlap this much show the same object."""
NO_PERSON_BOX = "no person's box holds the face"
SEVERAL_PERSON_BOXES = "several persons' boxes hold the face"
SHARED_PERSON_BOX = "the person's box holds several faces"


class Box(NamedTuple):
    """In pixels of the upright image."""

    x: float
    y: float
    w: float
    h: float

    def contains(self, face: "Box") -> bool:
        """After widening it on each side by 5% of its own size."""
        margin_x, margin_y = self.w * TOLERANCE + 1e-9, self.h * TOLERANCE + 1e-9
        return (
            self.x - margin_x <= face.x
            and self.y - margin_y <= face.y
            and face.x + face.w <= self.x + self.w + margin_x
            and face.y + face.h <= self.y + self.h + margin_y
        )

    def overlap(self, other: "Box") -> float:
        """Intersection over union."""
        width = min(self.x + self.w, other.x + other.w) - max(self.x, other.x)
        height = min(self.y + self.h, other.y + other.h) - max(self.y, other.y)
        intersection = max(0, width) * max(0, height)
        return intersection / (self.w * self.h + other.w * other.h - intersection)


class FaceMatch(NamedTuple):
    person: int | None = None
    """An index into the persons."""
    faceism: float | None = None
    why: str = ""
    """Why there is no index."""


def match_faces(faces: Sequence[Box], persons: Sequence[Box]) -> list[FaceMatch]:
    """One match per face. An ambiguous face is left unmatched."""
    containers = [
        [index for index, person in enumerate(persons) if person.contains(face)] for face in faces
    ]
    matches = []
    for face, candidates in zip(faces, containers, strict=True):
        if len(candidates) != 1:
            matches.append(FaceMatch(why=SEVERAL_PERSON_BOXES if candidates else NO_PERSON_BOX))
        elif containers.count(candidates) > 1:
            matches.append(FaceMatch(why=SHARED_PERSON_BOX))
        else:  # The tolerance lets a face be a little taller than its person.
            matches.append(FaceMatch(candidates[0], min(1.0, face.h / persons[candidates[0]].h)))
    return matches
