"""Marginal means and effects: what a model predicts, on average, as a term's columns are varied."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from analysis.stats import logit, ordinal
from analysis.stats.contrasts import Estimate, Inference, make_estimate
from analysis.stats.terms import Design, Variable

POINTS_ON_A_LINE = 21
FEW_VALUES = 7
STEP = 1e-3
"""In standard deviations of a number, for the slope of a probability on it."""
UNBOUNDED = (-np.inf, np.inf)


class Margin(NamedTuple):
    at: dict[str, Any]
    mean: float
    se: float | None
    interval: tuple[float, float] | None


@dataclass(frozen=True)
class Means:
    """The predictions of a linear model."""

    design: Design
    inference: Inference
    balanced: bool = False
    level: Estimate | None = None
    """The mean of the fixed effects, whose error `inference` leaves out."""
    bounds: tuple[float, float] = UNBOUNDED
    """Of an outcome with two values."""

    def margins(self, at: dict[str, Any]) -> list[Margin]:
        """None at all if the mean is not identified, or is out of bounds."""
        weights, (low, high) = self.design.margin(at, self.balanced), self.bounds
        mean = self.inference.value(weights)
        if mean is None or not low <= round(mean, 9) <= high:
            return []
        mean = min(max(mean, low), high)
        if (estimate := self._estimate(mean, weights)) is None:
            return [Margin(at, mean, None, None)]
        return [Margin(at, mean, estimate.se, bounded(estimate, low, high).interval)]

    def _estimate(self, mean: float, weights: np.ndarray) -> Estimate | None:
        if self.level is None:
            return self.inference.contrast(weights)
        deviation = weights - self.design.margin({})
        if not deviation.any():
            return make_estimate(mean, self.level.se, self.level.df)
        if (own := self.inference.contrast(deviation)) is None:
            return None
        variance = own.se**2 + self.level.se**2
        noise = sum(part.se**4 / (part.df or 1) for part in (own, self.level))
        return make_estimate(mean, variance**0.5, variance**2 / noise)


@dataclass(frozen=True)
class Probabilities:
    """The predictions of a logistic or ordinal model, with errors by the delta method."""

    design: Design
    matrix: np.ndarray
    solution: np.ndarray
    inference: Inference
    answers: Mapping[int, dict[str, Any]]
    """Those to report, by their codes, each with what it adds to a margin's `at`."""
    has_level: bool = True
    """False with fixed effects, whose own error is not measured."""

    def margins(self, at: dict[str, Any]) -> list[Margin]:
        """Their intervals are found in log odds, and so stay between 0 and 1."""
        held = {name: self.design.variables[name].held_at(value) for name, value in at.items()}
        (means, gradients), found = self._average(held), []
        for answer, label in self.answers.items():
            mean, gradient = float(means[answer]), gradients[answer]
            if self.inference.value(gradient) is None:
                continue
            estimate = self.inference.contrast(gradient) if self.has_level else None
            if estimate is None or not 0 < mean < 1:
                found.append(Margin(at | label, mean, None, None))
                continue
            reach = estimate.margin / (mean * (1 - mean))
            low, high = special.expit(special.logit(mean) + np.array([-reach, reach])).tolist()
            found.append(Margin(at | label, mean, estimate.se, (low, high)))
        return found

    def effects(self, index: int) -> list[Estimate | None]:
        """A coefficient's average marginal effect on each answer's probability.

        An interaction's is the difference between such effects.
        """
        column = self.design.columns[index]
        ends = [list(_ends(self.design.variables[name], level)) for name, level in column.items()]
        changes: np.ndarray = np.zeros(1)
        gradients: np.ndarray = np.zeros(1)
        for corner in product(*ends):
            values, weights = zip(*corner, strict=True)
            means, slopes = self._average(dict(zip(column, values, strict=True)))
            changes, gradients = changes + prod(weights) * means, gradients + prod(weights) * slopes
        limit, found = largest_effect(self.design, index), []
        for answer in self.answers:
            linear = self.inference.contrast(gradients[answer])
            effect = linear and make_estimate(changes[answer], linear.se, linear.df)
            found.append(effect and bounded(effect, -limit, limit))
        return found

    def _average(self, changed: Mapping[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """Each answer's mean probability, and its gradient on the solution."""
        matrix = self.design.matrix_with(self.matrix, changed)
        odds = ordinal.log_odds(matrix, self.solution)
        slopes = logit.slope(odds) / len(matrix)
        gradients = np.hstack([slopes.T @ matrix, -np.diag(slopes.sum(axis=0))[:, 1:]])
        return ordinal.chances(odds).mean(axis=0), ordinal.steps(len(gradients)).T @ gradients


def grids(design: Design, term: Sequence[str]) -> dict[str, list[Any]]:
    """The values to try. The first column is the one to plot along: a number, if there is one."""
    variables = [design.variables[name] for name in term]
    variables.sort(
        key=lambda variable: -(np.inf if _is_continuous(variable) else len(_grid(variable, False)))
    )
    return {
        variable.name: _grid(variable, fine=not index) for index, variable in enumerate(variables)
    }


def over_grid(predictions: Means | Probabilities, grid: dict[str, list[Any]]) -> list[Margin]:
    points = (dict(zip(grid, values, strict=True)) for values in product(*grid.values()))
    return [margin for at in points for margin in predictions.margins(at)]


def largest_effect(design: Design, index: int) -> float:
    """That a coefficient can have on a share. A slope has no limit."""
    variables = [design.variables[name] for name in design.columns[index]]
    are_groups = all(variable.levels or variable.is_indicator for variable in variables)
    return 2.0 ** (len(variables) - 1) if are_groups else np.inf


def bounded(estimate: Estimate, low: float, high: float) -> Estimate:
    """With its interval cut to this range, unless it is itself outside it."""
    if not low <= round(estimate.estimate, 9) <= high:
        return estimate
    return estimate.within(low, high)


def _ends(variable: Variable, level: int | None) -> Iterator[tuple[np.ndarray, float]]:
    """The values whose predictions are subtracted, each with its weight."""
    if variable.levels or variable.is_indicator:
        yield np.array([1 if level is None else level]), 1.0
        yield np.array([0]), -1.0
    else:
        step = STEP * float(variable.values.std())
        yield variable.values + step / 2, 1 / step
        yield variable.values - step / 2, -1 / step


def _is_continuous(variable: Variable) -> bool:
    return variable.levels is None and len(np.unique(variable.values)) > FEW_VALUES


def _grid(variable: Variable, fine: bool) -> list[Any]:
    if variable.levels is not None:
        return variable.levels
    if not _is_continuous(variable):
        return np.unique(variable.values).tolist()
    if fine:
        return np.linspace(variable.values.min(), variable.values.max(), POINTS_ON_A_LINE).tolist()
    return np.unique(np.quantile(variable.values, [0.1, 0.5, 0.9], method="nearest")).tolist()
