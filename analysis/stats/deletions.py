"""What deleting each cluster does to each cell, and the covariance and df that follow from it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

MAX_SLOTS_PER_ROW = 4
"""Up to this, clusters by cells are summed in an array. Beyond it they are sorted."""


@dataclass(frozen=True)
class Covariance:
    """The cross products of a matrix of clusters by cells, given by its entries in order."""

    values: np.ndarray
    clusters: np.ndarray | None
    """None if each entry is a cluster, so that the covariance is diagonal."""
    cells: np.ndarray
    size: int

    @classmethod
    def of_variances(cls, variances: np.ndarray) -> "Covariance":
        return cls(np.sqrt(variances), None, np.arange(len(variances)), len(variances))

    @cached_property
    def diagonal(self) -> np.ndarray:
        return np.bincount(self.cells, self.values**2, self.size).astype(float)

    @cached_property
    def matrix(self) -> sparse.coo_array:
        if self.clusters is None:
            return sparse.diags_array(self.diagonal).tocoo()
        edges = np.append(_run_starts(self.clusters), len(self.clusters))
        root = sparse.csr_array((self.values, self.cells, edges), (len(edges) - 1, self.size))
        return (root.T @ root).tocoo()

    def of(self, contrasts: np.ndarray) -> np.ndarray:
        return np.asarray(contrasts.T @ (self.matrix @ contrasts))

    def of_each(self, weights: np.ndarray) -> np.ndarray:
        """The variance of each cell or, with two weights, of each pair's weighted sum."""
        apart = np.asarray(self.diagonal.reshape(-1, len(weights)) @ weights**2)
        if self.clusters is None or len(weights) == 1:
            return apart
        # A cluster's entries for the two cells are neighbours, since the entries are in order.
        pairs = self.cells // 2
        both = np.flatnonzero((pairs[1:] == pairs[:-1]) & (self.clusters[1:] == self.clusters[:-1]))
        shared = np.bincount(pairs[both], self.values[both] * self.values[both + 1], len(apart))
        return np.asarray(apart + 2 * weights.prod() * shared)


@dataclass(frozen=True)
class Deletions:
    """One entry for each cluster in each cell, sorted by cluster and then by cell."""

    clusters: np.ndarray | None
    """None if each entry is a cluster."""
    cells: np.ndarray
    changes: np.ndarray
    """In the cell's ratio. NaN if nothing is left of the cell."""
    sizes: np.ndarray
    """The entries' denominators, or their numbers of labels."""
    size: int
    """The number of cells."""
    df_by_size: bool
    """As in `Ratios`."""
    copies: np.ndarray | None = None
    """How many clusters each entry stands for. Only where each entry is a cluster."""

    @cached_property
    def counts(self) -> np.ndarray:
        """The number of clusters in each cell."""
        return np.bincount(self.cells, self.copies, self.size)

    def count_all(self) -> int:
        return len(self.cells if self.clusters is None else _run_starts(self.clusters))

    def count_each(self, width: int) -> np.ndarray:
        """The number of clusters in each cell or, with a `width` of 2, each pair of cells."""
        if self.clusters is None or width == 1:
            return np.asarray(self.counts.reshape(-1, width).sum(axis=1))
        pairs = self.cells // width
        return np.bincount(pairs[_run_starts(self.clusters, pairs)], minlength=self.size // width)

    @cached_property
    def emptied(self) -> np.ndarray:
        """The cells that depend on a single cluster."""
        emptied = self.counts < 2
        emptied[self.cells[np.isnan(self.changes)]] = True
        return emptied

    def covariance(self, counts: np.ndarray) -> Covariance:
        changes = self.changes
        if self.emptied.any():
            changes = np.nan_to_num(changes)
        return self._cross_products(changes, 1 - 1 / np.maximum(counts, 1))

    @cached_property
    def _concentration(self) -> tuple[np.ndarray, Covariance]:
        """Each cell's expected variance, and the cross products of its clusters' parts in it."""
        totals = np.bincount(self.cells, self._times_copies(self.sizes))
        parts = (self.sizes if self.df_by_size else self.sizes**2) / totals[self.cells] ** 2
        sums = np.bincount(self.cells, self._times_copies(parts), self.size)
        return sums, self._cross_products(parts, self.counts / np.maximum(self.counts - 1, 1))

    def df(self, contrasts: np.ndarray) -> float:
        """Satterthwaite's, from the clusters' sizes alone."""
        concentration, covariance = self._concentration
        overlap = covariance.matrix
        products = sum(weights[overlap.row] * weights[overlap.col] for weights in contrasts.T)
        expected = concentration @ (contrasts**2).sum(axis=1)
        noise = overlap.data @ products**2
        return max(1.0, float(expected**2 / noise)) if noise else np.inf

    def df_each(self, weights: np.ndarray) -> np.ndarray:
        concentration, overlap = self._concentration
        expected = concentration.reshape(-1, len(weights)) @ weights**2
        noise = overlap.of_each(weights**2)
        df = np.divide(expected**2, noise, out=np.ones(len(noise)), where=noise > 0)
        return np.asarray(np.maximum(df, 1))

    def _times_copies(self, values: np.ndarray) -> np.ndarray:
        return values if self.copies is None else values * self.copies

    def _cross_products(self, values: np.ndarray, factors: np.ndarray) -> Covariance:
        """`factors` scale each cell's variance."""
        if self.clusters is None:
            squares = np.bincount(self.cells, self._times_copies(values**2), self.size)
            return Covariance.of_variances(squares * factors)
        scaled = values * np.sqrt(factors)[self.cells]
        return Covariance(scaled, self.clusters, self.cells, self.size)


def sum_entries(
    clusters: np.ndarray, cells: np.ndarray, *columns: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Each cluster and cell that has rows, in order, with their number and each column's sums."""
    size, most = int(cells.max()) + 1, int(clusters.max())
    if most * size < MAX_SLOTS_PER_ROW * len(cells):
        keys = clusters * np.int64(size) + cells
        distinct = np.flatnonzero(rows := np.bincount(keys))
        sums = (np.bincount(keys, one)[distinct] for one in columns)
        return *np.divmod(distinct, size), rows[distinct], *sums
    # Narrow integers are sorted by radix, in linear time.
    order = np.lexsort(
        (cells.astype(np.min_scalar_type(size)), clusters.astype(np.min_scalar_type(most)))
    )
    clusters, cells = clusters[order], cells[order]
    starts = _run_starts(clusters, cells)
    sums = (np.add.reduceat(one[order], starts) for one in columns)
    return clusters[starts], cells[starts], np.diff(starts, append=len(cells)), *sums


def _run_starts(*columns: np.ndarray) -> np.ndarray:
    """The positions at which any of the columns has a new value."""
    is_new = np.zeros(len(columns[0]), bool)
    is_new[:1] = True
    for column in columns:
        is_new[1:] |= column[1:] != column[:-1]
    return np.flatnonzero(is_new)
