"""Ordinal regression: the proportional-odds model, as R's clm fits it.

The log odds of an answer above a threshold are the linear predictor minus that threshold. The model
has an intercept, so the first threshold is 0, and a solution is the coefficients followed by the
other thresholds. With two answers this is logistic regression.
"""

import warnings

import numpy as np
from scipy import special
from statsmodels.miscmodels.ordinal_model import OrderedModel
from statsmodels.tools.sm_exceptions import ModelWarning

from analysis.stats.contrasts import Span
from analysis.stats.logit import WorkingModel, slope

SMALLEST_CHANCE = 1e-100


def fit(matrix: np.ndarray, answers: np.ndarray) -> WorkingModel:
    """`answers` are codes from 0, of which each occurs. The first column is the intercept."""
    solution, width = _maximise(matrix, answers), matrix.shape[1]
    odds = log_odds(matrix, solution)
    chance, slopes = np.maximum(chances(odds), SMALLEST_CHANCE), slope(odds)
    # An observation is one row for each answer: that answer's change, over its chance's root.
    changes = steps(odds.shape[1])
    by_threshold = slopes[:, None, :] * changes.T / np.sqrt(chance)[..., None]
    by_column = by_threshold.sum(axis=2)[..., None] * matrix[:, None, :]
    rows = np.concatenate([by_column, -by_threshold[..., 1:]], axis=2).reshape(chance.size, -1)
    given = np.eye(chance.shape[1])[answers]
    information = _derivatives(matrix, answers, odds, slopes)[1]
    information = np.delete(np.delete(information, width, axis=0), width, axis=1)
    return WorkingModel(solution, rows, ((given - chance) / np.sqrt(chance)).ravel(), information)


def log_odds(matrix: np.ndarray, solution: np.ndarray) -> np.ndarray:
    """Of an answer above each threshold, for each row."""
    coefficients, later = np.split(solution, [matrix.shape[1]])
    return np.asarray((matrix @ coefficients)[:, None] - np.append(0, later))


def chances(odds: np.ndarray) -> np.ndarray:
    """Each row's probability of each answer."""
    return -np.diff(special.expit(odds), prepend=1, append=0)


def steps(thresholds: int) -> np.ndarray:
    """Passing a threshold takes from the answer below it, and gives to the one above."""
    return np.diff(np.eye(thresholds + 1), axis=0)


def threshold_weights(width: int, thresholds: int) -> np.ndarray:
    """A solution's weights in each threshold as clm has it, with no intercept."""
    weights = np.hstack([np.zeros((thresholds, width)), np.eye(thresholds)[:, 1:]])
    weights[:, 0] = -1
    return weights


class _Model(OrderedModel):
    """With exact derivatives. The numerical ones cost a likelihood for every two coefficients."""

    def score(self, params: np.ndarray) -> np.ndarray:
        return self._at(params)[0]

    def hessian(self, params: np.ndarray) -> np.ndarray:
        return -self._at(params)[1]

    def _at(self, params: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        width = self.exog.shape[1]
        thresholds = self.transform_threshold_params(params)[1:-1]
        odds = (self.exog @ params[:width])[:, None] - thresholds
        slopes = special.expit(odds) * special.expit(-odds)
        score, information = _derivatives(self.exog, self.endog, odds, slopes)
        # Its parameters are the first threshold, then the logarithms of the gaps.
        chain = np.eye(len(params))
        chain[width:, width:] = np.tri(len(thresholds)) * np.append(1, np.diff(thresholds))
        return score @ chain, chain.T @ information @ chain


def _maximise(matrix: np.ndarray, answers: np.ndarray) -> np.ndarray:
    means = matrix.mean(axis=0)
    centred = matrix - means
    root = Span.of(centred, np.linalg.norm(matrix, axis=0)).root * np.sqrt(len(matrix))
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore", ModelWarning)  # The working model judges convergence.
        model = _Model(answers, centred @ root, distr="logit")
        options = {"min_method": "trust-exact", "gtol": 1e-12, "maxiter": 200}
        params = model.fit(method="minimize", disp=False, skip_hessian=True, **options).params
    coefficients = root @ params[: root.shape[1]]
    first, *later = model.transform_threshold_params(params)[1:-1]
    coefficients[0] -= first + means @ coefficients
    return np.append(coefficients, np.array(later) - first)


def _derivatives(
    matrix: np.ndarray, answers: np.ndarray, odds: np.ndarray, slopes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The score and the observed information, of the coefficients and all the thresholds."""
    chance = np.maximum(chances(odds)[np.arange(len(answers)), answers], SMALLEST_CHANCE)
    first = steps(odds.shape[1]).T[answers] * slopes / chance[:, None]
    second = first * (1 - 2 * special.expit(odds))
    scores = np.hstack([matrix * first.sum(axis=1)[:, None], -first])
    between = -matrix.T @ second
    curvature = np.block(
        [
            [matrix.T * second.sum(axis=1) @ matrix, between],
            [between.T, np.diag(second.sum(axis=0))],
        ]
    )
    return scores.sum(axis=0), scores.T @ scores - curvature
