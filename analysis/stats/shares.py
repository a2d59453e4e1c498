"""Shares: exact tests, intervals, sample size and power, and shares against a benchmark."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import optimize, special, stats
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from analysis.stats.contrasts import ALPHA, Estimate, Inference, Span
from analysis.stats.means import has_variation
from analysis.stats.sandwich import Sandwich

SMALLEST_P = 1e-100


def exact_p(hits: int, n: int, expected: float) -> float:
    """Two-sided. An outcome exactly as likely as the one seen counts as extreme."""
    return float(stats.binomtest(hits, n, expected).pvalue)


def exact_interval(hits: int, n: int) -> tuple[float, float]:
    """Clopper and Pearson's 95% interval."""
    low, high = proportion_confint(hits, n, method="beta")
    return float(low), float(high)


def wilson_interval(hits: int, n: int, *, corrected: bool = False) -> tuple[float, float]:
    """The 95% interval, with or without the continuity correction."""
    low, high = stats.binomtest(hits, n).proportion_ci(method="wilsoncc" if corrected else "wilson")
    return float(low), float(high)


def difference(hits: Sequence[int], totals: Sequence[int]) -> tuple[float, tuple[float, float]]:
    """The first share minus the second, with Newcombe's 95% interval from the two of Wilson."""
    low, high = confint_proportions_2indep(hits[0], totals[0], hits[1], totals[1], method="newcomb")
    return hits[0] / totals[0] - hits[1] / totals[1], (float(low), float(high))


def against_survey(
    shares: np.ndarray, sizes: np.ndarray, benchmarks: np.ndarray, respondents: np.ndarray
) -> tuple[float, tuple[float, float], float]:
    """The mean of the shares minus their benchmarks, its 95% interval and its p.

    The interval squares and adds the margins of the exact intervals (Zou and Donner 2008), and p is
    the level at which it reaches zero. Sizes may be effective ones. A benchmark whose number of
    respondents is NaN is exact.
    """
    value = float(np.mean(shares - benchmarks))

    def margin(alpha: float, upwards: bool) -> float:
        own, other = (1 - shares, benchmarks) if upwards else (shares, 1 - benchmarks)
        parts = [_reach_below(own, sizes, alpha), _reach_below(other, respondents, alpha)]
        return float(np.linalg.norm(parts)) / len(shares)

    def beyond_zero(log_alpha: float) -> float:
        return margin(math.exp(log_alpha), value < 0) - abs(value)

    if beyond_zero(0) >= 0:
        p = 1.0
    elif beyond_zero(math.log(SMALLEST_P)) <= 0:
        p = SMALLEST_P
    else:
        p = math.exp(optimize.brentq(beyond_zero, math.log(SMALLEST_P), 0))
    return value, (value - margin(ALPHA, False), value + margin(ALPHA, True)), p


def _reach_below(shares: np.ndarray, sizes: np.ndarray, alpha: float) -> np.ndarray:
    """How far each share's exact interval extends below it."""
    low = special.betaincinv(shares * sizes, (1 - shares) * sizes + 1, alpha / 2)
    return np.where((shares > 0) & (sizes > 0), shares - np.nan_to_num(low), 0)


def shrink(shares: np.ndarray, respondents: np.ndarray) -> np.ndarray:
    """What the true shares are expected to be, given a survey's. NaN respondents are exact."""
    errors = np.nan_to_num(shares * (1 - shares) / respondents)
    if not errors.any() or (between := shares.var(ddof=1) - errors.mean()) <= 0:
        return shares
    within = np.nan_to_num(np.mean(shares * (1 - shares)) / respondents)
    return np.asarray(shares.mean() + (shares - shares.mean()) * between / (between + within))


def newcombe_margins(
    shares: np.ndarray, sizes: np.ndarray, critical: np.ndarray | float
) -> tuple[np.ndarray, np.ndarray]:
    """The margins below and above the second share minus the first, from Wilson's intervals.

    The two shares are along the last axis. The sizes may be effective ones.
    """
    pull = np.asarray(critical)[..., None] ** 2 / sizes
    shift = (0.5 - shares) * pull / (1 + pull)
    half = np.sqrt(pull * shares * (1 - shares) + pull**2 / 4) / (1 + pull)
    down, up = half - shift, half + shift
    return np.hypot(down[..., 1], up[..., 0]), np.hypot(up[..., 1], down[..., 0])


@dataclass(frozen=True)
class TwoShares:
    n_female: int
    n_male: int
    share_female: float
    share_male: float
    difference: float
    """Women minus men."""
    interval: tuple[float, float]
    chi_square: float
    p: float


def two_shares(female: np.ndarray, male: np.ndarray, *, yates: bool) -> TwoShares | None:
    """From booleans. None where a group is empty, or everyone is alike."""
    table = np.array([[group.sum(), (~group).sum()] for group in (female, male)])
    if not (table.sum(axis=0).all() and table.sum(axis=1).all()):
        return None
    test, sizes = stats.chi2_contingency(table, correction=yates), (len(female), len(male))
    women, men = float(female.mean()), float(male.mean())
    apart = difference(table[:, 0].tolist(), sizes)
    return TwoShares(*sizes, women, men, *apart, test.statistic, test.pvalue)


def holm(p_values: list[float]) -> list[float]:
    """statsmodels' version collects garbage on every call, which is too slow for each search."""
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    scaled = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return list(map(float, adjusted))


def exact_power(n: int, share: float, alpha: float) -> float:
    """The chance that the exact test rejects one half when the truth is `share`."""
    most = int(stats.binom.ppf(alpha / 2, n, 0.5))
    if stats.binom.cdf(most, n, 0.5) > alpha / 2:
        most -= 1
    return float(stats.binom.cdf(most, n, share) + stats.binom.sf(n - most - 1, n, share))


@dataclass(frozen=True)
class Curve:
    n: int
    intercept: Estimate
    slope: Estimate
    dispersion: float
    covariance: list[list[float]]

    def band(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The fitted share, and the ends of its 95% interval."""
        terms = np.column_stack([np.ones(len(x)), x])
        middle = terms @ [self.intercept.estimate, self.slope.estimate]
        se = np.sqrt(np.einsum("ij,jk,ik->i", terms, np.array(self.covariance), terms))
        margin = stats.t.ppf(0.975, self.slope.df or np.inf) * se
        return special.expit(middle), special.expit(middle - margin), special.expit(middle + margin)


def quasi_logit(
    hits: np.ndarray, totals: np.ndarray, x: np.ndarray, clusters: np.ndarray | None = None
) -> Curve | None:
    """A quasi-binomial logit of hits / totals on x. None where it has no finite answer.

    With `clusters`, which are codes from 0, the errors are CR2's and assume no form of variance.
    """
    from statsmodels.genmod.families import Binomial
    from statsmodels.genmod.generalized_linear_model import GLM

    shares = hits / totals
    if len(x) < 3 or not has_variation(x) or not has_variation(shares) or _separated(shares, x):
        return None
    terms = np.column_stack([np.ones(len(x)), x])
    with warnings.catch_warnings(action="ignore"):  # About a perfect fit, which is refused below.
        fit = GLM(shares, terms, Binomial(), var_weights=totals).fit(tol=1e-12)
    df = len(x) - 2
    dispersion = float(fit.pearson_chi2 / df)
    if dispersion < 1e-12:
        return None
    weighted = terms * np.sqrt(totals * fit.mu * (1 - fit.mu))[:, None]
    span, covariance = Span.of(weighted), fit.cov_params() * dispersion
    inference = Inference(fit.params, covariance, covariance, span, df)
    if clusters is not None:
        sandwich = Sandwich.of(weighted, span.root, fit.resid_pearson, [clusters])
        inference = Inference(fit.params, sandwich, covariance, span)
        covariance = sandwich(np.eye(2))[0]
    intercept, slope = map(inference.contrast, np.eye(2))
    if intercept is None or slope is None:
        return None
    return Curve(len(x), intercept, slope, dispersion, covariance.tolist())


def _separated(shares: np.ndarray, x: np.ndarray) -> bool:
    """Whether one value of x has all the hits on one side and all the misses on the other."""
    some, not_all = x[shares > 0], x[shares < 1]
    return bool(some.min() >= not_all.max() or some.max() <= not_all.min())
