"""Estimates and tests of weighted sums of a model's coefficients, where they are identified."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import special, stats

from analysis.results import TooLittleDataError
from analysis.stats import tukey

# A direction with less than this share of a column's length counts as empty, as in R's lm.
TOLERANCE = 1e-7
ALPHA = 0.05
"""The significance level."""
MIN_SAMPLED = 5
"""Fewer stimuli, categories or coders than this are the design, and not a sample."""

Spread = tuple[np.ndarray, float]
"""Some contrasts' covariance, and its degrees of freedom."""


class ModelFitError(TooLittleDataError):
    """The data cannot support the model. The message is one sentence for the user."""


@dataclass(frozen=True)
class Estimate:
    estimate: float
    se: float
    t: float
    df: float | None
    """None for normal tails."""
    p: float
    interval: tuple[float, float]

    @property
    def margin(self) -> float:
        return self.interval[1] - self.estimate

    def within(self, least: float, most: float) -> "Estimate":
        """With its interval cut to the parameter's range."""
        low, high = self.interval
        return replace(self, interval=(max(low, least), min(high, most)))


@dataclass(frozen=True)
class BothMethods:
    n: int = 0
    as_published: Estimate | None = None
    recommended: Estimate | None = None


@dataclass(frozen=True)
class JointTest:
    statistic: float
    """F, or chi-square where `df_error` is None."""
    df: int
    df_error: float | None
    p: float


def make_joint_test(chi_square: float, df: int, df_error: float | None) -> JointTest:
    if df_error is None:
        return JointTest(chi_square, df, None, float(stats.chi2.sf(chi_square, df)))
    f = chi_square / df
    return JointTest(f, df, df_error, float(stats.f.sf(f, df, df_error)))


def make_estimate(value: float, se: float, df: float | None, means: int = 2) -> Estimate:
    """With Tukey's adjustment if it is one of the differences among more than two `means`."""
    t, freedom = value / se, np.inf if df is None else df
    if means > 2:
        p, critical = tukey.tail(t, means, freedom), tukey.critical_value(means, freedom, ALPHA)
        # The integral is good to about 1e-11; beyond that the Bonferroni bound is as good as exact.
        bound = means * (means - 1) * float(special.stdtr(freedom, -abs(t)))
        p = bound if bound < 1e-10 else p
    else:
        # As stats.t, without its checks, which cost more than the rest of a contrast.
        p = 2 * float(special.stdtr(freedom, -abs(t)))
        critical = float(special.stdtrit(freedom, 0.975))
    bounds = (float(value - critical * se), float(value + critical * se))
    return Estimate(float(value), float(se), float(t), df, p, bounds)


@dataclass(frozen=True)
class Span:
    """What a model's matrix can and cannot tell apart."""

    scale: np.ndarray
    null_space: np.ndarray
    """Rows are the changes to the scaled coefficients that leave every prediction as it is."""
    root: np.ndarray
    """root @ root.T is a generalised inverse of X'X."""

    @classmethod
    def of(cls, matrix: np.ndarray, scale: np.ndarray | None = None) -> "Span":
        """From X, or from anything with the same X'X."""
        scale = np.linalg.norm(matrix, axis=0) if scale is None else scale
        scale = np.where(scale > 0, scale, 1)
        _, sizes, directions = np.linalg.svd(np.linalg.qr(matrix / scale, mode="r"))
        rank = int((sizes > TOLERANCE).sum())
        return cls(scale, directions[rank:], (directions[:rank] / scale).T / sizes[:rank])

    @property
    def rank(self) -> int:
        return self.root.shape[1]

    def solve(self, matrix: np.ndarray, outcome: np.ndarray) -> np.ndarray:
        """One of the least-squares solutions."""
        return self.root @ np.linalg.lstsq(matrix @ self.root, outcome)[0]

    def identifies(self, weights: np.ndarray) -> bool:
        scaled = weights / self.scale
        size = np.linalg.norm(scaled)
        return bool(size > 0 and np.linalg.norm(self.null_space @ scaled) < 10 * TOLERANCE * size)

    def collinear_with(self, index: int) -> list[int]:
        shared = np.abs(self.null_space.T @ self.null_space[:, index]) > 10 * TOLERANCE
        return [int(other) for other in np.flatnonzero(shared) if other != index]


@dataclass(frozen=True)
class Inference:
    """A solution with one kind of error. Only its contrasts mean anything, so it stays private."""

    _solution: np.ndarray
    _covariance: np.ndarray | Callable[[np.ndarray], Spread]
    """A matrix, or a function of the contrasts if each has its own degrees of freedom."""
    _classical: np.ndarray
    span: Span
    df: float | None = None
    """Of every contrast, if the covariance is a matrix."""

    def value(self, weights: np.ndarray) -> float | None:
        return float(weights @ self._solution) if self.span.identifies(weights) else None

    def contrast(self, weights: np.ndarray, means: int = 2) -> Estimate | None:
        """None if it is not identified, or if the clusters cannot measure its error."""
        if (value := self.value(weights)) is None:
            return None
        covariance, df = self._spread(weights[:, None])
        if df == 0 or covariance.item() <= 1e-10 * (weights @ self._classical @ weights):
            return None
        return make_estimate(value, np.sqrt(covariance.item()), df, means)

    def joint(self, indices: list[int]) -> JointTest | None:
        """Wald's test that these coefficients are all zero. None unless each is identified."""
        chosen, q = np.eye(len(self._solution))[indices], len(indices)
        if not all(self.span.identifies(row) for row in chosen):
            return None
        scaled = chosen.T / np.sqrt(np.diag(self._classical)[indices])
        block, df = self._spread(scaled)
        if np.linalg.eigvalsh(block)[0] < 1e-10:
            return None
        values = self._solution @ scaled
        wald = float(values @ np.linalg.solve(block, values))
        if df is None or not callable(self._covariance):
            return make_joint_test(wald, q, df)
        # Hotelling's T², since the covariance is itself noisy: Tipton and Pustejovsky (2015).
        return make_joint_test(wald * (df - q + 1) / df, q, df - q + 1) if df > q - 1 else None

    def _spread(self, contrasts: np.ndarray) -> tuple[np.ndarray, float | None]:
        if callable(self._covariance):
            return self._covariance(contrasts)
        return contrasts.T @ self._covariance @ contrasts, self.df
