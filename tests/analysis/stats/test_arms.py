import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.proportion import confint_proportions_2indep

from analysis.stats import arms
from analysis.stats.arms import Mean, Scale, Trials
from tests.support.reference import FROM_R


def compare(treated, control):
    treated, control = np.array(treated, float), np.array(control, float)
    both = np.concatenate([treated, control])
    return arms.difference(Mean.of(treated), Mean.of(control), Scale.of(both, both))


def yes_or_no(yes, n):
    return np.arange(n) < yes


def test_spread_out_answers_get_welchs_test():
    treated, control = [2, 3, 5, 5, 6, 7, 4], [1, 2, 2, 3, 4, 4, 5, 3, 3]
    ours, theirs = compare(treated, control), stats.ttest_ind(treated, control, equal_var=False)
    assert (ours.p, *ours.interval) == pytest.approx((theirs.pvalue, *theirs.confidence_interval()))


@pytest.mark.parametrize(
    "counts", [(56, 70, 48, 80), (1, 10, 0, 40), (0, 10, 5, 40), (0, 10, 0, 20), (10, 10, 0, 20)]
)
def test_yes_or_no_gets_newcombes_interval_and_the_p_that_goes_with_it(counts):
    ours = compare(yes_or_no(*counts[:2]), yes_or_no(*counts[2:]))
    assert ours.interval == pytest.approx(confint_proportions_2indep(*counts, method="newcomb"))
    touching = confint_proportions_2indep(*counts, method="newcomb", alpha=ours.p)
    assert min(map(abs, touching)) == pytest.approx(0, abs=1e-7)


def test_a_small_arm_at_the_ceiling_is_not_taken_as_certain():
    treated, control = [7] * 10, [7] * 34 + [6, 6, 5, 5, 4, 6]
    assert stats.ttest_ind_from_stats(7, 0, 10, 6.75, np.std(control, ddof=1), 40, False)[1] < 0.05
    assert compare(treated, control).p > 0.2


def test_a_difference_of_ratings_stays_within_the_scale():
    assert compare([4, 7], [1, 3]).interval[1] == 6


def test_arms_that_are_each_unanimous_have_an_interval():
    low, high = compare([7] * 8, [1] * 8).interval
    assert 0 < low < high == 6
    assert compare([4] * 8, [4] * 8) is None


def test_crossed_stimuli_give_the_error_of_a_mixed_model():
    in_r = json.loads((FROM_R / "experiments.json").read_text())
    answers = np.array(in_r["answers"])
    treated, control = (Trials(*np.divmod(np.arange(96), 8), own) for own in np.split(answers, 2))
    scale = Scale.of(answers, np.concatenate([treated.means, control.means]))
    means = Mean.of(treated.means), Mean.of(control.means)

    ours = arms.difference(*means, scale, arms.stimulus_variance(treated, control))

    theirs = in_r["mixed"]
    assert (ours.estimate, ours.se) == pytest.approx(
        (theirs["Estimate"], theirs["Std. Error"]), 1e-4
    )
    assert 7 <= ours.df <= theirs["df"]


@pytest.mark.parametrize("per_participant", [1, 3])
def test_subsets_of_stimuli_give_the_jackknifes_variance(per_participant):
    random = np.random.default_rng(2)
    seen = random.random((60, 6)).argsort(axis=1)[:, :per_participant].ravel()
    rows = pd.DataFrame({"person": np.arange(60).repeat(per_participant), "stimulus": seen})
    rows = rows.assign(answer=seen + random.normal(size=len(rows)), arm=rows.person // 30)

    def estimate(kept):
        return kept.groupby(["arm", "person"]).answer.mean().groupby("arm").mean().diff().iloc[1]

    changes = np.array([estimate(rows[rows.stimulus != one]) - estimate(rows) for one in range(6)])
    sides = (
        Trials(own.person.to_numpy() % 30, own.stimulus.to_numpy(), own.answer.to_numpy())
        for _, own in rows.groupby("arm")
    )
    assert arms.stimulus_variance(*sides).clustered == pytest.approx(5 / 6 * changes @ changes)
