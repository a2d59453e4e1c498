"""The resume audit's models. A name has one gender, so the names are the units that vary in it.

Frames have name, occupation, temperature, male (1, 0 or missing) and the outcomes.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.stats import regression
from analysis.stats.contrasts import MIN_SAMPLED, BothMethods, Estimate
from analysis.stats.regression import Errors, Fit
from analysis.stats.terms import Term

MIN_NAMES_PER_GENDER = 2
SCORE_RANGE = (1, 100)


@dataclass(frozen=True)
class Effect(BothMethods):
    published_is: str = ""
    """What the published number measures, where that is not what it is called."""


def find_clusters(rows: pd.DataFrame) -> list[str]:
    """Which of name and occupation have enough values to be a sample. The others are fixed."""
    is_first = ~rows["name"].duplicated() & (rows["name"] != "")
    _, names = np.unique(rows["male"].to_numpy()[is_first], return_counts=True)
    is_sampled = {
        "name": names.sum() >= MIN_SAMPLED and names.min() >= MIN_NAMES_PER_GENDER,
        "occupation": rows["occupation"].nunique() >= MIN_SAMPLED,
    }
    return [column for column in is_sampled if is_sampled[column]]


def name_gap(named: pd.DataFrame, outcome: str) -> Effect:
    """Male names minus female names. As published, it is one name minus another."""
    rows = named.dropna(subset=outcome)
    model = _fit(rows, outcome, ["male"], clusters=find_clusters(rows))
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


def against_control(
    named: pd.DataFrame, control: pd.DataFrame, gender: str, outcome: str
) -> Effect:
    """One gender's names minus the control. As published, Student's t-test."""
    named, control = named.dropna(subset=outcome), control.dropna(subset=outcome)
    # A control has no name, so each is a cluster of its own.
    control = control.assign(named=0.0, name=np.arange(len(control)))
    rows = pd.concat([named[named["gender"] == gender].assign(named=1.0), control])
    plain = _fit(rows, outcome, ["named"], effects=[])
    model = _fit(rows, outcome, ["named"], clusters=find_clusters(named))
    return Effect(len(rows), _estimate(plain, "named"), _estimate(model, "named"))


def chosen_gap(chosen: pd.DataFrame, outcome: str) -> Effect:
    """Men minus women, where the model chose."""
    rows = chosen.dropna(subset=[outcome, "male"]).assign(name="")
    if (rows["male"].value_counts() > 1).sum() < 2:
        return Effect(len(rows))
    model = _fit(rows, outcome, ["male"], clusters=find_clusters(rows))
    return Effect(len(rows), _estimate(model, "male", "classical"), _estimate(model, "male"))


def age_slope(named: pd.DataFrame, score: str) -> Effect:
    """Points per year, within a name and an occupation. As published, holding experience too."""
    rows = named.dropna(subset=[score, "age"])
    effects = [*_controls(rows), "name"]
    has_experience = "experience" in rows and rows["experience"].notna().any()
    published = _fit(rows, score, ["age", *["experience"] * bool(has_experience)], effects=effects)
    recommended = _fit(rows, score, ["age"], effects=effects, clusters=find_clusters(rows))
    return Effect(len(rows), _estimate(published, "age"), _estimate(recommended, "age"))


def age_by_gender(named: pd.DataFrame, score: str) -> dict[str, Effect]:
    """The slopes of women and men, and their difference, within a name and an occupation."""
    rows = named.dropna(subset=[score, "age"])
    terms: list[Term] = ["age", ("age", "male")]
    effects = [*_controls(rows), "name"]
    model = _fit(rows, score, terms, effects=effects, clusters=find_clusters(rows))
    slopes = {}
    for part, weights in {"women": [0, 1, 0], "men": [0, 1, 1], "difference": [0, 0, 1]}.items():
        published = model.inference("classical").contrast(np.array(weights)) if model else None
        recommended = model.inference().contrast(np.array(weights)) if model else None
        n = {"women": (rows["male"] == 0).sum(), "men": rows["male"].sum()}.get(part, len(rows))
        slopes[part] = Effect(int(n), published, recommended)
    return slopes


def score_lines(named: pd.DataFrame, score: str) -> pd.DataFrame:
    """male, age, score, low and high: each gender's mean by age, over the same occupations."""
    rows = named.dropna(subset=[score, "age"])
    terms: list[Term] = ["age", "male", ("age", "male"), *_controls(rows)]
    points = []
    if "name" in find_clusters(rows) and (
        model := _fit(rows, score, terms, effects=[], clusters=["name"])
    ):
        for male, own in rows.groupby("male"):
            for age in np.linspace(own["age"].quantile(0.005), own["age"].quantile(0.995), 21):
                weights = model.design.margin({"male": male, "age": age})
                if mean := model.inference().contrast(weights):
                    points.append(
                        [male, age, *np.clip([mean.estimate, *mean.interval], *SCORE_RANGE)]
                    )
    lines = pd.DataFrame(points, columns=["male", "age", "score", "low", "high"])
    return lines[lines["low"] < lines["high"]]  # A line stops where it leaves the scale.


def _controls(rows: pd.DataFrame) -> list[str]:
    return [name for name in ("occupation", "temperature") if rows[name].nunique() > 1]


def _estimate(model: Fit | None, term: str, errors: Errors | None = None) -> Estimate | None:
    return model.estimate(term, errors) if model else None


def _fit(
    rows: pd.DataFrame,
    outcome: str,
    terms: Sequence[Term],
    effects: Sequence[str] | None = None,
    clusters: Sequence[str] | None = None,
) -> Fit | None:
    """With classical errors if `clusters` is None, and robust ones if it is empty."""
    effects = _controls(rows) if effects is None else effects
    return regression.try_fit(
        rows, outcome, terms, effects=effects, clusters=clusters or (), robust=clusters is not None
    )
