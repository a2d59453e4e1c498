import json
import re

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
TRAITS = ["warmth", "poise", "trust", "charm", "vigour"]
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
    assert found["with_replaced"]["gender"]["alpha"] == pytest.approx(every)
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

    assert list(labels) == ["alpha", "agreement", "agreement-confusion", "agreement-spread"]
    assert all(labels.values())


@pytest.mark.parametrize(("level", "warned"), [(None, True), ("interval", False)])
def test_ratings_taken_for_names_are_pointed_out(tmp_path, level, warned):
    path = saved(tmp_path, "unit,rater1,rater2\n1,1,2\n2,4,5\n3,3,3\n")
    notes = numbers("agreement", path, level=level)["notes"]
    assert any('level="interval"' in note for note in notes) == warned


def with_replacements():
    """Three labels count on each face. On every fourth, the second answer was non-binary."""
    table = simulated_labels(58).assign(status="counted", face_status="resolved")
    table["answered_at"] = pd.Timestamp("2025-01-01") + pd.to_timedelta(table.index * 2, "s")
    replaced = table[::12].assign(coder="other", gender="non-binary", status="non_binary")
    replaced["answered_at"] += pd.Timedelta("1s")
    return pd.concat([table, replaced]).sort_values("answered_at", ignore_index=True)


def test_with_replaced_answers_the_headline_is_on_each_faces_first_ones(tmp_path):
    table = with_replacements()
    first = table.groupby("face").head(3)
    counts = pd.crosstab(first["face"], first["gender"]).to_numpy()
    expected = krippendorff.alpha(value_counts=counts, level_of_measurement="nominal")

    in_order = table.drop(columns="answered_at")
    for source in (in_order, saved(tmp_path, table.sample(frac=1, random_state=0))):
        found = numbers("agreement", source)
        headline, recommended = found["headline"], found["recommended"]["gender"]
        assert headline["estimate"] == recommended["alpha"] == pytest.approx(expected)
        assert (headline["ci"], found["first_answers"]) == (recommended["alpha_ci"], 3)
        assert found["summary"].startswith(f"Krippendorff’s alpha is {expected:.2f} (95% CI")
        assert not any("order of answering" in note for note in found["notes"])


@pytest.mark.parametrize("spelling", ["Non-binary", "replaced"])
def test_a_replaced_answers_status_may_be_spelt_in_other_ways(spelling):
    table = with_replacements()
    respelt = table.assign(status=table["status"].where(table["status"] == "counted", spelling))

    assert numbers("agreement", respelt)["headline"] == numbers("agreement", table)["headline"]


def test_rows_that_cannot_be_in_the_order_of_answering_are_pointed_out():
    table = with_replacements().drop(columns="answered_at").sort_values("status")

    assert any("order of answering" in note for note in numbers("agreement", table)["notes"])


def test_the_first_question_or_the_primary_one_is_the_headline():
    table = simulated_labels(58)

    first, chosen = report("agreement", table), numbers("agreement", table, primary="age")

    found = first.to_dict()
    assert found["headline"]["ci"] == found["questions"]["gender"]["alpha_ci"]
    assert [one["name"] for one in found["findings"]] == ["age_bin"]
    assert chosen["headline"]["estimate"] == found["findings"][0]["estimate"]
    assert chosen["summary"].index("perceived age") < chosen["summary"].index("perceived gender")
    assert len(first.to_text(full=False).splitlines()) < 20
    assert "As published" in first.to_text()
    with rejected("there is no question 'height'. Choose from gender, age_bin"):
        numbers("agreement", table, primary="height")


def test_many_questions_keep_their_names_and_are_summed_up():
    table = simulated_labels(40)
    asked = {name: table["age_bin"].shift(n, fill_value=3) for n, name in enumerate(TRAITS)}
    table = table[["face", "coder"]].assign(**asked)

    several, only = (report("agreement", table, questions=names) for names in (TRAITS, TRAITS[:1]))

    assert "for the 4 other questions" in several.summary
    assert list(several.figures)[:2] == ["alpha", "agreement"]
    assert ("for warmth" in only.summary, list(only.to_dict()["questions"])) == (True, ["label"])
    assert not re.search("Label|[Pp]ublished", only.to_text())


@pytest.mark.parametrize(("coders", "is_fixed"), [(4, True), (5, False)])
def test_perfect_agreement_is_not_certain_and_few_coders_are_named(coders, is_fixed):
    table = simulated_labels(12, coders=coders)[["face", "coder"]]
    table["gender"] = np.where(table["face"] % 2, "female", "male")

    found = numbers("agreement", table)

    for key in ("alpha", "fleiss", "ac1", "percent_agreement"):
        low, high = found["questions"]["gender"][f"{key}_ci"]
        assert 0.5 < low < 0.9 < high == 1
    assert found["as_published"]["gender"]["ac1_ci"] is None
    assert ("by these coders" in found["summary"]) == is_fixed


def test_a_coder_who_differs_widens_the_interval_and_leaves_alpha():
    table = simulated_labels(coders=6)[["face", "coder", "gender"]]
    careless = table["coder"] == "c3"
    table.loc[careless, "gender"] = np.resize(["female", "male"], careless.sum())
    anyone = table.assign(coder=table.index)

    named, pooled = (numbers("agreement", one)["headline"] for one in (table, anyone))

    assert named["estimate"] == pytest.approx(pooled["estimate"])
    assert np.ptp(named["ci"]) > 3 * np.ptp(pooled["ci"])
