import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis.stats import clustered
from analysis.stats.jackknife import Labels, Ratios
from tests.support.reference import FROM_R

FROM_SURVEY = json.loads((FROM_R / "shares.json").read_text())


@pytest.fixture(scope="module")
def answers():
    return pd.read_csv(FROM_R / "clustered_answers.csv")


def ratios(values, **clusters):
    return Ratios.of_means(np.asarray(values, float), np.arange(len(values)), clusters)


def test_a_clustered_share_matches_r_survey(answers):
    rows = ratios(answers.yes, category=answers.cluster.to_numpy())

    mean, share = clustered.measure(rows).estimate, clustered.shares(rows)

    assert (mean.estimate, mean.se, mean.df) == pytest.approx(
        (FROM_SURVEY["share"], FROM_SURVEY["se"], 11)
    )
    # We count n / (n - 1) more, so that independent units give exactly Clopper and Pearson's.
    assert share.intervals[0] == pytest.approx(FROM_SURVEY["interval"], abs=1.5e-3)
    assert (share.clusters, share.fixed) == ({"category": 12}, {})


@pytest.mark.parametrize(("hits", "n"), [(0, 8), (8, 8), (1, 683), (7, 20), (1, 1), (1, 2)])
def test_independent_units_get_the_exact_interval(hits, n):
    share = clustered.shares(ratios(np.arange(n) < hits))

    exact = stats.binomtest(hits, n)
    assert share.intervals[0] == pytest.approx(tuple(exact.proportion_ci()))
    assert share.p(0.5)[0] == pytest.approx(exact.pvalue)


def test_each_group_is_measured_as_if_alone(answers):
    groups, cluster = np.arange(120) % 2, answers.cluster.to_numpy()

    together = clustered.shares(ratios(answers.yes, category=cluster), groups)

    for group in (0, 1):
        own = groups == group
        alone = clustered.shares(ratios(answers.yes[own], category=cluster[own]))
        assert together.intervals[group] == pytest.approx(alone.intervals[0])


def test_fewer_than_five_clusters_are_the_design(answers):
    rows = ratios(answers.yes, category=answers.cluster.to_numpy() // 3)

    for found in (clustered.measure(rows), clustered.shares(rows)):
        assert (found.clusters, found.fixed) == ({}, {"category": 4})


def test_a_gap_between_independent_units_is_welchs():
    values = np.random.default_rng(0).normal(size=40) * np.repeat([1, 3], 20)

    gap = clustered.measure(ratios(values), np.arange(40) < 20).estimate

    assert gap.t == pytest.approx(stats.ttest_ind(values[20:], values[:20], equal_var=False)[0])


def test_a_few_stray_votes_do_not_make_a_unanimous_share_unknown():
    faces, coders = np.divmod(np.arange(1000), 5)
    votes = np.ones(1000)
    votes[[0, 7, 13]] = 0
    rows = replace(ratios(np.ones(200)), labels=Labels.of_means(faces, coders, votes))

    assert clustered.shares(rows).intervals[0] == pytest.approx((0.975, 1), abs=0.015)


def test_photographs_that_all_show_men_count_as_one_face_each():
    share = clustered.shares(ratios(np.zeros(48), image=np.arange(48) // 8))

    assert share.intervals[0] == pytest.approx(tuple(stats.binomtest(0, 6).proportion_ci()))
