import numpy as np
import pytest
from scipy import stats

from analysis.stats import tukey


@pytest.mark.parametrize("df", [1, 2.7, 30, 5924, np.inf])
@pytest.mark.parametrize("means", [3, 16, 240])
def test_the_studentised_range_is_scipys(means, df):
    critical = tukey.critical_value(means, df, 0.05)
    ts = np.array([critical, 1.5, 6])
    theirs = stats.studentized_range.sf(ts * np.sqrt(2), means, df)

    assert theirs[0] == pytest.approx(0.05, abs=1e-9)
    assert [tukey.tail(t, means, df) for t in ts] == pytest.approx(theirs, abs=1e-9)
