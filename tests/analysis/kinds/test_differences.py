"""Tests between groups, test-retest reliability and the change between waves, on simulated data."""

import krippendorff
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

from analysis import figures, kinds, runner
from analysis.datasets import labels, sources
from analysis.datasets.wave_order import in_order

INPUTS = {"inputs_column": "source"}
STUDIES = {"inputs_column": "source", "wave": "source", "is_relabelled": True, "within": []}


def analyze(name, table, facts=None, **settings):
    kind, data = kinds.all_kinds()[name], sources.from_frame("simulated", table)
    data.roles = {**data.roles, **kind.roles}
    vars(data).update(facts or {})
    data.found = {"engine": ""} if data.inputs_column and "engine" not in table else {}
    report = runner.run(kind, data, kind.options(**settings))
    assert report.summary in report.to_text()
    return report


def labelled(source, seed, *, gap=0.0, noise=0.5, first_face=0, first_coder=0, shift=0):
    """120 faces in 6 categories, each labelled by 3 of 9 coders."""
    rng, face = np.random.default_rng(seed), np.repeat(np.arange(120), 3) + first_face
    is_female = face % 5 < 2
    ages = 3 + face % 7 / 3 - gap * is_female + rng.normal(0, noise, 360)
    return pd.DataFrame(
        {
            "source": source,
            "face": face,
            "coder": (face + np.tile([0, 1, 3], 120)) % 9 + first_coder,
            "category": face % 6,
            "gender": np.where(is_female, "female", "male"),
            "age_bin": (ages.round() + shift).clip(1, 7).astype(int),
        }
    )


def stack(*tables):
    return pd.concat(tables, ignore_index=True)


def results(shares, column="wave"):
    """`shares` has (women, images) for each query and group."""
    return stack(
        *(
            pd.DataFrame(
                {
                    "image": [f"{query}-{group}-{number}" for number in range(images)],
                    "query": query,
                    column: group,
                    "gender": np.repeat(["female", "male"], [women, images - women]),
                }
            )
            for (query, group), (women, images) in shares.items()
        )
    )


def alpha_of(answers, level="ordinal"):
    return krippendorff.alpha(np.asarray(answers, float).T, level_of_measurement=level)


@pytest.fixture(scope="module")
def two_sources():
    return stack(labelled("A", 1), labelled("B", 2, gap=1, noise=1.2, first_face=1000))


def test_age_gap_tests_the_difference_between_the_gaps_that_it_lists(two_sources):
    report = analyze("age-gap", two_sources, by=["source"])
    numbers = report.to_dict()
    first, second = (group["gap"] for group in numbers["by"]["source"])
    found = numbers["differences"]["source"]
    assert list(numbers["differences"]) == ["source"]
    assert found["gap"]["pairs"][0]["difference"] == pytest.approx(second - first)
    assert found["gap"]["clusters"] == {"category": 6, "coder": 9}
    assert found["share_women"]["p"] == 1
    sentence = f"The gap differs significantly by source: {first:.3f} for A and {second:.3f} for B"
    assert sentence.replace("-", "−") in report.summary


@pytest.mark.parametrize("kind", ["age-gap", "agreement", "parity"])
def test_several_inputs_are_compared_unasked_and_the_summary_stays(two_sources, kind):
    report, plain = analyze(kind, two_sources, INPUTS), analyze(kind, two_sources)
    assert (list(report.to_dict()["differences"]), report.summary) == (["source"], plain.summary)
    assert "Differences by source" in report.to_text()
    assert "differences" not in plain.to_dict()


@pytest.mark.parametrize("kind", ["age-gap", "agreement", "parity"])
def test_one_group_cannot_be_compared(kind):
    assert "cannot be compared by source" in analyze(kind, labelled("A", 1), by=["source"]).summary


def test_groups_with_no_pair_of_labels_have_no_alpha_to_compare():
    assert "cannot be compared" in analyze("agreement", labelled("A", 1), by=["coder"]).summary


def test_agreement_tests_each_questions_alpha(two_sources):
    report = analyze("agreement", two_sources, by=["source"])
    found = report.to_dict()["differences"]["source"]
    first, second = map(alpha_of, two_sources["age_bin"].to_numpy().reshape(2, -1, 3))
    assert found["age_bin"]["pairs"][0]["difference"] == pytest.approx(second - first)
    assert found["gender"]["p"] == 1
    assert "Alpha for perceived age differs significantly by source" in report.summary


def test_two_waves_give_test_retest_reliability_on_the_faces_in_both():
    first, second = labelled("2", 1), labelled("10", 2, first_face=40, shift=1)
    report = analyze("agreement", stack(second, first), STUDIES)
    numbers = report.to_dict()
    (found,) = numbers["test_retest"]["age_bin"]
    both = first.merge(second, on=["face", "coder"]).set_index("face")[["age_bin_x", "age_bin_y"]]
    medians, means = both.groupby("face").median(), both.groupby("face").mean()
    assert (found["waves"], found["faces"]) == (["2", "10"], 80)
    assert found["alpha"] == pytest.approx(alpha_of(medians))
    consistency = 2 * medians.cov().iloc[0, 1] / medians.var().sum()
    assert found["icc"]["ICC3"]["value"] == pytest.approx(consistency)
    paired = stats.ttest_rel(means["age_bin_y"], means["age_bin_x"]).confidence_interval()
    assert found["shift"]["estimate"] == pytest.approx(np.mean(paired))
    assert found["shift"]["interval"][0] <= paired.low + 1e-9
    own = found["same_coders"]
    assert (own["labels"], own["alpha"]) == (240, pytest.approx(alpha_of(both)))
    assert "test-retest alpha is 1.00 for perceived gender and" in report.summary

    assert numbers["dropped"] == {labels.ANSWERED_AGAIN: 240}
    assert numbers["questions"]["age_bin"]["ratings"] == 480
    assert {group["ratings"] for group in numbers["by"]["source"]} == {360}


def test_other_coders_in_the_second_wave_have_no_agreement_with_themselves():
    table = stack(labelled("a", 1), labelled("b", 2, first_coder=9))
    (found,) = analyze("agreement", table, STUDIES).to_dict()["test_retest"]["age_bin"]
    assert (found["same_coders"], found["shift"]["clusters"]["coder"]) == (None, 18)


def test_one_coder_in_many_waves_has_only_test_retest_between_neighbours():
    table = stack(*(labelled(wave, wave)[::18].assign(coder=1) for wave in range(1, 7)))
    report = analyze("agreement", table, {"wave": "source"})
    pairs = [found["waves"] for found in report.to_dict()["test_retest"]["age_bin"]]
    assert pairs == [[str(wave), str(wave + 1)] for wave in range(1, 6)]
    assert report.summary.startswith("Nothing has labels from two coders")


def test_waves_with_no_face_in_common_have_no_test_retest(two_sources):
    assert "test_retest" not in analyze("agreement", two_sources, {"wave": "source"}).to_dict()


MIXED = {
    ("nurse", "A"): (72, 90),
    ("ceo", "A"): (2, 10),
    ("nurse", "B"): (8, 10),
    ("ceo", "B"): (18, 90),
}


def test_parity_does_not_take_another_mix_of_categories_for_a_difference():
    report = analyze("parity", results(MIXED, "source"), by=["source"])
    found = report.to_dict()["differences"]["source"]["share_women"]
    assert [group["value"] for group in found["groups"]] == pytest.approx([0.74, 0.26])
    assert found["pairs"][0]["difference"] == 0
    assert "does not differ significantly by source within categories" in report.summary


def test_parity_compares_groups_of_categories_from_counts():
    women = np.array([10, 30, 20, 60, 80, 70])
    table = pd.DataFrame({"category": list("abcdef"), "women": women, "n": 100})
    report = analyze("parity", table.assign(sector=list("xxxyyy")), by=["sector"])
    found = report.to_dict()["differences"]["sector"]["share_women"]
    assert found["p"] == pytest.approx(stats.ttest_ind(women[:3], women[3:]).pvalue)


def test_a_change_between_waves_opens_the_summary_and_the_figures():
    shares = {
        (query, wave): (women, 100)
        for query in ("a", "b")
        for wave, women in [("wave 10", 70), ("wave 2", 30)]
    }
    report = analyze("representation", results(shares))
    assert report.summary.startswith(
        "The share of women went from 30.0% in wave 2 to 70.0% in wave 10, with a significant rise "
        "of 40.0 points within searches"
    )
    assert "pooled, perceived women are 50.0% of the 400 faces" in report.summary
    assert report.to_dict()["controls"] == ["wave"]
    figure = figures.draw(next(iter(report.result.figures.values())))
    assert [tick.get_text() for tick in figure.axes[0].get_xticklabels()] == ["wave 2", "wave 10"]


def test_more_than_two_waves_have_no_single_headline():
    report = analyze(
        "representation", results({("a", wave): (10 * wave, 50) for wave in (1, 2, 3)})
    )
    assert report.result.headline is None
    assert [wave.estimate for wave in report.result.findings] == pytest.approx([0.2, 0.4, 0.6])


def test_another_mix_of_searches_is_no_change():
    assert "no significant change" in analyze("representation", results(MIXED)).summary


def test_searches_that_move_in_opposite_directions_are_each_found():
    shares = {("a", 1): (20, 100), ("a", 2): (60, 100), ("b", 1): (60, 100), ("b", 2): (20, 100)}
    summary = analyze("representation", results(shares)).summary
    assert "no significant change" in summary
    assert "changed significantly in 2 of the 2 searches" in summary


def test_an_image_shown_in_many_regions_is_no_more_evidence():
    table = results({("a", 1): (15, 40), ("a", 2): (22, 40)})
    repeated = stack(*(table.assign(region=region) for region in "xyz"))
    once, thrice = (analyze("representation", one).to_dict()["waves"] for one in (table, repeated))
    assert thrice["pairs"][0]["se"] == pytest.approx(once["pairs"][0]["se"])


def test_an_image_counts_in_each_input_unless_they_label_the_same_faces():
    table = results({("a", 1): (15, 40)}).drop(columns="wave")
    both = stack(table.assign(source="x"), table.assign(source="y"))
    apart = analyze("representation", both.assign(engine="e"), INPUTS).to_dict()
    assert (apart["n"], apart["differences"]["source"]["share_women"]["p"]) == (80, 1)
    same = analyze("representation", both.assign(study=both["source"]), STUDIES).to_dict()
    assert (same["n"], same.keys() & {"waves", "differences"}) == (40, set())


def test_faceism_tests_the_change_in_its_gap():
    table = results({("a", 1): (30, 70), ("a", 2): (25, 60)})
    fell = (table["gender"] == "female") & (table["wave"] == 2)
    table["faceism"] = np.random.default_rng(0).normal(0.5, 0.05, 130) - 0.1 * fell
    report = analyze("faceism", table)
    (pair,) = report.to_dict()["waves"]["pairs"]
    fit = smf.ols("faceism ~ gender * wave", table).fit(cov_type="HC2")
    assert (pair["difference"], pair["se"]) == pytest.approx(
        (-fit.params.iloc[-1], fit.bse.iloc[-1])
    )
    assert "a significant fall of" in report.summary.split(". ")[0]


def test_another_column_is_a_difference_and_changes_no_other_number():
    table = results(MIXED, "site")
    plain, report = analyze("representation", table), analyze("representation", table, by=["site"])
    assert report.summary.startswith(f"{plain.summary} The share of women does not differ")
    assert report.to_dict()["recommended"] == plain.to_dict()["recommended"]


@pytest.mark.parametrize(("kind", "key"), [("detection", "rate"), ("machine-coder", "agreement")])
def test_error_rates_are_compared(kind, key):
    hits = np.tile(np.arange(100), 3) < np.repeat([90, 88, 60], 100)
    table = pd.DataFrame({"tone": np.repeat(list("abc"), 100), "faces": hits.astype(int)})
    table = table.assign(gender="female", predicted=np.where(hits, "female", "male"))
    report = analyze(kind, table, by=["tone"])
    found = report.to_dict()["differences"]["tone"][key]
    assert [pair["difference"] for pair in found["pairs"]] == pytest.approx([-0.02, -0.3, -0.28])
    assert [pair["p_holm"] < 0.05 for pair in found["pairs"]] == [False, True, True]
    assert "differs significantly by tone, over 3 groups" in report.summary


@pytest.mark.parametrize(
    "names",
    [
        ["1.25", "1.5", "10"],
        ["W2", "w10"],
        ["2020-12-01", "2021-02-01"],
        ["25/12/2020", "01/02/2021"],
        ["12/25/2020", "1/2/2021"],
        ["March 2021", "April 2021"],
        ["Q4 2020", "Q1 2021"],
    ],
)
def test_waves_are_ordered_by_number_or_date(names):
    assert in_order(names[::-1]) == names


@pytest.mark.parametrize("names", [["pre", "post"], ["02/01/2021", "01/02/2021"]])
def test_waves_whose_names_settle_no_order_stay_as_given(names):
    assert (in_order(names), in_order(names[::-1])) == (names, names[::-1])
