"""A few seeded draws of the calibration benchmark: enough to catch a test that is far off."""

import pytest

from benchmarks.calibration.simulation import all_designs, measure, run_draw

DRAWS = 40
QUICK = [title for title, design in all_designs().items() if design.is_quick]


@pytest.mark.parametrize("title", QUICK)
def test_a_headline_holds_its_error_rates(title):
    design = all_designs()[title]

    rates = measure(design, DRAWS)

    assert rates.coverage >= 0.875
    assert rates.answered >= 0.9
    if design.is_tested:
        assert rates.false_positives <= 0.125
        assert rates.power >= 0.3


@pytest.mark.parametrize("title", [title for title in all_designs() if title not in QUICK])
def test_every_other_design_gives_an_interval(title):
    assert any(run_draw(title, True, number).covered for number in range(5))
