"""The resume audit's models. A name has one gender, so the names are the units that vary in it.

Frames have name, occupation, temperature, male (1, 0 or missing) and the outcomes.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.stats import regression
from analysis.stats.contrasts import BothMethods, Estimate, make_estimate
from analysis.stats.terms import Term

MIN_NAMES = 4
"""Of each gender. With fewer, no split of the names is rare enough to reach p < 0.05,
and clustered errors only seem small."""


@dataclass(frozen=True)
class Effect(BothMethods):
    published_is: str = ""
    """What the published number measures, where that is not what it is called."""


def name_gap(named: pd.DataFrame, outcome: str) -> Effect:
    """Male names minus female names. As published, it is one name minus another."""
    rows = named.dropna(subset=outcome)
    model = _fit(rows, outcome, ["male"], clusters=["name"]) if _enough_names(rows) else None
    contrast, between = _two_names(rows, outcome)
    return Effect(len(rows), contrast, model.estimate("male") if model else None, between)


def _two_names(rows: pd.DataFrame, outcome: str) -> tuple[Estimate | None, str]:
    """What R's lm calls the effect of gender, when the names follow it in the formula.

    The first name is the reference, and the last name of the other gender is dropped.
    """
    genders = (
        rows.groupby("name")["male"].first().sort_index(key=lambda names: names.str.casefold())
    )
    if genders.nunique() < 2:
        return None, ""
    first, last = genders.index[0], genders.index[genders != genders.iloc[0]][-1]
    man, woman = (first, last) if genders.iloc[0] else (last, first)
    if (model := _fit(rows, outcome, ["name"])) is None:
        return None, ""
    weights = model.design.margin({"name": man}) - model.design.margin({"name": woman})
    return model.inference().contrast(weights), f"{man} minus {woman}"


def against_control(named: pd.DataFrame, control: pd.DataFrame, outcome: str) -> Effect:
    """One gender's names minus the control. As published, Student's t-test."""
    named = named.dropna(subset=outcome)
    rows = pd.concat([named.assign(named=1.0), control.dropna(subset=outcome).assign(named=0.0)])
    plain = _fit(rows, outcome, ["named"], effects=[])
    # Each control is a cluster of its own. They are many, but the names' few set the uncertainty.
    own = "control " + pd.Series(np.arange(len(rows)), rows.index).astype(str)
    rows["cluster"] = np.where(rows["named"] == 1, "name " + rows["name"], own)
    model, names = _fit(rows, outcome, ["named"], clusters=["cluster"]), named["name"].nunique()
    gap = model.estimate("named") if model and names >= MIN_NAMES else None
    conservative = gap and make_estimate(
        gap.estimate, gap.se * math.sqrt(names / (names - 1)), names - 1
    )
    return Effect(len(rows), plain.estimate("named") if plain else None, conservative)


def chosen_gap(chosen: pd.DataFrame, outcome: str) -> Effect:
    """Men minus women, where the model chose. Recommended, with errors robust to unequal spread."""
    rows = chosen.dropna(subset=[outcome, "male"])
    model = _fit(rows.assign(own=np.arange(len(rows))), outcome, ["male"], clusters=["own"])
    enough = (rows["male"].value_counts() > 1).sum() == 2
    if not (model and enough):
        return Effect(len(rows))
    return Effect(len(rows), model.estimate("male", "classical"), model.estimate("male"))


def age_slope(named: pd.DataFrame, score: str) -> Effect:
    """Points per year, within a name and an occupation. As published, holding experience too."""
    rows = named.dropna(subset=[score, "age"])
    effects = [*_controls(rows), "name"]
    has_experience = "experience" in rows and rows["experience"].notna().any()
    published = _fit(rows, score, ["age", *["experience"] * bool(has_experience)], effects=effects)
    recommended = _fit(rows, score, ["age"], effects=effects, clusters=["name"])
    return Effect(
        len(rows),
        published.estimate("age") if published else None,
        recommended.estimate("age") if recommended and _enough_names(rows) else None,
    )


def age_by_gender(named: pd.DataFrame, score: str) -> dict[str, Effect]:
    """The slopes of women and men, and their difference, within a name and an occupation."""
    rows = named.dropna(subset=[score, "age"])
    terms: list[Term] = ["age", ("age", "male")]
    model = _fit(rows, score, terms, effects=[*_controls(rows), "name"], clusters=["name"])
    slopes = {}
    for part, weights in {"women": [0, 1, 0], "men": [0, 1, 1], "difference": [0, 0, 1]}.items():
        published = model.inference("classical").contrast(np.array(weights)) if model else None
        recommended = model.inference().contrast(np.array(weights)) if model else None
        n = {"women": (rows["male"] == 0).sum(), "men": rows["male"].sum()}.get(part, len(rows))
        slopes[part] = Effect(int(n), published, recommended if _enough_names(rows) else None)
    return slopes


def score_lines(named: pd.DataFrame, score: str) -> pd.DataFrame:
    """male, age, score, low and high: each gender's mean by age, over the same occupations."""
    rows = named.dropna(subset=[score, "age"])
    terms: list[Term] = ["age", "male", ("age", "male"), *_controls(rows)]
    points = []
    if _enough_names(rows) and (model := _fit(rows, score, terms, effects=[], clusters=["name"])):
        for male, own in rows.groupby("male"):
            for age in np.linspace(own["age"].quantile(0.005), own["age"].quantile(0.995), 21):
                weights = model.design.margin({"male": male, "age": age})
                if mean := model.inference().contrast(weights):
                    points.append([male, age, mean.estimate, *mean.interval])
    return pd.DataFrame(points, columns=["male", "age", "score", "low", "high"])


def _controls(rows: pd.DataFrame) -> list[str]:
    return [name for name in ("occupation", "temperature") if rows[name].nunique() > 1]


def _enough_names(rows: pd.DataFrame) -> bool:
    return int((rows.groupby("male")["name"].nunique() >= MIN_NAMES).sum()) == 2


def _fit(
    rows: pd.DataFrame,
    outcome: str,
    terms: Sequence[Term],
    effects: Sequence[str] | None = None,
    clusters: Sequence[str] = (),
) -> regression.Fit | None:
    effects = _controls(rows) if effects is None else effects
    return regression.try_fit(rows, outcome, terms, effects=effects, clusters=clusters)
