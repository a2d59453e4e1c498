"""The rate of a machine's successes, with an interval that allows for the units' clusters."""

import numpy as np
import pandas as pd

from analysis.datasets import compared_groups
from analysis.stats import clustered
from analysis.stats.clustered import Shares
from analysis.stats.jackknife import Ratios


def measure(
    outcomes: pd.DataFrame, clusters: dict[str, np.ndarray], groups: np.ndarray | None = None
) -> Shares:
    """`outcomes` has each `row` of the dataset to use, its `unit`, and whether it is a `hit`.

    `clusters` has codes for the dataset's rows, and `groups` a code from 0 for each outcome. A unit
    comes at most once in a group.
    """
    own = compared_groups.take_rows(clusters, outcomes["row"].to_numpy())
    hits, units = outcomes["hit"].to_numpy(bool), outcomes["unit"].to_numpy(np.int64)
    return clustered.shares(Ratios.of_means(hits, units, own), groups)
