import json

import numpy as np
import pandas as pd
import pytest

from analysis.stats import associations, means
from tests.support.reference import FROM_R


def test_a_line_matches_club_sandwich():
    theirs = json.loads((FROM_R / "occupations.json").read_text())
    rows = pd.DataFrame(theirs["data"])
    y = rows["hits"] / rows["totals"]

    ours = associations.fit_line(rows["x"], y, rows["cluster"])

    assert {key: getattr(ours.slope, key) for key in theirs["line"]} == pytest.approx(
        theirs["line"]
    )
    assert ours.band["y"].iloc[0] == pytest.approx(np.polyval(np.polyfit(rows["x"], y, 1), -2))


def test_what_does_not_vary_has_no_statistic():
    rising, flat = pd.Series(range(8), dtype=float), pd.Series([1.0] * 8)
    assert associations.pearson(rising, flat) is None
    assert associations.fit_line(flat, rising, rising) is None
    assert associations.fit_line(rising, flat, rising) is None
    assert means.estimate_mean(flat) is None


def test_equal_values_stay_in_one_bin():
    x = pd.Series([1, 1, 1, 1, 1, 2, 3, 4])
    found = associations.binned_means(x, x > 1, 4)
    assert found[["n", "y"]].to_numpy().tolist() == [[5, 0], [1, 1], [2, 1]]
