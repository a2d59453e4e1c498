import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

from analysis.kinds.status.links import fit_survey_link
from analysis.stored import lookup
from facetally import analyze
from foundation.errors import UserError
from tests.support import labelling
from tests.support.experiments import Volunteer, make_experiment
from tests.support.label_tables import findings
from tests.support.occupations import (
    analyse,
    drawn,
    save,
    simulated_faces,
    simulated_occupations,
    simulated_survey,
)
from tests.support.reference import shared

JOBS = simulated_occupations(slope=0.2)
SURVEY = simulated_survey(JOBS)
GAPS = JOBS[["category", "age_gap"]]


def clustered(formula, rows, by):
    groups = pd.factorize(rows[by])[0]
    return smf.ols(formula, rows).fit(cov_type="cluster", cov_kwds={"groups": groups}, use_t=True)


def assert_same(ours, fit, term):
    theirs = (fit.params[term], fit.bse[term], fit.pvalues[term])
    assert (ours["estimate"], ours["se"], ours["p"]) == pytest.approx(theirs, rel=1e-6, abs=0)


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("status")
    return analyse(
        "status", [save(folder, "survey.csv", SURVEY)], ages=save(folder, "gaps.csv", GAPS)
    )


def test_a_planted_effect_is_recovered_from_ratings_and_faces(tmp_path):
    faces = save(tmp_path, "faces.csv", simulated_faces(JOBS["category"], JOBS["age_gap"]))
    report = analyse("status", [save(tmp_path, "survey.csv", SURVEY), faces])
    links = report.to_dict()["links"]
    for name, slope in {"score": 0.2, "social_status": 0.2, "prestige": 0.2, "ladder": 0.1}.items():
        low, high = links[name]["recommended"]["slope"]["interval"]
        assert slope / 2 < low < slope < high < slope * 1.5
    assert report.result.summary.startswith("Over 200 categories, men's age minus women's rises by")
    assert drawn(report) == {"scores", "status", "status-as-published"}


def test_the_age_gaps_own_table_gives_what_its_faces_give(tmp_path):
    faces = save(
        tmp_path, "faces.csv", simulated_faces(JOBS["category"][:20], JOBS["age_gap"][:20])
    )
    gaps = save(
        tmp_path, "gaps.csv", analyse("age-gap", [faces]).result.tables["age-gap-by-category"]
    )
    survey = save(tmp_path, "survey.csv", SURVEY[:400])
    first, second = (analyse("status", [survey, one]).result for one in (faces, gaps))
    assert (first.summary, first.shown) == (second.summary, second.shown)


def test_scores_agree_with_pandas(planted):
    means = SURVEY.groupby("stimulus").mean()
    ours = planted.result.tables["scores"].set_index("occupation").loc[means.index]
    assert ours["score"].tolist() == pytest.approx(
        means[["social_status", "prestige"]].mean(axis=1).tolist()
    )
    ladder = SURVEY.query("stimulus == 'job 7'")["ladder"]
    expected = stats.ttest_1samp(ladder, 0).confidence_interval()
    assert ours.loc["job 7", ["ladder_low", "ladder_high"]].tolist() == pytest.approx(
        list(expected)
    )


def test_both_methods_agree_with_statsmodels(planted):
    rows = SURVEY.merge(JOBS, left_on="stimulus", right_on="category")
    rows["score"], rows["older"] = (
        (rows["social_status"] + rows["prestige"]) / 2,
        (rows["age_gap"] > 0) * 1,
    )
    link = planted.to_dict()["links"]["score"]
    published = link["as_published"]
    assert published["correlation"]["n"] == 4000
    assert published["correlation"]["r"] == pytest.approx(rows["score"].corr(rows["older"]))
    assert_same(
        published["slope"], clustered("older ~ score + C(participant)", rows, "category"), "score"
    )

    each = rows.groupby("category")[["score", "age_gap"]].mean()
    fit, ours = smf.ols("age_gap ~ score", each).fit(cov_type="HC2"), link["recommended"]
    plain = ours["uncorrected_slope"]
    assert (plain["estimate"], plain["se"]) == pytest.approx(
        (fit.params["score"], fit.bse["score"])
    )
    reliability = each["score"].corr(JOBS.set_index("category")["truth"]) ** 2
    assert ours["reliability"]["value"] == pytest.approx(reliability, abs=0.01)
    assert ours["slope"]["estimate"] == plain["estimate"] / ours["reliability"]["value"]
    headline = planted.to_dict()["headline"]
    assert [headline[key] for key in ("estimate", "ci", "p")] == [
        ours["slope"][key] for key in ("estimate", "interval", "p")
    ]
    assert [one.name for one in planted.result.findings] == ["social_status", "prestige", "ladder"]


def test_ratings_that_are_mostly_noise_give_a_sentence():
    noise = np.random.default_rng(0).integers(-2, 3, len(SURVEY))
    survey = SURVEY[["participant", "stimulus"]].assign(prestige=noise, ladder=SURVEY["ladder"])

    report = analyze("status", survey, ages=GAPS)

    assert report.summary.startswith("The raters agree too little to estimate")
    assert (report.result.headline, report.result.findings) == (None, [])
    assert report.to_dict()["links"]["prestige"]["recommended"]["slope"] is None


def test_scores_without_raters_are_corrected_only_for_a_given_reliability():
    table = JOBS.rename(columns={"truth": "status"})

    plain, corrected = analyze("status", table), analyze("status", table, reliability=0.5)

    assert corrected.result.headline.ci == pytest.approx(np.multiply(plain.result.headline.ci, 2))
    assert "reliability is not known" in plain.to_text(full=False)
    assert "published" not in plain.to_text()


def test_a_scores_interval_has_a_width_and_stays_on_the_scale():
    survey = pd.DataFrame(
        {
            "participant": [1, 2, 3] * 2,
            "occupation": ["judge"] * 3 + ["clerk"] * 3,
            "prestige": [2, 2, 2, -2, -2, 0],
        }
    )

    judge, clerk = analyze("status", survey).to_dict()["scores"]

    assert judge["prestige_low"] < judge["prestige_high"] == 2
    assert clerk["prestige_low"] == -2


def test_counting_raters_as_occupations_finds_effects_that_are_not_there():
    rows = simulated_survey(JOBS[:40], raters=50).rename(columns={"stimulus": "key"})
    scores, random = rows.groupby("key").mean(), np.random.default_rng(5)
    gaps = pd.DataFrame({"category": scores.index, "key": scores.index})
    found = []
    for _ in range(60):
        gaps["gap"] = random.normal(0.1, 0.2, len(gaps))
        gaps["men_older"] = gaps["gap"] > 0
        link = fit_survey_link(gaps, rows, scores, "prestige", "Prestige")
        found.append((link.published_correlation.p < 0.05, link.line.slope.p < 0.05))
    published, recommended = np.mean(found, axis=0)
    assert published > 0.45
    assert recommended < 0.12


def test_the_authors_long_layout_gives_the_same(planted, tmp_path):
    names = {"participant": "ProlificID", "stimulus": "Social.Category", "social_status": "status"}
    long = SURVEY.rename(columns=names).melt(
        ["ProlificID", "Social.Category"], None, "construct", "measurement"
    )
    files = [
        save(tmp_path, "long.csv", long.sample(frac=1, random_state=1)),
        save(tmp_path, "gaps.csv", GAPS),
    ]
    ours, theirs = analyse("status", files), planted
    assert ours.result.shown == theirs.result.shown


def test_earnings_over_years_agree_with_statsmodels(tmp_path):
    random = np.random.default_rng(3)
    rows = JOBS.merge(pd.DataFrame({"year": [2020, 2021, 2022]}), how="cross")
    rows["earnings"] = (
        1000 * np.exp(rows["truth"] / 2 + random.normal(0, 0.05, len(rows)))
    ).round()
    rows["earnings_men"] = (rows["earnings"] * (1.1 + rows["age_gap"] / 10)).round()
    rows["earnings_women"] = rows["earnings"].where(random.random(len(rows)) > 0.1)
    rows["earnings_error"] = random.integers(5, 50, len(rows))
    pay = save(tmp_path, "pay.csv", rows.drop(columns=["truth", "age_gap"]))
    links = analyse("status", [save(tmp_path, "gaps.csv", GAPS)], bls=[pay]).to_dict()["links"]

    rows = rows.dropna().assign(
        older=lambda r: (r["age_gap"] > 0) * 1,
        dollars=lambda r: r["earnings_men"] - r["earnings_women"],
    )
    fit = clustered("older ~ np.log(earnings) + np.log(earnings_error) + C(year)", rows, "category")
    assert_same(links["earnings"]["as_published"]["slope"], fit, "np.log(earnings)")
    correlation = links["pay_gap"]["as_published"]["correlation"]
    assert (correlation["n"], correlation["r"]) == pytest.approx(
        (len(rows), rows["dollars"].corr(rows["age_gap"]))
    )
    assert links["earnings"]["recommended"]["n"] == 200
    every = pd.read_csv(pay).merge(GAPS)
    log = np.log(every["earnings"])
    within_years = (log - log.groupby(every["year"]).transform("median")).groupby(every["category"])
    line = stats.linregress(within_years.mean(), every.groupby("category")["age_gap"].first())
    assert links["earnings"]["recommended"]["slope"]["estimate"] == pytest.approx(line.slope)
    low, high = links["earnings"]["recommended"]["slope"]["interval"]
    assert 0.25 < low < 0.4 < high
    assert links["pay_gap"]["recommended"]["slope"]["estimate"] == pytest.approx(11, abs=0.5)


def test_the_real_prestige_ratings_and_table_39_with_simulated_gaps(tmp_path):
    ratings = shared("data/age-gender/opr_prestige.csv")
    titles = pd.read_csv(ratings).dropna(subset="OPR Job Title").drop_duplicates("OPR Job Title")
    noise = np.random.default_rng(1).normal(0, 0.2, len(titles))
    gaps = pd.DataFrame(
        {
            "category": titles["OPR Job Title"].str.lower(),
            "gap": titles["OPR Job Rating"] / 100 - 0.4 + noise,
        }
    )
    gaps = gaps[~gaps["category"].str.replace(r"\W|s\b", "", regex=True).duplicated()]
    report = analyse(
        "status", [save(tmp_path, "gaps.csv", gaps), ratings, shared("data/bls/cpsaat39_2025.xlsx")]
    )
    links = report.to_dict()["links"]
    low, high = links["prestige_ratings"]["recommended"]["slope"]["interval"]
    assert 0.008 < low < 0.01 < high < 0.012
    assert links["earnings"]["recommended"]["slope"]["interval"][0] > 0
    lawyer = report.result.tables["by-category"].set_index("category").loc["lawyer"]
    assert lawyer[["log_earnings", "pay_gap"]].tolist() == pytest.approx(
        np.log([2622, 2890 / 2321])
    )
    assert drawn(report) == {"status", "status-as-published"}


def test_one_table_with_a_row_an_occupation_may_hold_both_status_and_gap(tmp_path):
    table = save(tmp_path, "a.csv", JOBS.rename(columns={"truth": "status"}))
    slope = analyse("status", [table]).to_dict()["links"]["social_status"]["recommended"]["slope"]
    assert slope["estimate"] == pytest.approx(np.polyfit(JOBS["truth"], JOBS["age_gap"], 1)[0])


def test_a_survey_alone_can_be_filtered(tmp_path):
    found = analyse("status", [save(tmp_path, "a.csv", SURVEY[:60])], only=["participant=1"])
    assert found.to_dict()["survey"]["ratings"] == 20


def test_earnings_alone_are_described(tmp_path):
    table = "occupation,earnings,earnings_men,earnings_women\nTotal,1000,1100,900\nCooks,600,,\n"
    result = analyse("status", [save(tmp_path, "pay.csv", table)]).result
    assert result.summary.endswith("women's median weekly earnings are $900 and men's $1,100.")
    assert "give labelled images" in result.notes[0]


def test_a_survey_alone_in_words_with_rows_that_do_not_count(tmp_path):
    survey = (
        "participant,stimulus,status,social_status,prestige\n"
        "p1,judge,counted,Neutral,Agree\np1,judge,counted,Very positive,Agree\n"
        "p1,clerk,counted,negative,0\np2,Judge,counted,1,2\np3,clerk,excluded,2,2\n"
    )
    found = analyse("status", [save(tmp_path, "survey.csv", survey)]).to_dict()
    assert [(one["raters"], one["score"]) for one in found["scores"]] == [(2, 1.5), (1, -0.5)]
    assert found["dropped"] == {
        "status excluded": 1,
        "the same rater answered again (the last counts)": 1,
    }
    assert found["summary"].startswith("Of 2 occupations rated by 2 people, ")


@pytest.mark.parametrize(
    ("ages", "sentence"),
    [
        (GAPS[:3], "A test needs 5 occupations with both an age gap and a measure of status"),
        (GAPS.assign(age_gap=0.5), "The age gap or the measure of status does not vary"),
        (GAPS.assign(category=GAPS["category"] + "x"), "A test needs 5 occupations"),
        (
            "category,gender,age_bin\njob 1,male,4\njob 2,male,5\n",
            "No category shows both a woman and a man",
        ),
        ("category,gender\njob 1,male\n", "The images have no ages"),
    ],
)
def test_too_little_data_gives_a_sentence(tmp_path, ages, sentence):
    report = analyse(
        "status", [save(tmp_path, "a.csv", SURVEY[:200])], ages=save(tmp_path, "b.csv", ages)
    )
    assert report.result.summary.startswith(sentence)
    assert drawn(report) == {"scores"}


def test_a_code_for_no_answer_is_not_averaged(tmp_path):
    survey = SURVEY[:40].copy()
    survey.loc[3, "prestige"] = -99
    with pytest.raises(UserError, match="row 5: -99 is outside the scale of prestige, -2 to 2"):
        analyse("status", [save(tmp_path, "survey.csv", survey)])


def test_a_stored_simulated_survey_against_a_stored_labelling_study(command, tmp_path):
    """Status rises by 1 from one occupation to the next, and the gap by about one bin."""
    ranks = {"porter": -2, "clerk": -1, "baker": 0, "nurse": 1, "judge": 2}
    gaps = {"porter": 0, "clerk": 1, "baker": 3, "nurse": 3, "judge": 4}
    collection = labelling.make_collection(10, categories=list(ranks))
    faces = dict(collection.faces.values_list("pk", "image__occurrences__category"))
    women = {category: face for face, category in faces.items()}

    def label(face):
        if face in women.values():
            return {**labelling.WOMAN, "age_bin": "2"}
        return {**labelling.MAN, "age_bin": str(2 + gaps[faces[face]])}

    ages = labelling.labelled_study(collection=collection, answers=label)
    protocol = {"stimuli": list(ranks), "stimuli_per_person": 5}
    survey = make_experiment("occupation-status", "survey", pilot=True, experiment=protocol)
    assert analyse("status", survey).result.summary == "There are no counted ratings yet."
    for _ in range(2):
        Volunteer(survey, simulated=True).work(
            lambda _, job: {"social_status": ranks[job], "prestige": ranks[job], "ladder": 5}
        )
    Volunteer(survey, simulated=True).answer(social_status=2)

    found = json.loads(command("analyze", "status", "survey", "--ages", ages.name, "--json"))
    assert {one["occupation"]: one["score"] for one in found["scores"]} == ranks
    assert found["links"]["score"]["recommended"]["slope"]["estimate"] == pytest.approx(1)
    assert found["links"]["ladder"]["recommended"]["slope"] is None
    assert (found["simulated"], found["pilot"], found["unit"]) == (True, True, "age bins")
    assert found["survey"]["raters"] == 2

    command("export", "survey", "trials", "-o", tmp_path / "trials.csv")
    exported = analyse(
        "status", [tmp_path / "trials.csv"], ages=lookup.study_source(ages)
    ).to_dict()
    assert findings(exported) == findings(found)
    with pytest.raises(UserError, match="'survey' is not a labelling study"):
        analyse("status", survey, ages=lookup.study_source(survey))
