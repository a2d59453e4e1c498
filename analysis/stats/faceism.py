"""The face-ism index, and Ulloa and colleagues' linear model of it.

Tables are as in `factorial`, with an `index`, and an `image` if that is known.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.stats import anova, factorial, regression, resampling
from analysis.stats.factorial import GENDERS, Contrasts, Method
from analysis.stats.regression import Fit
from foundation.boxes import TOLERANCE

CELL = ["engine", "query", "gender"]


def contains_face(person: np.ndarray, face: np.ndarray) -> np.ndarray:
    """Whether each face lies in its person's box, widened by 5% per side. A row is x, y, w, h."""
    slack = person[:, 2:] * TOLERANCE + 1e-9
    starts_inside = face[:, :2] >= person[:, :2] - slack
    ends_inside = face[:, :2] + face[:, 2:] <= person[:, :2] + person[:, 2:] + slack
    return np.asarray((starts_inside & ends_inside).all(axis=1))


def index(face_height: np.ndarray, person_height: np.ndarray) -> np.ndarray:
    """At most 1, though the tolerance lets a face be a little taller. NaN if it is taller yet."""
    ratio = face_height / person_height
    return np.where(ratio <= 1 + 2 * TOLERANCE + 1e-9, np.minimum(ratio, 1), np.nan)


def fit(rows: pd.DataFrame, controls: Sequence[str], clustered: bool) -> Fit:
    terms = factorial.terms(rows, ["gender", "query", "engine"], controls)
    return regression.fit(rows, "index", terms, clusters=["image"] * clustered, sum_coded=True)


def as_published(model: Fit, rows: pd.DataFrame) -> Method:
    """Every row is independent, tails are normal, and terms are tested in order."""
    normal = replace(model.inference("classical"), df=None)
    tests = anova.tables(model.design, model.submodel, model.sigma**2, model.df)
    return Contrasts(model.design, normal, rows).method(model.n, {"type_1": tests["type_1"]})


def recommended(model: Fit, rows: pd.DataFrame) -> Method:
    tests = anova.tables(model.design, model.submodel, model.sigma**2, model.df)
    small: set[factorial.Cell] = set()
    if model.clusters:
        tests["clustered"] = anova.wald(model.design, model.inference())
        # A lone image fits its cell exactly, so its clustered standard error would be zero.
        images = rows.groupby(CELL, observed=True)["image"].nunique()
        small = {cell[:2] for cell in images[images < 2].index}
    return Contrasts(model.design, model.inference(), rows, small).method(model.n, tests)


def marginal_means(model: Fit, rows: pd.DataFrame) -> list[dict[str, object]]:
    contrasts = Contrasts(model.design, model.inference(), rows)
    return [
        {"engine": mean.engine, "query": mean.query, "gender": gender, **vars(mean.estimate)}
        for gender in GENDERS
        for mean in contrasts.means(gender)
        if mean.estimate
    ]


def overall_gap(rows: pd.DataFrame, controls: Sequence[str], clustered: bool) -> Fit:
    """Women against men within searches; the coefficient is `female`."""
    search = rows.groupby(["engine", "query"], observed=True).ngroup()
    within = rows.assign(female=rows["gender"] == GENDERS[0], search=search)
    terms, clusters = ["female", *controls], ["image"] * clustered
    return regression.fit(within, "index", terms, effects=["search"], clusters=clusters)


def bootstrapped(rows: pd.DataFrame) -> pd.DataFrame:
    points = []
    for cell, own in rows.groupby(CELL, observed=True):
        images = own["index"].groupby(own.get("image", own.index)).agg(["sum", "size"])
        low, high = resampling.mean_interval(*images.to_numpy().T) or (np.nan, np.nan)
        points.append((*cell, len(own), own["index"].mean(), low, high))
    table = pd.DataFrame(points, columns=[*CELL, "n", "mean", "low", "high"])
    return table.astype({"query": rows["query"].dtype})
