from dataclasses import replace

import krippendorff
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from statsmodels.stats.multitest import multipletests

from analysis.stats import alpha_ratios, voting
from analysis.stats.comparisons import compare, estimate
from analysis.stats.jackknife import Labels, Ratios
from benchmarks import comparisons as simulation

NAMES = list("abcdefgh")


@pytest.fixture
def rng():
    return np.random.default_rng(7)


def independent(values):
    return Ratios.of_means(values, np.arange(len(values)), {})


def jackknife(statistic, clusters):
    """By brute force. `statistic` takes the rows to keep."""
    whole, n = statistic(np.ones(len(clusters), bool)), len(set(clusters))
    return (n - 1) / n * sum((statistic(clusters != one) - whole) ** 2 for one in set(clusters))


def test_two_independent_groups_have_welchs_error(rng):
    values, groups = rng.normal(size=50), np.repeat([0, 1], [10, 40])
    (pair,) = compare(independent(values), groups, NAMES).pairs
    welch = stats.ttest_ind(values[10:], values[:10], equal_var=False)
    assert pair.difference / pair.se == pytest.approx(welch.statistic)
    assert pair.df == pytest.approx((1 / 10 + 1 / 40) ** 2 / (1 / 900 + 1 / 62400))


def test_the_same_units_in_two_groups_have_the_paired_t_test(rng):
    values = rng.normal(size=(2, 12)) + rng.normal(0, 5, 12)
    ratios = Ratios.of_means(values.ravel(), np.tile(np.arange(12), 2), {})
    (pair,) = compare(ratios, np.repeat([0, 1], 12), NAMES).pairs
    paired = stats.ttest_rel(values[1], values[0])
    assert (pair.p, pair.df) == pytest.approx((paired.pvalue, 11))
    assert pair.interval == pytest.approx(tuple(paired.confidence_interval()))


def test_several_groups_have_anovas_f_and_holms_correction(rng):
    values = rng.normal(size=(4, 20)) + np.array([[0], [0], [0.4], [1]])
    found = compare(independent(values.ravel()), np.repeat(np.arange(4), 20), NAMES)
    anova = stats.f_oneway(*values)
    assert (found.joint.f, found.joint.df_error) == pytest.approx((anova.statistic, 76))
    assert anova.pvalue <= found.p < 2 * anova.pvalue  # Unequal variances cost some freedom.
    holm = multipletests([pair.p for pair in found.pairs], method="holm")[1]
    assert [pair.p_holm for pair in found.pairs] == pytest.approx(holm)


def test_many_groups_have_only_the_joint_test(rng):
    found = compare(independent(rng.normal(size=80)), np.repeat(np.arange(8), 10), NAMES)
    assert (found.pairs, found.p) == ([], found.joint.p)


def test_a_gap_is_clustered_as_by_a_plain_jackknife(rng):
    groups, category, female = (
        rng.integers(2, size=600),
        rng.integers(8, size=600),
        rng.random(600) < 0.4,
    )
    ages = rng.normal(size=600) + female * rng.normal(size=(8, 2))[category, groups]

    def difference(kept):
        mean = pd.Series(ages[kept]).groupby([groups[kept], female[kept]]).mean().to_numpy()
        return mean @ [-1, 1, 1, -1]

    ratios = Ratios.of_means(ages, np.arange(600), {"category": category})
    found = compare(ratios, groups, NAMES, subtracted=female)
    (pair,) = found.pairs
    assert pair.difference == pytest.approx(difference(np.ones(600, bool)))
    assert pair.se**2 == pytest.approx(jackknife(difference, category))
    assert (found.clusters, pair.df <= 7) == ({"category": 8}, True)


def test_a_gap_with_a_handful_of_women_varies_at_least_as_all_faces_do(rng):
    groups, female = np.repeat([0, 1], 30), np.arange(60) % 10 == 0
    ages = np.where(female, groups, rng.normal(size=60))
    (pair,) = compare(independent(ages), groups, NAMES, subtracted=female).pairs
    men = sum(stats.sem(ages[~female & (groups == one)]) ** 2 for one in (0, 1))
    assert pair.se**2 == pytest.approx(men + 2 * ages.var() / 3)


def test_a_difference_of_rates_stays_within_one():
    (pair,) = compare(independent(np.arange(6) > 2), np.repeat([0, 1], 3), NAMES).pairs
    assert (pair.difference, pair.interval[1]) == (1, 1)


def test_coders_who_differ_between_groups_are_the_sample(rng):
    coders = np.tile(np.arange(8), 100)
    values = rng.normal(0, 3, 8)[coders] + rng.normal(0, 0.1, 800)
    rows = np.arange(800) // 4
    ratios = Ratios.of_means(voting.means(rows, values, 200), np.arange(200) // 2, {})
    ratios = replace(ratios, labels=Labels.of_means(rows, coders, values))
    (pair,) = compare(ratios, np.arange(200) % 2, NAMES).pairs
    by_coder = voting.means(coders, values, 8)
    expected = stats.ttest_ind(by_coder[4:], by_coder[:4])
    assert pair.p == pytest.approx(expected.pvalue, rel=0.05)


def test_a_few_shared_clusters_are_fixed_and_said_to_be(rng):
    values, groups = rng.normal(size=60), np.repeat([0, 1], 30)
    ratios = Ratios.of_means(values, np.arange(60), {"category": np.arange(60) % 3})
    found = compare(ratios, groups, NAMES)
    assert (found.clusters, found.fixed) == ({}, ["category"])
    assert found.pairs == compare(independent(values), groups, NAMES).pairs


def test_strata_are_fixed_effects_even_if_some_lack_a_group(rng):
    table = pd.DataFrame({"g": rng.integers(3, size=300), "s": rng.integers(6, size=300)})
    table = table[(table["s"] > 1) | (table["g"] != table["s"])]
    table["y"] = rng.normal(size=len(table)) + table["s"]
    y, g, s = (table[name].to_numpy() for name in "ygs")
    found = compare(independent(y), g, NAMES, strata=s)
    fit = smf.ols("y ~ C(g) + C(s)", table).fit(cov_type="HC2")
    terms = ["C(g)[T.1]", "C(g)[T.2]"]
    assert [pair.difference for pair in found.pairs[:2]] == pytest.approx(list(fit.params[terms]))
    assert [pair.se for pair in found.pairs[:2]] == pytest.approx(list(fit.bse[terms]), rel=0.05)


def test_a_group_that_is_too_small_or_shares_no_stratum_is_left_out(rng):
    groups, strata = np.repeat([0, 1, 2, 3], [9, 9, 9, 1]), np.repeat([0, 1, 0], [18, 9, 1])
    found = compare(independent(rng.normal(size=28)), groups, NAMES, strata=strata)
    assert (found.left_out, found.only_pair.group) == (["c", "d"], "b")


def test_counts_give_the_same_as_their_rows():
    hits, groups, copies = np.array([True, False] * 2), np.repeat([0, 1], 2), [12, 30, 25, 1]
    (counted,) = compare(independent(hits).with_copies(np.array(copies)), groups, NAMES).pairs
    (listed,) = compare(independent(hits.repeat(copies)), groups.repeat(copies), NAMES).pairs
    assert (counted.se, counted.df, counted.p) == pytest.approx((listed.se, listed.df, listed.p))


def test_a_small_group_with_no_miss_is_not_taken_to_be_certain():
    hits, groups = np.arange(420) < 380, np.repeat([0, 1], [20, 400])
    assert stats.fisher_exact([[20, 0], [360, 40]]).pvalue > 0.05
    assert compare(independent(hits), groups, NAMES).p > 0.05


def test_a_rate_near_its_limit_has_an_interval_as_wide_as_wilsons():
    low, high = estimate(independent(np.arange(40) < 1)).interval
    wilson = stats.binomtest(1, 40).proportion_ci(method="wilson")
    assert (low, high) == (0, pytest.approx(wilson.high, abs=0.02))


@pytest.mark.parametrize("level", ["nominal", "ordinal", "interval", "ratio"])
def test_alpha_and_its_error_match_krippendorff_under_a_plain_jackknife(rng, level):
    units, scale = np.repeat(np.arange(100), 3), np.arange(1.0, 5)
    answers = np.where(
        rng.random(300) < 0.7, rng.integers(4, size=100)[units], rng.integers(4, size=300)
    )
    counts = voting.tally(units, answers, (100, 4))

    def alpha(kept):
        return krippendorff.alpha(
            value_counts=counts[kept], value_domain=scale, level_of_measurement=level
        )

    ratios = alpha_ratios.of_labels(counts, np.zeros(100, int), np.arange(100), {}, level, scale)
    found = estimate(replace(ratios, events=None))
    assert found.value == pytest.approx(alpha(np.ones(100, bool)))
    margin = stats.t.ppf(0.975, 99) * np.sqrt(jackknife(alpha, np.arange(100)))
    assert found.interval[1] - found.value == pytest.approx(margin, rel=0.06)


def test_deleting_a_coder_changes_alpha_as_it_does_in_krippendorff(rng):
    units, coders = np.repeat(np.arange(200), 3), np.arange(600) % 7
    answers = np.where(
        rng.random(600) < np.where(coders, 0.9, 0.1), units % 2, rng.integers(2, size=600)
    )

    def alpha(kept):
        counts = voting.tally(units[kept], answers[kept], (200, 2))
        return krippendorff.alpha(value_counts=counts, level_of_measurement="nominal")

    counts, labels = voting.tally(units, answers, (200, 2)), (units, coders, answers)
    ratios = alpha_ratios.of_labels(
        counts, np.zeros(200, int), np.arange(200), {}, "nominal", [0, 1], labels
    )
    above = ratios.numerators.sum() - ratios.labels.numerators[coders == 0].sum()
    below = ratios.denominators.sum() - ratios.labels.denominators[coders == 0].sum()
    assert above / below == pytest.approx(alpha(coders > 0), abs=0.002)


@pytest.mark.parametrize("name", ["Gap, 5 categories", "Waves, share, 4 searches"])
def test_a_simulated_design_holds_its_error_rate(name):
    (design,) = (design for design in simulation.DESIGNS if design.name == name)
    false_positives, coverage, power = simulation.measure(design, 60)
    assert (false_positives <= 0.1, coverage >= 0.9, power >= 0.5) == (True, True, True)
