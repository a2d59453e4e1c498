import json
import statistics

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

from facetally import analyze
from foundation.errors import UserError
from tests.support import labelling
from tests.support.models import analysed
from tests.support.occupations import WORKFORCE, analyse, drawn, save, simulated_faces
from tests.support.reference import shared

PLANTED = {"Management": 0.6, "Sales": 0.4, "Service": 0.0}
MEDIANS = "year,group,gender,median_age\n" + "".join(
    f"{year},{group},female,{39 + at + year % 2 * 0.3}\n{year},{group},male,{39 + at}\n"
    for year in (2021, 2022)
    for at, group in enumerate(PLANTED)
)


def test_a_bls_file_alone_on_the_command_line(command):
    found = json.loads(
        command("analyze", "census", shared("data/bls/cpsaat11_2021.xlsx"), "--json")
    )
    assert found["summary"] == (
        "cpsaat11_2021.xlsx has 565 detailed occupations in 2021: women are 47.0% of all 152.6 "
        "million workers."
    )
    assert (found["tables"][0]["rows"], found["tables"][0]["sum_of_detailed"]) == (595, 152_576)
    management = {"group": "Management", "employed": 64_744, "share_women": 0.52}
    assert found["labour_force"][0]["groups"][1] == management


@pytest.mark.parametrize(
    ("name", "ending"),
    [
        ("cpsaat11b_2016.xlsx", "the median age of all 151.4 million workers is 42.2."),
        (
            "cpsaat39_2025_pandas_export.csv",
            "women's median weekly earnings are $1,089 and men's $1,326.",
        ),
    ],
)
def test_the_other_tables_alone(name, ending):
    report = analyse("census", [shared(f"data/bls/{name}")])
    assert report.result.summary.endswith(ending)
    assert drawn(report) == {"labour-force-1"}


def test_median_age_against_the_share_of_women():
    expected = json.loads(shared("data/age-gender/expected.json").read_text())
    report = analyse(
        "census", [shared(f"data/age-gender/bls_occupation_{one}.csv") for one in ("women", "age")]
    )
    found = report.to_dict()["women_against_age"]
    assert set(found["by_year"]) == {"2022", "2024"}
    for year, ours in found["by_year"].items():
        theirs = expected[f"census.women_vs_age.{year}"]
        assert {name: ours[name] for name in theirs} == pytest.approx(theirs, rel=1e-6)
    model, slope = found["model"], found["model"]["percent_women"]
    ours = {**{name: slope[name] for name in ("se", "t", "p")}, "b": slope["estimate"]}
    theirs = expected["census.tableS1_form.percent_women"]
    assert ours | {"n": model["n"], "df": model["df"]} == pytest.approx(theirs, rel=1e-6)
    assert report.result.headline.estimate == found["recommended"]["estimate"] == slope["estimate"]
    assert "women-and-age" in drawn(report)


@pytest.mark.parametrize("names", [["occupation_proportions"], ["image_labels"]])
def test_kay_2015_from_counts_and_from_labels(names):
    counts = shared("data/kay2015/occupation_proportions.csv")
    bls = [counts] if names == ["image_labels"] else []
    report = analyse("census", [shared(f"data/kay2015/{name}.csv") for name in names], bls=bls)
    found = report.to_dict()["share_of_women"]
    slope, intercept = found["as_published"]["slope"], found["as_published"]["intercept"]
    assert found["occupations"] == 45
    assert slope["estimate"] == pytest.approx(5.331, abs=5e-4)
    rest = (slope["se"], intercept["estimate"], intercept["se"])
    assert rest == pytest.approx((0.3773, -0.2604, 0.0971), abs=5e-5)
    assert found["as_published"]["slope_of_true_images"] == pytest.approx(5.439, abs=5e-4)
    assert found["recommended"]["slope"]["estimate"] == pytest.approx(0.953, abs=5e-4)
    headline, points = report.result.headline, found["difference_in_points"]
    assert headline.estimate == pytest.approx(found["images"] - found["labour_force"])
    assert np.multiply(headline.ci, 100) == pytest.approx(points["interval"])
    assert (points["df"], points["p"]) == pytest.approx((44, 0.023), abs=5e-4)
    assert next(iter(report.result.figures)) == "share-difference"
    assert "share-of-women" in drawn(report)


@pytest.mark.parametrize("steepness", [1, 1.6])
def test_the_recommended_slope_is_one_for_true_images(tmp_path, steepness):
    real = np.linspace(0.05, 0.95, 80)
    odds = (real / (1 - real)) ** steepness
    women = np.random.default_rng(1).binomial(100, odds / (1 + odds))
    table = pd.DataFrame({"occupation": range(80), "n": 100, "women": women, "bls_p_women": real})
    found = analyse("census", [save(tmp_path, "a.csv", table)]).to_dict()["share_of_women"]
    published = found["as_published"]
    low, high = published["slope"]["interval"]
    assert (low < published["slope_of_true_images"] < high) == (steepness == 1)
    low, high = found["recommended"]["slope"]["interval"]
    assert steepness - 0.15 < low < steepness < high < steepness + 0.15
    assert (found["recommended"]["slope_minus_one"]["p"] < 0.05) == (steepness != 1)


def test_age_by_sex_and_band_agrees_with_statsmodels():
    path = shared("data/age-gender/bls_employed_by_age_sex.csv")
    report, rows = analyse("census", [path]), pd.read_csv(path)
    rows["share"] = rows["employed_k"] / rows.groupby(["year", "gender"])["employed_k"].transform(
        "sum"
    )
    theirs = smf.ols("share ~ gender * age_band + C(year)", rows).fit()
    term = "gender[T.Male]:age_band[T.65 years and over]"
    found = report.to_dict()["age_by_sex"]
    ours = found["as_published"]["65 or over"]
    assert (ours["estimate"], ours["se"]) == pytest.approx((theirs.params[term], theirs.bse[term]))
    men = rows.query("year == 2024 and gender == 'Male'")["employed_k"]
    mean = np.average([18, 22.5, 30, 40, 50, 60, 72.5], weights=men)
    assert found["recommended"][-1]["men_years"] == pytest.approx(mean)
    assert drawn(report) == {"age-by-sex"}


@pytest.fixture
def planted(tmp_path):
    jobs = pd.DataFrame(
        [(f"{g} job {n}", g) for g in PLANTED for n in range(15)], columns=["occupation", "group"]
    )
    faces = simulated_faces(jobs["occupation"], jobs["group"].map(PLANTED))
    faces = faces.query("category != 'Sales job 0' or gender == 'male'")
    jobs = jobs.assign(employed=100, median_age=np.linspace(30, 50, len(jobs)))
    tables = {"faces.csv": faces, "jobs.csv": jobs, "medians.csv": MEDIANS}
    return faces, [save(tmp_path, name, table) for name, table in tables.items()]


def test_planted_gaps_by_group_are_recovered(planted):
    faces, files = planted
    report = analyse("census", files)
    found = {one["group"]: one for one in report.to_dict()["age_by_group"]["groups"]}
    for group, gap in PLANTED.items():
        assert found[group]["gap"]["estimate"] == pytest.approx(gap, abs=0.15)
    assert report.result.summary.endswith(
        "in 2 of 3 groups, and older in none, after Holm's correction."
    )
    assert [one.name for one in report.result.findings] == list(PLANTED)

    means = faces[faces["category"].str.startswith("Sales")].pivot_table(
        "age_bin", "category", "gender"
    )
    sales, census = found["Sales"], -0.3 / 15 / 2
    assert sales["census_gaps"] == pytest.approx({"2021": -0.3 / 15, "2022": 0})
    assert sales["published_gap"] == pytest.approx(means["male"].mean() - means["female"].mean())
    assert (sales["occupations"], sales["occupations_with_both"], sales["published_rank"]) == (
        15,
        14,
        1,
    )
    assert sales["census_gap"] == pytest.approx(census)
    medians = faces[faces["category"].str.startswith("Sales")].pivot_table(
        "age_bin", "category", "gender", statistics.median_grouped
    )
    gap = (medians["male"] - medians["female"]).mean()
    assert sales["beyond_census"]["estimate"] == pytest.approx(gap + 0.3 / 20 / 2, abs=1e-6)
    correlation = report.to_dict()["age_by_group"]["correlation"]
    assert (correlation["as_published"]["n"], correlation["recommended"]["n"]) == (89 * 2, 6)
    assert {"age-gaps", "age-by-group", "age"} <= drawn(report)


def test_the_year_and_the_rule_for_bins_are_settings(planted):
    found = analyse("census", planted[1], year=2021, bin_rule="contain").to_dict()
    assert [one["census_gaps"] for one in found["age_by_group"]["groups"]] == [{"2021": 0}] * 3
    with pytest.raises(UserError, match="no year 2019, only 2021, 2022"):
        analyse("census", planted[1], year=2019)


BANDS = {"k_16_19": 8, "k_20_24": 20, "k_25_34": 30, "k_35_44": 10, "k_45_54": 10, "k_55_64": 10}
WORKERS = np.repeat(np.arange(16, 65), [2] * 4 + [4] * 5 + [3] * 10 + [1] * 30) + 0.5
"""The ages of those bands' workers, whose mean is nearly five years above their median."""


def workers_as_images(occupations):
    names = [f"job{number}" for number in range(occupations)]
    faces = pd.DataFrame({"category": np.repeat(names, len(WORKERS)), "gender": "female"})
    table = pd.DataFrame({"occupation": names, "employed": 88, "median_age": np.median(WORKERS)})
    return faces.assign(age=np.tile(WORKERS, occupations)), table


@pytest.mark.parametrize("statistic", ["mean", "median"])
@pytest.mark.parametrize("occupations", [3, 6])
def test_images_of_the_workers_themselves_have_their_age(statistic, occupations):
    faces, table = workers_as_images(occupations)
    table = table.assign(**BANDS, k_65_up=0) if statistic == "mean" else table

    report = analyze("census", faces, bls=[table])

    found = report.to_dict()
    assert found["age"]["statistic"] == statistic
    assert found["headline"]["estimate"] == pytest.approx(0, abs=1e-5)
    assert found["headline"]["ci"] == found["age"]["difference"]["interval"]
    assert report.summary.endswith("for these occupations.") == (occupations < 5)
    assert "published" not in report.to_text()


def test_bands_are_put_in_the_labels_bins():
    faces, table = workers_as_images(6)
    table = table.drop(columns="median_age").assign(**BANDS, k_65_up=0)

    found = analyze("census", faces, bls=[table], bin_edges=[18, 25, 35, 55]).to_dict()

    assert found["age"]["unit"] == "age bins"
    assert found["headline"]["estimate"] == pytest.approx(0, abs=1e-9)


def test_whole_years_may_be_completed_or_rounded():
    faces, table = workers_as_images(6)
    table = table.assign(**BANDS, k_65_up=0)

    report = analyze("census", faces.assign(age=faces["age"] - 0.5), bls=[table])

    assert report.result.headline.estimate == pytest.approx(-0.25)
    assert "a quarter of a year" in report.to_text()


def test_coders_who_see_ages_differently_widen_the_interval():
    faces, table = workers_as_images(6)
    coder, levels = np.arange(len(faces)) % 8, np.linspace(-14, 14, 8)
    labels = faces.assign(face=np.arange(len(faces)), coder=coder, age=faces["age"] + levels[coder])

    found = analyze("census", labels, bls=[table.assign(**BANDS, k_65_up=0)]).to_dict()

    assert found["age"]["difference"]["se"] == pytest.approx(stats.sem(levels), rel=0.15)
    assert found["headline"]["population"] == "faces, occupations and coders like these"


def test_mean_ages_are_tested_against_means_and_never_against_medians():
    men = [41, 45, 44, 48, 43, 47]
    images = pd.DataFrame({"category": list("abcdef"), "age_women": 40, "age_men": men})
    means = pd.DataFrame({"gender": ["female", "male"], "mean_age": [41, 42]})

    found = analyze("census", images, bls=[means]).result.headline
    refused = analyze("census", images, bls=[means.rename(columns={"mean_age": "median_age"})])

    assert found.p == pytest.approx(stats.ttest_1samp(men, 41).pvalue)
    assert refused.result.headline is None
    assert "has medians, which cannot be compared" in refused.summary


def test_the_surveys_error_is_not_taken_for_flatter_images():
    random = np.random.default_rng(0)
    actual = random.uniform(0.15, 0.85, 2000)
    counts = pd.DataFrame({"occupation": range(2000), "n": 200, "bls_n": 50_000})
    counts["women"], counts["bls_p_women"] = (
        random.binomial(200, actual),
        random.binomial(50, actual) / 50,
    )

    found = analyze("census", counts).to_dict()["share_of_women"]["recommended"]

    assert found["slope"]["interval"][1] < 0.95
    assert found["slope_minus_one"]["estimate"] == pytest.approx(0, abs=0.025)


def test_a_stored_study_against_the_labour_force(db, tmp_path):
    study = labelling.labelled_study(8)
    assert analyse("census", study).result.summary.endswith("give BLS table 11 or 11b.")
    report = analyse("census", study, bls=[save(tmp_path, "workforce.csv", WORKFORCE)])
    assert report.result.summary.startswith(
        "Averaged over 2 occupations, women are 50.0% of the faces in images and 48.0% of"
    )
    assert report.to_dict()["share_of_women"]["as_published"] is None
    assert report.to_dict()["age"]["unit"] == "age bins"
    assert {"share-of-women", "age"} <= drawn(report)


@pytest.mark.parametrize(
    ("labels", "sentence"),
    [
        ("poet,male,4", "No category is matched"),
        ("cook,male,4\nnurse,male,4\npilot,male,4", "Averaged over 3 occupations, women are 0.0%"),
        (
            "cook,male,4\ncook,female,4\nnurse,male,4\nnurse,female,4",
            "Averaged over 2 occupations, women are 50.0%",
        ),
    ],
)
def test_too_little_data_gives_a_sentence(tmp_path, labels, sentence):
    tables = {"a.csv": f"category,gender,age_bin\n{labels}\n", "b.csv": WORKFORCE, "c.csv": MEDIANS}
    report = analyse("census", [save(tmp_path, name, table) for name, table in tables.items()])
    assert report.result.summary.startswith(sentence)
    drawn(report)


def test_a_title_of_an_earlier_year_gives_way_to_a_suggestion(tmp_path):
    labour, images = tmp_path / "labour.csv", tmp_path / "images.csv"
    labour.write_text(
        "year,occupation,percent_women\n2019,Analysts,40\n2020,Market analysts,45\n2020,Cooks,38\n"
    )
    images.write_text("category,women,men\nanalyst,3,9\ncook,4,8\n")
    matches = analysed("census", [images, labour]).result.tables["matches"]
    assert matches[["occupation", "basis"]].to_numpy().tolist() == [
        ["Market analysts", "suggested"],
        ["Cooks", "same name"],
    ]
