import json
import random

import pytest

from analysis.stored import labels
from corpus import metadata
from corpus.models import Condition, ImageOccurrence
from crowd.studies.designs import NextPage
from foundation.tables import catalog, writer
from foundation.tables.values import to_text
from tests.support.label_tables import findings, numbers, report, saved
from tests.support.labelling import MAN, NO_FACE, WOMAN, Coder, make_collection, make_study, rows_of

KINDS = ["agreement", "consensus", "age-gap"]


@pytest.fixture
def study(db):
    """With ties, replaced answers, a failed coder, open faces and a face in two categories."""
    collection = make_collection(24, categories=("nurse", "pilot", "cook", ""))
    for image in collection.images.all()[:5]:
        ImageOccurrence.objects.create(
            image=image, source="again", file=f"{image.pk}.jpg", category="Cook"
        )
    study = make_study(collection=collection, labelling={"labels_per_face": 2, "quota": 9})
    chance = random.Random(0)

    def answers(face):
        gender = chance.choices(
            [["female", "male"][face // 4 % 2], "male", "non-binary"], [8, 2, 1]
        )
        label = {**WOMAN, "gender": gender[0], "age_bin": str(chance.randint(2, 5) + face % 2)}
        return NO_FACE if chance.random() < 0.1 else label

    for number in range(7):
        coder = Coder(study, demographics={"gender": ["Female", "Male"][number % 2]})
        assert coder.desk.step == NextPage.WORK
        if number == 2:
            coder.skip()
        coder.work(answers, passes=number != 1)
    return study


def exported(study, table, folder):
    writer.save(catalog.get_table(study, table), path := folder / f"{table}.csv")
    return path


def test_a_study_and_its_exported_labels_give_the_same_numbers(study, tmp_path):
    path, scales = exported(study, "labels", tmp_path), labels.pack_options(study)
    found = {kind: numbers(kind, study) for kind in KINDS}

    for kind in KINDS:
        assert findings(numbers(kind, path, **scales)) == findings(found[kind])
    assert found["agreement"]["replaced"] > 0
    assert found["agreement"]["first_answers"] == 2
    assert found["age-gap"]["as_published"] != found["age-gap"]["recommended"]
    assert {"status failed_check", "the vote on gender is tied"} <= set(found["age-gap"]["dropped"])

    asked = {"controls": ["demographics", "image_features"], "by": ["coder_gender"]}
    joined = numbers("age-gap", path, coder_table=exported(study, "coders", tmp_path), **asked)
    stored = numbers("age-gap", study, **asked)
    assert (joined["controls"], joined["by"]) == (stored["controls"], stored["by"])
    assert [one["group"] for one in stored["by"]["coder_gender"]] == ["Female", "Male"]


def test_a_study_is_split_by_a_table_about_its_files(study, tmp_path):
    files = ImageOccurrence.objects.filter(source="photos").values_list("file", flat=True)
    rows = [f"{file},{'NZ' if file.startswith('pilot') else 'NA'}" for file in files]
    countries = saved(tmp_path, "\n".join(["file,country", *rows]))

    found = numbers("age-gap", study, image_table=countries, by=["country", "added_from"])

    sizes = {
        one["group"]: one["n_female"] + one["n_male"] for by in found["by"].values() for one in by
    }
    assert sizes["NZ"] == sizes["pilot"] > 0
    assert sizes["NZ"] + sizes["NA"] == sizes["photos"]


def test_a_study_and_its_data_frame_give_the_same_numbers(study):
    frame, scales = catalog.get_table(study, "labels").to_frame(), labels.pack_options(study)

    for kind in KINDS:
        assert findings(numbers(kind, frame, **scales)) == findings(numbers(kind, study))


def test_the_dataset_holds_what_the_export_holds(study):
    data, rows = labels.from_study(study), rows_of(study, "labels")

    for column in data.frame:
        if not column.startswith(("coder_", "added_from")):
            assert data.text(column).tolist() == [to_text(row[column]) for row in rows]
    assert [data.frame[column].dtype.kind for column in ("age_bin", "simulated")] == ["i", "b"]


def test_the_consensus_analysis_agrees_with_the_consensus_table(study):
    table = report("consensus", study).result.tables["consensus"]

    assert table[["face", "gender", "age_bin"]].to_numpy().tolist() == [
        [row["face"], row["gender"], row["age_bin"]]
        for row in rows_of(study, "consensus")
        if row["status"] == "resolved"
    ]


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("draft", [True, False])
def test_a_study_with_no_labels_gives_sentences(draft):
    study = make_study(draft=draft)

    summaries = [numbers(kind, study)["summary"] for kind in KINDS]

    assert [summary.split(",")[0] for summary in summaries] == [
        "Nothing has labels from two coders",
        "No face is resolved yet",
        "No resolved face has both a gender and an age",
    ]


@pytest.fixture
def searched_study(db):
    """Eight faces on Google, the last four on Bing too, where the men look two bins older."""
    collection = make_collection(8)
    google, bing = (
        Condition.objects.create(collection=collection, query="nurse", engine=engine)
        for engine in ("google", "bing")
    )
    for rank, occurrence in enumerate(ImageOccurrence.objects.all(), 1):
        occurrence.condition, occurrence.rank, occurrence.attributes = (
            google,
            rank,
            {"Site": "ab"[rank > 4]},
        )
        occurrence.save()
        if rank > 4:
            ImageOccurrence.objects.create(
                image=occurrence.image, file="again", condition=bing, rank=rank + 10
            )
    metadata.register_attributes(collection.pk, ["Site"])
    study = make_study(collection=collection, labelling={"labels_per_face": 1, "quota": 8})
    ages = dict(
        zip(collection.faces.order_by("pk").values_list("pk", flat=True), "23232345", strict=True)
    )
    women = [face for at, face in enumerate(ages) if at % 4 < 2]
    Coder(study).work(lambda face: (WOMAN if face in women else MAN) | {"age_bin": ages[face]})
    return study


@pytest.mark.parametrize("table", ["labels", "consensus"])
def test_searches_and_metadata_are_in_a_studys_tables_and_its_codebook(searched_study, table):
    study = searched_study
    last = rows_of(study, table)[-1]
    assert (last["engine"], last["rank"], last["Site"]) == ("google|bing", "8|18", "b")
    assert "search engine" in catalog.get_table(study, table).columns["engine"].description


@pytest.mark.parametrize(
    ("column", "gaps"), [("engine", {"bing": 2, "google": 1}), ("Site", {"a": 0, "b": 2})]
)
def test_the_gap_by_engine_or_metadata_counts_a_face_under_each_value(
    searched_study, command, tmp_path, column, gaps
):
    study = searched_study
    command("export", study.name, "labels", "-o", tmp_path / "labels.csv")
    for source in (study.name, tmp_path / "labels.csv"):
        result = json.loads(command("analyze", "age-gap", source, "--by", column, "--json"))
        assert {one["group"]: one["gap"] for one in result["by"][column]} == gaps
