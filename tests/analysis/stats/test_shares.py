import json
import math

import numpy as np
import pytest
from scipy import special, stats
from statsmodels.genmod.families import Binomial
from statsmodels.genmod.generalized_linear_model import GLM
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint
from statsmodels.tools import add_constant

from analysis.stats import shares
from foundation.power import sample_size
from tests.support.reference import FROM_R

THEIRS = json.loads((FROM_R / "occupations.json").read_text())


def test_holm_agrees_with_statsmodels():
    p = [0.04, 0.001, 0.04, 0.9, 0.012, 0.3, 0.6]
    assert shares.holm(p) == pytest.approx(multipletests(p, method="holm")[1], rel=1e-12)
    assert shares.holm([]) == []


@pytest.mark.parametrize("hits", [0, 1, 88, 210])
def test_the_exact_interval_agrees_with_statsmodels(hits):
    expected = proportion_confint(hits, 210, method="beta")
    assert shares.exact_interval(hits, 210) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("corrected", "bounds"), [(False, (0.2553, 0.3662)), (True, (0.2535, 0.3682))]
)
def test_wilsons_interval_is_newcombes_published_one(corrected, bounds):
    assert shares.wilson_interval(81, 263, corrected=corrected) == pytest.approx(bounds, abs=5e-5)


@pytest.mark.parametrize(("share", "power"), [(0.579, 0.616), (0.6, 0.820), (0.65, 0.992)])
def test_the_power_of_210_images(share, power):
    assert shares.exact_power(210, share, 0.05) == pytest.approx(power, abs=5e-4)


@pytest.mark.parametrize("n", [1, 5, 6, 37])
def test_power_is_the_chance_of_the_outcomes_that_the_test_rejects(n):
    rejected = [k for k in range(n + 1) if shares.exact_p(k, n, 0.5) <= 0.05]
    assert shares.exact_power(n, 0.7, 0.05) == pytest.approx(
        stats.binom.pmf(rejected, n, 0.7).sum()
    )


def test_the_published_quantile_asks_for_too_few():
    assert sample_size(0.579, 0.05, 0.99) == 736
    assert sample_size(0.579, 0.05, 0.99, published=True) == 206
    assert sample_size(0.5, 0.05, 0.99) is None


@pytest.mark.parametrize("hits", [[0, 0, 10, 10], [0, 4, 10, 10], [10, 10, 3, 0], [5, 5, 5, 5]])
def test_a_logit_with_no_finite_answer_gives_none(hits):
    assert shares.quasi_logit(np.array(hits), np.full(4, 10), np.arange(4.0)) is None


def test_a_logit_of_two_groups_is_their_log_odds_ratio():
    curve = shares.quasi_logit(np.array([1, 3, 5, 7]), np.full(4, 10), np.array([0, 0, 1, 1.0]))
    assert curve.slope.estimate == pytest.approx(math.log((12 / 8) / (4 / 16)))


def test_a_curves_band_is_that_of_statsmodels_quasi_binomial():
    x, totals = np.linspace(-1, 1, 8), np.full(8, 40)
    hits = np.array([5, 14, 9, 20, 17, 31, 26, 37])
    model = GLM(hits / totals, add_constant(x), Binomial(), var_weights=totals)
    link = model.fit(scale="X2").get_prediction(which="linear")
    reach = stats.t.ppf(0.975, 6) * link.se

    band = shares.quasi_logit(hits, totals, x).band(x)

    theirs = special.expit([link.predicted, link.predicted - reach, link.predicted + reach])
    assert np.array(band) == pytest.approx(theirs, rel=1e-6)


def test_a_clustered_curve_matches_club_sandwich():
    ours = shares.quasi_logit(*map(np.array, THEIRS["data"].values())).slope
    # With unequal weights in one cluster, CR2's square root can be taken in more than one way.
    theirs = pytest.approx(THEIRS["curve"], rel=1e-3)
    assert {key: getattr(ours, key) for key in THEIRS["curve"]} == theirs


@pytest.mark.parametrize("theirs", THEIRS["surveys"])
def test_a_share_against_a_survey_matches_r(theirs):
    hits, n, surveyed, respondents = np.array(theirs["counts"], float)[:, None]
    _, bounds, p = shares.against_survey(hits / n, n, surveyed / respondents, respondents)
    assert (*bounds, p) == pytest.approx((*theirs["interval"], theirs["p"]))


def test_a_share_against_an_exact_benchmark_has_the_exact_interval():
    _, bounds, p = shares.against_survey(*np.array([[0.3], [40], [0.5], [np.nan]]))
    exact = stats.binomtest(12, 40)
    assert (*np.add(bounds, 0.5), p) == pytest.approx((*exact.proportion_ci(), exact.pvalue))


def test_a_surveys_shares_shrink_towards_the_truth():
    random = np.random.default_rng(0)
    actual, respondents = random.beta(2, 2, 5000), np.full(5000, 20)
    likely = shares.shrink(random.binomial(respondents, actual) / respondents, respondents)
    assert stats.linregress(likely, actual).slope == pytest.approx(1, abs=0.03)
