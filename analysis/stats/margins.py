"""Marginal means: what a model predicts, on average, as one term's columns are varied."""

from itertools import product
from typing import Any, NamedTuple

import numpy as np

from analysis.stats.regression import Fit
from analysis.stats.terms import Variable

POINTS_ON_A_LINE = 21
FEW_VALUES = 7


class Margin(NamedTuple):
    at: dict[str, Any]
    mean: float
    se: float | None
    interval: tuple[float, float] | None


def grids(model: Fit, term: tuple[str, ...]) -> dict[str, list[Any]]:
    """The values to try. The first column is the one to plot along: a number, if there is one."""
    variables = [model.design.variables[name] for name in term]
    variables.sort(
        key=lambda variable: -(np.inf if _is_continuous(variable) else len(_grid(variable, False)))
    )
    return {
        variable.name: _grid(variable, fine=not index) for index, variable in enumerate(variables)
    }


def marginal_means(model: Fit, grid: dict[str, list[Any]], balanced: bool) -> list[Margin]:
    """Leaves out those that are not identified."""
    inference, margins = model.inference(), []
    for values in product(*grid.values()):
        at = dict(zip(grid, values, strict=True))
        weights = model.design.margin(at, balanced)
        if estimate := inference.contrast(weights):
            margins.append(Margin(at, estimate.estimate, estimate.se, estimate.interval))
        elif (mean := inference.value(weights)) is not None:
            margins.append(Margin(at, mean, None, None))
    return margins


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
