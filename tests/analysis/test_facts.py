"""A search's condition and a source's further columns, on their way to a study's analyses."""

import json

import pytest

from corpus import metadata
from corpus.models import Condition, ImageOccurrence
from crowd import tables
from tests.support.labelling import MAN, WOMAN, Coder, make_collection, make_study, rows_of


@pytest.fixture
def study(db):
    """Eight faces on Google, the last four on Bing too, where the men look two bins older."""
    collection = make_collection(8)
    google, bing = (
        Condition.objects.create(collection=collection, query="nurse", engine=engine)
        for engine in ("google", "bing")
    )
    for rank, place in enumerate(ImageOccurrence.objects.all(), 1):
        place.condition, place.rank, place.attributes = google, rank, {"Site": "ab"[rank > 4]}
        place.save()
        if rank > 4:
            ImageOccurrence.objects.create(
                image=place.image, file="again", condition=bing, rank=rank + 10
            )
    metadata.declare(collection.pk, ["Site"])
    study = make_study(collection=collection, labelling={"labels_per_face": 1, "quota": 8})
    ages = dict(
        zip(collection.faces.order_by("pk").values_list("pk", flat=True), "23232345", strict=True)
    )
    women = [face for at, face in enumerate(ages) if at % 4 < 2]
    Coder(study).work(lambda face: (WOMAN if face in women else MAN) | {"age_bin": ages[face]})
    return study


@pytest.mark.parametrize("table", ["labels", "consensus"])
def test_they_are_in_a_studys_tables_and_its_codebook(study, table):
    last = rows_of(study, table)[-1]
    assert (last["engine"], last["rank"], last["Site"]) == ("google|bing", "8|18", "b")
    assert "search engine" in tables.codebook(study, table)["engine"].description


@pytest.mark.parametrize(
    ("column", "gaps"), [("engine", {"bing": 2, "google": 1}), ("Site", {"a": 0, "b": 2})]
)
def test_the_gap_by_any_of_them_counts_a_face_under_each_value(
    study, command, tmp_path, column, gaps
):
    command("export", study.name, "labels", "-o", tmp_path / "labels.csv")
    for source in (study.name, tmp_path / "labels.csv"):
        result = json.loads(command("analyze", "age-gap", source, "--by", column, "--json"))
        assert {one["group"]: one["gap"] for one in result["by"][column]} == gaps
