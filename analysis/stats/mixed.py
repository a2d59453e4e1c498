"""Linear mixed models with crossed random intercepts and slopes, by REML.

mixedlm fits them, from a formula of names that are made up here. It has Satterthwaite's degrees of
freedom for single coefficients only, so those of any contrast are computed here, as in lmerTest.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any, NamedTuple

import mixedlm
import numpy as np
import pandas as pd
from mixedlm.estimation import LMMOptimizer
from scipy import sparse
from scipy.sparse import linalg

from analysis.stats import fixed_effects
from analysis.stats.contrasts import Inference, JointTest, ModelFitError, Span, make_joint_test

ZERO = 1e-4
"""A standard deviation under this share of the residual one is zero, as in lme4."""
STEP = 1e-4
MAX_GAIN = 1e-3
"""In deviance: what a further step may still gain in a fit that has converged."""
FLAT = 1e-4
"""A curvature under this share of the largest may be rounding."""
MAX_ATTEMPTS = 5
MAX_CROSSED = 3000
"""Random effects that cross the largest grouping. Time grows with the cube of their number."""
CONTROL = mixedlm.LmerControl(
    optimizer="L-BFGS-B",
    use_analytic_gradient=True,
    ftol=1e-14,
    gtol=1e-6,
    check_conv=False,
    check_singular=False,
    check_nlev_gtreq_5="ignore",
    check_scaleX="ignore",
)


class Grouping(NamedTuple):
    codes: np.ndarray
    columns: Sequence[int]
    """Those of the model's matrix whose coefficients vary: the intercept, and any slopes."""


@dataclass(frozen=True)
class Mixed:
    inference: Inference
    residual_variance: float
    covariances: dict[str, np.ndarray]
    """Of each grouping's random effects."""
    singular: list[str]
    """The groupings with a variance of zero, or with effects that are perfectly correlated."""


@dataclass(frozen=True)
class _Satterthwaite(Inference):
    changes: np.ndarray = field(kw_only=True)
    """Of the covariance, for a standard error in each independent direction of the variances."""

    def joint(self, indices: list[int]) -> JointTest | None:
        """Fai and Cornelius's (1996) F test."""
        chosen, q = np.eye(len(self._solution))[indices], len(indices)
        if not all(map(self.span.identifies, chosen)):
            return None
        variances, directions = np.linalg.eigh(chosen @ self._classical @ chosen.T)
        contrasts = directions.T @ chosen
        df = np.array(list(map(self._df, contrasts)))
        mean = (df / (df - 2)).sum() if df.min() > 2 else None
        wald = float(((contrasts @ self._solution) ** 2 / variances).sum())
        return make_joint_test(wald, q, float(2 * mean / (mean - q)) if mean else 2.0)

    def _spread(self, contrasts: np.ndarray) -> tuple[np.ndarray, float | None]:
        return contrasts.T @ self._classical @ contrasts, min(map(self._df, contrasts.T))

    def _df(self, weights: np.ndarray) -> float:
        noise = ((self.changes @ weights @ weights) ** 2).sum()
        return float(2 * (weights @ self._classical @ weights) ** 2 / noise)


def fit(matrix: np.ndarray, outcome: np.ndarray, groupings: Mapping[str, Grouping]) -> Mixed:
    """Raises ModelFitError where a variance is not identified, or the fit does not converge."""
    n, span = len(matrix), Span.of(matrix)
    _check_identified(matrix @ span.root, groupings)
    _check_size(list(groupings.values()))
    # The optimiser sees orthonormal columns and residuals, whatever the units of the data.
    root, start = span.root * np.sqrt(n), span.solve(matrix, outcome)
    blocks = {name: matrix[:, one.columns] for name, one in groupings.items()}
    roots = {name: Span.of(block).root * np.sqrt(n) for name, block in blocks.items()}
    table = {"y": outcome - matrix @ start}
    formula = f"y ~ {_add_columns(table, 'x', matrix @ root)}"
    for number, (name, grouping) in enumerate(groupings.items()):
        table[f"g{number}"] = grouping.codes
        formula += (
            f" + ({_add_columns(table, f'z{number}_', blocks[name] @ roots[name])}|g{number})"
        )
    model, directions = _optimise(formula, pd.DataFrame(table))

    covariance = root @ model.vcov() @ root.T
    changes = root @ _changes(model, directions) @ root.T
    solution = start + root @ model.beta
    inference = _Satterthwaite(solution, covariance, covariance, span, changes=changes)
    covariances, singular, fitted = {}, [], model.VarCorr().groups
    for number, (name, block) in enumerate(blocks.items()):
        own, least = fitted[f"g{number}"].cov, (ZERO * model.sigma) ** 2
        in_units = roots[name] @ own @ roots[name].T
        varies = in_units.diagonal() * (block**2).mean(axis=0) > least
        covariances[name] = np.where(np.outer(varies, varies), in_units, 0)
        if np.linalg.eigvalsh(own)[0] < least:
            singular.append(name)
    return Mixed(inference, float(model.sigma**2), covariances, singular)


def rank_within(columns: np.ndarray, codes: np.ndarray) -> int:
    """The sum of the ranks of each group's rows of these columns."""
    basis, members = columns @ Span.of(columns).root, fixed_effects.dummies(codes).T
    products = np.stack([members @ (basis * column[:, None]) for column in basis.T], axis=2)
    sizes = np.linalg.eigvalsh(products)
    return int((sizes > 1e-10 * sizes[:, -1:]).sum())


def _check_identified(basis: np.ndarray, groupings: Mapping[str, Grouping]) -> None:
    for name, (codes, _) in groupings.items():
        sizes = np.bincount(codes)
        explained = ((fixed_effects.dummies(codes).T @ basis) ** 2).sum(axis=1) / sizes
        if len(sizes) == 1:
            raise ModelFitError(f"Every row has the same {name}, so it cannot be a random effect.")
        if sizes.max() == 1:
            raise ModelFitError(f"Each {name} has only one row, so it cannot be a random effect.")
        if explained.min() > 1 - 1e-8:
            raise ModelFitError(f"The terms fit every {name}, so it cannot be a random effect.")
    for (first, (one, _)), (second, (other, _)) in combinations(groupings.items(), 2):
        if fixed_effects.is_nested(one, other) and fixed_effects.is_nested(other, one):
            raise ModelFitError(
                f"{first} and {second} group the rows alike, so only one can be a random effect."
            )


def _check_size(groupings: list[Grouping]) -> None:
    largest = max((one.codes for one in groupings), key=fixed_effects.levels)
    crossed = [one for one in groupings if not fixed_effects.is_nested(largest, one.codes)]
    size = sum(fixed_effects.levels(one.codes) * len(one.columns) for one in crossed)
    if size > MAX_CROSSED:
        raise ModelFitError(
            f"The mixed model is too large: it has {size:,} random effects that cross those of "
            f"its largest column, and the most is {MAX_CROSSED:,}."
        )


def _add_columns(table: dict[str, np.ndarray], prefix: str, block: np.ndarray) -> str:
    """Returns their part of the formula."""
    columns = {f"{prefix}{number}": column for number, column in enumerate(block.T)}
    table.update(columns)
    return " + ".join(["0", *columns])


def _optimise(formula: str, table: pd.DataFrame) -> tuple[Any, np.ndarray]:
    """The model, and rows that each move its variance parameters by one standard error.

    An optimiser may report success at a saddle, or failure at the optimum, so neither is trusted.
    """
    start = None
    for attempt in range(MAX_ATTEMPTS):
        try:
            model = mixedlm.lmer(formula, table, control=CONTROL, start=start)
        except (RuntimeError, np.linalg.LinAlgError):
            break
        gradient, hessian = _differentiate(LMMOptimizer(model.matrices).objective, model.theta)
        sizes, axes = np.linalg.eigh(hessian)
        is_curved = sizes > 1e-8 * max(sizes[-1], 1)
        directions = (axes[:, is_curved] * np.sqrt(2 / sizes[is_curved])).T
        gain = ((directions @ gradient) ** 2).sum() / 4
        if gain < MAX_GAIN and sizes[0] > -FLAT * sizes[-1] and is_curved.any():
            return model, directions
        # It stalls where a variance is zero, so start again from a little inside that boundary.
        inside = (f @ f.T + 0.1**attempt / 100 * np.eye(len(f)) for f in _factors(model))
        start = np.concatenate([np.linalg.cholesky(c)[np.tril_indices(len(c))] for c in inside])
    raise ModelFitError("The mixed model did not converge, so it has no estimates.")


def _factors(model: Any) -> Iterator[np.ndarray]:
    """Each grouping's block of Λ, whose lower triangles are the variance parameters."""
    theta = model.theta
    for grouping in model.matrices.random_structures:
        factor = np.zeros((grouping.n_terms,) * 2)
        lower = np.tril_indices(len(factor))
        factor[lower], theta = np.split(theta, [len(lower[0])])
        yield factor


def _differentiate(
    function: Callable[[np.ndarray], float], at: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The gradient and the Hessian, by central differences."""
    step = STEP * max(np.abs(at).max(), 1)
    moves, middle = step * np.eye(len(at)), function(at)
    up, down = (np.array([function(at + sign * move) for move in moves]) for sign in (1, -1))
    bends = np.diag(up + down - 2 * middle)
    for i, j in combinations(range(len(at)), 2):
        both = function(at + moves[i] + moves[j]) + function(at - moves[i] - moves[j]) - 2 * middle
        bends[i, j] = bends[j, i] = (both - bends[i, i] - bends[j, j]) / 2
    return (up - down) / (2 * step), bends / step**2


def _changes(model: Any, directions: np.ndarray) -> np.ndarray:
    """The covariance's derivative along each direction, and then along the residual variance.

    In lme4's terms, the rows' covariance is the residual variance times V = ZΛΛ'Z' + I.
    """
    x, z, covariance = model.matrices.X, model.matrices.Z, model.vcov()
    both, left = np.column_stack([x, model.matrices.y - x @ model.beta]), len(x) - x.shape[1]
    scaled = z @ model.getME("Lambda")
    system = sparse.csc_array(scaled.T @ scaled + sparse.eye_array(z.shape[1]))
    solved = linalg.splu(system, "MMD_AT_PLUS_A", diag_pivot_thresh=0).solve(scaled.T @ both)
    sums = z.T @ (both - scaled @ solved)
    slopes: list[np.ndarray] = []
    for grouping, factor in zip(model.matrices.random_structures, _factors(model), strict=True):
        own, sums = np.split(sums, [grouping.n_levels * len(factor)])
        own = own.reshape(grouping.n_levels, len(factor), -1)
        for row, column in zip(*np.tril_indices(len(factor)), strict=True):
            half = own[:, row].T @ (factor[:, column] @ own)
            change = (half + half.T) / model.sigma**2
            slopes.append(
                covariance @ change[:-1, :-1] @ covariance - covariance * change[-1, -1] / left
            )
    return np.array([*np.tensordot(directions, slopes, 1), covariance * np.sqrt(2 / left)])
