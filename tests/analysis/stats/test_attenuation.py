import numpy as np
import pytest
from scipy import stats

from analysis.stats.attenuation import Reliability, Scores, correct_slope
from analysis.stats.contrasts import make_estimate

SHROUT_FLEISS = np.array(
    [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]], float
)
TARGETS, JUDGES = np.divmod(np.arange(24), 4)


def test_raters_who_rate_everything_give_shrout_and_fleisss_icc_3_k():
    found = Scores(TARGETS, JUDGES, SHROUT_FLEISS.ravel()).reliability()

    assert found.value == pytest.approx(0.91, abs=5e-3)
    feldt = 1 - (1 - found.value) * stats.f.ppf([0.975, 0.025], 5, 15)
    assert found.interval == pytest.approx(tuple(feldt))


def test_raters_who_rate_once_give_their_icc_1_k():
    found = Scores(TARGETS, np.arange(24), SHROUT_FLEISS.ravel()).reliability()

    assert found.value == pytest.approx(0.44, abs=5e-3)
    assert found.interval[0] == 0


def test_one_rating_each_has_no_reliability():
    assert Scores(np.arange(6), np.arange(6), SHROUT_FLEISS[:, 0]).reliability() is None


@pytest.mark.parametrize("slope", [-0.5, -0.05, 0, 0.05, 0.5])
def test_the_corrected_interval_is_fiellers(slope):
    plain = make_estimate(slope, 0.1, 30)

    found = correct_slope(plain, Reliability(0.7, (0.5, 0.9)))

    roots = np.roots([0.7**2 - 0.2**2, -2 * slope * 0.7, slope**2 - plain.margin**2])
    assert found.interval == pytest.approx(tuple(sorted(roots)))
    assert (found.estimate, found.p) == (slope / 0.7, plain.p)


def test_a_known_reliability_only_rescales():
    plain = make_estimate(0.3, 0.1, 30)

    found = correct_slope(plain, Reliability(0.5))

    assert found.interval == pytest.approx(tuple(2 * np.array(plain.interval)))


def test_raters_who_use_the_scale_differently_widen_the_interval():
    random = np.random.default_rng(0)
    status, (items, raters) = random.normal(size=200), np.divmod(np.arange(1200), 6)
    reach = np.array([0.5, 0.7, 0.9, 1.1, 1.3, 1.5])
    scores = Scores(items, raters, reach[raters] * status[items] + random.normal(0, 0.05, 1200))

    found = scores.add_raters(make_estimate(1, 0.01, 198), 1, status)

    assert found.se == pytest.approx(stats.sem(reach), rel=0.05)
    assert found.df == pytest.approx(5, abs=0.5)
