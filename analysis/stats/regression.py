"""Least squares with interactions, fixed effects and clusters.

    model = regression.fit(trials, "age", ["female", ("female", "image")],
                           effects=["occupation", "participant"], clusters=["participant"])
    model.estimate("female")               # CR2
    model.estimate("female", "classical")

pyfixest absorbs the effects. Its `feols` is not used: that evaluates a formula, and like R it
drops one of several collinear columns, which silently changes what the others mean. Here every
coefficient that the data do not identify is in `unidentified`, and has no number.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Literal

import numpy as np
import pandas as pd

from analysis.stats import fixed_effects
from analysis.stats.contrasts import Estimate, Inference, ModelFitError, Span
from analysis.stats.sandwich import Sandwich, intersect
from analysis.stats.terms import Design, Term, parts
from foundation.wording import count

Errors = Literal[
    "classical", "robust", "clustered", "clustered_all_dummies", "clustered_no_dummies"
]
"""`clustered` is CR2, and `robust` is HC2. The last two repeat papers' methods: they are scaled by
G/(G-1) × (N-1)/(N-K), on G-1 degrees of freedom. `clustered_all_dummies` counts the fixed effects
in K, as R's lm with sandwich does, and `clustered_no_dummies` does not."""

MAX_COLUMNS = 1000
MAX_CELLS = 100_000_000
ROWS_PER_BLOCK = 50_000
NO_CLUSTERED_ERROR = "there are too few clusters to estimate its standard error"


@dataclass(frozen=True)
class Fit:
    outcome: str
    design: Design
    n: int
    df: int
    """Residual degrees of freedom."""
    sigma: float
    r2: float
    r2_within: float | None
    effects: dict[str, int]
    """The number of levels of each."""
    clusters: dict[str, int]
    dropped: dict[str, int]
    """Rows left out, by reason."""
    unidentified: dict[str, str]
    """Each such coefficient, with a clause that says why."""
    errors: Errors
    """Those to use unless told otherwise."""
    inferences: dict[Errors, Inference]
    triangle: np.ndarray
    """R of the QR decomposition of the matrix with the outcome last."""

    @property
    def names(self) -> list[str]:
        """Such as 'age' and 'gender=male', joined by TIMES. Fixed effects hide the intercept."""
        return self.design.names[bool(self.effects) :]

    def inference(self, errors: Errors | None = None) -> Inference:
        return self.inferences[errors or self.errors]

    def estimate(self, name: str, errors: Errors | None = None) -> Estimate | None:
        """None if it has no valid estimate; `why_not` gives the reason."""
        weights = np.zeros(self.design.width)
        weights[self.design.names.index(name)] = 1
        return self.inference(errors).contrast(weights)

    def why_not(self, name: str) -> str:
        return self.unidentified.get(name, NO_CLUSTERED_ERROR)

    def coefficients(self, errors: Errors | None = None) -> dict[str, Estimate]:
        return {name: estimate for name in self.names if (estimate := self.estimate(name, errors))}

    def submodel(self, indices: list[int]) -> tuple[float, int]:
        """The residual sum of squares and the rank with only these columns."""
        columns, outcome = self.triangle[:, indices], self.triangle[:, -1]
        span = Span.of(columns, self.inference().span.scale[indices])
        return float(np.sum((outcome - columns @ span.solve(columns, outcome)) ** 2)), span.rank


def fit(
    frame: pd.DataFrame,
    outcome: str,
    terms: Sequence[Term],
    *,
    effects: Sequence[str] = (),
    clusters: Sequence[str] = (),
    sum_coded: bool = False,
    robust: bool = False,
) -> Fit:
    """Raises ModelFitError, with a sentence, where the data cannot support the model.

    An interaction is the product alone: `terms.crossed` adds what lies below it. Two or more
    `clusters` give multi-way errors. Without any, `robust` allows for unequal variances.
    """
    needed = [outcome, *(name for term in terms for name in parts(term)), *effects, *clusters]
    frame, dropped = complete_rows(frame, needed)
    design = checked_design(frame, terms, sum_coded)
    matrix = design.matrix(spare=1)
    matrix[:, -1] = frame[outcome].to_numpy(float)
    if np.ptp(matrix[:, -1]) == 0:
        raise ModelFitError(f"Every row has the same {outcome}, so there is nothing to explain.")
    absorbed = {name: pd.factorize(frame[name])[0] for name in effects}
    groups = {name: pd.factorize(frame[name])[0] for name in clusters}
    for name, codes in groups.items():
        if fixed_effects.levels(codes) < 2:
            raise ModelFitError(
                f"Every row has the same {name}, so errors cannot be clustered by it."
            )

    constant, total = np.ptp(matrix, axis=0) == 0, matrix[:, -1].var() * design.n
    # Lengths from before absorbing, or the rounding left of an absorbed column passes for data.
    lengths = np.array([np.linalg.norm(column) for column in matrix.T[:-1]])
    if absorbed:
        fixed_effects.absorb(matrix, list(absorbed.values()))
    triangle = _triangle(matrix)
    span = Span.of(triangle[:, :-1], lengths)
    df = design.n - (span.rank - 1) - fixed_effects.parameters(list(absorbed.values()))
    if df < 1:
        raise ModelFitError(f"The model has as many parameters as its {count(design.n, 'row')}.")
    solution = span.solve(triangle[:, :-1], triangle[:, -1])
    residuals = matrix[:, -1] - matrix[:, :-1] @ solution
    unexplained = float(residuals @ residuals)
    if unexplained < 1e-16 * total:
        raise ModelFitError(
            f"The model predicts {outcome} exactly, so no residual variance is left."
        )

    classical = span.root @ span.root.T * unexplained / df
    inferences: dict[Errors, Inference] = {
        "classical": Inference(solution, classical, classical, span, df)
    }
    ways = list(groups.values())
    chosen: Errors = "clustered" if ways else "robust" if robust else "classical"
    if chosen != "classical":
        spread = Sandwich.of(matrix[:, :-1], span.root, residuals, ways, list(absorbed.values()))
        inferences[chosen] = Inference(solution, spread, classical, span)
    if ways:
        plain, fewest = _plain_sandwich(matrix[:, :-1], residuals, span, ways)
        kinds: dict[Errors, int] = {
            "clustered_all_dummies": df,
            "clustered_no_dummies": design.n - span.rank,
        }
        for errors, left in kinds.items():
            covariance = plain * (design.n - 1) / left
            inferences[errors] = Inference(solution, covariance, classical, span, fewest - 1)
    return Fit(
        outcome=outcome,
        design=design,
        n=design.n,
        df=df,
        sigma=float(np.sqrt(unexplained / df)),
        r2=float(1 - unexplained / total),
        r2_within=float(1 - unexplained / matrix[:, -1].var() / design.n) if absorbed else None,
        effects={name: fixed_effects.levels(codes) for name, codes in absorbed.items()},
        clusters={name: fixed_effects.levels(codes) for name, codes in groups.items()},
        dropped=dropped,
        unidentified=_unidentified(design.names, span, constant, effects),
        errors=chosen,
        inferences=inferences,
        triangle=triangle,
    )


def try_fit(frame: pd.DataFrame, outcome: str, terms: Sequence[Term], **options: Any) -> Fit | None:
    """`fit`, returning None instead of raising."""
    try:
        return fit(frame, outcome, terms, **options)
    except ModelFitError:
        return None


def complete_rows(
    frame: pd.DataFrame, needed: Sequence[str]
) -> tuple[pd.DataFrame, dict[str, int]]:
    """The rows with a value in every column, and how many were dropped for lack of each."""
    columns = list(dict.fromkeys(needed))
    kept, dropped = np.ones(len(frame), dtype=bool), {}
    for name in columns:
        column = frame[name]
        present = column.notna().to_numpy()
        if pd.api.types.is_float_dtype(column):
            present = np.isfinite(column.to_numpy(float, na_value=np.nan))
        if lost := int((kept & ~present).sum()):
            dropped[f"no {name}"] = lost
        kept &= present
    if (left := int(kept.sum())) < 2:
        raise ModelFitError(f"There is too little data for a model: {count(left, 'complete row')}.")
    return (frame[columns] if kept.all() else frame.loc[kept, columns]), dropped


def checked_design(frame: pd.DataFrame, terms: Sequence[Term], sum_coded: bool) -> Design:
    design = Design(frame, terms, sum_coded)
    if design.width > MAX_COLUMNS or design.width * design.n > MAX_CELLS:
        widest = max(design.variables.values(), key=lambda variable: len(variable.coded_levels))
        raise ModelFitError(
            f"The terms need {design.width:,} coefficients, too many for one model: make a column "
            f"with many values, such as {widest.name}, a fixed effect instead."
        )
    return design


def _triangle(matrix: np.ndarray) -> np.ndarray:
    triangle = matrix[:0]
    for start in range(0, len(matrix), ROWS_PER_BLOCK):
        block = np.vstack([triangle, matrix[start : start + ROWS_PER_BLOCK]])
        triangle = np.asarray(np.linalg.qr(block, mode="r"))
    return triangle


def _plain_sandwich(
    matrix: np.ndarray, residuals: np.ndarray, span: Span, groups: list[np.ndarray]
) -> tuple[np.ndarray, int]:
    """Cameron, Gelbach and Miller's multi-way covariance, and the fewest clusters of any way."""
    meat = np.zeros((matrix.shape[1],) * 2)
    for size in range(1, len(groups) + 1):
        for together in map(intersect, combinations(groups, size)):
            sums = np.column_stack([np.bincount(together, x * residuals) for x in matrix.T])
            meat -= (-1) ** size * (sums.T @ sums)
    fewest = min(map(fixed_effects.levels, groups))
    bread = span.root @ span.root.T
    return bread @ meat @ bread * fewest / (fewest - 1), fewest


def _unidentified(
    names: list[str], span: Span, constant: np.ndarray, effects: Sequence[str]
) -> dict[str, str]:
    reasons = {}
    for index, weights in enumerate(np.eye(len(names))):
        if span.identifies(weights) or (effects and index == 0):
            continue
        if index and constant[index]:
            reasons[names[index]] = "it is the same in every row"
            continue
        collinear = [names[other] for other in span.collinear_with(index) if other]
        if index:
            collinear = [name for name in collinear if not constant[names.index(name)]]
        if len(collinear) > 4:
            collinear[3:] = [count(len(collinear) - 3, "other term")]
        if effects:
            collinear.append(f"the effects of {' and '.join(effects)}")
        reasons[names[index]] = f"it cannot be told apart from {', '.join(collinear)}"
    return reasons
