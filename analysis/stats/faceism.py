"""The face-ism index, and Ulloa and colleagues' linear model of it.

Tables are as in `factorial`, with an `index`, and an `image` if that is known.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np
import pandas as pd
from scipy import special

from analysis.stats import anova, factorial, regression
from analysis.stats.contrasts import ALPHA, Estimate
from analysis.stats.factorial import GENDERS, Contrast, Contrasts, Method, Pair
from analysis.stats.regression import Fit
from foundation.boxes import TOLERANCE

CELL = ["engine", "query", "gender"]
MIN_IMAGES = 2
"""Of each gender, for a search to be tested."""

Compared = TypeVar("Compared", Contrast, Pair)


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


def each_image_once(rows: pd.DataFrame, controls: Sequence[str]) -> pd.DataFrame:
    """One row per search, image and gender, with the mean index and the first condition.

    Rows of one gender in one search are then independent, so their variance can be pooled.
    """
    if "image" not in rows or not rows.duplicated(keys := [*CELL, "image"]).any():
        return rows
    means = rows.groupby(keys, observed=True)["index"].transform("mean")
    return rows.assign(index=means).sort_values([*controls, "image"]).drop_duplicates(keys)


def fit(rows: pd.DataFrame, controls: Sequence[str], clustered: bool = False) -> Fit:
    terms = factorial.terms(rows, ["gender", "query", "engine"], controls)
    return regression.fit(rows, "index", terms, clusters=["image"] * clustered, sum_coded=True)


def as_published(model: Fit, rows: pd.DataFrame) -> Method:
    """Every row is independent, tails are normal, and terms are tested in order."""
    normal = replace(model.inference("classical"), df=None)
    tests = anova.tables(model.design, model.submodel, model.sigma**2, model.df)
    contrasts = Contrasts(model.design, normal, rows)
    return _limit_contrasts(contrasts.method(model.n, {"type_1": tests["type_1"]}))


def recommended(model: Fit, rows: pd.DataFrame) -> Method:
    """`rows` has each image once. A search may have too few women for a variance of their own."""
    if model.clusters:  # An image is in several searches, or shows both genders.
        tests = {"clustered": anova.wald(model.design, model.inference())}
    else:
        tests = anova.tables(model.design, model.submodel, model.sigma**2, model.df)
    images = rows.groupby(CELL, observed=True).size()
    small = {cell[:2] for cell in images[images < MIN_IMAGES].index}
    contrasts = Contrasts(model.design, model.inference("classical"), rows, small)
    return _limit_contrasts(contrasts.method(model.n, tests))


def _limit_contrasts(method: Method) -> Method:
    """Two indices differ by at most 1, and two gaps by at most 2."""

    def limit(contrast: Compared, most: float) -> Compared:
        estimate = contrast.estimate and contrast.estimate.within(-most, most)
        return replace(contrast, estimate=estimate)

    return replace(
        method,
        gender=[limit(gap, 1) for gap in method.gender],
        interaction=[limit(change, 2) for change in method.interaction],
        pairs=[limit(pair, 1) for pair in method.pairs],
    )


def marginal_means(model: Fit, rows: pd.DataFrame) -> list[dict[str, object]]:
    contrasts = Contrasts(model.design, model.inference("classical"), rows)
    return [
        {"engine": mean.engine, "query": mean.query, "gender": gender}
        | vars(mean.estimate.within(0, 1))
        for gender in GENDERS
        for mean in contrasts.means(gender)
        if mean.estimate
    ]


def overall_gap(
    rows: pd.DataFrame, controls: Sequence[str], clusters: Sequence[str]
) -> Estimate | None:
    """Women minus men within searches."""
    search = rows.groupby(["engine", "query"], observed=True).ngroup()
    within = rows.assign(female=rows["gender"] == GENDERS[0], search=search)
    terms = ["female", *controls]
    model = regression.fit(
        within, "index", terms, effects=["search"], clusters=clusters, robust=True
    )
    gap = model.estimate("female")
    return gap and gap.within(-1, 1)


def cell_means(model: Fit, rows: pd.DataFrame) -> pd.DataFrame:
    """Each gender's mean in each search, with an interval from the model's pooled variance."""
    table = rows.groupby(CELL, observed=True)["index"].agg(n="size", mean="mean").reset_index()
    margin = special.stdtrit(model.df, 1 - ALPHA / 2) * model.sigma / np.sqrt(table["n"])
    low, high = table["mean"] - margin, table["mean"] + margin
    return table.assign(low=low.clip(0, 1), high=high.clip(0, 1))
