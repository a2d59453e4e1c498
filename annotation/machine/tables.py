"""A collection's machine labels and its reviews. No column of a model's is named as people's."""

from collections.abc import Iterator
from typing import Any

from annotation.machine import scenes
from annotation.machine.models import Review
from corpus.bodies.tables import first_file
from corpus.models import Collection
from corpus.tables import Origin
from foundation.tables.writer import Table


def machine_labels(collection: Collection) -> Table:
    def rows() -> Iterator[list[Any]]:
        for coder in collection.machine_coders.all():
            for scene in scenes.stream(collection, coder, with_places=True):
                origin = Origin.of([(p.file, p.category) for p in scene.image.places.all()])
                said = {one.face: one for one in scene.reviewed.faces} if scene.reviewed else {}
                for one in scene.machine.faces:
                    if not one.gender and one.age_bin is None:
                        continue
                    person = said.get(one.face)
                    yield [
                        *(one.face, scene.image.sha256, *origin),
                        *(scene.image.face_count, True, coder.name),
                        *(one.gender or None, one.confidence, one.age_bin),
                        *((person.gender or None, person.age_bin) if person else (None, None)),
                        None if scene.review is None else person is not None,
                        "removed" if one.discarded else _status(scene),
                    ]

    columns = (
        "face image file category categories faces machine_labelled model machine_gender "
        "machine_confidence machine_age_bin reviewer_gender reviewer_age_bin reviewer_saw_face "
        "status"
    )
    return Table(columns.split(), rows())


def _status(scene: scenes.Scene) -> str:
    return "counted" if scene.visible else scene.image.visibility


def reviews(collection: Collection) -> Table:
    every = Review.objects.filter(image__collection=collection).order_by("image", "-number")
    fields = ("image__sha256", "file", "number", "by", "at", "faces", "persons")
    query = every.annotate(file=first_file("image")).values_list(*fields)

    def rows() -> Iterator[list[Any]]:
        before = None
        for image, file, number, by, at, faces, persons in query.iterator():
            boxes = [
                *(["face", f["face"], *f["box"], f["gender"] or None, f["age_bin"]] for f in faces),
                *(["person", None, *box, None, None] for box in persons or ()),
            ]
            for box in boxes or [["nothing", *[None] * 7]]:
                yield [image, file, number, image != before, by, at, *box]
            before = image

    columns = "image file review latest reviewer reviewed_at box face x y w h"
    return Table([*columns.split(), "reviewer_gender", "reviewer_age_bin"], rows())


TABLES = {
    "machine-labels": (
        machine_labels,
        "A row a face and model: labels by a machine, not by people, beside any reviewer's.",
    ),
    "reviews": (reviews, "A row for each box in each review, the earlier ones included."),
}
