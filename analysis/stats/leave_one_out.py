"""Each unit's consensus without one of its labels, from which a jackknife deletes coders.

`units` and the answers have one entry per label, and so has what is returned. Without a unit's
only label, its consensus is NaN.
"""

import numpy as np

from analysis.stats import voting
from analysis.stats.jackknife import Labels


def means(units: np.ndarray, values: np.ndarray) -> np.ndarray:
    others, rest = np.bincount(units)[units] - 1, np.bincount(units, values)[units] - values
    return np.asarray(rest / np.where(others, others, np.nan))


def medians(units: np.ndarray, values: np.ndarray) -> np.ndarray:
    order, sizes = np.lexsort((values, units)), np.bincount(units)
    places = np.empty(len(units), np.int64)
    places[order] = np.arange(len(units))
    starts, others = (sizes.cumsum() - sizes)[units], sizes[units] - 1
    middles = starts + (others - 1) // 2, starts + others // 2
    low, high = (values[order].take(at + (at >= places), mode="clip") for at in middles)
    return np.where(others, (low + high) / 2, np.nan)


def majority_credit(
    units: np.ndarray, answers: np.ndarray, is_right: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Whether the right answer leads, with the label and without. A tie earns half."""
    keys = units.astype(np.int64) * (answers.max() + 1) + answers
    _, cells, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    support, rival = np.where(is_right, 0, sizes[cells]), np.zeros(units.max() + 1, np.int64)
    np.maximum.at(rival, units, support)
    is_rival = ~is_right & (support == rival[units])
    is_only_rival = is_rival & (np.bincount(units, is_rival)[units] == support)
    lead = np.bincount(units, is_right)[units] - rival[units]
    without = np.where(np.bincount(units)[units] > 1, lead - is_right + is_only_rival, np.nan)
    return (np.sign(lead) + 1) / 2, (np.sign(without) + 1) / 2


def to_labels(
    units: np.ndarray,
    coders: np.ndarray,
    scores: np.ndarray,
    without: np.ndarray,
    groups: np.ndarray | None = None,
) -> Labels:
    """From the score of each label's unit, with the label and without, and the label's group."""
    is_only = np.isnan(without)
    lost = np.where(is_only, scores, scores - without)
    if not is_only.all():
        # Fewer labels score worse whoever gave them, which is no difference between coders.
        own = np.zeros((~is_only).sum(), np.int64) if groups is None else groups[~is_only]
        lost[~is_only] -= voting.means(own, lost[~is_only], int(own.max()) + 1)[own]
    return Labels(units, coders, lost, is_only.astype(float))
