"""Logistic regression, from rows or from counts, with clusters."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse, special
from statsmodels.genmod.families import Binomial
from statsmodels.genmod.generalized_linear_model import GLM
from statsmodels.tools.sm_exceptions import PerfectSeparationWarning

from analysis.stats.contrasts import Inference, Span
from analysis.stats.regression import checked_design
from analysis.stats.sandwich import Sandwich
from analysis.stats.terms import Design, Term, parts

# Log odds beyond this are on their way to infinity: such rows all have one outcome.
SEPARATED = 15
MAX_STEP = 1e-3
"""In standard errors: how far from the maximum a fit that has converged may be."""
MAX_CR2_WORK = 2e10
"""Rows times columns cubed, which is what CR2 costs for as many contrasts as columns."""


@dataclass(frozen=True)
class WorkingModel:
    """The least squares that a likelihood resembles at its maximum, with errors of variance 1.

    Rows with infinite odds have no weight, so what only they measure is not identified.
    """

    solution: np.ndarray
    matrix: np.ndarray
    """Each observation has the same number of consecutive rows."""
    residuals: np.ndarray
    information: np.ndarray | None = None
    """The observed information, where it is not matrix.T @ matrix."""

    @cached_property
    def span(self) -> Span:
        return Span.of(self.matrix)

    @property
    def has_converged(self) -> bool:
        return bool(np.linalg.norm(self.residuals @ self.matrix @ self.span.root) < MAX_STEP)

    @cached_property
    def covariance(self) -> np.ndarray:
        root = self.span.root
        if self.information is None:
            return np.asarray(root @ root.T)
        return np.asarray(root @ np.linalg.solve(root.T @ self.information @ root, root.T))

    def classical(self) -> Inference:
        return Inference(self.solution, self.covariance, self.covariance, self.span)

    def clustered(self, clusters: Sequence[np.ndarray]) -> Inference:
        """CR2. Each way of clustering has a code for each observation."""
        ways = [codes.repeat(len(self.matrix) // len(codes)) for codes in clusters]
        spread = Sandwich.of(self.matrix, self.span.root, self.residuals, ways)
        return Inference(self.solution, spread, self.covariance, self.span)


@dataclass(frozen=True)
class Logit:
    design: Design
    """Over the distinct combinations of the factors, sum-coded."""
    hits: np.ndarray
    totals: np.ndarray
    classical: Inference
    clustered: Inference | None

    def submodel(self, indices: list[int]) -> tuple[float, int]:
        """The deviance, as of one row per observation, and the rank with only these columns."""
        matrix = self.design.matrix()[:, indices]
        odds = matrix @ _maximise(matrix, self.hits, self.totals)
        likelihood = self.hits @ special.log_expit(odds)
        likelihood += (self.totals - self.hits) @ special.log_expit(-odds)
        return float(-2 * likelihood), Span.of(matrix).rank


def fit_matrix(matrix: np.ndarray, hits: np.ndarray, totals: np.ndarray) -> WorkingModel:
    return _linearise(matrix, hits, totals, _maximise(matrix, hits, totals))


def fit(
    rows: pd.DataFrame, outcome: str, weight: str, terms: Sequence[Term], cluster: str | None = None
) -> Logit:
    """On factors. Each row stands for `weight` observations."""
    factors = list(dict.fromkeys(name for term in terms for name in parts(term)))
    pattern = np.zeros(len(rows), dtype=int)
    if factors:
        pattern = rows.groupby(factors, observed=True).ngroup().to_numpy()
    design = checked_design(rows.iloc[np.unique(pattern, return_index=True)[1]], terms, True)
    y, weights = rows[outcome].to_numpy(float), rows[weight].to_numpy(float)
    hits, totals = np.bincount(pattern, y * weights), np.bincount(pattern, weights)

    matrix = design.matrix()
    model, clustered = fit_matrix(matrix, hits, totals), None
    if cluster and model.span.rank and (count := rows[cluster].nunique()) > 1:
        codes, solution = pd.factorize(rows[cluster])[0], model.solution
        if len(rows) * design.width**3 <= MAX_CR2_WORK:
            by_row = _linearise(matrix[pattern], y * weights, weights, solution)
            clustered = by_row.clustered([codes])
        else:  # The plain sandwich, scaled by G/(G-1), needs no matrix of all the rows.
            odds, bread = (matrix @ solution)[pattern], model.covariance
            residuals = (y - special.expit(odds)) * weights * (slope(odds) > 0)
            sums = sparse.csr_array((residuals, (codes, pattern)))
            meat = matrix.T @ ((sums.T @ sums) @ matrix) * count / (count - 1)
            clustered = Inference(solution, bread @ meat @ bread, bread, model.span, count - 1)
    return Logit(design, hits, totals, model.classical(), clustered)


def slope(odds: np.ndarray) -> np.ndarray:
    """Of the probability on the log odds. It is 0 where those are as good as infinite."""
    return np.asarray(special.expit(odds) * special.expit(-odds) * (np.abs(odds) < SEPARATED))


def _linearise(
    matrix: np.ndarray, hits: np.ndarray, totals: np.ndarray, solution: np.ndarray
) -> WorkingModel:
    odds = matrix @ solution
    spread = np.sqrt(totals * slope(odds))
    residuals = (hits - totals * special.expit(odds)) / np.where(spread > 0, spread, np.inf)
    return WorkingModel(solution, matrix * spread[:, None], residuals)


def _maximise(matrix: np.ndarray, hits: np.ndarray, totals: np.ndarray) -> np.ndarray:
    root = Span.of(matrix).root  # Leaves out redundant directions, such as an empty cell's.
    basis = matrix @ root
    weights = np.concatenate([hits, totals - hits])
    outcomes, seen = np.repeat([1.0, 0.0], len(hits)), weights > 0
    model = GLM(
        outcomes[seen], np.vstack([basis, basis])[seen], Binomial(), freq_weights=weights[seen]
    )
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore", PerfectSeparationWarning)
        return root @ model.fit(maxiter=60, atol=1e-10, rtol=1e-14).params
