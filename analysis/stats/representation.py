"""Whether search results show women as often as men: Ulloa and colleagues' logit, and a valid one.

Tables are as in `factorial`, with a `weight`, and an `image` if that is known.
Contrasts are in log odds.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.stats import anova, clustered, factorial, logit
from analysis.stats.clustered import Shares
from analysis.stats.factorial import GENDERS, Contrasts, Method
from analysis.stats.jackknife import Labels, Ratios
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


def recommended(rows: pd.DataFrame, controls: Sequence[str], has_repeats: bool) -> Method:
    """Each face enters once, and its gender is the outcome."""
    terms = factorial.terms(rows, ["query", "engine"], controls)
    single = rows.assign(y=rows["gender"] == GENDERS[0])
    model = logit.fit(single, "y", "weight", terms, "image" if has_repeats else None)
    inference = model.clustered or model.classical
    contrasts = Contrasts(model.design, inference, rows)
    if model.clustered:  # Likelihood ratios would take the rows to be independent.
        tests = {"clustered": anova.wald(model.design, model.clustered)}
    else:
        tests = anova.tables(model.design, model.submodel)
    return Method(int(rows["weight"].sum()), contrasts.means(), contrasts.differences(), [], tests)


def overall_share(
    rows: pd.DataFrame, clusters: Sequence[str], votes: pd.DataFrame | None
) -> Shares:
    """The share of women in all rows. `votes` has each label's face, coder and gender."""
    codes = {name: pd.factorize(rows[name])[0] for name in clusters}
    ratios = replace(_ratios(rows, "face"), clusters=codes)
    if votes is not None:
        cast = pd.DataFrame({"face": rows["face"], "row": range(len(rows))}).merge(votes)
        coders, is_female = pd.factorize(cast["coder"])[0], cast["gender"] == GENDERS[0]
        labels = Labels.of_means(cast["row"].to_numpy(), coders, is_female.to_numpy(float))
        ratios = replace(ratios, labels=labels)
    return clustered.shares(ratios)


def by_query(rows: pd.DataFrame) -> pd.DataFrame:
    """Each cell's counts, and a test against one half that takes each face once in the cell."""
    weights = {one: rows["weight"].where(rows["gender"] == one, 0) for one in GENDERS}
    table = pd.DataFrame(weights).groupby([rows[name] for name in CELL], observed=True).sum()
    once = rows.drop_duplicates([*CELL, "face"]) if "face" in rows else rows
    sizes, found = _cell_shares(once)
    p = found.p(0.5)
    return table.assign(
        share_of_women=table["female"] / (table["female"] + table["male"]),
        distinct_faces=sizes if "face" in rows else None,
        distinct_share=found.values,
        low=found.intervals[:, 0],
        high=found.intervals[:, 1],
        p_exact=p,
        p_holm=holm(p.tolist()),
    ).reset_index()


def gender_shares(rows: pd.DataFrame) -> pd.DataFrame:
    """Each gender's share of each cell, with an image counted wherever it was found."""
    sizes, found = _cell_shares(rows)
    points = []
    for cell, share, (low, high) in zip(sizes.index, found.values, found.intervals, strict=True):
        points += [
            (*cell, "female", share, low, high),
            (*cell, "male", 1 - share, 1 - high, 1 - low),
        ]
    table = pd.DataFrame(points, columns=[*CELL, "gender", "mean", "low", "high"])
    return table.astype({"query": rows["query"].dtype})


def _cell_shares(rows: pd.DataFrame) -> tuple[pd.Series, Shares]:
    """The unit is the image, since a search may have too few to show how alike a group is."""
    cells = rows.groupby(CELL, observed=True)
    found = clustered.shares(_ratios(rows, "image"), cells.ngroup().to_numpy())
    return cells["weight"].sum(), found


def _ratios(rows: pd.DataFrame, unit: str) -> Ratios:
    is_female = (rows["gender"] == GENDERS[0]).to_numpy()
    if unit in rows:
        return Ratios.of_means(is_female, pd.factorize(rows[unit])[0], {})
    ratios = Ratios.of_means(is_female, np.arange(len(rows)), {})
    return ratios.with_copies(rows["weight"].to_numpy())
