import numpy as np
import pytest

from analysis.stats import arms
from analysis.stats.arms import Arm


def test_bounds_by_hand():
    treated, control = Arm(np.array([4.0, 1, 3, 2]), 4), Arm(np.array([1.0, 1, 1, 1, 1]), 8)
    # 5/8 of four people is two and a half.
    low, high = (1 + 2 + 1.5) / 2.5 - 1, (4 + 3 + 1) / 2.5 - 1
    assert arms.lee_bounds(treated, control) == pytest.approx((low, high))
    assert arms.lee_bounds(control, treated) == pytest.approx((-high, -low))
    assert arms.worst_case(treated, control, 1, 9) == pytest.approx((2.5 - 4, 2.5 - 1))


def test_bounds_hold_an_effect_that_selective_attrition_hides():
    random = np.random.default_rng(0)
    control, treated = random.normal(size=(2, 2000)) + np.array([[0], [0.3]])
    stayed = treated[(treated < 1) | (random.random(2000) < 0.3)]
    pair = Arm(stayed, 2000), Arm(control, 2000)
    assert arms.difference(stayed, control).interval[1] < 0.2
    (low, high), (lowest, highest) = arms.lee_bounds(*pair), arms.lee_interval(*pair)
    assert lowest < low < 0.3 < high < highest


def test_without_attrition_the_interval_is_welchs():
    control, treated = np.random.default_rng(1).normal(size=(2, 400))
    found = arms.lee_interval(Arm(treated, 400), Arm(control, 400))
    assert found == pytest.approx(arms.difference(treated, control).interval, abs=0.015)
