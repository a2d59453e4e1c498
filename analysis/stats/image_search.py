"""The image-search experiment of Guilbeault, Delecourt and Desikan (2025): Fig. 3 and its checks.

A table has one row per trial: person, occupation, image (True in the image arm), gender, age, and
where they were asked ideal_age, hire, own_gender and own_age. What cannot be estimated is None.
Recommended errors are clustered by participant and by occupation, except in Fig. 3b.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from analysis.stats import regression
from analysis.stats.associations import Pearson, pearson
from analysis.stats.contrasts import MIN_SAMPLED, BothMethods, Estimate
from analysis.stats.means import estimate_mean, welch
from analysis.stats.regression import Errors, Fit
from analysis.stats.terms import INTERCEPT, TIMES, Term, crossed
from foundation.vocabulary import FEMALE, MALE, NOT_SURE

GENDERS = (FEMALE, MALE)
SCORES = {FEMALE: -1.0, NOT_SURE: 0.0, MALE: 1.0}
BOTH_EFFECTS = ("occupation", "person")
BY_PARTICIPANT = ("person",)
ERRORS: tuple[Errors, ...] = (
    "classical",
    "clustered",
    "clustered_all_dummies",
    "clustered_no_dummies",
)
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
    """Fig. 3b: whether the gap is wider in the image arm than in the control arm.

    The paper's model gives an occupation one effect for both arms. Gender is tied to occupation, so
    whatever else the search does to an occupation's age would pass for an effect of gender.
    """
    rows = _gendered(trials)
    rows = rows.assign(occupation_in_arm=pd.factorize(rows["occupation"])[0] * 2 + rows["image"])
    terms, effects = crossed("female", "image"), ["occupation_in_arm", "person"]
    published = _fit(rows, "age", terms, clusters=BY_PARTICIPANT)
    joint = _fit(rows, "age", terms, effects, BY_PARTICIPANT)
    two_way = _fit(rows, "age", terms, effects) if has_sampled_occupations(rows) else None
    control = _fit(rows[~rows["image"]], "age", ["male"], clusters=BY_PARTICIPANT)
    gaps: dict[str, Estimate | None] = {"control": None, "image": None}
    if joint:
        for arm in gaps:
            men, women = (
                joint.design.margin({"female": female, "image": arm == "image"})
                for female in (0, 1)
            )
            gaps[arm] = joint.inference().contrast(men - women)

    def both(name: str) -> BothMethods:
        return replace(_both(published, name), recommended=joint.estimate(name) if joint else None)

    return {
        "control_male": _both(control, "male"),
        "female": both("female"),
        "female_x_image": both(INTERACTION),
        "female_x_image_by_errors": {
            errors: published and published.estimate(INTERACTION, errors) for errors in ERRORS
        },
        "female_x_image_across_occupations": two_way and two_way.estimate(INTERACTION),
        "female_x_image_without_effects": _both(_fit(rows, "age", terms, []), INTERACTION),
        "gap_by_arm": gaps,
        "df": published and published.df,
        "unidentified": published.unidentified if published else {},
    }


def has_sampled_occupations(trials: pd.DataFrame) -> bool:
    return trials["occupation"].nunique() >= MIN_SAMPLED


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
    """The mean rating in each quintile of a gender's ages, with its interval."""
    shown = _gendered(trials[trials["image"]]).dropna(subset=["age", "hire"])
    quintiles = np.ceil(shown.groupby("gender")["age"].rank(pct=True) * 5)
    points, ends = [], (shown["hire"].min(), shown["hire"].max())
    for (gender, _), own in shown.groupby(["gender", quintiles]):
        mean = _both(_fit(own, "hire", [], []), INTERCEPT).recommended
        bounds = np.clip(mean.interval if mean else [np.nan] * 2, *ends)
        points.append((gender, own["age"].mean(), own["hire"].mean(), *bounds))
    return pd.DataFrame(points, columns=["gender", "age", "hire", "low", "high"])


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
    model = _fit(rows, "median_age", [answer], ["year", "person"], BY_PARTICIPANT)
    means = rows.groupby("occupation")[[answer, "median_age"]].mean()
    line = regression.try_fit(means, "median_age", [answer], robust=True)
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
    clusters: Sequence[str] = (),
) -> Fit | None:
    """Clustered by all that was sampled, unless told otherwise. None with very few participants."""
    answered = rows[rows[outcome].notna()]
    clusters = clusters or (BOTH_EFFECTS if has_sampled_occupations(answered) else BY_PARTICIPANT)
    model = regression.try_fit(rows, outcome, terms, effects=effects, clusters=clusters)
    return model if model and model.clusters["person"] >= MIN_SAMPLED else None


def _both(model: Fit | None, name: str) -> BothMethods:
    if model is None or name not in model.names:
        return BothMethods()
    return BothMethods(model.n, model.estimate(name, "classical"), model.estimate(name))
