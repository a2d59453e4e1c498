import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis.stats.correlation import correlate
from tests.support.reference import shared


def test_skewed_scores_get_the_interval_of_a_jackknife_by_deletion():
    random, n = np.random.default_rng(0), 40
    x = random.lognormal(size=n)
    y = x * random.lognormal(size=n)
    without = np.arctanh([np.corrcoef(np.delete([x, y], at, axis=1))[0, 1] for at in range(n)])
    df = 2 * n / (stats.kurtosis(without, fisher=False) - (n - 3) / (n - 1))
    textbook = stats.pearsonr(x, y)
    z = stats.t(df, np.arctanh(textbook.statistic), np.sqrt((n - 1) * without.var()))

    found = correlate(x, y)

    assert found.interval == pytest.approx(np.tanh(z.interval(0.95)))
    assert found.p == pytest.approx(2 * z.cdf(0))
    assert 2 * stats.t.sf(found.t, n - 2) == pytest.approx(textbook.pvalue)


def test_the_interval_is_never_narrower_than_fishers():
    x = np.tile([-1, 1, 0, 0], 10)
    y = np.tile([-0.1, 0.1, -1, 1], 10)
    assert correlate(x, y).interval == pytest.approx(stats.pearsonr(x, y).confidence_interval())


def test_a_correlation_that_rests_on_one_pair_is_not_significant():
    found = correlate(np.array([0] * 19 + [1]), np.array([0, 1] * 9 + [0, 30]))
    assert found.r > 0.99
    assert found.p > 0.05


def test_points_on_a_line_have_no_interval_and_a_constant_no_correlation():
    x = np.arange(8.0)
    found = correlate(x, -0.3 * x)
    assert (found.r, found.interval, found.p) == (pytest.approx(-1), None, None)
    assert correlate(x, np.ones(8)) is None


def test_it_covers_the_real_categories_correlation_when_they_are_resampled():
    file = shared("data/age-gender/GPT2-large-dimensions.csv")
    scores = pd.read_csv(file)[["gender.main", "age.main"]].to_numpy()
    truth, random = np.corrcoef(scores.T)[0, 1], np.random.default_rng(0)
    samples = (random.choice(scores, len(scores)) for _ in range(500))
    low, high = np.transpose([correlate(*sample.T).interval for sample in samples])
    assert np.mean((low <= truth) & (truth <= high)) >= 0.93
