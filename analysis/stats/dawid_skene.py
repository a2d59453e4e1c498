"""Dawid and Skene's (1979) model: a true answer per unit, and a confusion matrix per coder."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from analysis.stats.voting import tally

TOLERANCE = 1e-5
MAX_ITERATIONS = 100
FLOOR = 1e-10
"""Keeps an answer that a coder never gave from ruling a class out permanently."""
REAL = np.float32
"""Its rounding lies far below the tolerance, and it saves a quarter of the time."""
UNITS_PER_BLOCK = 4096
"""Few enough to stay in the processor's cache."""


@dataclass(frozen=True)
class Fit:
    probabilities: np.ndarray
    """One row per unit, one column per class."""
    skill: np.ndarray
    """The share of each coder's labels that the model expects to be right; NaN with none."""
    iterations: int
    converged: bool


def dawid_skene(
    units: np.ndarray, coders: np.ndarray, answers: np.ndarray, shape: tuple[int, int, int]
) -> Fit:
    """EM from the vote shares, until the log-likelihood gains less than TOLERANCE per label.

    `shape` is the number of units, coders and classes. Every unit needs an answer.

    Where a class is rare or a coder has few labels, the likelihood cannot tell a coder who errs
    from one who alone sees that class, and would blame those who agreed. So each coder is credited
    with one more label that is right, and one who was always in the majority is taken to be right.
    """
    n_units, n_coders, classes = shape
    rank = _by_coder(units, coders, n_units)
    units = rank[units]
    columns = (coders * classes + answers).astype(np.int32)
    votes = sparse.csr_array(
        (np.ones(len(units), REAL), (units, columns)),
        shape=(n_units, n_coders * classes),
    )
    del columns
    probabilities: np.ndarray = tally(units, answers, (n_units, classes)).astype(REAL)
    always_agreed = _always_in_majority(probabilities, votes)
    probabilities /= np.bincount(units)[:, None]
    identity = np.eye(classes, dtype=REAL)
    previous, converged, iterations = -np.inf, False, 0
    while iterations < MAX_ITERATIONS and not converged:
        # Indexed by coder, answer given and true class.
        confusion = (votes.T @ probabilities).reshape(n_coders, classes, classes)
        confusion[always_agreed] = 0
        confusion = np.maximum(confusion + identity / classes, FLOOR)
        confusion = np.log(confusion / confusion.sum(axis=1, keepdims=True))
        priors = np.maximum(np.ones(n_units, REAL) @ probabilities / n_units, FLOOR)
        probabilities = votes @ confusion.reshape(-1, classes)
        credited = float(confusion.trace(axis1=1, axis2=2).sum(dtype=float)) / classes
        likelihood = (_normalise(probabilities, np.log(priors)) + credited) / len(units)
        converged, previous = likelihood - previous < TOLERANCE, likelihood
        iterations += 1
    labels = np.bincount(coders, minlength=n_coders)
    right = np.bincount(coders, probabilities[units, answers], minlength=n_coders)
    skill = np.divide(right, labels, out=np.full(n_coders, np.nan), where=labels > 0)
    return Fit(probabilities[rank], skill, iterations, converged)


def _always_in_majority(counts: np.ndarray, votes: sparse.csr_array) -> np.ndarray:
    """For each coder, whether every answer had more votes than any other."""
    by_class = np.ascontiguousarray(counts.T)
    leads = by_class == by_class.max(axis=0)
    leads &= leads.sum(axis=0) == 1
    classes = len(leads)
    dissents = (votes.T @ (~leads).T.astype(REAL, order="C")).reshape(-1, classes, classes)
    return np.asarray(dissents.trace(axis1=1, axis2=2) == 0)


def _by_coder(units: np.ndarray, coders: np.ndarray, size: int) -> np.ndarray:
    """New numbers for the units, so that neighbours share coders and their matrices stay cached."""
    lowest = np.full(size, coders.max())
    np.minimum.at(lowest, units, coders)
    rank = np.empty(size, dtype=np.int32)
    rank[np.argsort(lowest, kind="stable")] = np.arange(size)
    return rank


def _normalise(scores: np.ndarray, log_priors: np.ndarray) -> float:
    """Turn log-likelihoods into probabilities in place, and return the total log-likelihood."""
    total = 0.0
    for start in range(0, len(scores), UNITS_PER_BLOCK):
        rows = scores[start : start + UNITS_PER_BLOCK]
        # Transposed, since NumPy is slow to reduce a short last axis.
        block = np.add(rows.T, log_priors[:, None], order="C")
        best = block.max(axis=0)
        block -= best
        np.exp(np.maximum(block, -60, out=block), out=block)  # Subnormal numbers are slow.
        sums = block.sum(axis=0)
        block /= sums
        rows[:] = block.T
        total += float((best + np.log(sums)).sum(dtype=float))
    return total
