"""The steps of cropping that both engines share: read an image, cut its faces, record them."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from django.db.models import F

from corpus.models import Collection, Image
from corpus.moderation import erasure
from foundation.db.sql import run_many
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.files import storage

if TYPE_CHECKING:
    from PIL.Image import Image as Pixels

    from corpus.detectors.base import Box
    from foundation.files.imaging import Upright

# Coders judge by hair and shoulders too, so a crop is a square this many times the face's size.
MARGIN = 1.6
SIDE = 448
PROBLEMS_NAMED = 3
# bulk_create prepares each cell by itself, while the other workers wait for the database.
INSERT = """INSERT INTO corpus_face
    (collection_id, image_id, number, x, y, w, h, score, crop, whole, discarded)
    VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, FALSE, FALSE)"""

logger = logging.getLogger(__name__)


class Found(NamedTuple):
    x: int
    y: int
    w: int
    h: int
    score: float
    crop: str


@dataclass
class Cut:
    """An image's faces, and their crops by stored name."""

    image: Image
    faces: list[Found] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)


class Problems:
    """The images of a job that could not be cropped. Each fails alone, and the rest go on."""

    def __init__(self) -> None:
        self.errors: dict[Image, str] = {}

    def note(self, image: Image, error: Exception) -> None:
        if isinstance(error, FileNotFoundError):
            self.errors[image] = "is missing: add its folder again"
            return
        if not isinstance(error, OSError | UserError):
            logger.error("Image %s could not be cropped", image.pk, exc_info=error)
        self.errors[image] = f"could not be searched: {str(error) or type(error).__name__}"

    def report(self) -> None:
        sentences = [
            f"The stored copy of {place.file} {state.rstrip('.')}."
            for image, state in self.errors.items()
            if (place := image.places.first())  # An erased image has none.
        ]
        if sentences:
            raise UserError(" ".join(sentences[:PROBLEMS_NAMED]))


def waiting(collection: Collection, block: int, span: int) -> Iterator[list[Image]]:
    """A job's uncropped images, and then those that were added to its range meanwhile."""
    first, last = block * span, (block + 1) * span - 1
    uncropped = collection.images.filter(face_count=None).order_by("pk")
    while first <= last and (images := list(uncropped.filter(pk__range=(first, last)))):
        yield images
        first = images[-1].pk + 1


def pixels_of(image: Image) -> "Upright":
    from foundation.files import imaging

    return imaging.decode_for_parts(storage.get(image.stored_name))


def cut(image: Image, pixels: "Upright", boxes: list["Box"]) -> Cut:
    from foundation.files import imaging

    done = Cut(image)
    scale = round(max(image.width, image.height) / max(pixels.size))  # 2 if it was halved.
    for box in boxes:
        left, top = max(0, round(box.x * scale)), max(0, round(box.y * scale))
        width = min(image.width, round((box.x + box.w) * scale)) - left
        height = min(image.height, round((box.y + box.h) * scale)) - top
        if width <= 0 or height <= 0:
            continue
        name = f"crops/{image.sha256[:2]}/{image.sha256}-{left}-{top}-{width}-{height}.jpg"
        face = Found(left, top, width, height, round(box.score, 4), name)
        done.faces.append(face)
        done.files[face.crop] = imaging.small_jpeg(_square_around(face, pixels, scale))
    return done


def _square_around(face: Found, pixels: "Upright", scale: int) -> "Pixels":
    from PIL.Image import Resampling

    reach = max(face.w, face.h) * MARGIN / 2 / scale
    x, y = (face.x + face.w / 2) / scale, (face.y + face.h / 2) / scale
    left, top = max(0, round(x - reach)), max(0, round(y - reach))
    right, bottom = min(pixels.width, round(x + reach)), min(pixels.height, round(y + reach))
    # A close-up is shrunk as it is cut, or its crop would be a second copy of the photograph.
    factor = max(right - left, bottom - top) // (2 * SIDE)
    square = left, top, right, bottom
    crop = pixels.reduce(factor, square) if factor > 1 else pixels.crop(square)
    crop.thumbnail((SIDE, SIDE), Resampling.HAMMING)  # As sharp as bicubic when it shrinks.
    return crop


def store(cuts: list[Cut]) -> None:
    storage.put_all({name: content for one in cuts for name, content in one.files.items()})


def record(collection: Collection, cuts: list[Cut]) -> None:
    """Call `store` first: a row never names a file that is not on the disk."""
    with writing():
        # A job that runs twice finds its images done, and adds nothing.
        uncropped = Image.objects.filter(pk__in=[one.image.pk for one in cuts], face_count=None)
        due = set(uncropped.select_for_update().values_list("pk", flat=True))
        new = [one for one in cuts if one.image.pk in due]
        by_count = defaultdict(list)
        for one in new:
            by_count[len(one.faces)].append(one.image.pk)
        for face_count, image_ids in by_count.items():
            Image.objects.filter(pk__in=image_ids).update(face_count=face_count)
        faces = [
            (collection.pk, one.image.pk, number, *face)
            for one in new
            for number, face in enumerate(one.faces)
        ]
        run_many(INSERT, faces)
        if not Collection.objects.filter(pk=collection.pk, detector=collection.detector).update(
            cropped_count=F("cropped_count") + len(new),
            faceless_count=F("faceless_count") + len(by_count[0]),
            face_count=F("face_count") + len(faces),
        ):
            raise RuntimeError("The collection's detector changed while this job ran.")
    # The others were erased while they were being cropped, or cropped by another worker.
    if others := [one for one in cuts if one.image.pk not in due]:
        erasure.delete_unused({name: one.image.sha256 for one in others for name in one.files})
