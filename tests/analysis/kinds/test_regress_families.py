"""Logistic, ordinal and mixed models, against the values of reference_values/models.R."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

from analysis.stats import logit, mixed
from tests.support.label_tables import rejected
from tests.support.models import analysed, drawn
from tests.support.reference import shared

FOLDER = Path(__file__).parents[1] / "reference_values"
R = json.loads((FOLDER / "models.json").read_text())
TRIALS = pd.read_csv(FOLDER / "trials.csv")
ROWS = TRIALS.drop(columns=["participant", "stimulus"])
ALL = ["arm", "x", "kind"]
CROSSED = ["participant", "stimulus"]
WORDS = ["never", "rarely", "sometimes", "often", "always"]


def column(numbers, key, method="recommended"):
    return [one[key] for one in numbers[method]["coefficients"].values()]


def assert_equals_lmer(numbers, theirs, method="recommended", rel=1e-4):
    for key in ("estimate", "se", "df"):
        assert column(numbers, key, method) == pytest.approx(theirs[key], rel)


def test_logistic_coefficients_equal_glm_and_effects_equal_statsmodels():
    report = analysed("regress", ROWS, outcome="yes", terms=ALL, family="logistic", primary="arm")
    numbers = report.to_dict()
    for key in ("estimate", "se"):
        assert column(numbers, key) == pytest.approx(R["logistic"]["all"][key], 1e-6)
    fit = smf.logit("yes ~ arm + x + kind", ROWS).fit(disp=0)
    arm, x = numbers["marginal_effects"][:2]
    for ours, theirs, at in ((arm, fit.get_margeff(dummy=True), 2), (x, fit.get_margeff(), 3)):
        expected = (theirs.margeff[at], theirs.margeff_se[at])
        assert (ours["estimate"], ours["se"]) == pytest.approx(expected, 1e-5)
    assert (numbers["headline"]["estimate"], numbers["headline_scale"]) == (
        arm["estimate"],
        "probability",
    )
    assert "the probability that yes = 1 is" in report.summary
    assert numbers["marginal_means"][0]["mean"] == pytest.approx(
        fit.predict(ROWS.assign(arm=0)).mean()
    )
    assert drawn(report)[:2] == ["effects", "effect-1-arm"]


def test_a_logistic_interaction_is_a_difference_of_differences_in_shares():
    model = {"outcome": "yes", "interactions": ["arm:kind"], "primary": "arm × kind=b"}
    shares = ROWS.groupby(["kind", "arm"]).yes.mean().unstack().diff(axis=1)[1]
    headline = analysed("regress", ROWS, **model, family="logistic").result.headline
    assert headline.estimate == pytest.approx(shares["b"] - shares["a"])


@pytest.mark.parametrize(
    ("case", "model", "rel"),
    [
        ("arm", {"terms": ["arm"]}, 1e-6),
        # clubSandwich takes another square root, which differs where a cluster's weights do.
        ("all", {"terms": ALL}, 1e-3),
        ("dummies", {"terms": ["arm", "x"], "effects": ["day"]}, 2e-3),
    ],
)
def test_clustered_logistic_errors_match_club_sandwich(case, model, rel):
    settings = {"outcome": "yes", "family": "logistic", "clusters": ["participant"]}
    numbers = analysed("regress", TRIALS, **model, **settings).to_dict()
    shown = slice(1, 3) if "effects" in model else slice(None)
    for key in ("se", "df"):
        assert column(numbers, key) == pytest.approx(
            R["logistic"][case][f"clustered_{key}"][shown], rel
        )


@pytest.mark.parametrize(("work", "df"), [(logit.MAX_CR2_WORK, 20.2556), (0, 23)])
def test_counts_are_clustered_as_their_rows_are_unless_that_is_too_dear(monkeypatch, work, df):
    monkeypatch.setattr(logit, "MAX_CR2_WORK", work)
    counts = TRIALS.astype({"arm": str}).groupby(["participant", "arm", "yes"]).size()
    model = logit.fit(counts.reset_index(name="n"), "yes", "n", ["arm"], "participant")
    arm = model.clustered.contrast(np.array([0, -2.0]))
    assert arm.se == pytest.approx(R["logistic"]["arm"]["clustered_se"][1], 1e-6 if work else 0.05)
    assert arm.df == pytest.approx(df, 1e-5)


def test_an_ordinal_model_equals_clm():
    report = analysed("regress", ROWS, outcome="rating", terms=ALL, family="ordinal", primary="arm")
    numbers, theirs = report.to_dict(), R["ordinal"]
    assert list(numbers["thresholds"]) == ["1|2", "2|3", "3|4", "4|5"]
    for key in ("estimate", "se"):
        thresholds = [one[key] for one in numbers["thresholds"].values()]
        assert thresholds + column(numbers, key) == pytest.approx(theirs[key], 1e-5)
    effects = [one["estimate"] for one in numbers["marginal_effects"] if one["term"] == "arm"]
    assert effects == pytest.approx(theirs["arm_effects"], 1e-5)
    assert numbers["headline"]["estimate"] == column(numbers, "estimate")[0]
    assert "the log odds of a higher rating are" in report.summary

    alone = analysed("regress", ROWS, outcome="rating", terms=["arm"], family="ordinal")
    treated = alone.tables["marginal-means"][5:]
    for key in ("mean", "low", "high"):
        assert list(treated[key]) == pytest.approx(theirs["treated"][key], 1e-5)
    assert drawn(alone) == ["effects", "effect-1-arm"]


def test_two_ordered_answers_have_the_logistic_models_clustered_errors():
    ordinal, logistic = (
        analysed("regress", TRIALS, outcome="yes", terms=ALL, family=family).to_dict()
        for family in ("ordinal", "logistic")
    )
    assert ordinal["clusters"] == {"stimulus": 12, "participant": 24}
    for key in ("estimate", "se", "df"):
        assert column(ordinal, key) == pytest.approx(column(logistic, key)[1:], 1e-5)


def test_words_need_an_order_from_the_user_or_the_column():
    words = ROWS.assign(rating=[WORDS[code - 1] for code in ROWS.rating])
    typed = words.astype({"rating": pd.CategoricalDtype(WORDS, ordered=True)})
    model = {"outcome": "rating", "terms": ["arm"], "family": "ordinal"}
    expected = analysed("regress", ROWS, **model).result.headline
    for report in (
        analysed("regress", words, **model, categories=WORDS),
        analysed("regress", typed, **model),
    ):
        assert (report.result.headline, report.to_dict()["answers"]) == (expected, WORDS)
    with rejected("nothing says what their order is"):
        analysed("regress", words, **model)
    with rejected("lacks always"):
        analysed("regress", words, **model, categories=WORDS[:-1])


@pytest.mark.parametrize("family", ["logistic", "ordinal"])
@pytest.mark.parametrize("how", ["by a number", "by a group", "in one group", "in the baseline"])
def test_separation_gives_a_sentence_and_no_number(family, how):
    answer = ROWS.yes if family == "logistic" else ROWS.rating
    outcome = {
        "by a number": np.digitize(ROWS.x, [3] if family == "logistic" else [2.5, 3.5]),
        "by a group": ROWS.arm,
        "in one group": answer.mask(ROWS.kind == "c", answer.max()),
        "in the baseline": answer.mask(ROWS.kind == "a", answer.min()),
    }[how]
    report = analysed("regress", ROWS.assign(y=outcome), outcome="y", terms=ALL, family=family)
    assert "because of separation" in report.summary
    assert report.result.headline is None
    assert not report.result.numbers


@pytest.mark.parametrize("family", ["logistic", "ordinal"])
def test_extreme_odds_and_a_fixed_effect_with_one_answer_are_not_separation(family):
    outcome = "yes" if family == "logistic" else "rating"
    model = {"outcome": outcome, "terms": ["x"], "family": family}
    far = pd.concat([ROWS, ROWS[:1].assign(x=500, yes=1, rating=5)], ignore_index=True)
    constant = ROWS.assign(**{outcome: ROWS[outcome].mask(ROWS.day == 1, ROWS[outcome].min())})
    for rows, without, effects in ((far, ROWS, []), (constant, ROWS[ROWS.day > 1], ["day"])):
        ours, expected = (
            analysed("regress", table, **model, effects=effects).to_dict()
            for table in (rows, without)
        )
        for key in ("estimate", "se"):
            assert column(ours, key) == pytest.approx(column(expected, key), 1e-5)


@pytest.mark.parametrize(
    ("module", "limit", "model"),
    [
        (logit, "MAX_STEP", {"outcome": "yes", "family": "logistic"}),
        (mixed, "MAX_GAIN", {"outcome": "y", "random": ["participant"]}),
    ],
)
def test_a_fit_that_does_not_converge_gives_a_sentence(monkeypatch, module, limit, model):
    monkeypatch.setattr(module, limit, 0)
    report = analysed("regress", TRIALS, terms=["arm"], **model)
    assert report.summary.endswith("model did not converge, so it has no estimates.")
    assert not report.result.numbers


@pytest.mark.parametrize(
    ("case", "model"),
    [
        ("intercepts", {"terms": ALL, "intercepts_only": True}),
        ("one_slope", {"terms": ALL, "random_slopes": ["arm:stimulus"]}),
        ("all_slopes", {"terms": ["arm", "x"]}),
        (
            "zero",
            {
                "outcome": "flat",
                "terms": ["arm", "x"],
                "random": ["participant", "day"],
                "intercepts_only": True,
            },
        ),
    ],
)
def test_a_mixed_model_equals_lmer(case, model):
    report = analysed("regress", TRIALS, **{"outcome": "y", "random": CROSSED, **model})
    numbers, theirs = report.to_dict(), R["mixed"][case]
    assert_equals_lmer(numbers, theirs)
    variances = [one["variance"] for one in numbers["variance_components"]]
    assert variances == pytest.approx(list(theirs["variances"].values()), 1e-4)
    if theirs["joint"]:
        joint = numbers["joint_tests"]["kind"]
        assert [joint["statistic"], joint["df_error"]] == pytest.approx(theirs["joint"], 1e-4)
    assert ("Intercept by day is estimated at zero" in report.to_text(full=False)) == (
        case == "zero"
    )
    assert ("There is no random slope" in report.to_text(full=False)) == (case != "all_slopes")


def test_a_mixed_model_of_a_rare_answer_keeps_its_shares_within_bounds():
    rows = TRIALS.assign(rare=(TRIALS.y > 2.5) & (TRIALS.kind != "a"))
    model = {"outcome": "rare", "terms": ["kind"], "intercepts_only": True}
    report = analysed("regress", rows, **model, random=["participant"])
    found = report.tables["marginal-means"]
    assert ((found.low >= 0) & (found.low < found.high) & (found.high <= 1)).all()
    assert report.to_dict()["joint_tests"]["kind"]["df"] == 2


def test_a_mixed_model_that_is_too_large_gives_a_sentence(monkeypatch):
    monkeypatch.setattr(mixed, "MAX_CROSSED", 20)
    summary = analysed("regress", TRIALS, outcome="y", terms=["arm"], random=CROSSED).summary
    assert "too large: it has 24 random effects" in summary
    assert "Name fewer slopes" in summary


def test_a_singular_fit_is_reported_as_one():
    numbers = analysed(
        "regress", TRIALS, outcome="flat", terms=["arm", "x"], random=CROSSED
    ).to_dict()
    assert_equals_lmer(numbers, R["mixed"]["singular"], rel=5e-3)  # lmer warns that it stops short.
    assert numbers["singular"] == CROSSED


def test_a_mixed_model_does_not_depend_on_the_units():
    rows = TRIALS.assign(y=TRIALS.y * 1e4 + 1e9, x=TRIALS.x / 1e3 + 2020)
    numbers = analysed("regress", rows, outcome="y", terms=["arm", "x"], random=CROSSED).to_dict()
    theirs = R["mixed"]["all_slopes"]
    assert column(numbers, "p")[1:] == pytest.approx(theirs["p"][1:], 1e-3)


def test_the_authors_trials_equal_lmer():
    files = [shared(f"data/age-gender/experiment_{arm}.csv") for arm in ("control", "treatment")]
    model = {"outcome": "age", "interactions": ["gender:condition"], "random": ["subj", "category"]}
    rows = {"where": ["gender!=not sure"], "baselines": ["gender=male"]}
    numbers = analysed("regress", files, **model, **rows).to_dict()
    assert numbers["random"] == {
        "subj": {"levels": 454, "slopes": ["gender"]},
        "category": {"levels": 54, "slopes": ["gender", "condition", "gender × condition"]},
    }
    assert_equals_lmer(numbers, R["authors"]["all_slopes"], rel=2e-3)
    assert_equals_lmer(numbers, R["authors"]["intercepts"], "intercepts_only", rel=2e-4)


def test_one_row_in_each_condition_leaves_no_slope_and_is_the_paired_test():
    rows = TRIALS[:40].assign(participant=np.arange(40) // 2, arm=np.arange(40) % 2)
    numbers = analysed(
        "regress", rows, outcome="y", terms=["arm"], random=["participant"]
    ).to_dict()
    paired = stats.ttest_rel(rows.y[1::2], rows.y[::2])
    assert numbers["random"]["participant"]["slopes"] == []
    assert numbers["headline"]["p"] == pytest.approx(paired.pvalue, 1e-4)


@pytest.mark.parametrize(
    ("groups", "sentence"),
    [
        (1, "Every row has the same site"),
        (TRIALS.index, "Each site has only one row"),
        (TRIALS.arm, "The terms fit every site"),
        (-TRIALS.participant, "group the rows alike"),
    ],
)
def test_a_variance_that_is_not_identified_gives_a_sentence(groups, sentence):
    model = {"outcome": "y", "terms": ["arm"], "random": ["participant", "site"]}
    assert sentence in analysed("regress", TRIALS.assign(site=groups), **model).summary


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"family": "logistic"}, "a logistic model needs two"),
        ({"family": "ordinal"}, "takes at most 20"),
        ({"outcome": "yes", "family": "logistic", "effects": ["participant"]}, "would bias"),
        ({"family": "logistic", "random": CROSSED}, "use --clusters participant,stimulus"),
        ({"random": CROSSED, "clusters": ["day"]}, "either --random or --clusters"),
        ({"intercepts_only": True}, "add --random"),
        ({"random": CROSSED, "random_slopes": ["arm"]}, "like arm:participant"),
        ({"random": CROSSED, "random_slopes": ["participant:arm"]}, "vary within a participant"),
        ({"random": ["stimulus"], "terms": [*ALL, "day"], "factors": ["day"]}, "the most is 8"),
        ({"random": ["arm"]}, "arm is a random effect"),
        ({"primary": "x"}, "'x' is not in the model"),
    ],
)
def test_a_model_that_cannot_be_fitted_is_explained(settings, message):
    with rejected(message):
        analysed("regress", TRIALS, **{"outcome": "y", "terms": ["arm"], **settings})
