"""Find the persons in a collection's images, and store each face's face-ism index."""

from collections import Counter
from typing import Any

from django.db.models import QuerySet
from django.dispatch import receiver
from PIL.Image import Image as Pixels

from corpus.bodies import totals
from corpus.bodies.model_runs import ModelRun
from corpus.bodies.models import Body, Pairing, Scan
from corpus.models import Collection, Image
from corpus.moderation.erasure import images_erasing
from foundation import boxes
from foundation.boxes import Box
from foundation.db.transactions import writing

MODEL = "facebook/detr-resnet-50"
MIN_HEIGHT = 32
"""In pixels. A smaller person has no face that could be measured."""
SCANNED, BODIES, PAIRED = "scanned", "bodies", "paired"


def to_box(row: Any) -> Box:
    return Box(row.x, row.y, row.w, row.h)


class PersonDetection(ModelRun):
    kind = "bodies"
    title = "Finding persons"
    batch = 8
    side = 480

    def load(self, device: str) -> Any:
        from corpus.bodies.detr import PersonDetector

        return PersonDetector(MODEL, device)

    def waiting(self, collection: Collection, one_face: bool) -> QuerySet[Image]:
        cropped = collection.images.filter(face_count__isnull=False, scan=None)
        return cropped.filter(face_count=1) if one_face else cropped

    def stored_name_of(self, item: Image) -> str:
        return item.stored_name

    def process(self, model: Any, collection: Collection, items: dict[Any, Pixels]) -> None:
        found = {image.pk: model.detect(pixels) for image, pixels in items.items()}
        with writing():
            counts: Counter[str] = Counter()
            for image in Image.objects.filter(pk__in=found, scan=None):
                counts.update(_store_persons(image, found[image.pk]))
            totals.add(collection.pk, counts)


PERSONS = PersonDetection()


def _store_persons(image: Image, found: list[tuple[Box, float]]) -> dict[str, int]:
    Scan.objects.create(image=image, model=MODEL)
    bodies = []
    for share, score in found:
        x, right = (round(side * image.width) for side in (share.x, share.x + share.w))
        y, bottom = (round(side * image.height) for side in (share.y, share.y + share.h))
        if right > x and bottom - y >= MIN_HEIGHT:
            box = {"x": x, "y": y, "w": right - x, "h": bottom - y}
            bodies.append(Body.objects.create(image=image, score=round(score, 4), **box))
    faces = list(image.faces.all())
    matches = boxes.match_faces(list(map(to_box, faces)), list(map(to_box, bodies)))
    Pairing.objects.bulk_create(
        Pairing(face=face, body=None if index is None else bodies[index], faceism=faceism, why=why)
        for face, (index, faceism, why) in zip(faces, matches, strict=True)
    )
    return {SCANNED: 1, BODIES: len(bodies), PAIRED: sum(not match.why for match in matches)}


@receiver(images_erasing)
def on_images_erasing(image_ids: list[int], **signal: Any) -> None:
    for image in Image.objects.filter(pk__in=image_ids):
        erased = {
            SCANNED: Scan.objects.filter(image=image),
            BODIES: image.bodies.all(),
            PAIRED: Pairing.objects.filter(body__image=image),
        }
        totals.add(image.collection_id, {key: -rows.count() for key, rows in erased.items()})
