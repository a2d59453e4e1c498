"""The delete-one-cluster jackknife for ratios of sums, such as means, shares and alpha.

Each cell has one ratio. Deleting a cluster only subtracts its sums, so the cost is linear in the
rows. A contrast is a column of weights, one for each cell.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from analysis.stats import multiway
from analysis.stats.contrasts import MIN_SAMPLED, Spread
from analysis.stats.deletions import Covariance, Deletions, sum_entries
from analysis.stats.fixed_effects import count_used, is_nested
from analysis.stats.multiway import Way

NEGLIGIBLE = 1e-9
CODER = "coder"


@dataclass(frozen=True)
class Labels:
    """One entry for each row and coder: what the row would lose without their label."""

    rows: np.ndarray
    coders: np.ndarray
    numerators: np.ndarray
    denominators: np.ndarray

    @classmethod
    def of_means(cls, rows: np.ndarray, coders: np.ndarray, values: np.ndarray) -> "Labels":
        """For rows whose numerator is the mean of their labels, and whose denominator is 1."""
        sizes = np.bincount(rows)
        means = np.bincount(rows, values) / np.maximum(sizes, 1)
        own: np.ndarray | int = 1
        width = int(coders.max(initial=0)) + 1
        keys = rows.astype(np.int64) * width + coders
        if not np.diff(np.sort(keys)).all():  # A file may repeat a label under several categories.
            distinct, entries, own = np.unique(keys, return_inverse=True, return_counts=True)
            (rows, coders), values = np.divmod(distinct, width), np.bincount(entries, values) / own
        others = sizes[rows] - own
        is_last = others == 0
        lost = np.where(is_last, values, (values - means[rows]) * own / np.maximum(others, 1))
        return cls(rows, coders, lost, is_last.astype(float))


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
    df_by_size: bool = False
    """For the df, a cluster's part in the variance grows with its size, as in Bell and McCaffrey
    (2002). Otherwise it grows with the square, as if its rows were all alike, which gives fewer."""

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


class _Clustering(NamedTuple):
    name: str
    deletions: Deletions
    covariance: Covariance
    if_independent: Covariance
    """What the units alone account for."""
    inside: Sequence[str] = ()
    """The clusterings in which it is nested, and to whose variance it adds nothing."""


class Spreads(NamedTuple):
    """The arrays have one entry for each cell, or for each pair of cells."""

    variances: np.ndarray
    df: np.ndarray
    fixed: dict[str, int]
    """The kinds of cluster of which some entry has too few."""


class Jackknife:
    """The units' variance, plus whatever each clustering has beyond it."""

    def __init__(
        self, ratios: Ratios, cells: np.ndarray, groups: np.ndarray, sides: np.ndarray | None = None
    ) -> None:
        """`cells` and `groups` have a code for each row. Every cell needs a denominator.

        For gaps, `sides` has a code for each cell, shared by the cells of one side of one group.
        """
        self._ratios, self._cells, self._groups = ratios, cells, groups
        self._totals = np.bincount(cells, ratios.denominators * ratios.times)
        self.values = np.bincount(cells, ratios.numerators * ratios.times) / self._totals
        self.clusters: dict[str, int] = {}
        """How many clusters of each kind the variance allows for."""
        self.fixed: dict[str, int] = {}
        """The kinds of which some group has too few, so that the result is about these alone."""
        self._units_recur = bool(np.bincount(ratios.units).max() > 1)
        self._units = self._delete_units()
        self.units = self._units.counts
        """The number in each cell."""
        self._covariance = self._units.covariance(self.units)
        self._shortfall = np.maximum(self._least_variance(sides) - self._covariance.diagonal, 0)
        self._clusterings = self._cluster_units()
        if ratios.labels:
            self._clusterings += self._cluster_labels(ratios.labels)

    def spread(self, contrasts: np.ndarray) -> Spread:
        """The contrasts' covariance, and the degrees of freedom of its trace."""
        within = self._covariance.of(contrasts) + (contrasts.T * self._shortfall) @ contrasts
        ways = [
            Way(own.of(contrasts), base.of(contrasts), deletions.df(contrasts))
            for _, deletions, own, base, inside in self._clusterings
            if not inside
        ]
        total, df = multiway.combine(within, ways)
        return total, min(df, self._units.df(contrasts))

    def spread_each(self, signs: Sequence[float] = (1.0,)) -> Spreads:
        """Of each cell or, with two `signs`, of each pair of cells, which must share no unit."""
        weights, width = np.array(signs, float), len(signs)
        ways, fixed, units = [], dict(self.fixed), self._units.count_each(width)
        allowed_for: dict[str, np.ndarray] = {}
        for name, deletions, own, base, inside in self._clusterings:
            counts = deletions.count_each(width)
            used = allowed_for[name] = counts >= MIN_SAMPLED
            if (few := ~used & ((counts < units) | (name == CODER))).any():
                fixed[name] = int(counts[few].max())
            for outer in inside:
                used = used & ~allowed_for[outer]
            df = np.where(used, deletions.df_each(weights), np.inf)
            ways.append(Way(own.of_each(weights) * used, base.of_each(weights) * used, df))
        parts = (self._covariance.diagonal + self._shortfall).reshape(-1, width)
        total, df = multiway.combine_each(parts.sum(axis=1), ways)
        cell_df = self._units.df_each(np.ones(1)).reshape(-1, width)
        return Spreads(total, np.minimum(df, _welch_df(parts, cell_df)), fixed)

    def _delete(
        self,
        clusters: np.ndarray | None,
        cells: np.ndarray,
        above: np.ndarray,
        below: np.ndarray,
        *,
        are_labels: bool = False,
    ) -> Deletions:
        """`above` and `below` are what the cells lose. Without `clusters`, each row is one."""
        size, rows = len(self._totals), np.broadcast_to(1.0, len(cells))
        if clusters is not None:
            clusters, cells, rows, above, below = sum_entries(clusters, cells, above, below)
        # In place, since there may be millions of labels.
        left = self._totals[cells]
        is_emptied = below >= (1 - NEGLIGIBLE) * left
        left -= below
        left[is_emptied] = np.nan
        changes = self.values[cells]
        changes *= below
        changes -= above
        changes /= left
        sizes = rows if are_labels else below
        return Deletions(clusters, cells, changes, sizes, size, self._ratios.df_by_size)

    def _delete_rows(self, clusters: np.ndarray | None) -> Deletions:
        ratios = self._ratios
        above, below = ratios.numerators * ratios.times, ratios.denominators * ratios.times
        return self._delete(clusters, self._cells, above, below)

    def _delete_units(self) -> Deletions:
        ratios = self._ratios
        if ratios.copies is None:
            return self._delete_rows(ratios.units if self._units_recur else None)
        single = self._delete(None, self._cells, ratios.numerators, ratios.denominators)
        return replace(single, copies=ratios.times)

    def _least_variance(self, sides: np.ndarray | None) -> np.ndarray:
        """A lone unit varies as all rows do, and a rate at least as Agresti and Coull's does."""
        ratios, cells, n = self._ratios, self._cells, self._units.counts
        above, below = ratios.numerators, ratios.denominators
        # A handful of women may be alike by luck.
        few = np.zeros(len(n)) if sides is None else (np.bincount(sides, n) < MIN_SAMPLED)[sides]
        least = np.where(self._units.emptied, 1.0, few / n)
        if least.any():
            residuals = above - below * (ratios.times @ above) / (ratios.times @ below)
            least *= (ratios.times @ residuals**2) / (ratios.times @ below**2)
        if ratios.events is None:
            return least
        rate = np.bincount(cells, ratios.events * ratios.times) / np.bincount(cells, ratios.times)
        rate = (rate * n + 2) / (n + 4)
        return np.asarray(np.maximum(least, ratios.event_size**2 * rate * (1 - rate) / (n + 4)))

    def _usable_cells(self, name: str, deletions: Deletions) -> np.ndarray:
        """Which cells have enough clusters. Records how many there are."""
        assert deletions.clusters is not None
        usable = ~deletions.emptied
        group_of = np.zeros(len(usable), np.int64)
        group_of[self._cells] = self._groups
        if (n := deletions.count_all()) < MIN_SAMPLED:
            # Groups that each have their own are confounded with them, however few they are.
            usable &= group_of.any() and is_nested(deletions.clusters, group_of[deletions.cells])
        if usable.any():
            self.clusters[name] = n
        if not np.bincount(group_of, usable)[group_of].all():
            self.fixed[name] = n
        return usable

    def _cluster_units(self) -> list[_Clustering]:
        units = self._ratios.units
        found: list[tuple[str, np.ndarray, Deletions]] = []
        for name, codes in self._ratios.clusters.items():
            alone = codes.max() + 1 + units
            clusters = np.where(codes < 0, alone, codes)
            if self._ratios.copies is None and is_nested(clusters, units):
                continue
            deletions = self._delete_rows(clusters)
            if not (usable := self._usable_cells(name, deletions)).any():
                continue
            if not usable.all():
                clusters = np.where(usable[self._cells], clusters, alone)
                deletions = self._delete_rows(clusters)
            found.append((name, clusters, deletions))
        found.sort(key=lambda one: count_used(one[1]))
        return [
            _Clustering(
                name,
                deletions,
                deletions.covariance(deletions.counts),
                self._covariance,
                [coarser for coarser, outer, _ in found[:place] if is_nested(clusters, outer)],
            )
            for place, (name, clusters, deletions) in enumerate(found)
        ]

    def _cluster_labels(self, labels: Labels) -> list[_Clustering]:
        if not len(labels.rows):
            return []
        cells = self._cells[labels.rows]

        def delete(clusters: np.ndarray | None, kept: np.ndarray | slice) -> Deletions:
            lost = labels.numerators[kept], labels.denominators[kept]
            clusters = None if clusters is None else clusters[kept]
            return self._delete(clusters, cells[kept], *lost, are_labels=True)

        kept: np.ndarray | slice = slice(None)
        coders = delete(labels.coders, kept)
        if not (usable := self._usable_cells(CODER, coders)).any():
            return []
        if not usable.all():
            kept = usable[cells]
            coders = delete(labels.coders, kept)
        same_label = None
        if self._units_recur:
            units = self._ratios.units[labels.rows].astype(np.int64)
            keys = units * (labels.coders.max() + 1) + labels.coders
            same_label = np.unique(keys, return_inverse=True)[1]
        single = delete(same_label, kept).covariance(coders.counts)
        return [_Clustering(CODER, coders, coders.covariance(coders.counts), single)]


def _welch_df(variances: np.ndarray, df: np.ndarray) -> np.ndarray:
    """Of each row's sum of independent variances."""
    noise = (variances**2 / df).sum(axis=1)
    return np.divide(variances.sum(axis=1) ** 2, noise, out=df.min(axis=1), where=noise > 0)
