import numpy as np
import pytest
from scipy import stats

from analysis.stats import attrition
from analysis.stats.arms import Scale
from analysis.stats.attrition import Arm


def lee(treated, control):
    both = np.concatenate([treated.values, control.values])
    return attrition.lee(treated, control, Scale.of(both, both))


def test_bounds_by_hand():
    treated, control = Arm(np.array([4.0, 1, 3, 2]), 4), Arm(np.array([1.0, 1, 1, 1, 1]), 8)
    # 5/8 of four people is two and a half.
    low, high = (1 + 2 + 1.5) / 2.5 - 1, (4 + 3 + 1) / 2.5 - 1
    assert lee(treated, control).bounds == pytest.approx((low, high))
    assert lee(control, treated).bounds == pytest.approx((-high, -low))
    assert attrition.worst_case(treated, control, 1, 9) == pytest.approx((2.5 - 4, 2.5 - 1))


def test_bounds_hold_an_effect_that_selective_attrition_hides():
    random = np.random.default_rng(0)
    control, treated = random.normal(size=(2, 2000)) + np.array([[0], [0.3]])
    stayed = treated[(treated < 1) | (random.random(2000) < 0.3)]
    found = lee(Arm(stayed, 2000), Arm(control, 2000))
    assert stats.ttest_ind(stayed, control).confidence_interval().high < 0.2
    assert found.interval[0] < found.bounds[0] < 0.3 < found.bounds[1] < found.interval[1]


def test_the_interval_is_that_of_a_bootstrap_of_everyone_randomised():
    random = np.random.default_rng(3)
    treated, control = random.normal(size=300), random.normal(size=380)

    def resampled_bounds():
        left, right = (
            np.sort(random.choice(own, random.binomial(400, len(own) / 400)))
            for own in (treated, control)
        )
        return left.mean() - right[-len(left) :].mean(), left.mean() - right[: len(left)].mean()

    errors = np.std([resampled_bounds() for _ in range(2000)], axis=0)
    found = lee(Arm(treated, 400), Arm(control, 400))
    margins = np.abs(np.subtract(found.interval, found.bounds))
    assert margins == pytest.approx(1.96 * errors, rel=0.05)


def test_without_attrition_the_interval_is_welchs():
    control, treated = np.random.default_rng(1).normal(size=(2, 400))
    found = lee(Arm(treated, 400), Arm(control, 400))
    welch = stats.ttest_ind(treated, control, equal_var=False)
    assert (found.p, *found.interval) == pytest.approx((welch.pvalue, *welch.confidence_interval()))


@pytest.mark.parametrize("finished", [(75, 95), (80, 86), (80, 87), (50, 50)])
def test_attrition_is_uneven_where_chi_square_has_p_under_a_fifth(finished):
    p = stats.chi2_contingency([[n, 100 - n] for n in finished], correction=False).pvalue
    assert attrition.is_uneven(*(Arm(np.zeros(n), 100) for n in finished)) == (p < 0.2)
