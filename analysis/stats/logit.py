"""Logistic regression on factors, from rows or from counts, with clusters."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse, special
from statsmodels.genmod.families import Binomial
from statsmodels.genmod.generalized_linear_model import GLM
from statsmodels.tools.sm_exceptions import PerfectSeparationWarning

from analysis.stats.contrasts import Inference, Span
from analysis.stats.regression import checked_design
from analysis.stats.terms import Design, Term, parts

# Log odds beyond this are on their way to infinity: such rows all have one outcome.
SEPARATED = 15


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


def fit(
    rows: pd.DataFrame, outcome: str, weight: str, terms: Sequence[Term], cluster: str | None = None
) -> Logit:
    """Each row stands for `weight` observations. What only infinite odds fit is not identified.

    Clustered errors are scaled by G/(G-1), as in R's sandwich, and have G-1 degrees of freedom.
    """
    factors = list(dict.fromkeys(name for term in terms for name in parts(term)))
    pattern = np.zeros(len(rows), dtype=int)
    if factors:
        pattern = rows.groupby(factors, observed=True).ngroup().to_numpy()
    design = checked_design(rows.iloc[np.unique(pattern, return_index=True)[1]], terms, True)
    y, weights = rows[outcome].to_numpy(float), rows[weight].to_numpy(float)
    hits, totals = np.bincount(pattern, y * weights), np.bincount(pattern, weights)

    matrix = design.matrix()
    solution = _maximise(matrix, hits, totals)
    odds = matrix @ solution
    finite, chance = np.abs(odds) < SEPARATED, special.expit(odds)
    span = Span.of(matrix * np.sqrt(totals * chance * (1 - chance) * finite)[:, None])
    bread = span.root @ span.root.T
    clustered = None
    if cluster and (count := rows[cluster].nunique()) > 1:
        residuals = (y - chance[pattern]) * weights * finite[pattern]
        sums = sparse.csr_array((residuals, (pd.factorize(rows[cluster])[0], pattern)))
        meat = matrix.T @ ((sums.T @ sums) @ matrix) * count / (count - 1)
        clustered = Inference(solution, bread @ meat @ bread, bread, span, count - 1)
    return Logit(design, hits, totals, Inference(solution, bread, bread, span, None), clustered)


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
