import numpy as np
import pandas as pd
import pytest

from analysis.datasets import coding


@pytest.mark.parametrize("numbers", [[], [7, 5, 7, 6], [-3, 0, -1, -3], [2**62, -(2**62), 2**62]])
def test_numbers_become_codes_in_order_of_appearance(numbers):
    numbers = np.array(numbers, np.int64)

    assert coding.renumber(numbers).tolist() == pd.factorize(numbers)[0].tolist()
