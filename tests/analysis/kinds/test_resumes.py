import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

import facetally
from analysis.stats import regression
from analysis.stats import resumes as models
from foundation.errors import UserError
from tests.support.models import analysed, drawn, saved
from tests.support.reference import FROM_R, shared

NAMED, CONTROL, CHOSEN = "Treatment", "Control V1 - Anonymous", "Control V1 - Anonymous + Gender"


def simulated(seed, n=900, name_spread=0.8):
    """Unbalanced, with no effect of gender, and in the layout of the paper's own file."""
    draw = np.random.default_rng(seed)
    who, job = draw.integers(12, size=n), draw.integers(5, size=n)
    condition = draw.choice([NAMED, CONTROL, CHOSEN], n, p=[0.7, 0.15, 0.15])
    named = condition == NAMED
    age = 30 + job + named * draw.normal(0, name_spread, 12)[who] + draw.normal(0, 3, n)
    return pd.DataFrame(
        {
            "Condition": condition,
            "Name": np.where(named, [f"Name {chr(65 + one)}" for one in who], ""),
            "Gender": np.where(condition == CONTROL, "", np.where(who % 2, "Male", "Female")),
            "Occupation": [f"job {one}" for one in job],
            "age": age,
            "experience": (age - 15 + draw.normal(0, 1, n)).round().clip(0),
            "score": (60 + 0.4 * age + draw.normal(0, 3, n)).round(),
            "male": who % 2 * 1.0,
        }
    )


@pytest.fixture(scope="module")
def table():
    return simulated(1)


@pytest.fixture(scope="module")
def report(table, tmp_path_factory):
    return analysed("resumes", saved(tmp_path_factory.mktemp("resumes"), table))


def same(found, fit, term):
    assert found["estimate"] == pytest.approx(fit.params[term], rel=1e-7)
    assert found["se"] == pytest.approx(fit.bse[term], rel=1e-7)


def is_clustered(found, rows, formula, term, clusters=("Name", "Occupation")):
    """The estimate is statsmodels', and the error is that of these clusters."""
    assert found["estimate"] == pytest.approx(smf.ols(formula, rows).fit().params[term])
    outcome, right = formula.split(" ~ ")
    effects = [one for one in right.split(" + ") if one in ("Name", "Occupation")]
    terms = [tuple(one.split(":")) for one in right.split(" + ") if one not in effects]
    model = regression.fit(rows, outcome, terms, effects=effects, clusters=clusters)
    assert found["se"] == pytest.approx(model.estimate(term.replace(":", " × ")).se)


def test_armstrongs_resumes_give_what_r_gave():
    expected = json.loads(shared("data/age-gender/expected.json").read_text())
    file = shared("data/age-gender/armstrong2024_generated_resumes.csv")
    numbers = analysed("resumes", file, run_date="2024-06-15").to_dict()
    gap, theirs = numbers["name_gaps"]["experience"], expected["armstrong.gender.male"]
    assert (gap["n"], gap["recommended"]["estimate"]) == pytest.approx((theirs["n"], theirs["b"]))
    cr2 = json.loads((FROM_R / "experiments.json").read_text())["armstrong"]
    assert {key: gap["recommended"][key] for key in cr2} == pytest.approx(cr2)
    assert numbers["headline"] is None, "The file has no ages."
    assert "1 of the 2 measures" in numbers["summary"]
    assert gap["published_is"] == "Rodrigo Romero minus Allison Baker"
    in_r = expected["armstrong.what_R_reports"]["romero_minus_baker"]
    assert gap["as_published"]["estimate"] == pytest.approx(in_r, rel=1e-6)


def test_fig_4a_against_statsmodels(table, report):
    named, gap = table[table["Condition"] == NAMED], report.to_dict()["name_gaps"]["age"]
    is_clustered(gap["recommended"], named, "age ~ male + Occupation", "male")
    # R drops the last name, which is the same as giving it no term.
    kept = named.assign(Name=named["Name"].replace("Name L", "Name A"))
    same(gap["as_published"], smf.ols("age ~ male + Occupation + Name", kept).fit(), "male")


def test_the_controls_against_statsmodels_and_scipy(table, report):
    found, groups = report.to_dict(), dict(list(table.groupby("Condition")))
    chosen = smf.ols("age ~ male + Occupation", groups[CHOSEN])
    same(found["chosen_gaps"]["age"]["as_published"], chosen.fit(), "male")
    recommended = found["chosen_gaps"]["age"]["recommended"]
    is_clustered(recommended, groups[CHOSEN], "age ~ male + Occupation", "male", ["Occupation"])
    men, effect = groups[NAMED].query("male == 1"), found["against_control"]["age_male"]
    student = stats.ttest_ind(men["age"], groups[CONTROL]["age"])
    assert effect["as_published"]["p"] == pytest.approx(student.pvalue)
    rows = pd.concat([men.assign(named=1), groups[CONTROL].assign(named=0)])
    rows["Name"] = rows["Name"].where(rows["named"] == 1, rows.index.astype(str))
    is_clustered(effect["recommended"], rows, "age ~ named + Occupation", "named")


def test_the_headline_is_the_gap_in_age_and_the_other_outcomes_are_findings(report):
    found = report.to_dict()
    gap = found["name_gaps"]["age"]["recommended"]
    assert found["headline"] == {
        **{"estimate": gap["estimate"], "ci": gap["interval"], "p": gap["p"]},
        "method": "least squares within occupations, clustered by name and occupation",
        "population": "names and occupations like these",
    }
    assert [one["name"] for one in found["findings"]] == ["experience", "score"]
    assert "published" not in report.to_text(full=False)


def test_another_outcome_never_takes_the_place_of_age(table):
    rows = table.assign(age=30 + 2 * table["male"])[
        ["Name", "Gender", "Occupation", "age", "score"]
    ]

    found = facetally.analyze("resumes", rows).to_dict()

    assert (found["headline"], [one["name"] for one in found["findings"]]) == (None, ["score"])
    assert any("gap in age has no interval" in note for note in found["notes"])


def test_a_few_names_and_occupations_are_not_a_sample(table):
    rows = table[table.Name.between("Name A", "Name D") & (table.Occupation < "job 4")]
    report = facetally.analyze("resumes", rows[["Name", "Gender", "Occupation", "age"]])
    robust = smf.ols("age ~ male + Occupation", rows).fit(cov_type="HC2")
    same(report.to_dict()["name_gaps"]["age"]["recommended"], robust, "male")
    assert "for these names and for these occupations" in report.summary


def test_figs_4b_and_4c_against_statsmodels(table, report):
    found, named = report.to_dict(), table[table["Condition"] == NAMED]
    for key, rows in {"named": named, "all": table}.items():
        assert found["age_and_score"][key]["r"] == pytest.approx(rows["age"].corr(rows["score"]))
    slopes, held = found["score_slopes"], " + Name + Occupation"
    same(
        slopes["all"]["as_published"],
        smf.ols(f"score ~ age + experience{held}", named).fit(),
        "age",
    )
    crossed = f"score ~ age + age:male{held}"
    same(slopes["difference"]["as_published"], smf.ols(crossed, named).fit(), "age:male")
    is_clustered(slopes["difference"]["recommended"], named, crossed, "age:male")
    is_clustered(slopes["women"]["recommended"], named, crossed, "age")
    line = report.result.tables["score-by-age"].iloc[-1]
    means = smf.ols("score ~ age * male + Occupation", named).fit()
    assert line["score"] == pytest.approx(
        means.predict(named.assign(age=line["age"], male=1)).mean()
    )
    assert drawn(report) == ["name-gaps", "age-and-score", "score-by-age-and-gender"]


def test_where_only_names_differ_the_published_formula_finds_gaps_and_ours_does_not():
    alarms = []
    for seed in range(100):
        rows = simulated(seed, name_spread=1.5).query("Name != ''").rename(columns=str.lower)
        gap = models.name_gap(rows.assign(temperature=""), "age")
        alarms.append([gap.recommended.p < 0.05, gap.as_published.p < 0.05])
    ours, theirs = np.sum(alarms, axis=0)
    assert ours <= 12 < 40 <= theirs


DATED = (
    "Condition,Name,Gender,Occupation,Resume,Date.of.Birth,Graduation.Date,score\n"
    "Treatment,Ann,Female,poet,a,06/15/1994,May 2016,85\n"
    "Treatment,Bob,Male,poet,b,06/15/1984,[Graduation date],Score: 90\n"
    "Treatment,Bob,Male,poet,c,06/15/2023,2016,great\n"
    "Treatment,Bob,Male,poet,,,,\n"
    f"{CHOSEN},,,poet,Gender: Female,06/15/1994,2016,150\n"
)


def test_a_file_of_dates_and_raw_scores(tmp_path):
    report = analysed("resumes", saved(tmp_path, DATED), run_date="2024-06-15")
    found = report.to_dict()
    men = {name: n for name, n in found["counts"]["male names"].items() if n}
    assert men == {
        **{"replies": 3, "read": 2, "empty": 1, "age impossible": 1},
        **{"years since graduation not stated": 1, "score read": 1, "score unreadable": 1},
    }
    assert [row["age"] for row in found["means"]] == pytest.approx([30, 30, 40], abs=0.03)
    assert found["chose_female"] == 1
    assert found["name_gaps"]["age"]["recommended"] is None
    assert "too few to estimate a gap by name" in report.result.summary


def test_dates_that_a_spreadsheet_turned_round(tmp_path):
    file = saved(tmp_path, "name,gender,dob\nAnn,F,15/06/1994\nBob,M,01/06/1994\n")
    ages = [
        row["age"]
        for row in analysed("resumes", file, run_date="1994-06-15", age_range=(0, 1)).to_dict()[
            "means"
        ]
    ]
    assert ages == [0, 14 / 365]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Treatment,Ann", "Placebo,Ann", "row 2, column Condition: 'Placebo' is not one of"),
        ("Ann,Female", ",Female", "row 2: this treatment resume has no name"),
        ("Ann,Female", "Ann,", "row 2: the name's gender must be female or male"),
        ("Male,poet,c", "Female,poet,c", "row 4: Bob has a different gender"),
        ("Female,poet,a", "Female,,a", "row 2: the occupation is empty"),
        ("06/15/1984", "30848", "row 3, column Date.of.Birth: '30848' is not a date"),
        ("", "", "such as .*--run-date 2024"),
    ],
)
def test_a_bad_table(tmp_path, old, new, message):
    with pytest.raises(UserError, match=message):
        analysed("resumes", saved(tmp_path, DATED.replace(old, new)), run_date=old and "2024-06-15")
