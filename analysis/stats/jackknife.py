"""The delete-one-cluster jackknife for ratios of sums, such as means, shares and alpha.

Each cell has one ratio. Deleting a cluster only subtracts its sums, so the cost is linear in the
rows. A contrast is a column of weights, one for each cell.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from analysis.stats import multiway
from analysis.stats.contrasts import MIN_SAMPLED, Spread
from analysis.stats.multiway import Way
from analysis.stats.voting import first_rows

NEGLIGIBLE = 1e-9
CODER = "coder"


@dataclass(frozen=True)
class Labels:
    """One entry per label: what its row would lose without it."""

    rows: np.ndarray
    coders: np.ndarray
    numerators: np.ndarray
    denominators: np.ndarray

    @classmethod
    def of_means(cls, rows: np.ndarray, coders: np.ndarray, values: np.ndarray) -> "Labels":
        """For rows whose numerator is the mean of their labels, and whose denominator is 1."""
        others = np.bincount(rows)[rows] - 1
        means = np.bincount(rows, values)[rows] / (others + 1)
        lost = np.where(others > 0, (values - means) / np.maximum(others, 1), values)
        return cls(rows, coders, lost, (others == 0).astype(float))


@dataclass(frozen=True)
class Ratios:
    """One row per observation. A cell's value is its numerators' sum over its denominators'."""

    numerators: np.ndarray
    denominators: np.ndarray
    units: np.ndarray
    """The face or image, from 0. Its rows are never taken to be independent."""
    clusters: Mapping[str, np.ndarray]
    """Codes for what units share, such as a category. -1 is a cluster of one unit."""
    labels: Labels | None = None
    copies: np.ndarray | None = None
    """In a table of counts, how many units the row stands for."""
    events: np.ndarray | None = None
    """For a rate, whether the row is a case of it. Rare cases would look too certain otherwise."""
    event_size: float = 1.0
    """What being a case adds to the row's ratio."""
    limits: tuple[float, float] = (-np.inf, np.inf)
    """The least and the most that a ratio can be."""

    @classmethod
    def of_means(
        cls, values: np.ndarray, units: np.ndarray, clusters: Mapping[str, np.ndarray]
    ) -> "Ratios":
        """Booleans give a rate."""
        means = cls(values.astype(float), np.ones(len(values)), units, clusters)
        return replace(means, events=values, limits=(0.0, 1.0)) if values.dtype == bool else means

    def with_copies(self, copies: np.ndarray) -> "Ratios":
        return replace(self, copies=copies)

    @cached_property
    def times(self) -> np.ndarray:
        return np.ones(len(self.units)) if self.copies is None else self.copies.astype(float)

    def take(self, kept: np.ndarray) -> "Ratios":
        """`kept` is true or false for each row."""
        if kept.all():
            return self
        if labels := self.labels:
            own = kept[labels.rows]
            labels = Labels(
                (kept.cumsum() - 1)[labels.rows[own]],
                labels.coders[own],
                labels.numerators[own],
                labels.denominators[own],
            )
        return replace(
            self,
            numerators=self.numerators[kept],
            denominators=self.denominators[kept],
            units=self.units[kept],
            clusters={name: codes[kept] for name, codes in self.clusters.items()},
            labels=labels,
            copies=None if self.copies is None else self.copies[kept],
            events=None if self.events is None else self.events[kept],
        )


@dataclass(frozen=True)
class _Covariance:
    root: sparse.csr_array
    """Clusters by cells."""

    @cached_property
    def diagonal(self) -> np.ndarray:
        return np.bincount(self.root.indices, self.root.data**2, self.root.shape[1]).astype(float)

    @cached_property
    def matrix(self) -> sparse.coo_array:
        return (self.root.T @ self.root).tocoo()

    def of(self, contrasts: np.ndarray) -> np.ndarray:
        return np.asarray(contrasts.T @ (self.matrix @ contrasts))


@dataclass(frozen=True)
class _Deletions:
    """One entry for each cluster in each cell."""

    clusters: np.ndarray
    cells: np.ndarray
    changes: np.ndarray
    """In the cell's ratio. NaN if nothing is left of the cell."""
    shares: np.ndarray
    copies: np.ndarray
    size: int

    @cached_property
    def counts(self) -> np.ndarray:
        """The number of clusters in each cell."""
        return np.bincount(self.cells, self.copies, self.size)

    @cached_property
    def emptied(self) -> np.ndarray:
        """The cells that depend on a single cluster."""
        undefined = np.bincount(self.cells, np.isnan(self.changes), self.size) > 0
        return np.asarray(undefined | (self.counts < 2))

    def covariance(self, counts: np.ndarray) -> _Covariance:
        scale = np.sqrt(1 - 1 / np.maximum(counts, 1))
        return self._cross_products(np.nan_to_num(self.changes) * scale[self.cells])

    @cached_property
    def _overlap(self) -> _Covariance:
        scale = np.sqrt(self.counts / np.maximum(self.counts - 1, 1))
        return self._cross_products(self.shares**2 * scale[self.cells])

    @cached_property
    def _concentration(self) -> np.ndarray:
        return np.bincount(self.cells, self.copies * self.shares**2, self.size)

    def df(self, contrasts: np.ndarray) -> float:
        """Satterthwaite's, from the clusters' sizes alone, as Bell and McCaffrey (2002) advise."""
        overlap = self._overlap.matrix
        products = sum(weights[overlap.row] * weights[overlap.col] for weights in contrasts.T)
        expected = self._concentration @ (contrasts**2).sum(axis=1)
        noise = overlap.data @ products**2
        return max(1.0, float(expected**2 / noise)) if noise else np.inf

    def df_each(self) -> np.ndarray:
        noise = self._overlap.diagonal
        df = np.divide(self._concentration**2, noise, out=np.ones(self.size), where=noise > 0)
        return np.asarray(np.maximum(df, 1))

    def _cross_products(self, values: np.ndarray) -> _Covariance:
        shape = (int(self.clusters.max(initial=0)) + 1, self.size)
        weighted = values * np.sqrt(self.copies)
        return _Covariance(sparse.csr_array((weighted, (self.clusters, self.cells)), shape=shape))


class _Clustering(NamedTuple):
    name: str
    deletions: _Deletions
    covariance: _Covariance
    if_independent: _Covariance
    """What the units alone account for."""


class Jackknife:
    """The units' variance, plus whatever each clustering has beyond it."""

    def __init__(self, ratios: Ratios, cells: np.ndarray, groups: np.ndarray) -> None:
        """`cells` and `groups` have a code for each row. Every cell needs a denominator."""
        self._ratios, self._cells, self._groups = ratios, cells, groups
        self._totals = np.bincount(cells, ratios.denominators * ratios.times)
        self.values = np.bincount(cells, ratios.numerators * ratios.times) / self._totals
        self.clusters: dict[str, int] = {}
        """How many clusters of each kind the variance allows for."""
        self.fixed: dict[str, int] = {}
        """The kinds of which some group has too few, so that the result is about these alone."""
        self._units = self._delete_units()
        self.units = self._units.counts
        """The number in each cell."""
        self._covariance = self._units.covariance(self.units)
        self._shortfall = np.maximum(self._least_variance() - self._covariance.diagonal, 0)
        self._clusterings = self._cluster_units()
        if ratios.labels:
            self._clusterings += self._cluster_labels(ratios.labels)

    def spread(self, contrasts: np.ndarray) -> Spread:
        """The contrasts' covariance, and the degrees of freedom of its trace."""
        within = self._covariance.of(contrasts) + (contrasts.T * self._shortfall) @ contrasts
        ways = [
            Way(own.of(contrasts), base.of(contrasts), deletions.df(contrasts))
            for _, deletions, own, base in self._clusterings
        ]
        total, df = multiway.combine(within, ways)
        return total, min(df, self._units.df(contrasts))

    def spread_each(self) -> tuple[np.ndarray, np.ndarray, dict[str, int]]:
        """Each cell's variance and df, and the kinds of cluster of which some cell has too few."""
        ways, fixed = [], dict(self.fixed)
        for name, deletions, own, base in self._clusterings:
            enough = deletions.counts >= MIN_SAMPLED
            if (few := ~enough & ((deletions.counts < self.units) | (name == CODER))).any():
                fixed[name] = int(deletions.counts[few].max())
            df = np.where(enough, deletions.df_each(), np.inf)
            ways.append(Way(own.diagonal * enough, base.diagonal * enough, df))
        total, df = multiway.combine_each(self._covariance.diagonal + self._shortfall, ways)
        return total, np.minimum(df, self._units.df_each()), fixed

    def _delete(
        self,
        clusters: np.ndarray,
        cells: np.ndarray,
        numerators: np.ndarray,
        denominators: np.ndarray,
        sizes: np.ndarray,
    ) -> _Deletions:
        size = len(self._totals)
        entries, keys = pd.factorize(clusters.astype(np.int64) * size + cells)
        cluster, cell = np.divmod(keys, size)
        above, below, held = (
            np.bincount(entries, one) for one in (numerators, denominators, sizes)
        )
        left = self._totals[cell] - below
        left[left <= NEGLIGIBLE * self._totals[cell]] = np.nan
        changes = (self.values[cell] * below - above) / left
        shares = held / np.bincount(cell, held)[cell]
        return _Deletions(pd.factorize(cluster)[0], cell, changes, shares, np.ones(len(cell)), size)

    def _delete_rows(self, clusters: np.ndarray) -> _Deletions:
        ratios = self._ratios
        above, below = ratios.numerators * ratios.times, ratios.denominators * ratios.times
        return self._delete(clusters, self._cells, above, below, below)

    def _delete_units(self) -> _Deletions:
        ratios, cells = self._ratios, self._cells
        if ratios.copies is None:
            return self._delete_rows(ratios.units)
        below = ratios.denominators
        single = self._delete(np.arange(len(cells)), cells, ratios.numerators, below, below)
        return replace(single, shares=below / self._totals[cells], copies=ratios.times)

    def _least_variance(self) -> np.ndarray:
        """A lone unit varies as all rows do, and a rate at least as Agresti and Coull's does."""
        ratios, cells, n = self._ratios, self._cells, self._units.counts
        above, below = ratios.numerators, ratios.denominators
        residuals = above - below * (ratios.times @ above) / (ratios.times @ below)
        of_one = (ratios.times @ residuals**2) / (ratios.times @ below**2)
        least = np.where(self._units.emptied, of_one, 0.0)
        if ratios.events is None:
            return least
        rate = np.bincount(cells, ratios.events * ratios.times) / np.bincount(cells, ratios.times)
        rate = (rate * n + 2) / (n + 4)
        return np.asarray(np.maximum(least, ratios.event_size**2 * rate * (1 - rate) / (n + 4)))

    def _usable_rows(
        self, name: str, deletions: _Deletions, clusters: np.ndarray, rows: np.ndarray
    ) -> np.ndarray:
        """Which of these rows are in cells with enough clusters. Records how many there are."""
        usable, groups = ~deletions.emptied[self._cells[rows]], self._groups[rows]
        if (n := int(deletions.clusters.max()) + 1) < MIN_SAMPLED:
            # Groups that each have their own are confounded with them, however few they are.
            usable &= self._groups.any() and _is_nested(clusters, groups)
        if usable.any():
            self.clusters[name] = n
        if not np.bincount(groups, usable, self._groups.max() + 1)[self._groups].all():
            self.fixed[name] = n
        return usable

    def _cluster_units(self) -> list[_Clustering]:
        units = self._ratios.units
        found: list[tuple[np.ndarray, _Clustering]] = []
        for name, codes in self._ratios.clusters.items():
            alone = codes.max() + 1 + units
            clusters = np.where(codes < 0, alone, codes)
            if self._ratios.copies is None and _is_nested(clusters, units):
                continue
            deletions = self._delete_rows(clusters)
            usable = self._usable_rows(name, deletions, clusters, np.arange(len(units)))
            if not usable.any():
                continue
            if not usable.all():
                clusters = np.where(usable, clusters, alone)
                deletions = self._delete_rows(clusters)
            # Photographs within categories add nothing to the categories' variance.
            if not any(_is_nested(clusters, other) for other, _ in found):
                found = [pair for pair in found if not _is_nested(pair[0], clusters)]
                own = deletions.covariance(deletions.counts)
                found.append((clusters, _Clustering(name, deletions, own, self._covariance)))
        return [clustering for _, clustering in found]

    def _cluster_labels(self, labels: Labels) -> list[_Clustering]:
        if not len(labels.rows):
            return []
        cells = self._cells[labels.rows]

        def delete(clusters: np.ndarray, kept: np.ndarray | slice) -> _Deletions:
            lost = labels.numerators[kept], labels.denominators[kept]
            return self._delete(clusters[kept], cells[kept], *lost, np.ones(len(lost[0])))

        coders = delete(labels.coders, slice(None))
        usable = self._usable_rows(CODER, coders, labels.coders, labels.rows)
        if not usable.any():
            return []
        if not usable.all():
            coders = delete(labels.coders, usable)
        units = self._ratios.units[labels.rows].astype(np.int64)
        single = delete(units * (labels.coders.max() + 1) + labels.coders, usable)
        counts = coders.counts
        return [_Clustering(CODER, coders, coders.covariance(counts), single.covariance(counts))]


def _is_nested(inner: np.ndarray, outer: np.ndarray) -> bool:
    """Whether rows with the same `inner` code always have the same `outer` one."""
    return bool((outer[first_rows(inner, int(inner.max()) + 1)[inner]] == outer).all())
