"""From columns and their products to a model's matrix. No formula is ever parsed or evaluated."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product
from math import prod
from typing import Any

import numpy as np
import pandas as pd

Term = str | tuple[str, ...]
"""A column, or several whose product is an interaction."""

INTERCEPT = "Intercept"
TIMES = " × "


def parts(term: Term) -> tuple[str, ...]:
    return (term,) if isinstance(term, str) else term


def label(term: Term) -> str:
    return TIMES.join(parts(term))


def crossed(*columns: str) -> list[Term]:
    """The columns and all their interactions, lowest order first."""
    sizes = range(1, len(columns) + 1)
    return [group for size in sizes for group in combinations(columns, size)]


@dataclass(frozen=True)
class Variable:
    name: str
    values: np.ndarray
    """Numbers, or for a factor each row's index in `levels`."""
    levels: list[Any] | None = None
    sum_coded: bool = False

    @classmethod
    def of(cls, name: str, column: pd.Series, sum_coded: bool) -> "Variable":
        if pd.api.types.is_numeric_dtype(column):
            return cls(name, column.to_numpy(float))
        codes, levels = pd.factorize(column, sort=True)
        return cls(name, codes, list(levels), sum_coded)

    @property
    def coded_levels(self) -> Sequence[int | None]:
        """The levels that get a column. A lone level keeps one, to be named as not identified."""
        if self.levels is None:
            return [None]
        if len(self.levels) == 1:
            return [0]
        return range(len(self.levels) - 1) if self.sum_coded else range(1, len(self.levels))

    @cached_property
    def is_indicator(self) -> bool:
        """Whether it is a number that is only ever 0 or 1."""
        return self.levels is None and bool(np.isin(self.values, (0, 1)).all())

    def coded(self, level: int | None, values: np.ndarray) -> np.ndarray:
        if self.levels is None:
            return values
        if len(self.levels) == 1:
            return np.zeros(len(values))
        column = (values == level).astype(float)
        return column - (values == len(self.levels) - 1) if self.sum_coded else column

    def heading(self, level: int | None) -> str:
        return (
            self.name if level is None or not self.levels else f"{self.name}={self.levels[level]}"
        )

    def held_at(self, value: Any) -> np.ndarray:
        return np.array([value if self.levels is None else self.levels.index(value)])

    def balanced(self) -> np.ndarray:
        return self.values if self.levels is None else np.arange(len(self.levels))


class Design:
    """An intercept, then each term's columns. Numbers and booleans enter as they are.

    Anything else is a factor, whose baseline is its first category (or first value in sorted
    order). With `sum_coded` its effects sum to zero instead, as a type III test needs.
    """

    def __init__(self, frame: pd.DataFrame, terms: Sequence[Term], sum_coded: bool = False) -> None:
        self.n = len(frame)
        self.terms = list({frozenset(parts(term)): parts(term) for term in terms}.values())
        used = dict.fromkeys(name for term in self.terms for name in term)
        self.variables = {name: Variable.of(name, frame[name], sum_coded) for name in used}
        self._means: dict[object, float] = {}

    @cached_property
    def width(self) -> int:
        return 1 + sum(prod(len(self.variables[v].coded_levels) for v in t) for t in self.terms)

    @cached_property
    def names(self) -> list[str]:
        return [
            TIMES.join(self.variables[name].heading(level) for name, level in column.items())
            or INTERCEPT
            for column in self.columns
        ]

    def indices(self, *terms: Term) -> list[int]:
        """The matrix's columns that belong to these terms. The intercept's term is ()."""
        wanted = [set(parts(term)) for term in terms]
        return [index for index, column in enumerate(self.columns) if set(column) in wanted]

    def matrix(self, spare: int = 0) -> np.ndarray:
        """With `spare` more columns at the end, for the caller to fill."""
        matrix = np.ones((self.n, self.width + spare), order="F")
        for index, column in enumerate(self.columns):
            for name, level in column.items():
                variable = self.variables[name]
                matrix[:, index] *= variable.coded(level, variable.values)
        return matrix

    def matrix_with(self, matrix: np.ndarray, changed: Mapping[str, np.ndarray]) -> np.ndarray:
        """A copy of its `matrix`, as it would be if some variables had these values."""
        matrix = matrix.copy(order="F")
        for index, column in enumerate(self.columns):
            if column.keys() & changed.keys():
                matrix[:, index] = 1
                for name, level in column.items():
                    variable = self.variables[name]
                    matrix[:, index] *= variable.coded(level, changed.get(name, variable.values))
        return matrix

    def margin(self, at: Mapping[str, Any], balanced: bool = False) -> np.ndarray:
        """The coefficients' weights in the mean prediction with some columns held `at` values.

        The others stay as observed, or if `balanced` a factor's levels are weighted equally and a
        number is at its mean, as in R's emmeans.
        """
        held = {
            (name, level): float(variable.coded(level, variable.held_at(at[name]))[0])
            for name, variable in self.variables.items()
            if name in at
            for level in variable.coded_levels
        }
        return np.array(
            [
                prod(held[part] for part in column.items() if part in held)
                * self._mean(tuple(part for part in column.items() if part not in held), balanced)
                for column in self.columns
            ]
        )

    def _mean(self, free: tuple[tuple[str, int | None], ...], balanced: bool) -> float:
        if (free, balanced) not in self._means:
            factors = []
            for name, level in free:
                variable = self.variables[name]
                coded = variable.coded(level, variable.balanced() if balanced else variable.values)
                factors.append(coded.mean() if balanced else coded)
            self._means[free, balanced] = float(np.mean(prod(factors)))
        return self._means[free, balanced]

    @cached_property
    def columns(self) -> list[dict[str, int | None]]:
        """For each column of the matrix, its variables, each with its level if a factor."""
        return [
            dict(zip(term, levels, strict=True))
            for term in [(), *self.terms]
            for levels in product(*(self.variables[name].coded_levels for name in term))
        ]
