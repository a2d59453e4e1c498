import krippendorff
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis.stats import reliability, voting
from analysis.stats.icc import intraclass
from analysis.stats.reliability import Patterns
from tests.support.reference import shared

SCALE = [1.0, 2.0, 3.0, 5.0, 8.0]
LEVELS = ["nominal", "ordinal", "interval", "ratio"]


def simulated_counts(units, seed=0):
    """From no answer to five a unit."""
    random = np.random.default_rng(seed)
    unit = np.repeat(np.arange(units), random.integers(0, 6, units))
    answers = np.clip(random.integers(0, 5, units)[unit] + random.integers(-1, 2, len(unit)), 0, 4)
    return voting.tally(unit, answers, (units, 5))


def library_alpha(counts, level):
    return krippendorff.alpha(value_counts=counts, value_domain=SCALE, level_of_measurement=level)


@pytest.mark.parametrize("level", LEVELS)
def test_alpha_equals_the_krippendorff_package(level):
    counts = simulated_counts(300)

    whole = reliability.alpha(Patterns.of(counts), level, SCALE)
    by_group = reliability.linearised_alpha(
        Patterns.of(counts, np.arange(300) % 2, 2), level, SCALE
    )

    expected = [library_alpha(rows, level) for rows in (counts, counts[::2], counts[1::2])]
    assert [whole.value, *by_group.value] == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("differing", [0, 1, 7, 20])
def test_for_two_coders_the_share_agreeing_has_clopper_and_pearsons_interval(differing):
    counts = np.array([[1, 1]] * differing + [[2, 0]] * (20 - differing))

    found = reliability.percent_agreement(Patterns.of(counts)).first

    assert found.interval == pytest.approx(
        tuple(stats.binomtest(20 - differing, 20).proportion_ci())
    )


def test_with_many_units_the_interval_is_gwets():
    found = reliability.alpha(Patterns.of(simulated_counts(20_000)), "interval", SCALE)

    assert found.interval == pytest.approx(found.t_interval(20_000), abs=found.se / 10)


@pytest.mark.parametrize(
    ("level", "shares", "units", "coders"),
    [
        ("nominal", [0.5, 0.5], 10, 3),
        ("nominal", [0.5, 0.5], 30, 2),
        ("nominal", [0.9, 0.1], 20, 5),
        ("ordinal", [0.2] * 5, 30, 3),
        ("interval", [0.2] * 5, 20, 4),
    ],
)
def test_the_interval_covers_a_high_alpha_from_few_units(level, shares, units, coders):
    random, shape = np.random.default_rng(0), (1000 * units, coders)
    seen, guessed = (random.choice(len(shares), one, p=shares) for one in ((shape[0], 1), shape))
    answers = np.where(random.random(shape) < 0.9**0.5, seen, guessed).ravel()
    counts = voting.tally(np.arange(len(answers)) // coders, answers, (shape[0], len(shares)))
    samples = Patterns.of(counts, np.arange(shape[0]) // units, 1000)

    found = reliability.linearised_alpha(samples, level, range(len(shares)))

    low, high = (ends[~np.isnan(found.value)] for ends in (found.low, found.high))
    assert ((low <= 0.9) & (high >= 0.9)).mean() >= 0.93
    assert ((low >= -1) & (low < high) & (high <= 1)).all()


def test_units_with_one_mean_give_no_icc_an_interval_without_width():
    units, coders = np.indices((4, 2)).reshape(2, -1)

    found = intraclass(units, coders, np.array([1.0, 3, 3, 1, 2, 2, 1, 3]))

    assert (found["ICC1"].value, found["ICC1"].interval) == (-1, None)


@pytest.mark.parametrize("level", LEVELS)
def test_the_error_of_alpha_is_close_to_the_jackknife(level):
    counts = simulated_counts(300)
    without = [library_alpha(np.delete(counts, unit, axis=0), level) for unit in range(300)]

    found = reliability.alpha(Patterns.of(counts), level, SCALE)

    assert found.se == pytest.approx(np.sqrt(299 * np.var(without)), rel=0.05)


def test_a_scale_too_long_for_patterns_gives_the_same_alpha():
    counts = simulated_counts(50)
    padded = np.pad(counts, [(0, 0), (0, 60)])

    long = reliability.alpha(Patterns.of(padded), "nominal", range(65))
    short = reliability.alpha(Patterns.of(counts), "nominal", SCALE)

    assert (long.value, long.se) == pytest.approx((short.value, short.se))


def test_constant_answers_leave_alpha_and_kappa_undefined_and_ac1_at_one():
    patterns = Patterns.of(np.array([[3, 0], [2, 0]]))

    assert reliability.alpha(patterns, "nominal", [0, 1]) is None
    assert reliability.fleiss(patterns, np.eye(2)).first is None
    assert reliability.gwet(patterns, np.eye(2)).first.value == 1


def test_pairs_are_counted_in_both_orders():
    patterns = Patterns.of(np.array([[2, 1], [2, 1], [0, 2], [1, 0]]))

    assert reliability.pair_counts(patterns).tolist() == [[4, 4], [4, 2]]


def test_a_coder_is_compared_with_the_others_on_the_same_units():
    units, coders = np.array([0, 0, 0, 1, 1, 2]), np.array([0, 1, 2, 0, 2, 3])
    answers = np.array([0, 0, 2, 1, 1, 0])

    table = reliability.by_coder(
        voting.tally(units, answers, (3, 3)), units, coders, answers, [1, 2, 3]
    )

    assert table.to_dict("index") == {
        0: {"labels": 2, "agreement": 0.75, "difference": -0.5},
        1: {"labels": 1, "agreement": 0.5, "difference": -1.0},
        2: {"labels": 2, "agreement": 0.5, "difference": 1.0},
    }


def test_the_six_intraclass_correlations_equal_r():
    ratings = pd.read_csv(shared("data/agreement/shrout_fleiss1979.csv"), index_col=0).to_numpy()
    expected = pd.read_csv(shared("data/agreement/shrout_fleiss1979_expected.csv"), index_col=0)
    units, coders = np.indices(ratings.shape).reshape(2, -1)

    found = intraclass(units, coders, ratings.ravel().astype(float))

    assert list(found) == list(expected.index)
    for name, one in found.items():
        numbers = [one.value, one.f, *one.df, one.p, *one.interval]
        assert numbers == pytest.approx(expected.loc[name].iloc[:7].tolist(), abs=1e-9)


def test_with_different_coders_a_unit_only_the_one_way_form_is_given():
    random = np.random.default_rng(1)
    units = np.repeat(np.arange(4000), random.integers(1, 6, 4000))
    values = random.normal(0, 3**0.5, 4000)[units] + random.normal(0, 1, len(units))

    found = intraclass(units, np.arange(len(units)), values)

    assert list(found) == ["ICC1", "ICC1k"]
    assert found["ICC1"].value == pytest.approx(3 / 4, abs=0.015)


def test_with_unequal_numbers_of_ratings_icc1_follows_the_analysis_of_variance():
    groups = [[1.0, 2.0], [4.0, 5.0, 7.0], [2.0, 2.0, 3.0, 6.0], [8.0, 9.0]]
    units = np.repeat(range(4), list(map(len, groups)))
    test, k = stats.f_oneway(*groups), (11 - (4 + 9 + 16 + 4) / 11) / 3

    found = intraclass(units, None, np.concatenate(groups))["ICC1"]

    assert (found.f, found.p) == pytest.approx(tuple(test))
    assert found.value == pytest.approx((test.statistic - 1) / (test.statistic + k - 1))
