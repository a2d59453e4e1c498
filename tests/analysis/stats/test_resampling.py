import numpy as np
import pytest
from scipy import stats

from analysis.stats.resampling import mean_interval


def test_the_interval_of_a_mean_over_clusters_is_near_scipys():
    random = np.random.default_rng(0)
    sizes = random.integers(1, 9, 60)
    sums = sizes * random.beta(2, 5, 60)

    theirs = stats.bootstrap(
        (sums, sizes),
        lambda a, b, axis: a.sum(axis) / b.sum(axis),
        paired=True,
        method="percentile",
        rng=random,
    ).confidence_interval

    assert mean_interval(sums, sizes) == pytest.approx(theirs, abs=0.04 * np.ptp(theirs))
