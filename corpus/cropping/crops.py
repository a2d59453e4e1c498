"""The steps of cropping that both engines share: read an image, cut its faces, record them."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from django.db.models import F
from PIL.Image import Image as Pixels
from PIL.Image import Resampling

from corpus.models import Collection, Image
from corpus.moderation import erasure
from foundation.db.sql import run_many
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.files import imaging, storage
from foundation.files.imaging import UprightImage

if TYPE_CHECKING:
    from corpus.detectors.base import Box

# Coders also look at hair and shoulders, so a crop is a square this many times the face's size.
MARGIN = 1.6
SIDE = 448
ERRORS_SHOWN = 3
# bulk_create prepares each value separately, while the other workers wait for the database.
INSERT = """INSERT INTO corpus_face
    (collection_id, image_id, number, x, y, w, h, score, crop, whole, discarded)
    VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, FALSE, FALSE)"""

logger = logging.getLogger(__name__)


class CroppedFace(NamedTuple):
    x: int
    y: int
    w: int
    h: int
    score: float
    crop: str


@dataclass
class CroppedImage:
    """An image's faces, and their crops by stored name."""

    image: Image
    faces: list[CroppedFace] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)


class CropErrors:
    """The images of a job that could not be cropped. They do not stop the other images."""

    def __init__(self) -> None:
        self.errors: dict[Image, str] = {}

    @contextmanager
    def catching(self, image: Image) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError:
            self.errors[image] = "is missing: add its folder again"
        except Exception as error:
            if not isinstance(error, OSError | UserError):
                logger.exception("Image %s could not be cropped", image.pk)
            self.errors[image] = f"could not be searched: {str(error) or type(error).__name__}"

    def raise_if_any(self) -> None:
        messages = [
            f"The stored copy of {occurrence.file} {problem.rstrip('.')}."
            for image, problem in self.errors.items()
            if (occurrence := image.occurrences.first())  # An erased image has none.
        ]
        if messages:
            raise UserError(" ".join(messages[:ERRORS_SHOWN]))


def uncropped_batches(collection: Collection, block: int, span: int) -> Iterator[list[Image]]:
    """A job's uncropped images, and then those that were added to its range meanwhile."""
    first, last = block * span, (block + 1) * span - 1
    uncropped = collection.images.filter(face_count=None).order_by("pk")
    while first <= last and (images := list(uncropped.filter(pk__range=(first, last)))):
        yield images
        first = images[-1].pk + 1


def load_pixels(image: Image) -> UprightImage:
    return imaging.decode_for_parts(storage.get(image.stored_name))


def cut_faces(image: Image, pixels: UprightImage, boxes: list["Box"]) -> CroppedImage:
    result = CroppedImage(image)
    scale = round(max(image.width, image.height) / max(pixels.size))  # 2 if it was halved.
    for box in boxes:
        left, top = max(0, round(box.x * scale)), max(0, round(box.y * scale))
        width = min(image.width, round((box.x + box.w) * scale)) - left
        height = min(image.height, round((box.y + box.h) * scale)) - top
        if width <= 0 or height <= 0:
            continue
        name = f"crops/{image.sha256[:2]}/{image.sha256}-{left}-{top}-{width}-{height}.jpg"
        face = CroppedFace(left, top, width, height, round(box.score, 4), name)
        result.faces.append(face)
        result.files[face.crop] = imaging.small_jpeg(_square_around(face, pixels, scale))
    return result


def _square_around(face: CroppedFace, pixels: UprightImage, scale: int) -> Pixels:
    radius = max(face.w, face.h) * MARGIN / 2 / scale
    x, y = (face.x + face.w / 2) / scale, (face.y + face.h / 2) / scale
    left, top = max(0, round(x - radius)), max(0, round(y - radius))
    right, bottom = min(pixels.width, round(x + radius)), min(pixels.height, round(y + radius))
    # A close-up is shrunk as it is cut, or its crop would be a second copy of the photograph.
    factor = max(right - left, bottom - top) // (2 * SIDE)
    square = left, top, right, bottom
    crop = pixels.reduce(factor, square) if factor > 1 else pixels.crop(square)
    crop.thumbnail((SIDE, SIDE), Resampling.HAMMING)  # As sharp as bicubic when it shrinks.
    return crop


def store_crops(results: list[CroppedImage]) -> None:
    storage.put_all({name: content for result in results for name, content in result.files.items()})


def record_faces(collection: Collection, results: list[CroppedImage]) -> None:
    """Call `store_crops` first: a row never names a file that is not on the disk."""
    with writing():
        # A job that runs twice finds its images done, and adds nothing.
        image_ids = [result.image.pk for result in results]
        uncropped = Image.objects.filter(pk__in=image_ids, face_count=None)
        uncropped_ids = set(uncropped.select_for_update().values_list("pk", flat=True))
        new = [result for result in results if result.image.pk in uncropped_ids]
        by_count = defaultdict(list)
        for result in new:
            by_count[len(result.faces)].append(result.image.pk)
        for face_count, image_ids in by_count.items():
            Image.objects.filter(pk__in=image_ids).update(face_count=face_count)
        faces = [
            (collection.pk, result.image.pk, number, *face)
            for result in new
            for number, face in enumerate(result.faces)
        ]
        run_many(INSERT, faces)
        if not Collection.objects.filter(pk=collection.pk, detector=collection.detector).update(
            cropped_count=F("cropped_count") + len(new),
            faceless_count=F("faceless_count") + len(by_count[0]),
            face_count=F("face_count") + len(faces),
        ):
            raise RuntimeError("The collection's detector changed while this job ran.")
    # The others were erased while they were being cropped, or cropped by another worker.
    if others := [result for result in results if result.image.pk not in uncropped_ids]:
        erasure.delete_unused(
            {name: result.image.sha256 for result in others for name in result.files}
        )
