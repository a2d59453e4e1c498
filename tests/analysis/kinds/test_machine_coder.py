import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis.stats.classification import Confusion
from foundation.tables import catalog, writer
from tests.support.label_tables import numbers, rejected
from tests.support.labelling import MAN, NO_FACE, WOMAN, labelled_study
from tests.support.machine import FACE, add_image, measure, photos, review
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
    return {one["tag"]: [one[cell] for cell in CELLS] for one in report.to_dict()["tags"]}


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
    scores = found.record()
    assert tuple(round(scores[name], 3) for name in ("precision", "recall", "f_score")) == printed
    corrected = found.without_false_positives()
    assert (corrected.tn, round(corrected.f_score, 3)) == in_brackets


def test_scores_are_scikit_learns_overall_and_by_group(tmp_path):
    report = analysed("machine-coder", saved(tmp_path, patterned()), by=["site"])
    numbers = report.to_dict()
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
    assert report.to_dict()["dropped"] == {"people could not settle its gender": 1}
    assert report.to_dict()["ages"] is None

    writer.save(catalog.get_table(photos(), "machine-labels"), tmp_path / "labels.csv")
    assert cells(analysed("machine-coder", tmp_path / "labels.csv")) == genders


def test_a_studys_coders_are_the_standard_and_a_face_counts_once(models):
    images = [add_image(gender) for gender in ["female"] * 3 + ["male"] * 2]
    images[0].occurrences.create(file="again.jpg", category="pilot")
    said = dict(
        zip((i.faces.get().pk for i in images), [WOMAN, WOMAN, MAN, MAN, NO_FACE], strict=True)
    )
    report = analysed("machine-coder", labelled_study(collection=measure(), answers=said.get))
    assert cells(report) == {"Female face": [2, 2, 1, 0], "Male face": [1, 2, 1, 1]}
    groups = pd.DataFrame(report.to_dict()["groups"]).query("tag == 'Female face'")
    sizes = {"25 to 34": 2, "35 to 54": 2, "nurse": 5, "pilot": 1}
    assert dict(zip(groups["group"], groups["n"], strict=True)) == sizes


def test_two_studies_of_the_same_faces_count_them_once_and_are_scored_apart(models):
    for gender in ("female", "female", "male"):
        add_image(gender)
    collection = measure()
    studies = [
        labelled_study(name=name, collection=collection, answers=lambda face, said=said: said)
        for name, said in (("first", WOMAN), ("second", MAN))
    ]
    found = numbers("machine-coder", *studies)
    assert {tag["n"] for tag in found["tags"]} == {3}
    groups = pd.DataFrame(found["groups"]).query("by == 'source' and tag == 'Female face'")
    assert dict(zip(groups["group"], groups["precision"], strict=True)) == {"first": 1, "second": 0}


def test_two_models_in_one_file_are_not_pooled(tmp_path):
    path = saved(tmp_path, patterned().rename(columns={"site": "model"}))
    with rejected("Name the machine coder with --model"):
        analysed("machine-coder", path)
    assert analysed("machine-coder", path, model="a").to_dict()["tags"][0]["n"] == 100


def test_the_headline_is_the_share_of_faces_and_allows_for_their_photographs():
    table = patterned().assign(face=range(200))
    table = table.assign(is_right=table["gender"] == table["machine_gender"]).sort_values(
        "is_right"
    )
    grouped = table.assign(image=[f"{n // 5}.jpg" for n in range(200)])

    alone, together = (numbers("machine-coder", one) for one in (table, grouped))

    exact = stats.binomtest(int(table["is_right"].sum()), 200)
    assert alone["headline"]["estimate"] == together["headline"]["estimate"] == exact.statistic
    assert alone["headline"]["ci"] == pytest.approx(list(exact.proportion_ci()))
    assert np.ptp(together["headline"]["ci"]) > 2 * np.ptp(alone["headline"]["ci"])
    assert together["tags"][0]["recall_low"] < alone["tags"][0]["recall_low"]
    assert together["headline"]["population"] == "faces and photographs like these"
