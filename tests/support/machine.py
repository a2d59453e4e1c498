"""Collections with known boxes, and stand-ins for the models that read them off the pixels."""

import hashlib

import pytest
from django.db.models import F
from PIL import Image as Pixels

from annotation.machine import labeller, reviews
from corpus.bodies import person_detection
from corpus.models import Collection, Face, Image, ImageOccurrence
from foundation.accounts import researchers
from foundation.boxes import Box
from foundation.files import storage
from tests.support.images import encoded
from tests.support.whole import checked_records

WIDTH, HEIGHT = 200, 400
FACE = (80, 20, 40, 50)
OTHER_FACE = (10, 20, 30, 40)


def add_image(gender="female", years=30, height=200, faces=(FACE,), name="photos", **place):
    """Red says the gender, green the age and blue half the person's height, which 0 leaves out."""
    project = researchers.default_project()
    collection, _ = Collection.objects.get_or_create(name=name, defaults={"project": project})
    number = Image.objects.count()
    sha256 = hashlib.sha256(str(number).encode()).hexdigest()
    image = collection.images.create(
        sha256=sha256, format="PNG", width=WIDTH, height=HEIGHT, face_count=len(faces)
    )
    ImageOccurrence.objects.create(
        image=image, **{"file": f"{number}.jpg", "category": "nurse", **place}
    )
    colour = (255 * (gender == "female"), years, height // 2)
    storage.put(image.stored_name, encoded(Pixels.new("RGB", (2, 4), colour)))
    for at, box in enumerate(faces):
        sides = dict(zip("xywh", box, strict=True))
        Face.objects.create(
            collection=collection, image=image, number=at, score=1, crop=image.stored_name, **sides
        )
    Collection.objects.filter(pk=collection.pk).update(
        image_count=F("image_count") + 1,
        cropped_count=F("cropped_count") + 1,
        face_count=F("face_count") + len(faces),
    )
    return image


def photos(name="photos"):
    return Collection.objects.get(name=name)


class ColourModels:
    def __init__(self):
        self.seen = 0

    def detect(self, image):
        self.seen += 1
        height = 2 * image.getpixel((0, 0))[2]
        return [(Box(0.25, 0, 0.5, height / HEIGHT), 0.99)] if height else []

    def judge(self, crops):
        self.seen += len(crops)
        return [(0.9 if r else 0.2, float(g)) for r, g, _ in (c.getpixel((0, 0)) for c in crops)]


@pytest.fixture
def models(db, monkeypatch, settings, tmp_path_factory):
    settings.MEDIA_ROOT = tmp_path_factory.mktemp("files")
    stand_in = ColourModels()
    monkeypatch.setattr("foundation.ml.devices.require_extra", lambda purpose: None)
    for work in (person_detection.PERSONS, labeller.LABELS):
        monkeypatch.setattr(work, "load", lambda device: stand_in)
        monkeypatch.setattr(work, "loaded", {})
    return stand_in


def measure(name="photos"):
    for work in (person_detection.PERSONS, labeller.LABELS):
        work.run(photos(name), "cpu")
    return photos(name)


def correction(image, *, persons=None, faces=None, **face):
    """What the page would send: the models' boxes, with these changes."""
    sides = ("x", "y", "w", "h")
    found = [{"face": pk, "box": box, **face} for pk, *box in image.faces.values_list("pk", *sides)]
    return {
        "after": image.reviews.count(),
        "scanned": True,
        "faces": found if faces is None else faces,
        "persons": list(image.bodies.values_list(*sides)) if persons is None else persons,
    }


def review(image, **changes):
    return reviews.save(image, reviews.Correction(**correction(image, **changes)), by="tester")


def rows_of(table):
    return checked_records(table)
