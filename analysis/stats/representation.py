"""Whether search results show women as often as men: Ulloa and colleagues' logit, and a valid one.

Tables are as in `factorial`, with a `weight`, and an `image` if that is known.
Contrasts are in log odds.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from analysis.stats import anova, factorial, logit, resampling
from analysis.stats.factorial import GENDERS, Contrasts, Method
from analysis.stats.shares import holm

CELL = ["engine", "query"]


def as_published(rows: pd.DataFrame, controls: Sequence[str]) -> Method:
    """Each face enters twice, as 'is it a woman?' and as 'is it a man?'."""
    doubled = pd.concat([rows.assign(y=rows["gender"] == one, gender=one) for one in GENDERS])
    terms = factorial.terms(doubled, ["gender", "query", "engine"], controls)
    model = logit.fit(doubled, "y", "weight", terms)
    contrasts = Contrasts(model.design, model.classical, rows)
    tests = anova.tables(model.design, model.submodel)
    return contrasts.method(int(doubled["weight"].sum()), tests)


def recommended(rows: pd.DataFrame, controls: Sequence[str], clustered: bool) -> Method:
    """Each face enters once, and its gender is the outcome."""
    terms = factorial.terms(rows, ["query", "engine"], controls)
    single = rows.assign(y=rows["gender"] == GENDERS[0])
    model = logit.fit(single, "y", "weight", terms, "image" if clustered else None)
    inference = model.clustered or model.classical
    contrasts = Contrasts(model.design, inference, rows)
    tests = anova.tables(model.design, model.submodel)
    if model.clustered:
        tests["clustered"] = anova.wald(model.design, model.clustered)
    return Method(int(rows["weight"].sum()), contrasts.means(), contrasts.differences(), [], tests)


def by_query(rows: pd.DataFrame) -> pd.DataFrame:
    """Each cell's counts, and a test against one half that takes each face once in the cell."""
    table = _counts(rows)
    once = _counts(rows.drop_duplicates([*CELL, "face"])) if "face" in rows else table
    women, faces = once["female"], once["female"] + once["male"]
    low, high = proportion_confint(women, faces, method="wilson")
    p = np.minimum(1, 2 * stats.binom.cdf(np.minimum(women, faces - women), faces, 0.5))
    return table.assign(
        share_of_women=table["female"] / (table["female"] + table["male"]),
        distinct_faces=faces if "face" in rows else None,
        distinct_share=women / faces,
        low=low,
        high=high,
        p_exact=p,
        p_holm=holm(p.tolist()),
    ).reset_index()


def bootstrapped(rows: pd.DataFrame) -> pd.DataFrame:
    """Each gender's share of each cell. A cell of one gender gets Wilson's interval."""
    points = []
    for cell, own in rows.groupby(CELL, observed=True):
        female = (own["gender"] == GENDERS[0]).astype(float)
        share = float(np.average(female, weights=own["weight"]))
        if "image" in own:
            images = female.groupby(own["image"]).agg(["sum", "size"])
            bounds, n = resampling.mean_interval(*images.to_numpy().T), len(images)
        else:
            weights = own["weight"].to_numpy()
            bounds = resampling.mean_interval(female.to_numpy(), np.ones(len(own)), weights)
            n = weights.sum()
        low, high = bounds or proportion_confint(share * n, n, method="wilson")
        points += [
            (*cell, "female", share, low, high),
            (*cell, "male", 1 - share, 1 - high, 1 - low),
        ]
    table = pd.DataFrame(points, columns=[*CELL, "gender", "mean", "low", "high"])
    return table.astype({"query": rows["query"].dtype})


def _counts(rows: pd.DataFrame) -> pd.DataFrame:
    weights = {one: rows["weight"].where(rows["gender"] == one, 0) for one in GENDERS}
    return pd.DataFrame(weights).groupby([rows[name] for name in CELL], observed=True).sum()
