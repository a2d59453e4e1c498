"""Absorbing fixed effects, and counting them. An effect is an array of codes from 0."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from analysis.stats.contrasts import ModelFitError

MAX_LEVELS_FOR_AN_EXACT_COUNT = 2000


def absorb(matrix: np.ndarray, effects: Sequence[np.ndarray]) -> None:
    """Take the effects out of each column, in place, leaving the column's overall mean."""
    if len(effects) == 1:
        (effect,), sizes = effects, np.bincount(effects[0])
        for column in matrix.T:
            mean = column.mean()
            column -= (np.bincount(effect, column - mean) / sizes)[effect]
        return
    from pyfixest.core.demean import demean_within

    codes = np.array(effects, dtype=np.uint32).T
    preconditioner = None
    for column in matrix.T:  # One at a time, so that memory does not grow with the model.
        mean, spread = column.mean(), column.std()
        if np.ptp(column) == 0:
            continue
        left, converged, preconditioner = demean_within(
            ((column - mean) / spread)[:, None],
            codes,
            tol=1e-12,
            maxiter=10_000,
            preconditioner=preconditioner or "diagonal",
        )
        if not converged:
            raise ModelFitError("The fixed effects overlap too little to be estimated.")
        column[:] = left[:, 0] * spread + mean


def parameters(effects: Sequence[np.ndarray]) -> int:
    """The rank of the effects' dummies with an intercept.

    Exact but for three or more large effects, where it may be too high, which widens intervals.
    """
    if not effects:
        return 1
    ordered = sorted(effects, key=levels, reverse=True)
    largest, rest = ordered[0], ordered[1:]
    if len(rest) > 1 and sum(map(levels, rest)) <= MAX_LEVELS_FOR_AN_EXACT_COUNT:
        return levels(largest) + _added_rank(largest, rest)
    return levels(largest) + sum(
        levels(effect) - max(_connected_groups(effect, earlier) for earlier in ordered[:index])
        for index, effect in enumerate(rest, 1)
    )


def levels(effect: np.ndarray) -> int:
    return int(effect.max()) + 1


def count_used(codes: np.ndarray) -> int:
    return int(np.count_nonzero(np.bincount(codes)))


def without_gaps(codes: np.ndarray) -> np.ndarray:
    """Codes that some of the rows have, as an effect whose every level has a row."""
    is_used = np.bincount(codes) > 0
    return codes if is_used.all() else (is_used.cumsum() - 1)[codes]


def dummies(effect: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(effect)), effect, np.arange(len(effect) + 1)))


def is_nested(effect: np.ndarray, clusters: np.ndarray) -> bool:
    cluster_of = np.empty(levels(effect), dtype=clusters.dtype)
    cluster_of[effect] = clusters
    return bool((cluster_of[effect] == clusters).all())


def _connected_groups(first: np.ndarray, second: np.ndarray) -> int:
    """Groups of levels that no row links to the rest. Each makes one dummy redundant."""
    size = levels(first) + levels(second)
    links = (np.ones(len(first), dtype=bool), (first, second + levels(first)))
    return int(connected_components(sparse.csr_array(links, (size, size)), directed=False)[0])


def _added_rank(largest: np.ndarray, rest: Sequence[np.ndarray]) -> int:
    first, others = dummies(largest), sparse.hstack([dummies(effect) for effect in rest])
    shared = sparse.diags_array(np.bincount(largest) ** -0.5) @ (first.T @ others)
    own = (others.T @ others).toarray()
    scale = np.sqrt(np.diag(own))
    left = (own - (shared.T @ shared).toarray()) / np.outer(scale, scale)
    return int((np.linalg.eigvalsh(left) > 1e-10).sum())
