import random

import pytest

from analysis import kinds, reports
from analysis.datasets import faces, labels
from analysis.datasets.dataset import from_files
from analysis.datasets.roles import LABEL_ROLES
from annotation import columns
from corpus.models import ImageOccurrence
from crowd import tables
from crowd.studies.designs import Step
from foundation.errors import UserError
from foundation.tables import writer
from foundation.tables.values import text_of
from tests.support.label_tables import numbers, saved
from tests.support.labelling import NO_FACE, WOMAN, Coder, make_collection, make_study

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
        assert coder.desk.step == Step.WORK
        if number == 2:
            coder.skip()
        coder.work(answers, passes=number != 1)
    return study


def exported(study, table, folder):
    writer.save(tables.table(study, table), path := folder / f"{table}.csv")
    return path


def test_a_study_and_its_exported_labels_give_the_same_numbers(study, tmp_path):
    path, scales = exported(study, "labels", tmp_path), labels.pack_arguments(study)
    found = {kind: numbers(kind, study) for kind in KINDS}

    for kind in KINDS:
        assert numbers(kind, path, **scales) == {**found[kind], "source": "labels.csv"}
    assert found["agreement"]["replaced"] > 0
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


def test_the_columns_hold_what_the_exports_hold(study):
    export = tables.table(study, "labels")
    rows = [dict(zip(export.columns, map(text_of, row), strict=True)) for row in export.rows]

    frame = columns.labels(study)

    common = [name for name in frame if not name.startswith(("coder_", "added_from"))]
    assert frame[common].to_dict("records") == [{key: row[key] for key in common} for row in rows]

    table = kinds.named("consensus")
    ours = reports.analyse(table, study).result.tables["consensus"]
    export = tables.table(study, "consensus")
    theirs = (dict(zip(export.columns, row, strict=True)) for row in export.rows)
    assert ours[["face", "gender", "age_bin"]].to_numpy().tolist() == [
        [str(row["face"]), row["gender"], row["age_bin"]]
        for row in theirs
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


def test_a_face_is_in_each_of_its_categories_and_searches(tmp_path):
    table = """face,coder,category,searchDEMO,gender,age_bin
1,a,nurse|Cook,None,f,3
1,b,nurse|Cook,None,f,4
2,a,cook,Male,m,5
3,a,,None,m,5
"""
    data = from_files([saved(tmp_path, table)], LABEL_ROLES)

    found = faces.by_category(data)[["category", "variant", "gender", "age", "votes", "male_votes"]]

    assert found.to_numpy().tolist() == [
        ["nurse", "", "female", 3.5, 2, 0],
        ["Cook", "", "female", 3.5, 2, 0],
        ["Cook", "male", "male", 5, 1, 1],
    ]
    assert +data.dropped == {"no category": 1}


def scrap_of_a_table(chance):
    """A few rows, with columns that may be absent, constant or partly empty."""
    choices = {
        "coder": "a b c d",
        "gender": "f m f m nb",
        chance.choice(["age", "age_bin", "label"]): "2 3 4 6",
        "category": "x y x|y z",
        "source": "web wiki",
        "person": "p q r",
        "young": "yes no",
        "true_age": "30",
        "has_face": "yes yes yes no",
    }
    pools = {"face": list("1234567"[: chance.randint(1, 7)])}
    for name, words in choices.items():
        if name == "gender" or chance.random() < 0.75:
            pool = words.split()[: chance.choice([1, 9, 9, 9])]
            pools[name] = pool + [""] * (name != "coder" and chance.random() < 0.3)
    rows = [[chance.choice(pool) for pool in pools.values()] for _ in range(chance.randint(1, 24))]
    return "\n".join(map(",".join, [pools, *rows]))


@pytest.mark.parametrize("seed", range(40))
def test_a_scrap_of_a_table_gives_a_result_a_sentence_or_a_message(tmp_path, seed):
    path = saved(tmp_path, scrap_of_a_table(random.Random(seed)))
    asked = {"by": ["source"], "controls": ["agreement", "source"]}

    for kind, settings in [*((kind, {}) for kind in KINDS), ("age-gap", asked)]:
        try:
            assert numbers(kind, path, **settings)["summary"].endswith(".")
        except UserError as error:
            assert "has no column" in str(error)
