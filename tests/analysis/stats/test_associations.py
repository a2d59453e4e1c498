import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from analysis.stats import associations, means


@pytest.mark.parametrize(("shared_noise", "errors"), [(3, "cluster"), (0, "nonrobust")])
def test_a_line_takes_the_wider_of_two_errors(shared_noise, errors):
    random = np.random.default_rng(2)
    cluster = np.repeat(np.arange(30), 4)
    x = random.normal(size=30)[cluster]
    # Noise that cancels within a cluster makes clustered errors the smaller.
    y = x + shared_noise * random.normal(size=30)[cluster] + np.tile([1, -1, 2, -2.1], 30)
    options = {"cov_kwds": {"groups": cluster}} if errors == "cluster" else {}
    theirs = sm.OLS(y, sm.add_constant(x)).fit(cov_type=errors, **options)
    ours = associations.fit_line(*map(pd.Series, (x, y, cluster)))
    assert (ours.slope.estimate, ours.slope.se) == pytest.approx((theirs.params[1], theirs.bse[1]))
    assert ours.slope.df == 29
    assert ours.band["y"].iloc[0] == pytest.approx(theirs.predict([1, x.min()])[0])


def test_what_does_not_vary_has_no_statistic():
    rising, flat = pd.Series(range(8), dtype=float), pd.Series([1.0] * 8)
    assert associations.pearson(rising, flat) is None
    assert associations.fit_line(flat, rising, rising) is None
    assert associations.fit_line(rising, flat, rising) is None
    assert means.estimate_mean(flat) is None


def test_equal_values_stay_in_one_bin():
    x = pd.Series([1, 1, 1, 1, 1, 2, 3, 4])
    found = associations.binned_means(x, x > 1, 4)
    assert found[["n", "y"]].to_numpy().tolist() == [[5, 0], [1, 1], [2, 1]]
