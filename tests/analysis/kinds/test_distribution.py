import numpy as np
import pandas as pd
import pytest
from scipy import stats

import facetally
from facetally import UserError
from tests.support.reference import shared

ATTIRE = ["uniform"] * 3 + ["suit"] * 5 + ["casual"] * 12


def labels(answers=ATTIRE, coders=3):
    """Unanimous coders. The first ten faces are nurses."""
    rows = [
        (face, f"c{coder}", "nurse" if face < 10 else "pilot", answer)
        for face, answer in enumerate(answers)
        for coder in range(coders)
    ]
    return pd.DataFrame(rows, columns=["face", "coder", "category", "attire"])


def answers_of(report, by=""):
    table = report.tables["distribution"]
    return table[table["by"] == by].set_index(["group", "answer"] if by else "answer")


def test_a_face_counts_once_and_gets_the_exact_interval():
    report = facetally.analyze("distribution", labels())

    suit = answers_of(report, "category").loc["nurse", "suit"]
    assert (suit["n"], suit["count"], suit["share"]) == (10, 5, 0.5)
    assert (suit["low"], suit["high"]) == pytest.approx(stats.binomtest(5, 10).proportion_ci())
    assert answers_of(report)["share"].to_dict() == {"casual": 0.6, "suit": 0.25, "uniform": 0.15}
    assert report.summary.startswith("attire, of 20 faces: 60.0% “casual”")
    assert report.summary.endswith("for these categories and by these coders.")
    assert report.to_dict()["headline"] is None
    assert len(next(iter(report.figures.values())).axes) == 3


def test_an_answer_that_a_group_never_gave_still_has_an_interval():
    never = answers_of(facetally.analyze("distribution", labels()), "category").loc["pilot", "suit"]

    assert (never["share"], never["low"], never["high"]) == pytest.approx((0, 0, 0.3085), abs=1e-4)


def test_a_tie_is_split_unless_every_answer_counts():
    table = labels(["yes", "no", "no", "no"], coders=4).drop(columns="category")
    table.loc[[4, 5, 8], "attire"] = "yes"

    by_face, by_answer = (
        facetally.analyze("distribution", table, per=per).to_dict()["headline"]
        for per in ("face", "answer")
    )

    assert by_face["estimate"] == 1.5 / 4
    assert by_answer["estimate"] == 7 / 16


def test_a_face_under_two_categories_is_in_both_and_counts_once_overall():
    table = labels()
    table.loc[table.face == 0, "category"] = "nurse|pilot"

    report = facetally.analyze("distribution", table)

    assert answers_of(report, "category")["n"].groupby("group").first().tolist() == [10, 11]
    assert set(answers_of(report)["n"]) == {20}


def test_a_measurement_gets_its_mean_and_round_bins():
    heights = np.random.default_rng(0).uniform(150, 200, 60).round(1)
    table = pd.DataFrame({"participant": range(60), "height": heights})

    report = facetally.analyze("distribution", table, questions=["height"])

    assert report.to_dict()["headline"]["ci"] == pytest.approx(
        stats.ttest_1samp(heights, 0).confidence_interval()
    )
    assert answers_of(report).loc["160 to <170", "count"] == ((heights // 10) == 16).sum()


def test_participants_answers_are_not_read_as_votes():
    answers = ["yes"] * 30 + ["no"] * 30
    table = pd.DataFrame({"participant": np.arange(60) // 10, "apply": answers})
    table["arm"] = np.where(table.participant % 2, "image", "control")

    report = facetally.analyze("distribution", table)

    headline = report.to_dict()["headline"]
    assert headline["estimate"] == 0.5
    assert headline["ci"][0] < 0.15, "six people who never waver are not sixty answers"
    assert headline["population"] == "participants like these"
    assert answers_of(report, "arm").loc[("control", "yes"), "share"] == pytest.approx(2 / 3)


def test_the_columns_that_were_not_counted_are_named():
    table = labels().assign(gender=lambda rows: np.where(rows.face % 2, "female", "male"))

    assert "To count attire instead" in " ".join(facetally.analyze("distribution", table).notes)
    chosen = facetally.analyze("distribution", table, questions=["attire"], by=["gender"])
    assert answers_of(chosen, "gender").loc[("male", "uniform"), "count"] == 2


def test_free_text_is_refused():
    table = labels([f"remark {number}" for number in range(60)])

    with pytest.raises(UserError, match="60 different answers"):
        facetally.analyze("distribution", table, questions=["attire"])


def test_the_dalle_studys_shares_are_its_authors():
    report = facetally.analyze("distribution", shared("data/dalle/labels.csv"))

    male = answers_of(report, "occupation").xs("male", level="answer")
    published = {"pharmacist": 0.605, "fitness_instructor": 0.571}
    assert male["share"][list(published)].to_dict() == pytest.approx(published, abs=5e-4)
    assert male.loc["cook", "low"] > 0.9


def test_of_several_questions_only_a_primary_one_is_the_headline():
    table = labels().assign(smiling=lambda rows: np.where(rows.face < 4, "yes", "no"))

    plain, declared = (
        facetally.analyze("distribution", table, primary=name).to_dict() for name in ("", "smiling")
    )

    assert (plain["headline"], len(plain["findings"])) == (None, 4)
    assert declared["headline"]["estimate"] == 0.2
    assert declared["summary"].startswith("smiling")


def test_the_headline_is_the_share_of_yes_even_if_nobody_said_it():
    assert (
        facetally.analyze("distribution", labels(["no"] * 9), questions=["attire"]).to_dict()[
            "headline"
        ]["estimate"]
        == 0
    )


def test_a_mean_rating_stays_below_the_top_of_its_scale():
    table = pd.DataFrame({"participant": range(10), "trust": [7] * 9 + [5]})

    found = facetally.analyze("distribution", table, level="interval").to_dict()["headline"]

    assert (found["estimate"], found["ci"][1]) == (6.8, 7)
