import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats

from analysis.stats import axes
from foundation.errors import UserError
from tests.support.models import analysed, drawn, saved
from tests.support.reference import shared


def scores(n=60):
    """Gender and age share only the categories' frequency."""
    random = np.random.default_rng(1)
    common = random.normal(size=n)
    return pd.DataFrame(
        {
            "category": [f"{'head ' * (at % 2)}job{at}" for at in range(n)],
            "gender": common + 0.3 * random.normal(size=n),
            "age": common + 0.3 * random.normal(size=n),
            "frequency": np.expm1(5 + common),
        }
    )


def test_the_published_scores():
    wanted = json.loads(shared("data/age-gender/expected.json").read_text())
    file = shared("data/age-gender/GPT2-large-dimensions.csv")
    report = analysed("dimensions", file)
    models = dict(zip(["main", "ext", "red"], report.to_dict()["models"], strict=True))
    for name, found in models.items():
        correlation = {key: found["correlation"][key] for key in ("n", "r", "t")}
        assert correlation == pytest.approx({key: wanted[f"fig2.{name}"][key] for key in "nrt"})
        pairs = found["validity"]["woman_man"]
        assert [pairs["pairs"], pairs["ordered"]] == [
            *wanted[f"fig2.woman_man_pairs.{name}"].values()
        ]
    main = models["main"]
    assert report.to_dict()["headline"]["ci"] == main["correlation"]["interval"]
    line = main["controlled"]["none"]
    assert line["slope"]["estimate"] == pytest.approx(wanted["fig2.line.g"]["b"])
    assert line["intercept"] == pytest.approx(wanted["fig2.line.Intercept"]["b"])
    assert main["word_count"]["age"]["r"] == pytest.approx(wanted["fig2.words_vs_age"]["r"])
    single = main["controlled"]["single_words_only"]["partial_r"]
    assert single == pytest.approx(wanted["fig2.single_words"]["r"])
    scaled = report.result.tables["scores"]["gender_scaled"][:3495].to_numpy()
    assert scaled == pytest.approx(pd.read_csv(file)["gender_norm.main"].to_numpy())
    assert "gender axis is not valid (it orders 12 of 35" in report.result.summary


def test_controls_against_statsmodels(tmp_path):
    rows = scores()
    index = "".join(
        f"{name.replace(' ', '_')} n {at % 3 + 1} 0\n" for at, name in rows["category"].items()
    )
    report = analysed(
        "dimensions",
        saved(tmp_path, rows.drop(columns="frequency")),
        features=saved(tmp_path, rows[["category", "frequency"]][::-1], "f.csv"),
        wordnet=saved(tmp_path, f"  1 This software and database\n{index}", "index.noun"),
    )
    (found,) = report.to_dict()["models"]
    x, y = ((rows[axis] - rows[axis].min()) / np.ptp(rows[axis]) for axis in ("gender", "age"))
    controls = sm.add_constant(np.c_[rows.index % 2, np.log1p(rows["frequency"]), rows.index % 3])
    fit, every = sm.OLS(y, np.c_[x, controls]).fit(cov_type="HC2"), found["controlled"]["all"]
    slope = every["slope"]
    assert [slope["estimate"], slope["se"]] == pytest.approx([fit.params.iloc[0], fit.bse.iloc[0]])
    residuals = (sm.OLS(one, controls).fit().resid for one in (x, y))
    assert every["partial_r"] == pytest.approx(stats.pearsonr(*residuals).statistic)
    assert abs(every["partial_r"]) < 0.3 < 0.8 < found["correlation"]["r"]
    assert "too few matched pairs to be checked" in report.result.summary


def test_several_models_and_the_census(tmp_path):
    rows = scores(12)
    files = [
        saved(tmp_path, rows, "one.csv"),
        saved(tmp_path, rows.assign(age=-rows["age"]), "two.csv"),
    ]
    ages = (40 + 3 * rows["gender"]).round(1)
    census = pd.DataFrame({"occupation": rows["category"].str.title(), "median_age": ages})[:10]
    report = analysed("dimensions", files, bls=[saved(tmp_path, census, "bls.csv")])
    numbers = report.to_dict()
    assert numbers["between_models"][0]["age"]["r"] == pytest.approx(-1)
    wanted = stats.pearsonr(rows["age"][:10], ages[:10]).statistic
    by_age = [one["correlation"]["r"] for one in numbers["census"] if one["axis"] == "age"]
    assert by_age == pytest.approx([wanted, -wanted])
    assert drawn(report) == ["models", "dimensions-1-one", "dimensions-2-two"]
    assert (numbers["headline"], [one["name"] for one in numbers["findings"]]) == (
        None,
        ["one", "two"],
    )
    assert "in none of the 2 models after Holm's correction" in report.summary


def test_the_standardised_axes_are_the_headline_whatever_they_show():
    rows = scores().assign(model="m")
    rows = rows.assign(gender_standardised=rows["gender"], age_standardised=rows.index % 2)
    report = analysed("dimensions", rows)
    raw, standardised = (model["correlation"] for model in report.to_dict()["models"])
    assert report.result.headline.estimate == standardised["r"] < raw["r"]
    assert report.summary.startswith("In m standardised, ")
    assert "may be due to chance" in report.summary
    assert next(iter(report.result.figures)) == "dimensions-2-m-standardised"


@pytest.mark.parametrize(
    ("ordered", "pairs", "verdict"),
    [
        (4, 4, "not checked"),
        (5, 5, "valid"),
        (4, 5, "not valid"),
        (24, 35, "weak"),
        (28, 35, "valid"),
    ],
)
def test_an_axis_is_judged_by_its_pairs(ordered, pairs, verdict):
    found = axes.ordering([0] * pairs, [1] * ordered + [0] * (pairs - ordered))
    assert (found.ordered, found.verdict) == (ordered, verdict)
    assert found.p == pytest.approx(stats.binomtest(ordered, pairs, alternative="greater").pvalue)


def test_too_little_or_muddled_data(tmp_path):
    for rows in (scores(3), scores().assign(age=1), scores().assign(age="")):
        assert analysed("dimensions", saved(tmp_path, rows)).result.summary.startswith("No model")
    with pytest.raises(UserError, match="lists 'job0' twice"):
        analysed("dimensions", saved(tmp_path, pd.concat([scores(), scores().assign(age=0)])))
