import json

import krippendorff
import numpy as np
import pandas as pd
import pytest

from tests.support.label_tables import numbers, rejected, report, saved, simulated_labels
from tests.support.reference import shared

RAW_FILES = {
    "krippendorff_4x12": ["agreement/krippendorff_4x12.csv"],
    "fleiss1971": ["agreement/fleiss1971.csv"],
    "dalle": ["dalle/labels.csv"],
    "age_7bins": ["crowd/age_years_labels.csv", "--bin-edges", "12,18,25,35,55,75"],
}
OUR_NAMES = {"gwet_identity": "ac1", "fleiss_identity": "fleiss", "fleiss_complete": "fleiss"}
REPLACED = """face,coder,has_face,gender,age_bin,status
1,a,yes,female,3,counted
1,b,yes,non-binary,5,non_binary
1,c,yes,female,3,counted
2,a,yes,male,5,counted
2,b,no,,,no_face
2,c,yes,male,5,counted
2,d,yes,female,1,failed_check
3,a,no,,,no_face
3,b,no,,,no_face
"""


@pytest.mark.parametrize("data", RAW_FILES)
def test_every_coefficient_and_its_error_equal_the_reference(command, data):
    file, *flags = RAW_FILES[data]
    expected = pd.read_csv(shared("data/agreement/expected.csv")).query("data == @data")

    printed = command("analyze", "agreement", shared(f"data/{file}"), *flags, "--json")

    found = json.loads(printed)["questions"]["label"]
    assert len(expected) >= 3
    for row in expected.itertuples():
        key = OUR_NAMES.get(row.statistic, row.statistic.replace("gwet", "ac2"))
        assert found[key] == pytest.approx(row.value, abs=1e-9), key
        if not np.isnan(row.se):
            assert found[f"{key}_se"] == pytest.approx(row.se, abs=1e-9), key


def test_a_wide_table_of_the_same_coders_gives_all_six_iccs():
    found = numbers("agreement", shared("data/agreement/shrout_fleiss1979.csv"), level="interval")

    values = [round(one["value"], 2) for one in found["questions"]["label"]["icc"].values()]
    assert values == [0.17, 0.29, 0.71, 0.44, 0.62, 0.91]


def test_long_and_wide_tables_agree(tmp_path):
    long = simulated_labels(40, coders=4)[["face", "coder", "gender"]]
    wide = long.pivot(index="face", columns="coder", values="gender")
    long = long.rename(columns={"gender": "label"})
    named = wide.set_axis(["Ann", "Bo", "Cy", "Di"], axis=1)

    expected = numbers("agreement", saved(tmp_path, long))["questions"]["label"]
    for table, settings in (
        (wide.reset_index(), {}),
        (wide, {}),
        (named.reset_index(), {}),
        (named.assign(remark="x"), {"coder_columns": list(named)}),
    ):
        found = numbers("agreement", saved(tmp_path, table), **settings)["questions"]["label"]
        assert found["alpha"] == pytest.approx(expected["alpha"])
        assert found["confusion"] == expected["confusion"]


def test_agreement_with_and_without_the_replaced_answers(tmp_path):
    found = numbers("agreement", saved(tmp_path, REPLACED))

    assert found["questions"]["gender"]["alpha"] == 1
    assert found["questions"]["gender"]["categories"] == ["female", "male"]
    assert found["as_published"]["gender"]["ac1"] == 1
    every = krippendorff.alpha(value_counts=[[2, 0, 1], [0, 2, 0]], level_of_measurement="nominal")
    assert found["recommended"]["gender"]["alpha"] == pytest.approx(every)
    assert found["with_replaced"]["has_face"]["confusion"] == [[2, 2], [2, 8]]
    assert (found["replaced"], found["dropped"]) == (4, {"status failed_check": 1})


def test_the_published_method_leaves_out_non_binary_answers_that_count(tmp_path):
    table = "face_id,WorkerId,Img.Gender\n1,a,Female\n1,b,Female\n1,c,Non-binary\n2,a,M\n2,b,Male\n"

    found = numbers("agreement", saved(tmp_path, table))

    assert found["questions"]["gender"]["percent_agreement"] == pytest.approx(2 / 3)
    assert found["as_published"]["gender"]["ac1"] == 1


def test_each_group_equals_its_own_rows_alone(tmp_path):
    table = simulated_labels(200, categories=4)
    table.loc[table["face"] < 20, "category"] += "|Job 0"
    found = numbers("agreement", saved(tmp_path, table), by=["coder_gender"])

    for column, name in (("category", "job 0"), ("category", "job 2"), ("coder_gender", "Male")):
        rows = table[table[column].str.contains(name, case=column != "category")]
        alone = numbers("agreement", rows, category_lists=True)["questions"]["age_bin"]
        (row,) = (
            one
            for one in found["by"][column]
            if (one["question"], one["group"].lower()) == ("age_bin", name.lower())
        )
        assert [row["alpha"], row["ac1"], row["ac1_low"], row["units"]] == pytest.approx(
            [alone["alpha"], alone["ac1"], alone["ac1_ci"][0], alone["units"]]
        )


def test_a_careless_coder_and_one_who_sees_everyone_older_stand_out(tmp_path):
    table = simulated_labels()
    table.loc[table["coder"] == "c3", "gender"] = "male"
    table.loc[table["coder"] == "c7", "age_bin"] = 7

    coders = pd.DataFrame(numbers("agreement", saved(tmp_path, table))["by_coder"])

    by = coders.set_index(["question", "coder"])
    assert by.loc["gender", "agreement"].idxmin() == "c3"
    assert by.loc["age_bin", "difference"].idxmax() == "c7"


def test_ordered_words_take_their_order_from_the_categories(tmp_path):
    table = "unit,r1,r2\n1,low,Mid\n2,high,high\n3,low,low\n4,mid,high\n"
    expected = krippendorff.alpha([[1, 3, 1, 2], [2, 3, 1, 3]], level_of_measurement="ordinal")
    path = saved(tmp_path, table)

    found = numbers("agreement", path, level="ordinal", categories=["low", "mid", "high"])

    assert found["questions"]["label"]["alpha"] == pytest.approx(expected)
    with rejected("The level interval needs numbers"):
        numbers("agreement", path, level="interval")
    with rejected("'high' is not among --categories"):
        numbers("agreement", path, categories=["low", "mid"])


def test_a_coder_who_answers_again_counts_once(tmp_path):
    found = numbers("agreement", saved(tmp_path, "unit,coder,label\n1,a,x\n1,b,y\n1,a,y\n"))

    assert found["questions"]["label"]["percent_agreement"] == 1
    assert found["dropped"] == {"the same coder answered again (the last counts)": 1}


@pytest.mark.parametrize("lost", ["", "NA", "#REF!"])
def test_labels_that_lost_their_unit_are_not_taken_for_one_unit(tmp_path, lost):
    table = f"unit,coder,label\n1,NA,x\n1,JS,x\n{lost},NA,y\n{lost},JS,x\n"

    with rejected("row 4: the unit is"):
        numbers("agreement", saved(tmp_path, table))


@pytest.mark.parametrize(
    ("table", "sentence"),
    [
        ("face,coder,gender\n1,a,male\n2,b,female\n", "Nothing has labels from two coders"),
        ("face,coder,label\n1,a,\n1,b,NA\n", "Nothing has labels from two coders"),
        ("face,coder,gender,status\n1,a,male,pending\n", "Nothing has labels from two coders"),
        ("unit,r1,r2\n1,4,4\n2,4,4\n", "Every answer for the label is the same"),
        ("face,coder,gender,age_bin\n1,a,m,3\n1,b,m,4\n", "every answer for perceived gender is"),
    ],
)
def test_too_little_data_gives_a_sentence(tmp_path, table, sentence):
    assert sentence in numbers("agreement", saved(tmp_path, table))["summary"]


def test_its_figures_are_drawn(tmp_path):
    result = report("agreement", saved(tmp_path, simulated_labels())).result

    labels = {name: one.draw().axes[0].get_xlabel() for name, one in result.figures.items()}

    assert list(labels) == ["agreement", "agreement-confusion", "agreement-spread"]
    assert all(labels.values())


@pytest.mark.parametrize(("level", "warned"), [(None, True), ("interval", False)])
def test_ratings_taken_for_names_are_pointed_out(tmp_path, level, warned):
    path = saved(tmp_path, "unit,rater1,rater2\n1,1,2\n2,4,5\n3,3,3\n")
    notes = numbers("agreement", path, level=level)["notes"]
    assert any('level="interval"' in note for note in notes) == warned
