"""Combine several answers per unit. Units and answers are arrays of codes that count from 0."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Votes:
    """One entry per unit."""

    leader: np.ndarray
    """The most common answer; in a tie, the one met first; -1 for a unit with no answer."""
    votes: np.ndarray
    voters: np.ndarray
    tied: np.ndarray


def tally(units: np.ndarray, answers: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """One row per unit and one column per answer: how many gave it."""
    cells = np.multiply(units, shape[1], dtype=np.int64)
    cells += answers
    return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)


def majority(units: np.ndarray, answers: np.ndarray, shape: tuple[int, int]) -> Votes:
    cells = units.astype(np.int64) * shape[1] + answers
    if shape[0] * shape[1] > 10 * len(units):  # A long scale, of which a unit uses little.
        cells = np.unique(cells, return_inverse=True)[1]
    support = np.bincount(cells)[cells]
    votes = np.zeros(shape[0], dtype=np.int64)
    np.maximum.at(votes, units, support)
    leading = np.flatnonzero(support == votes[units])
    first = first_rows(units[leading], shape[0])
    leader = np.append(answers[leading], -1)[first]
    tied = np.bincount(units[leading], minlength=shape[0]) > votes
    return Votes(leader, votes, np.bincount(units, minlength=shape[0]), tied)


def first_rows(units: np.ndarray, size: int) -> np.ndarray:
    """The position at which each unit first comes; -1 if it never does."""
    first = np.full(size, len(units))
    np.minimum.at(first, units, np.arange(len(units)))
    return np.where(first < len(units), first, -1)


def means(units: np.ndarray, values: np.ndarray, size: int) -> np.ndarray:
    """NaN for a unit with no value."""
    counts = np.bincount(units, minlength=size)
    sums = np.bincount(units, values, minlength=size)
    return np.divide(sums, counts, out=np.full(size, np.nan), where=counts > 0)


def medians(units: np.ndarray, answers: np.ndarray, scale: np.ndarray, size: int) -> np.ndarray:
    """`scale` holds each answer's number, rising. NaN for a unit with no answer."""
    in_order = np.sort(units.astype(np.int64) * len(scale) + answers) % len(scale)
    voters = np.bincount(units, minlength=size)
    starts, voted = voters.cumsum() - voters, voters > 0
    low, high = (in_order[(starts + half)[voted]] for half in ((voters - 1) // 2, voters // 2))
    medians = np.full(size, np.nan)
    medians[voted] = (scale[low] + scale[high]) / 2
    return medians
