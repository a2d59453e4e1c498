import numpy as np
import pandas as pd
import pyfixest
import pytest
import statsmodels.formula.api as smf

from analysis.stats import regression
from analysis.stats.contrasts import ModelFitError
from analysis.stats.terms import crossed


@pytest.fixture(scope="module")
def panel():
    random = np.random.default_rng(4)
    n = 400
    frame = pd.DataFrame(
        {
            "x": random.normal(2020, 3, n),
            "kind": random.choice(list("abc"), n),
            "person": random.integers(30, size=n),
            "job": random.integers(12, size=n),
            "day": random.integers(5, size=n),
        }
    )
    frame["arm"] = frame.person % 2
    frame["field"] = frame.job // 4
    frame["island_job"] = frame.job + 12 * frame.arm
    frame["y"] = 0.3 * frame.x + (frame.kind == "b") + frame.person / 9 + random.normal(size=n)
    return frame


THEIRS = {"x": "x", "kind=b": "kind[T.b]", "x × kind=c": "x:kind[T.c]"}


@pytest.mark.parametrize(
    "effects", [[], ["person"], ["person", "job"], ["person", "job", "day"]], ids=str
)
def test_matches_statsmodels_with_dummies(panel, effects):
    ours = regression.fit(panel, "y", crossed("x", "kind"), effects=effects, clusters=["person"])
    model = smf.ols(" + ".join(["y ~ x * kind", *(f"C({name})" for name in effects)]), panel)
    classical = model.fit()
    clustered = model.fit("pinv", "cluster", {"groups": panel.person}, use_t=True)
    assert (ours.df, ours.r2) == pytest.approx((classical.df_resid, classical.rsquared), rel=1e-10)
    # statsmodels' own sandwich loses digits on a column as far from zero as a year.
    for errors, theirs, rel in [
        ("classical", classical, 1e-8),
        ("clustered_all_dummies", clustered, 1e-6),
    ]:
        for name, other in THEIRS.items():
            found = ours.estimate(name, errors)
            expected = (theirs.params[other], theirs.bse[other], theirs.pvalues[other])
            assert (found.estimate, found.se, found.p) == pytest.approx(expected, rel=rel)
            assert found.interval == pytest.approx(tuple(theirs.conf_int().loc[other]), rel=rel)


def test_clustered_errors_match_statsmodels_to_eight_places(panel):
    panel = panel.assign(x=panel.x - 2020)
    ours = regression.fit(panel, "y", ["x"], effects=["person", "job"], clusters=["job"])
    theirs = smf.ols("y ~ x + C(person) + C(job)", panel).fit(
        cov_type="cluster", cov_kwds={"groups": panel.job}, use_t=True
    )
    found = ours.estimate("x", "clustered_all_dummies")
    assert (found.se, found.p) == pytest.approx((theirs.bse["x"], theirs.pvalues["x"]), rel=1e-8)


@pytest.mark.filterwarnings("ignore:The inplace keyword")
@pytest.mark.parametrize("clusters", [["person"], ["day"], ["person", "job"]], ids=str)
def test_clustered_errors_match_pyfixest(panel, clusters):
    effects = ["job", "person"]
    model = regression.fit(panel, "y", ["x"], effects=effects, clusters=clusters)
    ours = model.estimate("x", "clustered_all_dummies")
    theirs = pyfixest.feols(
        f"y ~ x | {'+'.join(effects)}",
        panel,
        {"CRV1": "+".join(clusters)},
        ssc=pyfixest.ssc(k_fixef="full"),
    )
    expected = (theirs.coef()["x"], theirs.se()["x"], theirs.pvalue()["x"])
    assert (ours.estimate, ours.se, ours.p) == pytest.approx(expected, rel=1e-6)


def test_the_published_errors_differ_only_in_what_they_count_in_k(panel):
    model = regression.fit(panel, "y", ["x"], effects=["person", "job"], clusters=["person"])
    unknowns = {"clustered_all_dummies": 1 + 30 + 11, "clustered_no_dummies": 2}
    unscaled = [model.estimate("x", errors).se ** 2 * (400 - k) for errors, k in unknowns.items()]
    assert unscaled == pytest.approx(unscaled[:1] * 2, rel=1e-12)


@pytest.mark.parametrize(
    "effects", [["person", "island_job"], ["person", "job", "field", "arm"]], ids=str
)
def test_redundant_effects_cost_no_degrees_of_freedom(panel, effects):
    dummies = pd.get_dummies(panel[effects].astype(str)).to_numpy(float)
    rank = np.linalg.matrix_rank(dummies) + 1
    assert regression.fit(panel, "y", ["x"], effects=effects).df == len(panel) - rank


def test_a_term_that_the_effects_absorb_is_named_and_has_no_number(panel):
    model = regression.fit(panel, "y", crossed("x", "arm"), effects=["person", "job"])
    assert model.unidentified == {
        "arm": "it cannot be told apart from the effects of person and job"
    }
    assert model.estimate("arm") is None
    theirs = smf.ols("y ~ x + x:arm + C(person) + C(job)", panel).fit()
    assert list(model.coefficients()) == ["x", "x × arm"]
    assert model.estimate("x × arm").se == pytest.approx(theirs.bse["x:arm"], rel=1e-8)


def test_an_absorbed_term_is_caught_when_its_mean_is_zero(panel):
    centred = panel.assign(z=np.sin(panel.job) + np.cos(panel.person))
    centred["z"] -= centred.z.mean()
    model = regression.fit(centred, "y", ["x", "z"], effects=["person", "job"])
    assert list(model.unidentified) == ["z"]


def test_every_term_in_a_collinear_set_goes_not_only_the_last(panel):
    named = panel.assign(name=(panel.person % 4).astype(str))
    model = regression.fit(named, "y", ["arm", "name", "x"])
    assert set(model.unidentified) == {"arm", "name=1", "name=3"}
    assert model.why_not("arm") == "it cannot be told apart from name=1, name=3"
    assert list(model.coefficients()) == ["Intercept", "name=2", "x"]


def test_a_constant_is_named(panel):
    model = regression.fit(panel.assign(one="a", two=0.0), "y", ["one", "two", "x"])
    assert model.unidentified == dict.fromkeys(["one=a", "two"], "it is the same in every row")


def test_two_clusters_give_no_error_for_the_difference_between_them(panel):
    model = regression.fit(panel, "y", ["arm"], clusters=["arm"])
    assert model.estimate("arm") is None
    assert "too few clusters" in model.why_not("arm")


def test_dropped_rows_are_counted_once_each(panel):
    holes = panel.astype({"person": float})
    holes.loc[:4, "y"] = np.nan
    holes.loc[3:6, "x"] = np.inf
    holes.loc[9, "person"] = None
    model = regression.fit(holes, "y", ["x"], effects=["person"])
    assert (model.n, model.dropped) == (392, {"no y": 5, "no x": 2, "no person": 1})


def test_a_column_name_is_never_evaluated(panel):
    name = "I(1 / 0) ~ `x` | {y}"
    renamed = regression.fit(panel.rename(columns={"x": name}), "y", [name])
    assert renamed.estimate(name) == regression.fit(panel, "y", ["x"]).estimate("x")


def test_a_margin_is_the_mean_prediction(panel):
    model = regression.fit(panel, "y", crossed("x", "kind"), effects=["person", "job"])
    theirs = smf.ols("y ~ x * kind + C(person) + C(job)", panel).fit()
    prediction = theirs.predict(panel.assign(kind="b")).mean()
    found = model.inference().contrast(model.design.margin({"kind": "b"}))
    assert found.estimate == pytest.approx(prediction, rel=1e-10)


@pytest.mark.parametrize(
    ("change", "options", "sentence"),
    [
        (lambda rows: rows[:0], {}, "0 complete rows"),
        (lambda rows: rows[:2], {}, "as many parameters"),
        (lambda rows: rows.assign(y=3), {}, "same y"),
        (lambda rows: rows.assign(y=rows.x * 2), {}, "exactly"),
        (lambda rows: rows.assign(y=rows.job), {"effects": ["job", "day"]}, "exactly"),
        (lambda rows: rows.assign(day=1), {"clusters": ["day"]}, "same day"),
    ],
)
def test_too_little_gives_a_sentence(panel, change, options, sentence):
    with pytest.raises(ModelFitError, match=sentence):
        regression.fit(change(panel), "y", ["x"], **options)
