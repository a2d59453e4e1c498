"""Several simulated inputs: whose faces are whose, and columns that differ."""

import numpy as np
import pandas as pd
import pytest

from analysis.datasets import sources
from analysis.datasets.label_tables import evidence
from analysis.datasets.label_tables.evidence import Verdict
from analysis.datasets.roles import LABEL_ROLES
from tests.support.label_tables import (
    counts,
    means_by_gender,
    numbers,
    offered,
    rejected,
    report,
    saved,
    simulated_labels,
)

COLUMNS = ["face", "coder", "gender", "age_bin", "category"]
FIRST, SECOND = (simulated_labels(200, 4, 12, seed)[COLUMNS] for seed in (1, 2))
APART = pd.concat([FIRST, SECOND.assign(face=SECOND["face"] + 200)])


def gap(*tables, **options):
    return means_by_gender(numbers("age-gap", *tables, **options))


def relabelled(table):
    noise = np.random.default_rng(0).choice([-1, 0, 0, 0, 1], len(table))
    return table.assign(
        coder="new " + table["coder"], age_bin=(table["age_bin"] + noise).clip(1, 7)
    )


@pytest.mark.parametrize("pattern", ["{}", "img_{:04}.jpg"])
def test_inputs_that_each_number_their_faces_are_not_merged(tmp_path, pattern):
    paths = [
        saved(tmp_path, table.assign(face=table["face"].map(pattern.format)), name)
        for table, name in ((FIRST, "Google.csv"), (SECOND, "Wikipedia.csv"))
    ]

    found = numbers("age-gap", *paths, by=["source"])

    assert (means_by_gender(found), counts(found)) == (gap(APART), (400, 24, 1200))
    assert {row["group"]: row["gap"] for row in found["by"]["source"]} == pytest.approx(
        {"Google": gap(FIRST)["gap"], "Wikipedia": gap(SECOND)["gap"]}
    )
    assert gap(*paths, only=["source=Wikipedia"]) == gap(SECOND)


def test_inputs_that_are_sorted_alike_are_not_taken_for_the_same_faces():
    def in_order(table):
        faces = table.groupby("face").agg({"gender": "first", "age_bin": "mean"})
        order = faces.sort_values(["gender"]).index
        return table.assign(face=table["face"].map(pd.Series(range(200), order)))

    assert "--no-same-faces" in offered("age-gap", in_order(FIRST), in_order(SECOND))


def test_a_second_wave_is_the_same_faces():
    found = report("age-gap", FIRST, relabelled(FIRST))
    result = found.to_dict()

    assert (counts(result)[0], result["read_as"]["shared_faces"], found.data.wave) == (
        200,
        200,
        "source",
    )
    for method in ("recommended", "as_published"):
        assert 195 < result[method]["n_female"] + result[method]["n_male"] <= 200


def test_a_wave_and_another_source_together():
    assert counts(numbers("age-gap", FIRST, SECOND, relabelled(FIRST)))[0] == 400


def test_too_few_faces_to_tell_are_asked_about():
    few = FIRST[:15], SECOND[:15]

    answers = offered("age-gap", *few)

    assert counts(numbers("age-gap", *few, **answers["--same-faces"]))[0] == 5
    assert counts(numbers("age-gap", *few, **answers["--no-same-faces"]))[0] == 10
    assert counts(numbers("age-gap", *few, ids_within=["source"]))[0] == 10


def test_an_address_on_the_web_is_one_face_everywhere():
    few = (
        t[:15].assign(face=t["face"].map("https://example.org/{}.jpg".format))
        for t in (FIRST, SECOND)
    )

    assert counts(numbers("age-gap", *few))[0] == 5


def test_one_file_per_coder():
    files = [FIRST[turn::3][["face", "gender"]] for turn in range(3)]

    found = numbers("agreement", *files)

    assert counts(found) == (200, 3, 600)
    merged, whole = (one["questions"]["gender"] for one in (found, numbers("agreement", FIRST)))
    assert (merged["alpha"], merged["confusion"]) == (whole["alpha"], whole["confusion"])


def test_inputs_may_differ_in_names_shape_and_columns():
    named = SECOND.assign(status="counted").set_axis(
        ["Picture No", "WorkerId", "Sex", "Img.Age", "occupation", "status"], axis=1
    )
    wide = SECOND.assign(slot=np.tile([1, 2, 3], 200)).pivot(
        index="face", columns="slot", values=["gender", "age_bin"]
    )
    wide = wide.set_axis([f"{q}_r{n}" for q, n in wide.columns], axis=1).reset_index()
    plain = SECOND.drop(columns=["coder", "category"]).rename(
        columns={"face": "file", "gender": "label"}
    )

    for other in (named, wide, plain):
        assert gap(FIRST, other) == gap(APART)
        assert gap(other, FIRST)["gap"] == pytest.approx(gap(APART)["gap"])


def test_a_column_can_be_chosen_for_one_input(tmp_path):
    paths = (
        saved(tmp_path, FIRST, "a.csv"),
        saved(tmp_path, SECOND.rename(columns={"gender": "Q7"}), "b.csv"),
    )

    with rejected("b.csv has no column for the gender.*--column b.csv:gender=NAME"):
        gap(*paths)
    assert (
        gap(*paths, columns={"b:gender": "Q7"})
        == gap(*paths, columns={"gender": "Q7"})
        == gap(APART)
    )


def test_years_beside_bins_are_put_in_those_bins():
    years = SECOND.assign(age=np.array([5, 15, 20, 30, 40, 60, 80])[SECOND["age_bin"] - 1])

    assert gap(FIRST, years.drop(columns="age_bin")) == gap(APART)
    own = years.assign(age=np.where(years["age"] < 35, "0-34", "35+")).drop(columns="age_bin")
    with rejected("have different age bins"):
        gap(FIRST, own)


def test_an_inputs_own_sources_are_kept():
    parts = [
        table.assign(source=np.where(table["face"] % 2, "web", "wiki")) for table in (FIRST, SECOND)
    ]

    found = numbers("age-gap", *parts, by=["source", "input"])["by"]

    assert [row["group"] for row in found["source"]] == ["web", "wiki"]
    assert [row["gap"] for row in found["input"]] == pytest.approx(
        [gap(FIRST)["gap"], gap(SECOND)["gap"]]
    )


def test_different_questions_in_different_inputs_are_not_pooled():
    parts = [
        table[["face", "coder", "age_bin"]]
        .rename(columns={"age_bin": name})
        .assign(face=table["face"] + first)
        for table, name, first in ((FIRST, "warmth", 0), (SECOND, "poise", 200))
    ]

    assert list(numbers("agreement", *parts)["questions"]) == ["warmth", "poise"]


def test_search_results_whose_images_are_numbered_in_each_input():
    parts = [
        table[::3].rename(columns={"face": "image"}).drop(columns="coder")
        for table in (FIRST, SECOND)
    ]

    assert numbers("representation", *parts)["distinct_images"] == 400


@pytest.mark.parametrize("faces", [12, 40, 150])
def test_the_answers_seldom_give_the_wrong_verdict(faces):
    def verdict(first, second):
        data = sources.read_input(pd.concat([first, second], ignore_index=True), LABEL_ROLES)
        return evidence.between(data, ["face"], np.repeat([0, 1], 3 * faces))

    tables = [simulated_labels(faces, 3, 9, seed)[COLUMNS] for seed in range(21)]
    different = [verdict(*tables[at : at + 2]) for at in range(20)]
    same = [verdict(table, relabelled(table)[::-1]) for table in tables]

    assert Verdict.SAME not in different
    assert Verdict.DIFFERENT not in same
    if faces > 100:
        assert different.count(Verdict.DIFFERENT) >= 19 <= same.count(Verdict.SAME)


def test_tables_of_counts_add_up_and_are_compared():
    first = pd.DataFrame({"occupation": ["cook", "nurse"], "women": [10, 40], "men": [40, 10]})
    second = pd.DataFrame({"category": ["Cook", "nurse"], "n_female": [30, 48], "n_male": [20, 2]})

    found = numbers("parity", first, second)

    assert [(row["women"], row["n"]) for row in found["recommended"]] == [(40, 100), (88, 100)]
    [difference] = found["differences"]["source"].values()
    assert difference["pairs"][0]["difference"] == pytest.approx(0.28)


def test_two_batches_of_the_same_pictures_are_waves_although_their_tasks_differ():
    def batch(table, first_task):
        return pd.DataFrame(
            {
                "HITId": "H" + (table["face"] + first_task).astype(str),
                "WorkerId": table["coder"],
                "AssignmentStatus": "Approved",
                "Input.image_url": table["face"].map("https://example.org/{}.jpg".format),
                "Answer.gender": table["gender"],
            }
        )

    found = numbers("agreement", batch(FIRST, 0), batch(relabelled(FIRST), 1000))

    assert (counts(found)[0], "test_retest" in found) == (200, True)


def test_inputs_whose_ids_cycle_through_unlike_categories_are_not_merged():
    def source(seed):
        random, face = np.random.default_rng(seed), np.repeat(np.arange(300), 2)
        is_female = (random.random(300) < 0.1 + 0.8 * (np.arange(300) % 8 < 4))[face]
        age = 1 + face % 8 // 2 + random.integers(0, 3, 300)[face]
        return pd.DataFrame({"face": face, "gender": np.where(is_female, "f", "m"), "age_bin": age})

    assert counts(numbers("age-gap", source(1), source(2)))[0] == 600


def test_an_input_without_a_source_is_its_own(tmp_path):
    paths = (
        saved(tmp_path, FIRST, "web.csv"),
        saved(tmp_path, SECOND.assign(source="wiki"), "b.csv"),
    )

    found = numbers("age-gap", *paths, by=["source"])

    assert [row["group"] for row in found["by"]["source"]] == ["web", "wiki"]
