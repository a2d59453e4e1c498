"""Cluster-robust errors that hold in small samples: CR2, with Satterthwaite's degrees of freedom.

The formulas are those of Bell and McCaffrey (2002) and Pustejovsky and Tipton (2018). They work in
an orthonormal basis of the model's columns, so no matrix of rows by rows is ever built.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from analysis.stats import fixed_effects, multiway
from analysis.stats.contrasts import TOLERANCE, Spread

MAX_DUMMY_CELLS = 10_000_000
MAX_DUMMIES = 1000
MAX_PRODUCTS = 2000
"""With more columns times contrasts, a joint test's df omits the small terms between clusters."""
FULL_LEVERAGE = 1 - 1e-10
MIN_MEASURED = 0.95
"""The share of a contrast's variance that must come from rows with a residual."""


@dataclass(frozen=True)
class Clustering:
    """One way of clustering. Each cluster's rows are rotated so that CR2 only rescales them."""

    basis: np.ndarray
    residuals: np.ndarray
    factors: np.ndarray
    """1 / √(1 − leverage), or 0 where the model fits a cluster's row exactly."""
    clusters: np.ndarray
    inflation: float = 1.0
    """For fixed effects that are not in the basis."""

    @classmethod
    def of(
        cls, basis: np.ndarray, residuals: np.ndarray, clusters: np.ndarray, inflation: float = 1.0
    ) -> "Clustering":
        """`basis` has orthonormal columns, and `clusters` are codes from 0."""
        rows, rotated, owners = map(
            np.concatenate, zip(*_rotate(basis, residuals, clusters), strict=True)
        )
        leverage = np.einsum("ij,ij->i", rows, rows)
        factors = np.where(leverage < FULL_LEVERAGE, 1 - leverage, np.inf) ** -0.5
        return cls(rows, rotated, factors, owners, inflation)

    def covariance(self, contrasts: np.ndarray) -> np.ndarray:
        scores = self._members @ (self._weights(contrasts) * self.residuals[:, None])
        return np.asarray(scores.T @ scores * self.inflation)

    def df(self, contrasts: np.ndarray) -> float:
        """Of the Wishart distribution with the covariance's mean and total variance.

        It is 0 for what rests on a single cluster, such as the only treated one. CR2 leaves that
        cluster's variance out, and so would be far too small.
        """
        weights, q = self._weights(np.linalg.qr(contrasts)[0]), contrasts.shape[1]
        kept = weights / np.maximum(self.factors, 1)[:, None]
        sizes, directions = np.linalg.eigh(kept.T @ kept)
        if sizes[0] < MIN_MEASURED:
            return 0.0
        whitening = directions / np.sqrt(sizes)
        weights, kept = weights @ whitening, kept @ whitening
        noise = _moments(self._cross(kept, kept))
        if q == 1 or q * self.basis.shape[1] <= MAX_PRODUCTS:
            fitted = self._cross(self.basis, weights)
            flat = fitted.reshape(len(fitted), -1)
            products = (flat.T @ flat).reshape(fitted.shape[1:] * 2)
            noise += (products**2).sum() + (products * products.swapaxes(1, 3)).sum()
            noise -= _moments(fitted.swapaxes(1, 2) @ fitted)
        return float(q * (q + 1) / noise)

    @cached_property
    def _members(self) -> sparse.csr_array:
        return fixed_effects.dummies(self.clusters).T.tocsr()

    def _weights(self, contrasts: np.ndarray) -> np.ndarray:
        return np.asarray(self.basis[:, : len(contrasts)] @ contrasts * self.factors[:, None])

    def _cross(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """Each cluster's left.T @ right."""
        return np.stack([self._members @ (left * column[:, None]) for column in right.T], axis=2)


@dataclass(frozen=True)
class Sandwich:
    root: np.ndarray
    """The model's matrix times this is the basis."""
    ways: list[Clustering]
    cells: Clustering | None
    """With several ways, their intersection."""

    @classmethod
    def of(
        cls,
        matrix: np.ndarray,
        root: np.ndarray,
        residuals: np.ndarray,
        clusters: Sequence[np.ndarray] = (),
        effects: Sequence[np.ndarray] = (),
    ) -> "Sandwich":
        """`effects` have been absorbed from `matrix`. With no clusters each row is one: HC2."""
        basis, ways = matrix @ root, _coarsest(clusters) or [np.arange(len(matrix))]
        if len(ways) == 1:
            return cls(root, [_with_effects(basis, residuals, ways[0], effects)], None)
        *found, cells = (
            Clustering.of(basis, residuals, codes, _inflation(codes, effects))
            for codes in (*ways, intersect(ways))
        )
        return cls(root, found, cells)

    def __call__(self, weights: np.ndarray) -> Spread:
        contrasts = self.root.T @ weights
        parts = [(way.covariance(contrasts), way.df(contrasts)) for way in self.ways]
        if self.cells is None:
            return parts[0]
        within = self.cells.covariance(contrasts)
        if not all(df for _, df in parts):
            return within, 0.0
        return multiway.combine(within, [multiway.Way(own, within, df) for own, df in parts])


def intersect(ways: Sequence[np.ndarray]) -> np.ndarray:
    cells, *others = ways
    for other in others:
        pairs = cells.astype(np.int64) * fixed_effects.levels(other) + other
        cells = np.unique(pairs, return_inverse=True)[1]
    return cells


def _coarsest(ways: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Photographs within categories add nothing to the categories' variance."""
    kept: list[np.ndarray] = []
    for codes in sorted(ways, key=fixed_effects.levels):
        if not any(fixed_effects.is_nested(codes, other) for other in kept):
            kept.append(codes)
    return kept


def _with_effects(
    basis: np.ndarray, residuals: np.ndarray, clusters: np.ndarray, effects: Sequence[np.ndarray]
) -> Clustering:
    """Effects that cross the clusters have leverage too. Those nested in them cancel out of CR2."""
    is_nested = [fixed_effects.is_nested(effect, clusters) for effect in effects]
    crossed = [effect for effect, nested in zip(effects, is_nested, strict=True) if not nested]
    size = sum(map(fixed_effects.levels, crossed))
    if not 0 < size <= min(MAX_DUMMIES, MAX_DUMMY_CELLS // len(basis)):
        return Clustering.of(basis, residuals, clusters, _inflation(clusters, effects))
    dummies = sparse.hstack(list(map(fixed_effects.dummies, crossed))).toarray(order="F")
    dummies /= np.sqrt(dummies.sum(axis=0))
    if any(is_nested):
        fixed_effects.absorb(dummies, [e for e, n in zip(effects, is_nested, strict=True) if n])
    dummies -= dummies.mean(axis=0)
    sizes, directions = np.linalg.eigh(dummies.T @ dummies)
    kept = sizes > TOLERANCE / 100
    extra = dummies @ (directions[:, kept] / np.sqrt(sizes[kept]))
    return Clustering.of(np.hstack([basis, extra]), residuals, clusters)


def _inflation(clusters: np.ndarray, effects: Sequence[np.ndarray]) -> float:
    """As if the effects that cross the clusters gave every row the same leverage."""
    nested = [effect for effect in effects if fixed_effects.is_nested(effect, clusters)]
    if len(nested) == len(effects):
        return 1.0
    n = len(clusters)
    return (n - fixed_effects.parameters(nested)) / (n - fixed_effects.parameters(effects))


def _rotate(
    basis: np.ndarray, residuals: np.ndarray, clusters: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Each cluster's orthogonal rows, no more than the columns, with residuals and owners."""
    sizes, order = np.bincount(clusters), np.argsort(clusters, kind="stable")
    starts = sizes.cumsum() - sizes
    for size in np.unique(sizes).tolist():
        owners = np.flatnonzero(sizes == size)
        rows = order[starts[owners, None] + np.arange(size)]
        block, errors = basis[rows], residuals[rows]
        if size > 1:
            turn = np.linalg.svd(block, full_matrices=False)[0].swapaxes(1, 2)
            block, errors = turn @ block, turn @ errors[..., None]
        yield block.reshape(-1, basis.shape[1]), errors.ravel(), owners.repeat(block.shape[1])


def _moments(blocks: np.ndarray) -> float:
    """Σ tr(B)² + tr(B²), over symmetric matrices B."""
    return float((np.trace(blocks, axis1=1, axis2=2) ** 2).sum() + (blocks**2).sum())
