import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

from tests.support.experiments import Volunteer, make_experiment
from tests.support.label_tables import rejected
from tests.support.labelling import labelled_study, make_study
from tests.support.models import analysed, drawn, saved
from tests.support.reference import shared


@pytest.fixture
def table():
    random = np.random.default_rng(3)
    n = 150
    rows = pd.DataFrame(
        {
            "coder": [f"c{one}" for one in random.integers(12, size=n)],
            "job": random.integers(6, size=n),
            "gender": random.choice(["Female", "Male"], n),
            "site": random.choice(["bing", "google", "wiki"], n, p=[0.6, 0.3, 0.1]),
            "rank": random.normal(size=n),
        }
    )
    return rows.assign(age=30 + 4 * (rows.gender == "Male") + rows.job + random.normal(size=n))


def test_the_command_matches_statsmodels_with_dummies(command, tmp_path, table):
    flags = (
        "--outcome age --terms site --interactions gender:rank --effects coder,job --clusters coder"
    )
    numbers = json.loads(
        command("analyze", "regress", saved(tmp_path, table), *flags.split(), "--json")
    )
    model = smf.ols("age ~ site + gender * rank + coder + C(job)", table)
    clustered = model.fit(
        cov_type="cluster", cov_kwds={"groups": table.coder.factorize()[0]}, use_t=True
    )
    names = {
        "site=google": "site[T.google]",
        "site=wiki": "site[T.wiki]",
        "gender=Male": "gender[T.Male]",
        "rank": "rank",
        "gender=Male × rank": "gender[T.Male]:rank",
    }
    for method, theirs in (("as_published", model.fit()), ("all_dummies_counted", clustered)):
        ours = pd.DataFrame(numbers[method]["coefficients"]).T
        assert list(ours.index) == list(names)
        expected = pd.concat([theirs.params, theirs.bse, theirs.pvalues], axis=1).loc[
            names.values()
        ]
        assert ours[["estimate", "se", "p"]].to_numpy(float) == pytest.approx(
            expected.to_numpy(), 1e-8
        )


def test_marginal_means_and_joint_tests_match_statsmodels(tmp_path, table):
    path = saved(tmp_path, table)
    model = {"outcome": "age", "interactions": ["gender*site"], "independent_rows": True}
    theirs = smf.ols("age ~ gender * site + rank", table).fit(cov_type="HC2")
    sites = pd.DataFrame({"site": ["bing", "google", "wiki"], "rank": table["rank"].mean()})
    for balanced, over in ((False, table), (True, sites)):
        report = analysed("regress", path, **model, terms=["rank"], balanced=balanced)
        (found,) = (
            one for one in report.to_dict()["marginal_means"] if one["at"] == {"gender": "Male"}
        )
        rows = theirs.get_prediction(over.assign(gender="Male"))
        assert found["mean"] == pytest.approx(rows.predicted_mean.mean(), 1e-8)
    at = {"site": "wiki", "gender": "Male"}
    (found,) = (one for one in report.to_dict()["marginal_means"] if one["at"] == at)
    assert found["se"] == pytest.approx(rows.se_mean[2], 1e-8)
    test = theirs.f_test(np.eye(7)[[4, 5]])
    joint = report.to_dict()["joint_tests"]["gender × site"]
    hotelling = joint["df_error"] / (joint["df_error"] + 1)
    assert (joint["statistic"], joint["df"]) == pytest.approx((test.fvalue * hotelling, 2), 1e-8)
    assert drawn(report) == [
        "effects",
        "effect-1-rank",
        "effect-2-gender",
        "effect-3-site",
        "effect-4-gender-site",
    ]


def test_the_papers_joint_model_withholds_the_arm():
    files = [shared(f"data/age-gender/experiment_{arm}.csv") for arm in ("control", "treatment")]
    report = analysed(
        "regress",
        files,
        outcome="age",
        interactions=["gender:condition"],
        effects=["subj", "category"],
        where=["gender != not sure"],
        baselines=["gender=male"],
    )
    numbers = report.to_dict()
    coefficients = numbers["as_published"]["coefficients"]
    assert list(coefficients) == ["gender=Female", "gender=Female × condition=Image"]
    found = coefficients["gender=Female × condition=Image"]
    assert (found["estimate"], found["se"]) == pytest.approx((-0.8494721, 0.3156878), rel=1e-6)
    assert list(numbers["unidentified"]) == ["condition=Image"]
    assert {one["term"] for one in numbers["marginal_means"]} == {"gender"}
    assert numbers["dropped"] == {"fails the condition gender != not sure": 1584}
    assert numbers["clusters"] == {"category": 54, "subj": 454}
    assert "As published" not in report.to_text()


def test_gender_beside_names_is_withheld_and_without_them_is_the_plain_gap():
    path = shared("data/age-gender/armstrong2024_generated_resumes.csv")
    model = {"outcome": "experience_years", "clusters": ["name"]}
    beside = analysed("regress", path, **model, terms=["gender", "name"])
    assert "gender=Male" in beside.to_dict()["unidentified"]
    assert "gender=Male" not in beside.to_dict()["as_published"]["coefficients"]
    plain = analysed("regress", path, **model, terms=["gender"]).to_dict()
    found = plain["recommended"]["coefficients"]["gender=Male"]
    # CR2 for a difference of means: each name's summed residuals, over what its leverage leaves.
    years = pd.read_csv(path).dropna(subset="experience_years").groupby(["gender", "name"])
    names = years.experience_years.agg(["mean", "count"])
    share = names["count"] / names["count"].groupby("gender").transform("sum")
    residuals = names["mean"] - (share * names["mean"]).groupby("gender").transform("sum")
    se = np.sqrt(((share * residuals) ** 2 / (1 - share)).sum())
    assert (found["estimate"], found["se"]) == pytest.approx((0.4836394, se))


def test_spellings_are_merged_and_holes_counted(tmp_path, table):
    typed = table.astype(str)
    typed.loc[:9, "gender"] = typed.gender[:10].str.upper() + "."
    typed.loc[20:22, "age"], typed.loc[30, "site"] = "NA", ""
    model = {"outcome": "Age", "terms": ["gender", "site"]}
    report = analysed("regress", saved(tmp_path, typed), **model)
    clean = analysed("regress", saved(tmp_path, table.drop([20, 21, 22, 30])), **model)
    assert report.result.shown == clean.result.shown
    assert report.to_dict()["dropped"] == {"no age": 3, "no site": 1}


def test_two_words_as_the_outcome_numbers_as_a_factor_and_conditions(tmp_path, table):
    where = ["rank>-1", "site=Bing|wiki"]
    report = analysed(
        "regress",
        saved(tmp_path, table),
        outcome="gender",
        terms=["job"],
        factors=["job"],
        where=where,
        baselines=["job=2"],
        primary="job=0",
    )
    kept = table[(table["rank"] > -1) & (table.site != "google")]
    men = (kept.gender == "Male").groupby(kept.job).mean()
    found = report.to_dict()["recommended"]["coefficients"]["job=0"]
    assert found["estimate"] == pytest.approx(men[0] - men[2])
    assert report.result.summary.startswith(f"In {len(kept)} rows, share with gender = Male is")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "Name the column to explain with --outcome"),
        ({"outcome": "age", "terms": ["gendre"]}, "Did you mean 'gender'"),
        ({"outcome": "age", "interactions": ["age:site"]}, "cannot also explain it"),
        ({"outcome": "site", "terms": ["age"]}, "needs numbers or two values"),
        ({"outcome": "age", "terms": ["site"], "where": ["site=gogle"]}, "Did you mean 'google'"),
        ({"outcome": "age", "terms": ["site"], "where": ["site"]}, "like arm=image"),
        ({"outcome": "age", "terms": ["rank"]}, "row 7, column rank: '1.o' is not a number"),
    ],
)
def test_bad_input_is_explained(tmp_path, table, settings, message):
    typed = table.astype(str)
    typed.loc[5, "rank"] = "1.o"
    with rejected(message):
        analysed("regress", saved(tmp_path, typed), **settings)


@pytest.mark.parametrize(
    ("change", "sentence"),
    [
        (lambda rows: rows.assign(gender="Male"), "it is the same in every row"),
        (lambda rows: rows.assign(age=3), "Every row has the same age"),
        (lambda rows: rows[:1], "1 complete row"),
        (lambda rows: rows.assign(gender=None), "0 complete rows"),
    ],
)
def test_too_little_gives_a_sentence(tmp_path, table, change, sentence):
    report = analysed("regress", saved(tmp_path, change(table)), outcome="age", terms=["gender"])
    assert sentence in report.result.summary


def test_a_labelling_study(db):
    study, model = labelled_study(8), {"outcome": "age_bin", "terms": ["gender"]}
    for table, rows in ((None, 24), ("consensus", 8)):
        numbers = analysed("regress", study, **model, table=table).to_dict()
        assert numbers["n"] == rows
        assert numbers["recommended"]["coefficients"]["gender=male"]["estimate"] == pytest.approx(1)
    with rejected("Did you mean 'category'"):
        analysed("regress", study, **model, effects=["catgory"])
    empty = analysed("regress", make_study(name="empty"), **model)
    assert empty.result.summary == "There are no rows that count yet."


def test_an_experiments_unfinished_trials_do_not_count(db):
    study = make_experiment("job-advert")
    for age in range(30, 36):
        Volunteer(study).work(lambda arm, stimulus, age=age: {"age": age})
    Volunteer(study).answer(age=90)
    numbers = analysed("regress", study, outcome="age", terms=["arm"]).to_dict()
    assert (numbers["n"], numbers["dropped"]) == (18, {"status unfinished": 1})


@pytest.mark.parametrize(("constant", "value"), [("gender", "f"), ("dose", 2)])
def test_a_constant_column_opens_the_result_though_other_terms_vary(tmp_path, constant, value):
    rows = pd.DataFrame({"y": [1, 4, 2, 8, 5, 9], "gender": list("ffmmfm"), "dose": range(6)})
    path = saved(tmp_path, rows.assign(**{constant: value}))
    summary = analysed("regress", path, outcome="y", interactions=["gender:dose"]).result.summary
    assert summary == f"The effect of {constant} cannot be estimated: it is the same in every row."


def test_several_effects_are_summed_up_unless_one_is_primary(table):
    model = {"outcome": "age", "terms": ["site", "gender"]}
    every = analysed("regress", table, **model)
    findings = {one["name"]: one for one in every.to_dict()["findings"]}
    assert every.result.headline is None
    assert list(findings) == ["site=google", "site=wiki", "gender=Male"]
    assert findings["gender=Male"]["p_holm"] == pytest.approx(3 * findings["gender=Male"]["p"])
    assert "1 of the 3 effects on age differs" in every.summary

    numbers = analysed("regress", table, **model, primary="Gender").to_dict()
    own = numbers["recommended"]["coefficients"]["gender=Male"]
    assert [numbers["headline"][key] for key in ("estimate", "ci", "p")] == [
        own[key] for key in ("estimate", "interval", "p")
    ]
    assert "none of the 2 effects" in analysed("regress", table, **model, primary="site").summary


def test_a_term_inside_an_interaction_says_where_its_effect_is(table):
    report = analysed(
        "regress", table, outcome="age", interactions=["gender:site"], primary="gender"
    )
    assert "where gender is Male rather than Female, at site = bing (" in report.summary


def test_what_repeats_is_clustered_by_default(table):
    model = {"outcome": "age", "terms": ["gender"]}
    rows = table.assign(stimulus=table.job % 4)
    report = analysed("regress", rows, **model)
    named = analysed("regress", rows, **model, clusters=["coder"])
    assert report.result.headline == named.result.headline
    assert ", for these stimuli (95% CI" in report.summary
    assert "clustered by coder, whose values repeat" in report.to_text(full=False)

    both = analysed("regress", table.rename(columns={"job": "stimulus"}), **model).to_dict()
    assert both["clusters"] == {"coder": 12, "stimulus": 6}
    assert both["headline"]["population"] == "coders and stimuli like these"

    off = analysed("regress", table, **model, independent_rows=True)
    assert off.to_dict()["recommended"]["errors"] == "robust"
    assert ", by these coders (95% CI" in off.summary


def test_default_clusters_skip_terms_and_face_numbers_and_drop_no_row(table):
    assert not analysed("regress", table, outcome="age", terms=["coder"]).to_dict()["clusters"]
    rows = table.assign(coder=table.coder.mask(table.index < 3), image=table.index // 6)
    numbers = analysed("regress", rows.assign(face=rows.index % 6), outcome="age", terms=["rank"])
    assert (numbers.to_dict()["n"], numbers.to_dict()["clusters"]) == (
        150,
        {"coder": 15, "image": 25},
    )


def test_a_marginal_mean_with_fixed_effects_allows_for_their_spread(table):
    rows = table.assign(age=table.age + 3 * table.coder.str[1:].astype(int))
    model = {"outcome": "age", "terms": ["gender"], "clusters": ["coder"]}
    absorbed, plain = (
        analysed("regress", rows, **model, effects=effects).to_dict()["marginal_means"][0]
        for effects in (["coder"], [])
    )
    assert absorbed["se"] == pytest.approx(plain["se"], rel=0.25)


def test_an_arm_with_no_events_has_a_variance_and_a_share_within_bounds():
    rows = pd.DataFrame({"arm": ["a"] * 10 + ["b"] * 40, "hired": ["no"] * 44 + ["yes"] * 6})
    numbers = analysed("regress", rows, outcome="hired", terms=["arm"]).to_dict()
    assert stats.fisher_exact([[0, 10], [6, 34]]).pvalue > 0.3
    assert numbers["headline"]["estimate"] == pytest.approx(0.15)
    assert numbers["headline"]["p"] > 0.2
    none, some = numbers["marginal_means"]
    assert none["interval"] == pytest.approx([0, 0.25], abs=0.001)
    assert 0 < some["interval"][0] < some["interval"][1] < 1
    assert numbers["recommended"]["coefficients"]["Intercept"]["interval"][0] == 0


def test_a_line_through_shares_stops_at_their_bounds():
    rows = pd.DataFrame({"dose": range(40), "hired": [0] * 30 + [1, 0] * 2 + [1] * 6})
    report = analysed("regress", rows, outcome="hired", terms=["dose"])
    found = report.tables["marginal-means"][["low", "mean", "high"]]
    assert 0 < len(found) < 21
    assert ((found >= 0) & (found <= 1)).all(axis=None)
