"""A collection's machine labels and reviews. No model's column is named like a coder's."""

from collections.abc import Iterator
from typing import Any

from annotation.machine import scenes
from annotation.machine.models import Review
from corpus import metadata
from corpus import tables as corpus_tables
from corpus.bodies.tables import first_file
from corpus.models import Collection
from corpus.tables import ORIGIN_COLUMNS, Origin
from foundation.tables.spec import Column, Table, table_spec

REVIEWER_COLUMNS = {
    "reviewer_gender": Column("The gender that the reviewer perceived."),
    "reviewer_age_bin": Column("The age bin that the reviewer perceived, from 1 to 7.", "integer"),
}


@table_spec(
    "machine-labels",
    "One row per face and model: labels by a machine, not by people, beside any reviewer's.",
)
def machine_labels(collection: Collection) -> Table:
    columns = {
        "face": metadata.FACE,
        "image": metadata.IMAGE,
        **ORIGIN_COLUMNS,
        "faces": Column("How many faces were detected in the image.", "integer"),
        "machine_labelled": Column("Always true: these labels are not people's.", "boolean"),
        "model": Column("The model or service that gave the label."),
        "machine_gender": Column("The model's guess at the perceived gender: female or male."),
        "machine_confidence": Column("The model's confidence in that, from 0 to 1.", "number"),
        "machine_age_bin": Column("The model's age bin. Empty until it is calibrated.", "number"),
        **REVIEWER_COLUMNS,
        "reviewer_saw_face": Column(
            "Whether the reviewer kept this face. Empty if the image has no review.", "boolean"
        ),
        "status": Column("counted; or why not: withheld, removed or left_out."),
    }

    def rows() -> Iterator[list[Any]]:
        for coder in collection.machine_coders.all():
            for scene in scenes.stream_scenes(collection, coder, with_occurrences=True):
                image = scene.image
                origin = Origin.of(
                    [(found.file, found.category) for found in image.occurrences.all()]
                )
                kept = {face.face: face for face in scene.reviewed.faces} if scene.reviewed else {}
                status = "counted" if scene.visible else image.visibility
                for face in scene.machine.faces:
                    if not face.gender and face.age_bin is None:
                        continue
                    review = kept.get(face.face)
                    yield [
                        *(face.face, image.sha256, *origin, image.face_count, True, coder.name),
                        *(face.gender or None, face.confidence, face.age_bin),
                        *((review.gender or None, review.age_bin) if review else (None, None)),
                        None if scene.review is None else review is not None,
                        "removed" if face.discarded else status,
                    ]

    return Table(columns, rows())


@table_spec("reviews", "One row per box in each review, including earlier reviews.")
def reviews(collection: Collection) -> Table:
    columns = {
        "image": metadata.IMAGE,
        "file": metadata.FIRST_FILE,
        "review": Column("1 for an image's first review, then 2, 3, …", "integer"),
        "latest": Column("Whether it is the image's latest review, which counts.", "boolean"),
        "reviewer": Column("The researcher who reviewed the image."),
        "reviewed_at": Column("When the review was saved.", "datetime"),
        "box": Column("face or person; or nothing, for a review that has no box."),
        "face": Column("The face's number. Empty if the detector missed it.", "integer"),
        **metadata.box_columns("face or person"),
        **REVIEWER_COLUMNS,
    }
    every = Review.objects.filter(image__collection=collection).order_by("image", "-number")
    fields = ("image__sha256", "file", "number", "by", "at", "faces", "persons")
    query = every.annotate(file=first_file("image")).values_list(*fields)

    def rows() -> Iterator[list[Any]]:
        previous = None
        for image, file, number, by, at, faces, persons in query.iterator():
            boxes = [
                *(["face", f["face"], *f["box"], f["gender"] or None, f["age_bin"]] for f in faces),
                *(["person", None, *box, None, None] for box in persons or ()),
            ]
            for box in boxes or [["nothing", *[None] * 7]]:
                yield [image, file, number, image != previous, by, at, *box]
            previous = image

    return Table(columns, rows())


TABLES = [machine_labels, reviews]
corpus_tables.TABLES.extend(TABLES)
