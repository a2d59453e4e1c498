"""The image-search experiment of Guilbeault, Delecourt and Desikan (2025): Fig. 3 and its checks.

A table has one row per trial: person, occupation, image (True in the image arm), gender, age, and
where they were asked ideal_age, hire, own_gender and own_age. What cannot be estimated is None.
"""

from collections.abc import Sequence
from typing import Any, get_args

import numpy as np
import pandas as pd

from analysis.stats import regression
from analysis.stats.associations import MIN_CLUSTERS, Pearson, pearson
from analysis.stats.contrasts import BothMethods, Estimate
from analysis.stats.means import estimate_mean, welch
from analysis.stats.regression import Errors, Fit
from analysis.stats.terms import INTERCEPT, TIMES, Term, crossed
from foundation.vocabulary import FEMALE, MALE, NOT_SURE

GENDERS = (FEMALE, MALE)
SCORES = {FEMALE: -1.0, NOT_SURE: 0.0, MALE: 1.0}
BOTH_EFFECTS = ("occupation", "person")
INTERACTION = f"female{TIMES}image"


def gap(trials: pd.DataFrame) -> dict[str, Any]:
    """Fig. 3a: the age after a man's image, minus that after a woman's."""
    shown = _gendered(trials[trials["image"]]).assign(centred=centred(trials))
    means = shown.groupby(["occupation", "gender"], observed=True)["age"].mean().unstack()
    pairs = means.reindex(columns=GENDERS).dropna()
    model = _fit(shown, "age", ["male"])
    return {
        "as_published": welch(*_by_gender(shown, "age")),
        "centred": welch(*_by_gender(shown, "centred")),
        "paired_by_occupation": estimate_mean(pairs[MALE] - pairs[FEMALE]),
        "both_effects_classical": model and model.estimate("male", "classical"),
        "recommended": model and model.estimate("male"),
    }


def centred(trials: pd.DataFrame) -> pd.Series:
    """Each age minus the control arm's mean for the occupation."""
    baseline = trials["age"].where(~trials["image"]).groupby(trials["occupation"], observed=True)
    return trials["age"] - baseline.transform("mean")


def against_control(trials: pd.DataFrame) -> dict[str, BothMethods]:
    """Fig. 3a: the age after each gender's image, minus the control arm's."""
    shown = _gendered(trials[trials["image"]]).assign(centred=centred(trials))
    model = _fit(_groups(trials), "age", GENDERS, ["occupation"])
    return {
        gender: BothMethods(len(ages), estimate_mean(ages), _both(model, gender).recommended)
        for gender, ages in zip(GENDERS, _by_gender(shown, "centred"), strict=True)
    }


def amplification(trials: pd.DataFrame) -> dict[str, Any]:
    """Fig. 3b: whether the gap is wider in the image arm than in the control arm."""
    rows = _gendered(trials)
    joint = _fit(rows, "age", crossed("female", "image"))
    plain = _fit(rows, "age", crossed("female", "image"), [])
    gaps: dict[str, Estimate | None] = {"control": None, "image": None}
    if joint:
        for arm in gaps:
            men, women = (
                joint.design.margin({"female": female, "image": arm == "image"})
                for female in (0, 1)
            )
            gaps[arm] = joint.inference().contrast(men - women)
    return {
        "control_male": _both(_fit(rows[~rows["image"]], "age", ["male"]), "male"),
        "female": _both(joint, "female"),
        "female_x_image": _both(joint, INTERACTION),
        "female_x_image_by_errors": {
            errors: joint and joint.estimate(INTERACTION, errors) for errors in get_args(Errors)
        },
        "female_x_image_without_effects": _both(plain, INTERACTION),
        "gap_by_arm": gaps,
        "df": joint and joint.df,
        "unidentified": joint.unidentified if joint else {},
    }


def by_occupation(trials: pd.DataFrame, not_sure: bool = True) -> pd.DataFrame:
    """Each occupation's means. Gender runs from -1 (female) to 1 (male)."""
    score = trials["gender"].map(SCORES).astype(float)
    score = score if not_sure else score.where(score != 0)
    image = trials["image"]
    columns = {
        "ratings": score.where(~image),
        "uploads": score.where(image),
        "control_age": trials["age"].where(~image),
        "image_age": trials["age"].where(image),
        "ideal_age": trials["ideal_age"].where(~image),
    }
    return pd.DataFrame(columns).groupby(trials["occupation"], observed=True).mean()


def ideal_age(trials: pd.DataFrame) -> dict[str, Pearson | None]:
    """Fig. 3c: an occupation's gender against the ideal age at which to be hired for it."""
    tables = {"": by_occupation(trials), "_without_not_sure": by_occupation(trials, False)}
    return {
        measure + variant: pearson(table[measure], table["ideal_age"])
        for variant, table in tables.items()
        for measure in ("ratings", "uploads")
    }


def distance_from_ideal(trials: pd.DataFrame) -> BothMethods:
    """Table S23: how far an estimate is from the control arm's ideal age, men against women."""
    rows = _gendered(trials)
    ideal = rows["ideal_age"].where(~rows["image"]).groupby(rows["occupation"], observed=True)
    rows = rows.assign(distance=(rows["age"] - ideal.transform("mean")).abs())
    return _both(_fit(rows[rows["image"]], "distance", ["male"]), "male")


def hiring(trials: pd.DataFrame) -> dict[str, Any]:
    """The willingness to hire against the age estimate, for each gender of image."""
    shown = _gendered(trials[trials["image"]]).dropna(subset=["age", "hire"])
    ages = shown.groupby("occupation", observed=True)["age"]
    youngest, oldest = ages.transform("min"), ages.transform("max")
    shown = shown.assign(scaled=(shown["age"] - youngest) / (oldest - youngest))
    model = _fit(shown, "hire", crossed("age", "female"))
    slopes: dict[str, Estimate | None] = {}
    if model:
        margin = model.design.margin
        decade = {
            gender: margin({"age": 10, "female": female}) - margin({"age": 0, "female": female})
            for gender, female in ((FEMALE, 1), (MALE, 0))
        }
        decade["difference"] = decade[FEMALE] - decade[MALE]
        slopes = {name: model.inference().contrast(weights) for name, weights in decade.items()}
    published = {
        gender: {
            "spearman": pearson(own["age"].rank(), own["hire"].rank()),
            "pearson_scaled": pearson(own["scaled"], own["hire"]),
        }
        for gender in GENDERS
        for own in [shown[shown["gender"] == gender]]
    }
    return {"as_published": published, "recommended": slopes}


def hire_by_age(trials: pd.DataFrame) -> pd.DataFrame:
    """The mean rating in each quintile of a gender's ages, with its margin of error."""
    shown = _gendered(trials[trials["image"]]).dropna(subset=["age", "hire"])
    quintiles = np.ceil(shown.groupby("gender")["age"].rank(pct=True) * 5)
    points = []
    for (gender, _), own in shown.groupby(["gender", quintiles]):
        mean = _both(_fit(own, "hire", [], []), INTERCEPT).recommended
        margin = mean.margin if mean else np.nan
        points.append((gender, own["age"].mean(), own["hire"].mean(), margin))
    return pd.DataFrame(points, columns=["gender", "age", "hire", "margin"])


def demographic_controls(trials: pd.DataFrame) -> dict[str, dict[str, BothMethods]]:
    """Tables S19 and S20. The recommended S20 has the participant's age, not the distance."""
    known = [name for name in ("own_age", "own_gender") if trials[name].nunique() > 1]
    groups = _fit(_groups(trials), "age", [*GENDERS, *known], ["occupation"])
    shown = _gendered(trials[trials["image"]])
    same = (shown["own_gender"].astype(object) == shown["gender"]).astype(float)
    shown = shown.assign(
        same_gender=same.where(shown["own_gender"].notna()),
        distance=(shown["age"] - shown["own_age"]).abs(),
    )
    terms = ["female", *["same_gender"] * ("own_gender" in known)]
    published, recommended = (
        _fit(shown, "age", [*terms, *[age] * ("own_age" in known)], ["occupation"])
        for age in ("distance", "own_age")
    )
    fitted = [model for model in (published, recommended) if model]
    return {
        "against_control": {name: _both(groups, name) for name in (groups.names if groups else [])},
        "within_image_arm": {
            name: BothMethods(
                max(model.n for model in fitted),
                _both(published, name).as_published,
                _both(recommended, name).recommended,
            )
            for name in dict.fromkeys(name for model in fitted for name in model.names)
        },
    }


def against_census(trials: pd.DataFrame, census: pd.DataFrame, answer: str) -> dict[str, Any]:
    """Tables S21 and S22. `census` has occupation, year and median_age."""
    control = trials.loc[~trials["image"], ["person", "occupation", answer]].dropna()
    rows = control.astype({"occupation": object}).merge(census, on="occupation")
    model = _fit(rows, "median_age", [answer], ["year", "person"])
    means = rows.groupby("occupation")[[answer, "median_age"]].mean()
    line = _fit(means, "median_age", [answer], [], [])
    return {
        "rows": len(rows),
        "occupations": len(means),
        "as_published": _both(model, answer).as_published,
        "recommended": _both(line, answer).recommended,
        "correlation": pearson(means[answer], means["median_age"]),
        "mean_error": estimate_mean(means[answer] - means["median_age"]),
    }


def _gendered(trials: pd.DataFrame) -> pd.DataFrame:
    rows = trials[trials["gender"].isin(GENDERS)]
    return rows.assign(**{gender: rows["gender"] == gender for gender in GENDERS})


def _groups(trials: pd.DataFrame) -> pd.DataFrame:
    """The whole control arm, as the baseline for each gender of image."""
    rows = trials[~trials["image"] | trials["gender"].isin(GENDERS)]
    return rows.assign(**{one: rows["image"] & (rows["gender"] == one) for one in GENDERS})


def _by_gender(rows: pd.DataFrame, column: str) -> list[np.ndarray]:
    return [rows.loc[rows["gender"] == one, column].dropna().to_numpy(float) for one in GENDERS]


def _fit(
    rows: pd.DataFrame,
    outcome: str,
    terms: Sequence[Term],
    effects: Sequence[str] = BOTH_EFFECTS,
    clusters: Sequence[str] = ("person",),
) -> Fit | None:
    """None with very few participants too, whose clustered errors would only seem small."""
    model = regression.try_fit(rows, outcome, terms, effects=effects, clusters=clusters)
    return model if model and all(n >= MIN_CLUSTERS for n in model.clusters.values()) else None


def _both(model: Fit | None, name: str) -> BothMethods:
    if model is None or name not in model.names:
        return BothMethods()
    return BothMethods(model.n, model.estimate(name, "classical"), model.estimate(name))
