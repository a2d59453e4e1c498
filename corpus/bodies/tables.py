"""The tables of persons and of face-ism, as the model found them."""

from django.db.models import OuterRef, Subquery

from corpus.bodies.models import Body, Pairing
from corpus.metadata import FACE, FIRST_FILE, IMAGE, box_columns
from corpus.models import Collection, ImageOccurrence
from foundation.tables.spec import Column, Table, table_spec

MODEL = Column("The model that searched the image for persons.")


def first_file(image: str) -> Subquery:
    occurrences = ImageOccurrence.objects.filter(image=OuterRef(image))
    return Subquery(occurrences.order_by("pk").values("file")[:1])


@table_spec("persons", "One row per person's box that the model found.")
def persons(collection: Collection) -> Table:
    columns = {
        "file": FIRST_FILE,
        **box_columns("person"),
        "score": Column("The model's confidence in the person, from 0 to 1.", "number"),
        "image": IMAGE,
        "model": MODEL,
    }
    bodies = Body.objects.filter(image__collection=collection).annotate(file=first_file("image"))
    rows = bodies.values_list("file", *"xywh", "score", "image__sha256", "image__scan__model")
    return Table(columns, rows.iterator())


@table_spec("faceism", "One row per face: its height over its person's, by the model's boxes.")
def faceism(collection: Collection) -> Table:
    columns = {
        "face": FACE,
        "file": FIRST_FILE,
        "image": IMAGE,
        "faces": Column("How many faces were found in the image.", "integer"),
        "faceism": Column("The face's height divided by its person's, at most 1.", "number"),
        "why_no_faceism": Column("Why the face could not be matched to one person."),
        **box_columns("face", prefix="face_"),
        **box_columns("person", prefix="person_"),
        "model": MODEL,
    }
    fields = ["face", "file", "face__image__sha256", "face__image__face_count", "faceism", "why"]
    fields += [f"{box}__{side}" for box in ("face", "body") for side in "xywh"]
    pairs = Pairing.objects.filter(face__collection=collection).order_by("pk")
    pairs = pairs.annotate(file=first_file("face__image"))
    return Table(columns, pairs.values_list(*fields, "face__image__scan__model").iterator())


TABLES = [persons, faceism]
