"""The model of gender by query by engine, and its contrasts, after Ulloa and colleagues.

Tables have the categorical columns `gender`, `query` and `engine`. The first query is the one
that the others are compared with.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from analysis.stats.anova import Tests
from analysis.stats.contrasts import Estimate, Inference, Span
from analysis.stats.terms import Design, Term, crossed, parts
from foundation.vocabulary import FEMALE, MALE

GENDERS = (FEMALE, MALE)
MAX_QUERIES_FOR_ALL_PAIRS = 3

Cell = tuple[str, str]
"""An engine and a query."""


@dataclass(frozen=True)
class Contrast:
    engine: str
    query: str
    estimate: Estimate | None


@dataclass(frozen=True)
class Pair:
    engine: str
    first: str
    second: str
    estimate: Estimate | None


@dataclass(frozen=True)
class Method:
    rows: int
    gender: list[Contrast]
    interaction: list[Contrast]
    pairs: list[Pair]
    anova: dict[str, Tests]


def terms(rows: pd.DataFrame, factors: Sequence[str], controls: Sequence[str]) -> list[Term]:
    """Main effects, controls, then interactions. A factor with one level is left out."""
    every = crossed(*(name for name in factors if rows[name].nunique() > 1))
    return sorted([*every, *controls], key=lambda term: len(parts(term)))


def separable(rows: pd.DataFrame, factors: Sequence[str], controls: Sequence[str]) -> list[str]:
    """The controls that are not collinear with the factors or with the controls before them."""
    patterns = rows[[*factors, *controls]].drop_duplicates()

    def rank_deficit(kept: list[str]) -> int:
        design = Design(patterns, terms(patterns, factors, kept))
        return design.width - Span.of(design.matrix()).rank

    kept: list[str] = []
    empty_cells = rank_deficit([])
    for control in controls:
        levels = patterns[control].nunique()
        if 1 < levels < len(rows) / 2 and rank_deficit([*kept, control]) == empty_cells:
            kept.append(control)
    return kept


class Contrasts:
    """Marginal means weight the controls' levels equally."""

    def __init__(
        self, design: Design, inference: Inference, rows: pd.DataFrame, small: Collection[Cell] = ()
    ) -> None:
        """`small` cells have too few images to be tested."""
        self.design, self.inference, self.small = design, inference, small
        self.cells: list[Cell] = list(rows.groupby(["engine", "query"], observed=True).size().index)
        self.engines = list(dict.fromkeys(engine for engine, _ in self.cells))
        self.baseline = rows["query"].cat.categories[0]

    def method(self, rows: int, anova: dict[str, Tests]) -> Method:
        return Method(rows, self.gaps(), self.interactions(), list(self.pairs()), anova)

    def means(self, gender: str = "") -> list[Contrast]:
        return [self._contrast(cell, self._mean(cell, gender)) for cell in self.cells]

    def gaps(self) -> list[Contrast]:
        """Women minus men, with Tukey's adjustment for all the means of the engine."""
        sizes = {engine: len(self._family(engine)) for engine in self.engines}
        return [self._contrast(cell, self._gap(cell), sizes[cell[0]]) for cell in self.cells]

    def interactions(self) -> list[Contrast]:
        """A query's gap minus the baseline's, unadjusted."""
        return self._against_baseline(self._gap)

    def differences(self) -> list[Contrast]:
        """A query's mean minus the baseline's, unadjusted, in a model without gender."""
        return self._against_baseline(lambda cell: self._mean(cell, ""))

    def pairs(self) -> Iterator[Pair]:
        """Every two means of an engine, with Tukey's adjustment."""
        for engine in self.engines:
            family = self._family(engine)
            if len(family) > len(GENDERS) * MAX_QUERIES_FOR_ALL_PAIRS:
                continue
            for first, second in combinations(family, 2):
                estimate = self.inference.contrast(family[first] - family[second], len(family))
                yield Pair(engine, first, second, estimate)

    def _against_baseline(self, weights: Callable[[Cell], np.ndarray]) -> list[Contrast]:
        return [
            self._contrast(cell, None if base in self.small else weights(cell) - weights(base))
            for cell in self.cells
            if cell != (base := (cell[0], self.baseline)) and base in self.cells
        ]

    def _family(self, engine: str) -> dict[str, np.ndarray]:
        means = {
            f"{gender} {cell[1]}": self._mean(cell, gender)
            for cell in self.cells
            if cell[0] == engine and cell not in self.small
            for gender in GENDERS
        }
        return {name: row for name, row in means.items() if self.inference.span.identifies(row)}

    def _mean(self, cell: Cell, gender: str) -> np.ndarray:
        at = {"engine": cell[0], "query": cell[1]} | ({"gender": gender} if gender else {})
        return self.design.margin(at, balanced=True)

    def _gap(self, cell: Cell) -> np.ndarray:
        return self._mean(cell, FEMALE) - self._mean(cell, MALE)

    def _contrast(self, cell: Cell, weights: np.ndarray | None, means: int = 2) -> Contrast:
        if weights is None or cell in self.small:
            return Contrast(*cell, None)
        return Contrast(*cell, self.inference.contrast(weights, means))
