"""A few photographs through the real models. benchmarks/machine.py has their accuracy."""

from PIL import Image

from benchmarks import face_scores
from corpus.bodies import person_detection
from tests.support.hub import model
from tests.support.reference import shared


def test_detr_finds_the_persons_that_people_marked():
    model(person_detection.MODEL)
    folder, name = shared("data/photos/persons"), "2007_000323.jpg"
    with Image.open(folder / name) as photo:
        found = person_detection.PERSONS.load("cpu").detect(photo.convert("RGB"))
    boxes = [
        face_scores.Box(*(a * b for a, b in zip(box, photo.size * 2, strict=True)))
        for box, _ in found
    ]
    marked = sorted(face_scores.read_boxes(folder / "boxes.csv")[name])
    assert len(marked) == 2
    assert min(box.overlap(own) for box, own in zip(boxes, marked, strict=True)) > 0.85
