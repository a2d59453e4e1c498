"""The tables of persons and of face-ism, as the model found them."""

from collections.abc import Callable, Mapping

from django.db.models import OuterRef, Subquery

from corpus import tables as corpus_tables
from corpus.bodies.models import Body, Pairing
from corpus.models import Collection, ImageOccurrence
from foundation.tables.writer import Table


def first_file(image: str) -> Subquery:
    return Subquery(
        ImageOccurrence.objects.filter(image=OuterRef(image)).order_by("pk").values("file")[:1]
    )


def persons(collection: Collection) -> Table:
    bodies = Body.objects.filter(image__collection=collection).annotate(file=first_file("image"))
    rows = bodies.values_list("file", *"xywh", "score", "image__sha256", "image__scan__model")
    return Table(["file", *"xywh", "score", "image", "model"], rows.iterator())


def faceism(collection: Collection) -> Table:
    fields = {
        "face": "face",
        "file": "file",
        "image": "face__image__sha256",
        "faces": "face__image__face_count",
        "faceism": "faceism",
        "why_no_faceism": "why",
        **{f"face_{side}": f"face__{side}" for side in "xywh"},
        **{f"person_{side}": f"body__{side}" for side in "xywh"},
        "model": "face__image__scan__model",
    }
    pairs = Pairing.objects.filter(face__collection=collection).order_by("pk")
    rows = pairs.annotate(file=first_file("face__image")).values_list(*fields.values())
    return Table(list(fields), rows.iterator())


TABLES = {
    "persons": (persons, "A row for each person's box that the model found."),
    "faceism": (faceism, "A row a face: its height over its person's, by the model's boxes."),
}


def offer(tables: Mapping[str, tuple[Callable[[Collection], Table], str]]) -> None:
    """Add to a collection's tables, each with its description."""
    for name, (table, description) in tables.items():
        corpus_tables.TABLES[name], corpus_tables.DESCRIPTIONS[name] = table, description
