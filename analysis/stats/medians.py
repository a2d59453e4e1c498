"""Medians of values that were recorded in steps, in a form that can be averaged and resampled."""

import numpy as np

HALVINGS = 32
TINY = 1e-7


def pseudo_values(
    values: np.ndarray, weights: np.ndarray, cells: np.ndarray, step: float
) -> np.ndarray:
    """Numbers whose weighted mean in each cell is its median, and varies as that median does.

    Each value stands for an even spread over one `step`, as in a median of grouped data. They are
    the median's influence values, with the density taken from the pooled interquartile range.
    """
    step = max(step, TINY)
    medians = quantiles(values, weights, cells, step, 0.5)[cells]
    residuals, together = values - medians, np.zeros_like(cells)
    low, high = (quantiles(residuals, weights, together, step, q).item() for q in (0.25, 0.75))
    below = np.clip(0.5 - residuals / step, 0, 1)
    balance = np.bincount(cells, weights * below) / np.bincount(cells, weights)
    return np.asarray(medians + (balance[cells] - below) * 2 * (high - low))


def quantiles(
    values: np.ndarray, weights: np.ndarray, cells: np.ndarray, step: float, share: float
) -> np.ndarray:
    """For each cell. Where it falls between two values, it is halfway."""
    totals = np.bincount(cells, weights)

    def bisect(target: float) -> np.ndarray:
        low = np.full(len(totals), values.min() - step)
        width = np.ptp(values) + 2 * step
        for _ in range(HALVINGS):
            width /= 2
            below = np.clip(0.5 + ((low + width)[cells] - values) / step, 0, 1)
            low += width * (np.bincount(cells, weights * below) < target * totals)
        return low

    return (bisect(share - 1e-10) + bisect(share + 1e-10)) / 2
