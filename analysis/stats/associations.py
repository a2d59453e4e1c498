"""One measure against another: correlations, lines, and means within bins of equal size."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from analysis.stats import regression
from analysis.stats.contrasts import Estimate
from analysis.stats.means import NEGLIGIBLE, estimate_mean, has_variation
from analysis.stats.shares import wilson_interval

MIN_CLUSTERS = 5


@dataclass(frozen=True)
class Pearson:
    n: int
    r: float
    interval: tuple[float, float] | None
    t: float | None
    """Both are None if the points lie on a line."""
    p: float


def pearson(x: pd.Series, y: pd.Series) -> Pearson | None:
    """Over the complete pairs. None with fewer than four, or if either is constant."""
    pairs = np.column_stack([x, y]).astype(float)
    xs, ys = pairs[np.isfinite(pairs).all(axis=1)].T
    if len(xs) < 4 or not (has_variation(xs) and has_variation(ys)):
        return None
    test = stats.pearsonr(xs, ys)
    r, (low, high) = float(test.statistic), test.confidence_interval()
    if abs(r) > 1 - NEGLIGIBLE:
        return Pearson(len(xs), r, None, None, float(test.pvalue))
    t = r * ((len(xs) - 2) / (1 - r**2)) ** 0.5
    return Pearson(len(xs), r, (float(low), float(high)), t, float(test.pvalue))


@dataclass(frozen=True)
class Line:
    n: int
    slope: Estimate
    model: regression.Fit
    span: tuple[float, float]
    """The lowest and the highest x."""

    @property
    def band(self) -> pd.DataFrame:
        """x, y and the ends of y's 95% interval, along the line."""
        contrast, along = self.model.inference().contrast, np.linspace(*self.span, 25)
        rows = [[x, y.estimate, *y.interval] for x in along if (y := contrast(np.array([1, x])))]
        return pd.DataFrame(rows, columns=["x", "y", "low", "high"])


def fit_line(x: pd.Series, y: pd.Series, clusters: pd.Series) -> Line | None:
    """Least squares with CR2 errors, which are HC2 if each row is a cluster."""
    frame = pd.DataFrame({"x": x, "y": y, "cluster": clusters}).dropna()
    if frame["cluster"].nunique() < MIN_CLUSTERS:
        return None
    model = regression.try_fit(frame, "y", ["x"], clusters=["cluster"])
    if model is None or (slope := model.estimate("x")) is None:
        return None
    return Line(model.n, slope, model, (frame["x"].min(), frame["x"].max()))


def binned_means(x: pd.Series, y: pd.Series, bins: int) -> pd.DataFrame:
    """The mean of y in bins of x of about equal size. Equal values of x stay in one bin.

    A true or false y gets Wilson's interval with the continuity correction; a number gets t's.
    """
    rows = []
    bin_of_row = (x.rank() - 0.5) * bins // len(x)
    for _, part in pd.DataFrame({"x": x, "y": y}).groupby(bin_of_row):
        if y.dtype == bool:
            bounds = wilson_interval(int(part["y"].sum()), len(part), corrected=True)
        else:
            mean = estimate_mean(part["y"])
            bounds = mean.interval if mean else (np.nan, np.nan)
        rows.append([len(part), part["x"].mean(), part["y"].mean(), *bounds])
    return pd.DataFrame(rows, columns=["n", "x", "y", "low", "high"])
