"""Whole images instead of crops: each gets one box that covers it, for studies to label."""

from concurrent.futures import ThreadPoolExecutor

from django.db.models import Exists, OuterRef

from corpus.models import Collection, Face, Image
from corpus.moderation import erasure
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.files import imaging, storage
from foundation.progress import Progress
from foundation.subprocesses import count_cores

NUMBER = 1_000_000
"""The box's number within its image, higher than that of any detected face."""
SIDE = 1200
IMAGES_PER_BATCH = 64


def render_jpeg(image: Image, side: int = SIDE) -> bytes:
    """Upright, as a JPEG that fits a screen and holds none of the file's metadata."""
    pixels = imaging.decode(storage.get(image.stored_name), at_least=side).pixels
    pixels.thumbnail((side, side))
    return imaging.to_jpeg(pixels)


def add_whole_image_boxes(collection: Collection, progress: Progress) -> None:
    """Running it again only handles new images."""
    has_box = Face.with_wholes.filter(image=OuterRef("pk"), number=NUMBER)
    pending = collection.images.filter(~Exists(has_box)).order_by("pk")
    total, done, last = pending.count(), 0, 0
    with ThreadPoolExecutor(min(count_cores(), 8)) as threads:
        while images := list(pending.filter(pk__gt=last)[:IMAGES_PER_BATCH]):
            boxes = list(threads.map(_make_box, images))
            with writing():  # An image may have been erased meanwhile.
                present = Image.objects.in_bulk([image.pk for image in images])
                for image, box in zip(images, boxes, strict=True):
                    if box is None and image.pk in present:
                        raise UserError(
                            f"The stored copy of {image.occurrences.all()[0].file} is missing. "
                            "Add it to the collection again."
                        )
                kept = [box for box in boxes if box and box.image_id in present]
                Face.with_wholes.bulk_create(kept, ignore_conflicts=True)
            erasure.delete_unused({box.crop: box.image.sha256 for box in boxes if box})
            done, last = done + len(images), images[-1].pk
            progress("Preparing whole images", done, total)


def _make_box(image: Image) -> Face | None:
    box = Face(collection_id=image.collection_id, image=image, number=NUMBER, whole=True, score=1)
    box.x, box.y, box.w, box.h = 0, 0, image.width, image.height
    box.crop = f"crops/{image.sha256[:2]}/{image.sha256}-whole.jpg"
    try:
        storage.put(box.crop, render_jpeg(image))
    except FileNotFoundError:
        return None
    return box
