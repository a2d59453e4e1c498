"""Which column names the face, the coder and each answer, in simulated long tables."""

import numpy as np
import pandas as pd
import pytest

from tests.support.label_tables import (
    counts,
    means_by_gender,
    numbers,
    offered,
    rejected,
    report,
    simulated_labels,
)

LABELS = simulated_labels(120, categories=5, coders=12)[
    ["face", "coder", "gender", "age_bin", "category"]
]
RIGHT = means_by_gender(numbers("age-gap", LABELS))
FILES = LABELS["face"].map("f{:03}.jpg".format)


def gap(table, **options):
    return means_by_gender(numbers("age-gap", table, **options))


@pytest.mark.parametrize("name", ["stimulus", "Picture No", "img_name", "Target ID", "photo_url"])
@pytest.mark.parametrize("without", [[], ["coder"], ["category"]])
def test_the_faces_column_may_have_any_likely_name(name, without):
    assert gap(LABELS.assign(**{name: FILES}).drop(columns=["face", *without])) == RIGHT


@pytest.mark.parametrize("without", [[], ["coder"]])
@pytest.mark.parametrize("counter", [{}, {"id": range(360)}])
def test_a_column_of_unknown_name_that_groups_labels_is_asked_about(without, counter):
    table = LABELS.rename(columns={"face": "Bild"}).drop(columns=without).assign(**counter)

    answers = offered("age-gap", table)

    assert gap(table, **answers["--column unit=Bild"]) == RIGHT
    assert counts(numbers("age-gap", table, **answers["--column unit="]))[0] == 360


@pytest.mark.parametrize("name", ["id", "task"])
def test_a_column_that_numbers_the_rows_is_not_the_face(name):
    table = LABELS.assign(image=FILES, **{name: range(101, 461)}).drop(columns="face")

    assert gap(table) == RIGHT
    assert counts(numbers("agreement", table.drop(columns="coder"))) == (120, None, 360)


def test_a_subject_who_rates_every_picture_is_not_the_face():
    table = LABELS.assign(image=FILES, subject=np.tile([1, 2, 3], 120)).drop(
        columns=["face", "coder"]
    )

    found = numbers("agreement", table, **offered("agreement", table)["--column unit=image"])

    assert counts(found) == (120, 3, 360)


def test_faces_that_share_a_photograph_are_not_merged():
    faces = simulated_labels(600, categories=1)[::3][["gender", "age_bin"]]
    table = faces.assign(image=np.arange(600) // 3)

    assert gap(table, **offered("age-gap", table)["--column unit="]) == gap(faces)
    assert gap(table.assign(id=range(600))) == gap(faces)


def test_faces_may_be_numbered_within_a_picture_of_any_likely_name():
    table = LABELS.assign(**{"Picture No": LABELS["face"] // 3, "face": LABELS["face"] % 3})

    assert gap(table) == RIGHT


@pytest.mark.parametrize("name", ["source", "batch"])
def test_ids_that_restart_within_a_table_are_asked_about(name):
    table = LABELS.assign(**{name: LABELS["face"] // 60, "face": LABELS["face"] % 60})

    assert gap(table, **offered("age-gap", table)[f"--ids-within {name}"]) == RIGHT


def test_a_face_under_two_categories_is_still_one_face():
    again = LABELS[LABELS["face"] < 90].assign(category="another")

    assert gap(pd.concat([LABELS, again])) == RIGHT


def test_the_coders_own_gender_is_not_their_answer():
    own = LABELS["coder"].map(lambda coder: "female" if len(coder) == 2 else "male")

    assert gap(LABELS.assign(gender=own, perceived_gender=LABELS["gender"])) == RIGHT
    rated = LABELS.assign(gender=own).rename(columns={"age_bin": "rating"})
    assert list(numbers("agreement", rated)["questions"]) == ["label"]


def test_of_two_columns_for_gender_the_one_that_varies_is_the_answer():
    known = np.where(LABELS["face"] % 2, "female", "male")
    table = LABELS.assign(gender=known, sex=LABELS["gender"])

    assert gap(table) == RIGHT
    assert list(offered("age-gap", table[::3])) == ["--column gender=gender", "--column gender=sex"]
    assert gap(LABELS.assign(sex=LABELS["gender"].str[0])) == RIGHT


def test_a_rating_is_measured_beside_a_faces_known_gender():
    table = LABELS.assign(gender=np.where(LABELS["face"] % 2, "f", "m")).rename(
        columns={"age_bin": "rating"}
    )

    assert list(numbers("agreement", table)["questions"]) == ["gender", "rating"]


def test_rejected_rows_are_left_out_of_a_table_with_no_known_layout():
    spam = LABELS[::3].assign(coder="spam", gender="male", Status="Rejected")

    found = numbers("age-gap", pd.concat([LABELS.assign(Status="Approved"), spam]))

    assert (means_by_gender(found), found["dropped"]["rejected"]) == (RIGHT, 120)


def test_a_tables_own_age_groups_are_bins_in_their_order():
    groups = np.array(["0-4", "5-9", "10-19", "20-29", "30-44", "45-64", "65+"])
    table = pd.concat([LABELS, LABELS[:2].assign(face=[-1, -2], age_bin=[1, 7])])

    assert gap(table.assign(age=groups[table["age_bin"] - 1]).drop(columns="age_bin")) == gap(table)


def categories(*names, **options):
    table = LABELS.assign(category=np.array(names)[LABELS["face"] % len(names)])
    found = report("age-gap", table, **options).tables["age-gap-by-category"]
    return sorted(found["group"])


def test_a_vertical_bar_is_part_of_a_name_unless_the_table_shows_lists():
    assert categories("Arts | Crafts", "cook") == ["Arts | Crafts", "cook"]
    assert categories("care|nurse", "care|doctor") == ["care|doctor", "care|nurse"]
    assert categories("cook|nurse", "cook", "nurse") == ["cook", "nurse"]
    assert categories("cook|nurse", "nurse|cook") == ["cook", "nurse"]
    assert categories("a|b", "b", category_lists=False) == ["a|b", "b"]
    assert categories("a|b", "b", category_lists=True) == ["a", "b"]
    table = LABELS.assign(category=np.where(LABELS["face"] % 2, "a|b", "b"))
    assert list(offered("age-gap", table)) == ["--category-lists", "--no-category-lists"]


@pytest.mark.parametrize("name", ["person", "trial"])
def test_a_face_column_whose_name_suggests_something_else_is_asked_about(name):
    table = LABELS.rename(columns={"face": name})

    assert gap(table, **offered("age-gap", table)[f"--column unit={name}"]) == RIGHT


@pytest.mark.parametrize("name", ["url", "file", "target"])
def test_a_column_that_differs_for_each_label_does_not_split_the_faces(name):
    cells = LABELS["gender"] if name == "target" else [f"{row}.html" for row in range(360)]

    assert gap(LABELS.assign(**{name: cells})) == RIGHT


def test_ids_that_restart_in_any_column_are_asked_about():
    table = LABELS.assign(country=LABELS["face"] // 60, face=LABELS["face"] % 60)

    assert gap(table, **offered("age-gap", table)["--ids-within country"]) == RIGHT


def batch(**columns):
    given = {"WorkerId": LABELS["coder"], "HITId": "H" + FILES, "Input.image_url": FILES}
    answers = {"Answer.gender": LABELS["gender"], "Answer.age_bin": LABELS["age_bin"]}
    return pd.DataFrame(given | answers | columns)


def test_tasks_that_ask_about_two_people_in_one_image_are_not_merged():
    images = (LABELS["face"] // 2).map("{}.jpg".format)
    table = batch(**{"Input.image_url": images, "Input.side": LABELS["face"] % 2})

    assert gap(table, **offered("age-gap", table)["--column unit=HITId"]) == RIGHT


def test_a_workers_own_gender_is_found_despite_a_blank():
    own = LABELS["coder"].map(lambda coder: "female" if int(coder[1:]) % 2 else "male")
    table = batch(**{"Answer.gender": own.mask(LABELS.index == 5)})

    assert list(numbers("agreement", table)["questions"]) == ["age_bin"]
    with rejected("no column for the gender.*read as the coder's own"):
        gap(table)


@pytest.mark.parametrize(
    ("words", "sign"),
    [(["45 or older", "18-44"], -1), (["young adult", "elderly"], 1), (["elderly", "young"], 0)],
)
def test_labelled_age_groups_go_from_young_to_old_or_are_refused(words, sign):
    ages = pd.Categorical.from_codes((LABELS["age_bin"] > 4).astype(int), words, ordered=True)
    table = LABELS.assign(age=ages).drop(columns="age_bin")

    if sign:
        assert gap(table)["gap"] * sign > 0.1
    else:
        with rejected("do not show which of elderly and young is youngest"):
            gap(table)
