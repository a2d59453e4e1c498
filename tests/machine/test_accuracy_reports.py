"""`machine-coder` and `detection`."""

import numpy as np
import pandas as pd
import pytest

from analysis.stats import classification, shares
from analysis.stats.classification import Confusion
from corpus import metadata, tables
from corpus.models import Face
from crowd.studies import lifecycle
from foundation.errors import UserError
from foundation.tables import writer
from tests.support.labelling import MAN, NO_FACE, WOMAN, Coder, labelled_study
from tests.support.machine import FACE, OTHER_FACE, add_image, measure, photos, review
from tests.support.models import analysed, drawn, saved

CELLS = ["tp", "tn", "fp", "fn"]
SKLEARN = {
    ("all", "Female face"): (0.7058823529, 0.8, 0.75),
    ("all", "Male face"): (0.8086956522, 0.8230088496, 0.8157894737),
    ("a", "Female face"): (0.6666666667, 0.7368421053, 0.7),
    ("a", "Male face"): (0.775862069, 0.8035714286, 0.7894736842),
    ("b", "Female face"): (0.7441860465, 0.8648648649, 0.8),
    ("b", "Male face"): (0.8421052632, 0.8421052632, 0.8421052632),
}
"""Of `patterned`, by precision_recall_fscore_support in scikit-learn 1.9.1."""


def patterned():
    n = np.arange(200)
    people = np.where(n % 17 == 0, "non-binary", np.where(n % 5 < 2, "female", "male"))
    machine = np.where((n % 5 < 2) ^ (n % 7 == 0) ^ (n % 22 == 1), "female", "male")
    return pd.DataFrame(
        {"machine_gender": machine, "gender": people, "site": np.where(n % 2, "a", "b")}
    )


def cells(report):
    return {one["tag"]: [one[cell] for cell in CELLS] for one in report.as_json()["tags"]}


@pytest.mark.parametrize(
    ("counts", "printed", "in_brackets"),
    [
        ((3229, 794, 8, 56), (0.998, 0.983, 0.990), (802, 0.991)),
        ((3137, 44, 5, 51), (0.998, 0.984, 0.991), (49, 0.992)),
        ((1483, 1577, 125, 52), (0.922, 0.966, 0.944), (1702, 0.983)),
        ((1630, 1427, 108, 72), (0.938, 0.958, 0.948), (1535, 0.978)),
    ],
)
def test_ulloas_table_2(counts, printed, in_brackets):
    found = Confusion(*counts)
    assert tuple(round(n, 3) for n in (found.precision, found.recall, found.f_score)) == printed
    corrected = found.without_false_positives()
    assert (corrected.tn, round(corrected.f_score, 3)) == in_brackets


def test_scores_are_scikit_learns_overall_and_by_group(tmp_path):
    report = analysed("machine-coder", saved(tmp_path, patterned()), by=["site"])
    numbers = report.as_json()
    found = {
        (one.get("group", "all"), one["tag"]): (one["precision"], one["recall"], one["f_score"])
        for one in numbers["tags"] + numbers["groups"]
    }
    assert found == {key: pytest.approx(scores, abs=1e-9) for key, scores in SKLEARN.items()}
    assert drawn(report) == ["scores"]


def test_reviews_give_all_four_tags(models, tmp_path):
    right, wrong_gender, loose, unpaired, false = (
        add_image("female"),
        add_image("female"),
        add_image("male"),
        add_image("male", height=0),
        add_image("male"),
    )
    missed, empty, _ = add_image(faces=[]), add_image(faces=[]), add_image()
    measure()
    review(right, gender="female")
    review(wrong_gender, gender="male")
    review(loose, gender="male", persons=[[50, 0, 100, 90]])
    review(unpaired, gender="unclear", persons=[[50, 0, 100, 200]])
    review(false, faces=[])
    review(missed, faces=[{"box": FACE, "gender": "female"}])
    review(empty)
    report = analysed("machine-coder", photos())
    genders = {"Female face": [1, 2, 1, 0], "Male face": [1, 1, 1, 1]}
    assert cells(report) == {"Face": [4, 1, 1, 1], "Face-ism": [2, 0, 2, 1], **genders}
    assert report.as_json()["dropped"] == {"people could not settle its gender": 1}
    assert report.as_json()["ages"] is None

    writer.save(tables.TABLES["machine-labels"](photos()), tmp_path / "labels.csv")
    assert cells(analysed("machine-coder", tmp_path / "labels.csv")) == genders


def test_a_studys_coders_are_the_standard_and_a_face_counts_once(models):
    images = [add_image(gender) for gender in ["female"] * 3 + ["male"] * 2]
    images[0].places.create(file="again.jpg", category="pilot")
    said = dict(
        zip((i.faces.get().pk for i in images), [WOMAN, WOMAN, MAN, MAN, NO_FACE], strict=True)
    )
    report = analysed("machine-coder", labelled_study(collection=measure(), answers=said.get))
    assert cells(report) == {"Female face": [2, 2, 1, 0], "Male face": [1, 2, 1, 1]}
    groups = pd.DataFrame(report.as_json()["groups"]).query("tag == 'Female face'")
    sizes = {"25 to 34": 2, "35 to 54": 2, "nurse": 5, "pilot": 1}
    assert dict(zip(groups["group"], groups["n"], strict=True)) == sizes


def test_two_models_in_one_file_are_not_pooled(tmp_path):
    path = saved(tmp_path, patterned().rename(columns={"site": "model"}))
    with pytest.raises(UserError, match="Name the machine coder with --model"):
        analysed("machine-coder", path)
    assert analysed("machine-coder", path, model="a").as_json()["tags"][0]["n"] == 100


def test_the_difference_of_two_rates_is_newcombes():
    """Newcombe (1998), example (a), method 10."""
    gap, bounds = shares.difference([56, 48], [70, 80])
    assert (gap, *bounds) == pytest.approx((0.2, 0.0524, 0.3339), abs=5e-5)


@pytest.mark.parametrize(
    ("hits", "totals", "p", "within"),
    [
        ([3, 1], [4, 4], 34 / 70, 1e-12),  # Fisher's tea tasting.
        ([10, 20, 30], [40, 40, 40], np.exp(-10), 1e-12),  # χ² = 20 on 2 degrees of freedom.
        ([2, 0, 0], [2, 2, 2], 3 / 15, 0.02),  # Both hits in one group: 3 of the 15 ways.
        ([5, 5, 5], [5, 5, 5], 1, 0),
    ],
)
def test_whether_rates_differ(hits, totals, p, within):
    assert classification.rates_differ(np.array(hits), np.array(totals))[1] == pytest.approx(
        p, abs=within
    )


def test_detection_rates_by_a_sets_own_attributes(models):
    for n in range(40):
        known = {
            "set_gender": "female" if n < 20 else "male",
            "set_age": str(15 + n),
            "hat": str(n % 2),
        }
        image = add_image(faces=[FACE] * (n >= 10), attributes=known)
    image.places.create(file="again.jpg", attributes=known)
    metadata.declare(photos().pk, known)
    report = analysed("detection", photos())
    gender, age = report.as_json()["attributes"]
    assert [(g["group"], g["found"], g["images"]) for g in gender["groups"]] == [
        ("female", 10, 20),
        ("male", 20, 20),
    ]
    assert (gender["difference"]["rate"], gender["groups"][0]["share_of_found"]) == (-0.5, 1 / 3)
    rates = {"12 to 17": 0, "18 to 24": 0, "25 to 34": 1, "35 to 54": 1}
    assert {g["group"]: g["rate"] for g in age["groups"]} == rates
    assert "75.0% of 40 images; the rate clearly differs by set gender" in report.result.summary
    assert drawn(report) == ["rates"]
    assert (
        "there is no clear difference by hat"
        in analysed("detection", photos(), by=["hat"]).result.summary
    )


def test_adiences_age_groups_and_utkfaces_race_are_compared_unasked(tmp_path):
    table = "faces,set_age_bin,set_age_group,set_race\n1,1,0-2,Black\n0,4,15-20,White\n"
    found = analysed("detection", saved(tmp_path, table)).as_json()["attributes"]
    assert [one["by"] for one in found] == ["set_age_group", "set_race"]


def test_only_possible_ages_go_into_age_bins(tmp_path):
    ages = [-30, 1900, *range(25, 35)]
    table = pd.DataFrame({"faces": 1, "set_age": ages, "page": range(10, 22)})
    report = analysed("detection", saved(tmp_path, table), by=["set_age", "page"])
    age, page = (
        {g["group"]: g["images"] for g in one["groups"]} for one in report.as_json()["attributes"]
    )
    assert age == {"25 to 34": 10}
    assert page == {"10 to 12": 3, "13 to 15": 3, "16 to 18": 3, "19 to 21": 3}
    assert "The groups of set_age leave out 2 rows with an age outside 0 to 122." in report.notes


def test_coders_mark_whole_images_for_missed_faces(models, command):
    def saw(faces, gender="female"):
        return {"has_face": "yes", "faces_seen": str(faces), "gender": gender, "age_bin": "4"}

    seen = {
        add_image().pk: saw(1),
        add_image(faces=[]).pk: saw(1),
        add_image().pk: saw(1, "male"),
        add_image(faces=[FACE, OTHER_FACE]).pk: saw(4, "male"),
        add_image(faces=[]).pk: NO_FACE,
    }
    command("study", "create", "missed", "--design", "missed-faces", "--collection", "photos")
    lifecycle.open_study(study := lifecycle.find("missed"))
    for _ in range(3):
        Coder(study).work(lambda face: seen[Face.with_wholes.get(pk=face).image_id])
    found = analysed("detection", study).as_json()
    assert [found[key] for key in ("images", "found", "faces_seen", "faces_missed")] == [4, 2, 7, 3]
    (gender,) = found["attributes"]
    assert {g["group"]: g["rate"] for g in gender["groups"]} == {"Female": 0.5, "Male": 1}
    assert found["dropped"] == {"people saw no face": 1}


def test_a_count_that_is_not_one_names_its_row(tmp_path):
    with pytest.raises(UserError, match=r"row 3, column faces: '0\.5' is not a count"):
        analysed("detection", saved(tmp_path, "faces,gender\n1,f\n0.5,m\n"))
