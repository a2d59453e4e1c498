"""Several stored studies, and their exports, in one analysis."""

import pytest

from analysis import kinds
from analysis.models import Run
from analysis.web import result_cache
from analysis.web.analysis_request import AnalysisRequest
from corpus.models import ImageOccurrence
from corpus.signals import visibility_changed
from foundation.tables import catalog, writer
from tests.support.analyses import work
from tests.support.label_tables import counts, findings, means_by_gender, numbers, report
from tests.support.labelling import labelled_study, make_collection


@pytest.fixture
def waves(db):
    collection = make_collection(8)
    return [labelled_study(name=name, collection=collection) for name in ("spring", "autumn")]


def exported(study, folder):
    writer.save(catalog.get_table(study, "labels"), path := folder / f"{study.name}.csv")
    return path


def size(test):
    return test["n_female"] + test["n_male"]


def test_two_studies_of_one_collection_are_two_waves_of_its_faces(waves, tmp_path, command):
    files = [exported(study, tmp_path) for study in waves]
    alone = numbers("age-gap", waves[0])

    for inputs in (waves, files, [waves[0], files[1]]):
        found = numbers("age-gap", *inputs)
        assert counts(found) == (8, 6, 48)
        assert (means_by_gender(found), size(found["as_published"])) == (means_by_gender(alone), 8)
        assert "test_retest" in numbers("agreement", *inputs)
    assert numbers("representation", *waves)["n"] == 8
    assert "8 faces are in several inputs" in command("analyze", "consensus", "spring", "autumn")


def test_studies_of_different_collections_are_different_sources(waves):
    other = labelled_study(name="wiki", collection=make_collection(4, "others"))

    found = numbers("age-gap", waves[0], other, by=["source"])

    assert {row["group"]: size(row) for row in found["by"]["source"]} == {"spring": 8, "wiki": 4}
    assert numbers("representation", waves[0], other)["n"] == 12


def test_a_regression_on_two_studies_shares_their_faces_and_not_their_coders(waves, tmp_path):
    model = {"outcome": "age_bin", "terms": ["gender"], "clusters": ["face", "coder"]}

    found = numbers("regress", *waves, **model)

    assert (found["n"], found["clusters"]) == (48, {"face": 8, "coder": 6})
    file, told = exported(waves[1], tmp_path), {"same_faces": True, "same_people": False}
    for inputs in ([waves[0], file], [file, waves[0]]):
        assert findings(numbers("regress", *inputs, **model, **told))["n"] == 48


def test_detection_compares_collections(db):
    collections = [make_collection(8), make_collection(4, "others")]

    found = numbers("detection", *collections)

    (by_source, *_) = found["attributes"]
    assert {group["group"]: group["images"] for group in by_source["groups"]} == {
        collections[0].name: 8,
        "others": 4,
    }


def test_a_category_with_a_vertical_bar_is_one(db, tmp_path):
    collection = make_collection(8, categories=("a|b", "a|b", "a", "b"))
    ImageOccurrence.objects.create(
        image=collection.images.order_by("pk")[0], source="again", file="x.jpg", category="a"
    )
    study = labelled_study(collection=collection)

    found = numbers("age-gap", study)

    assert {row["group"]: size(row) for row in found["by"]["category"]} == {
        "a": 3,
        "a|b": 4,
        "b": 2,
    }
    assert findings(numbers("age-gap", exported(study, tmp_path))) == findings(found)
    writer.save(catalog.get_table(study, "consensus"), path := tmp_path / "consensus.csv")
    for source in (study, path):
        queries = report("representation", source).tables["by-query"]["query"]
        assert sorted(queries) == ["a", "a|b", "b"]


def test_the_console_compares_a_study_with_another(waves, researcher):
    address = researcher.get("/studies/spring/results/age-gap/").url

    address = researcher.post(address, {"files": [f"study-{waves[1].pk}"]}).url
    work()

    assert "8 faces are in several inputs" in researcher.get(address).text
    assert researcher.get(f"{address}numbers.json").json()["source"] == "spring, autumn"


def test_a_result_is_erased_when_a_further_collection_hides_an_image(waves):
    other = make_collection(2, "others")
    run = result_cache.request_run(
        AnalysisRequest(kinds.get_kind("representation"), waves[0], more=[other])
    )
    work()
    assert Run.objects.get(pk=run.pk).outcome

    visibility_changed.send(None, image_ids=[other.images.first().pk])

    assert not Run.objects.get(pk=run.pk).outcome
