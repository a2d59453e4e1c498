import statistics

import numpy as np
import pytest

from analysis.stats import medians


def test_each_cells_mean_is_its_grouped_median():
    values = np.random.default_rng(0).integers(2, 8, 90).astype(float)
    cells = np.arange(90) % 2

    found = medians.pseudo_values(values, np.ones(90), cells, step=1)

    for cell in (0, 1):
        theirs = statistics.median_grouped(values[cells == cell])
        assert found[cells == cell].mean() == pytest.approx(theirs, abs=1e-6)


def test_exact_values_give_the_usual_median_and_its_error():
    values = np.random.default_rng(1).uniform(20, 60, 2000)

    found = medians.pseudo_values(values, np.ones(2000), np.zeros(2000, int), step=0)

    assert found.mean() == pytest.approx(np.median(values), abs=1e-5)
    assert found.std() == pytest.approx(40 / 2, rel=0.05)  # 1 / (2 f), for the density f.
