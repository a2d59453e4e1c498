import statistics
from collections import Counter

import numpy as np
import pytest

from analysis.stats import leave_one_out, voting
from analysis.stats.dawid_skene import dawid_skene


@pytest.mark.parametrize("width", [4, 1000])
def test_votes_means_and_medians_equal_those_of_each_unit_alone(width):
    random = np.random.default_rng(0)
    units, answers = random.integers(0, 200, 600), random.integers(0, 4, 600)
    scale = np.array([1.0, 2.0, 4.0, 9.0])

    votes = voting.majority(units, answers, (200, width))
    means = voting.means(units, scale[answers], 200)
    medians = voting.medians(units, answers, scale, 200)

    assert votes.tied.any() and not votes.voters.all()
    for unit in range(200):
        if given := answers[units == unit].tolist():
            (leader, most), *rest = Counter(given).most_common()
            assert (votes.leader[unit], votes.votes[unit]) == (leader, most)
            assert votes.tied[unit] == any(count == most for _, count in rest)
            assert means[unit] == pytest.approx(statistics.fmean(scale[given]))
            assert medians[unit] == statistics.median(scale[given])
        else:
            assert (votes.leader[unit], votes.tied[unit]) == (-1, False)
            assert np.isnan([means[unit], medians[unit]]).all()


def test_dawid_skene_recovers_planted_skills_and_beats_the_vote(monkeypatch):
    monkeypatch.setattr("analysis.stats.dawid_skene.TOLERANCE", 1e-7)
    monkeypatch.setattr("analysis.stats.dawid_skene.MAX_ITERATIONS", 2000)
    random = np.random.default_rng(0)
    skills = np.array([0.95, 0.9, 0.55, 0.5, 0.5])
    truth = random.integers(0, 2, 5000)
    units, coders = np.indices((5000, 5)).reshape(2, -1)
    answers = np.where(random.random(len(units)) < skills[coders], truth[units], 1 - truth[units])

    fit = dawid_skene(units, coders, answers, (5000, 5, 2))

    assert fit.converged
    assert fit.skill == pytest.approx(skills, abs=0.04)
    voted = voting.majority(units, answers, (5000, 2)).leader
    assert (fit.probabilities.argmax(axis=1) == truth).mean() > (voted == truth).mean() + 0.05


@pytest.mark.parametrize("classes", [2, 7])
def test_coders_who_always_agreed_are_not_blamed_for_anothers_errors(classes):
    units, coders = np.indices((60, 3)).reshape(2, -1)
    answers = np.where((coders == 2) & (units % 2 == 0), 1 + units % (classes - 1), 0)

    fit = dawid_skene(units, coders, answers, (60, 3, classes))

    assert fit.skill == pytest.approx([1, 1, 0.5], abs=1e-4)


def test_one_slip_where_a_class_is_rare_costs_a_coder_that_label_alone():
    units, coders = np.indices((60, 3)).reshape(2, -1)
    answers = np.where(coders == 2, (units > 1) & (units % 2 == 0), units == coders).astype(int)

    fit = dawid_skene(units, coders, answers, (60, 3, 2))

    assert fit.skill[:2] == pytest.approx([59 / 60] * 2, abs=0.02)


def test_each_consensus_without_a_label_equals_that_of_the_others():
    random = np.random.default_rng(0)
    units, answers = random.integers(0, 60, 200), random.integers(0, 4, 200)

    means, medians = (f(units, answers * 1.0) for f in (leave_one_out.means, leave_one_out.medians))
    _, credit = leave_one_out.majority_credit(units, answers, answers == 0)

    for label, unit in enumerate(units):
        expected = [np.nan] * 3
        if others := np.delete(answers, label)[np.delete(units, label) == unit].tolist():
            leaders = statistics.multimode(others)
            earned = (0 in leaders) / min(len(leaders), 2)
            expected = [statistics.fmean(others), statistics.median(others), earned]
        assert [means[label], medians[label], credit[label]] == pytest.approx(expected, nan_ok=True)
