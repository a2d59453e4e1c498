"""The percentile bootstrap of a mean, drawing whole clusters."""

import numpy as np

DRAWS = 2000
SEED = 20210312
CLUSTERS_PER_PATTERN = 10


def mean_interval(
    sums: np.ndarray, sizes: np.ndarray, times: np.ndarray | None = None
) -> tuple[float, float] | None:
    """From each cluster's sum and size; `times` says how many clusters an entry stands for.

    None where every draw would be the same. The order of the clusters does not matter.
    """
    clusters = np.column_stack([sums, sizes]).round(12)
    patterns, pattern_of = np.unique(clusters, axis=0, return_inverse=True)
    if np.ptp(patterns[:, 0] / patterns[:, 1]) < 1e-12:
        return None
    copies = np.bincount(pattern_of.ravel(), times).astype(int)
    n, rng = int(copies.sum()), np.random.default_rng(SEED)
    if n > CLUSTERS_PER_PATTERN * len(patterns):  # Most are alike, so draw how many of each.
        totals = [rng.multinomial(n, copies / n) @ patterns for _ in range(DRAWS)]
    else:
        every = np.repeat(patterns, copies, axis=0)
        totals = [np.bincount(rng.integers(n, size=n), minlength=n) @ every for _ in range(DRAWS)]
    low, high = np.quantile(np.divide(*np.transpose(totals)), [0.025, 0.975])
    return float(low), float(high)
