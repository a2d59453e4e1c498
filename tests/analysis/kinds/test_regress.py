import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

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
    path, model = saved(tmp_path, table), {"outcome": "age", "interactions": ["gender*site"]}
    theirs = smf.ols("age ~ gender * site + rank", table).fit()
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
    assert found["interval"] == pytest.approx(rows.conf_int()[2].tolist(), 1e-8)
    test = theirs.compare_f_test(smf.ols("age ~ gender + site + rank", table).fit())
    joint = report.to_dict()["joint_tests"]["gender × site"]
    assert (joint["statistic"], joint["p"], joint["df"]) == pytest.approx(test, 1e-8)
    assert drawn(report) == [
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
    assert "add --clusters subj" in report.to_text()


def test_gender_beside_names_is_withheld_and_without_them_is_the_plain_gap():
    path = shared("data/age-gender/armstrong2024_generated_resumes.csv")
    model = {"outcome": "experience_years", "clusters": ["name"]}
    beside = analysed("regress", path, **model, terms=["gender", "name"])
    assert "gender=Male" in beside.to_dict()["unidentified"]
    assert "gender=Male" not in beside.to_dict()["as_published"]["coefficients"]
    plain = analysed("regress", path, **model, terms=["gender"]).to_dict()
    found = plain["recommended"]["coefficients"]["gender=Male"]
    assert (found["estimate"], found["se"]) == pytest.approx((0.4836394, 0.2788728))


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
