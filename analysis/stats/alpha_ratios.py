"""Krippendorff's alpha as a ratio of sums over units, which `comparisons` can test.

A unit's denominator is its part in the disagreement expected by chance, to first order, and its
numerator is that less its own disagreement. The distances are held at the whole group's.
"""

from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise

import numpy as np

from analysis.stats.jackknife import Labels, Ratios
from analysis.stats.reliability import Level, Scale, distances, distinct_patterns

MAX_VALUES = 2000
"""A longer scale is rounded to this many quantiles, since its distances are a square matrix."""


def of_labels(
    counts: np.ndarray,
    groups: np.ndarray,
    units: np.ndarray,
    clusters: Mapping[str, np.ndarray],
    level: Level,
    scale: Scale,
    labels: tuple[np.ndarray, np.ndarray, np.ndarray] | None = None,
) -> Ratios:
    """`counts` has a row for each unit in each group, with at least two answers.

    `labels` has each label's row, coder and answer. A group whose answers never vary has no
    denominator.
    """
    patterns, example = distinct_patterns(counts, groups)
    counts, groups, copies = counts[example], groups[example], np.bincount(patterns)
    to_others = np.zeros(counts.shape)
    by_chance = np.zeros((int(groups.max(initial=0)) + 1, counts.shape[1]))
    order = np.argsort(groups, kind="stable")
    edges = np.searchsorted(groups[order], np.arange(len(by_chance) + 1))
    for group, (start, end) in enumerate(pairwise(edges)):
        own = order[start:end]
        if np.count_nonzero(totals := copies[own] @ counts[own]) > 1:
            distance, by_chance[group] = _scaled_distances(level, scale, totals)
            to_others[own] = counts[own] @ distance
    raters = counts.sum(axis=1)
    pair_sums = np.einsum("ij,ij->i", to_others, counts)
    observed = pair_sums / (raters - 1)
    expected = np.einsum("ij,ij->i", by_chance[groups], counts)
    ratios = _make_ratios(observed[patterns], expected[patterns], raters[patterns], units, clusters)
    if labels is None:
        return ratios
    # What a pattern loses without each of its answers. Left with one, it drops out altogether.
    pattern, answer = np.nonzero(counts)
    others = raters[pattern] - 2
    left = (pair_sums[pattern] - 2 * to_others[pattern, answer]) / np.maximum(others, 1)
    below = np.where(others > 0, by_chance[groups[pattern], answer], expected[pattern])
    above = below - (observed[pattern] - left)
    rows, coders, answers = labels
    places = np.zeros(counts.shape, np.int32)
    places[pattern, answer] = np.arange(len(pattern))
    at = places.ravel()[(patterns * counts.shape[1])[rows] + answers]
    return replace(ratios, labels=Labels(rows, coders, above[at], below[at]))


def of_pairs(
    first: np.ndarray,
    second: np.ndarray,
    units: np.ndarray,
    clusters: Mapping[str, np.ndarray],
    level: Level,
) -> Ratios | None:
    """For two numbers per row. None if they never vary."""
    values = np.concatenate([first, second])
    if len(scale := np.unique(values)) < 2:
        return None
    if len(scale) > MAX_VALUES and level != "nominal":
        scale = np.unique(np.quantile(scale, np.linspace(0, 1, MAX_VALUES), method="nearest"))
    codes = np.searchsorted((scale[1:] + scale[:-1]) / 2, values)
    distance, by_chance = _scaled_distances(level, scale, np.bincount(codes, minlength=len(scale)))
    one, other = codes.reshape(2, -1)
    observed, expected = 2 * distance[one, other], by_chance[one] + by_chance[other]
    return _make_ratios(observed, expected, np.full(len(one), 2), units, clusters)


def _scaled_distances(
    level: Level, scale: Scale, totals: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The distances, and each answer's part in the expected disagreement, which averages 1."""
    distance, shares = distances(level, scale, totals), totals / totals.sum()
    distance = distance / (shares @ distance @ shares)
    return distance * (1 - 1 / totals.sum()), 2 * distance @ shares - 1


def _make_ratios(
    observed: np.ndarray,
    expected: np.ndarray,
    raters: np.ndarray,
    units: np.ndarray,
    clusters: Mapping[str, np.ndarray],
) -> Ratios:
    disagree = observed > 0
    size = float(observed[disagree].sum() / raters[disagree].sum()) if disagree.any() else 1.0
    return Ratios(
        expected - observed,
        expected,
        units,
        clusters,
        events=disagree,
        event_size=-size,
        limits=(-1.0, 1.0),
    )
