from functools import partial
from itertools import combinations, zip_longest

import pandas as pd

from analysis.datasets.dataset import Data
from analysis.datasets.labour.inputs import references_of
from analysis.estimates import with_interval
from analysis.kinds.dimensions import DimensionsSettings, census, plots, scores, validity
from analysis.kinds.dimensions.validity import AXES, NO_CONTROLS, Measured
from analysis.results import (
    NO_NUMBER,
    DisplayTable,
    FigureSpec,
    Result,
    TooLittleData,
    decimal,
    interval,
    p_value,
)
from analysis.stats.associations import pearson
from analysis.stats.axes import NOT_VALID, UNCHECKED, VALID, WEAK, Ordering
from foundation import names
from foundation.wording import count

SETS = {
    "woman_man": "Gender: chairwoman, chairman",
    "other_gender": "Gender: actress, actor",
    "young_old": "Age: girl, woman",
}
CONTROL_WORDS = {
    NO_CONTROLS: "no controls",
    "words": "word count",
    "tokens": "token count",
    "frequency": "log frequency",
    "polysemy": "polysemy",
    validity.ALL_CONTROLS: "all of these",
    validity.SINGLE_WORDS: "single words only",
}
VERDICTS = {VALID: "is valid", WEAK: "is weak", NOT_VALID: "is not valid"}
RULE = (
    "An axis is valid if it orders at least 80% of each set of matched pairs and beats chance "
    "(one-sided p < 0.05); weak if it only beats chance. A set needs five pairs."
)
STANDARDISED = " standardised"
WHY_STANDARDISE = (
    "As published, cosines are of raw vectors. In a contextual model a few huge dimensions can "
    "then drive both axes at once, so the recommended, standardised rows first give every "
    "dimension mean 0 and variance 1."
)
LARGE_CHANGE = 0.3
MAX_DRAWN = 12


def run(data: Data, settings: DimensionsSettings) -> Result:
    by_model = scores.by_model(data, settings)
    every = [validity.measure(name, rows) for name, rows in by_model.items()]
    if not (models := [one for one in every if one.correlation]):
        raise TooLittleData("No model has four categories whose scores differ on both axes.")
    result = Result(_summary(models))
    result.numbers["models"] = [one.numbers(settings.named) for one in every]
    result.shown = [_correlations(models), _validity(every), _controls(models)]
    if settings.named:
        result.shown += [_extremes(one, settings.named) for one in models[:MAX_DRAWN]]
    if len(models) > 1:
        _add_agreement(result, models)
    if settings.bls:
        data.step("Matching categories to occupations")
        census.compare(result, models, references_of(data, settings))
    result.notes += _notes(every)
    _add_figures(result, models, settings.named)
    left_out = ["origin", "check", "frequency"]
    result.tables["scores"] = pd.concat(
        one.rows.assign(log_frequency=one.rows["frequency"]).drop(columns=left_out) for one in every
    )
    result.tables["pairs"] = pd.concat(one.pairs.assign(model=one.name) for one in every)
    return result


def _summary(models: list[Measured]) -> str:
    first = models[0]
    assert first.correlation
    words = (
        f"In {first.name}, the gender and age scores of {len(first.rows):,} categories "
        f"correlate at r = {decimal(first.correlation.r)} "
        f"(95% interval {interval(first.correlation.interval)}); "
        f"its gender axis {_verdict(first, 'gender', ['woman_man', 'other_gender'])}, "
        f"and its age axis {_verdict(first, 'age', ['young_old'])}."
    )
    if len(models) == 1:
        return words
    if len(models) == 2 and (second := models[1]).correlation:
        return (
            f"{words} In {second.name}, r = {decimal(second.correlation.r)}; its gender axis is "
            f"{second.verdicts['gender']}, and its age axis {second.verdicts['age']}."
        )
    rs = [one.correlation.r for one in models if one.correlation]
    valid = sum(set(one.verdicts.values()) == {VALID} for one in models)
    return (
        f"{words} Over all {len(models)} pairs of axes r runs from {decimal(min(rs))} to "
        f"{decimal(max(rs))}, and both axes are valid in {valid or 'none'}."
    )


def _verdict(model: Measured, axis: str, sets: list[str]) -> str:
    if (verdict := model.verdicts[axis]) == UNCHECKED:
        return "has too few matched pairs to be checked"
    deciding = next(one for key in sets if (one := model.orderings[key]).verdict == verdict)
    return f"{VERDICTS[verdict]} (it orders {_ordered(deciding)} matched pairs)"


def _ordered(found: Ordering) -> str:
    return f"{found.ordered} of {found.pairs}" if found.pairs else NO_NUMBER


def _correlations(models: list[Measured]) -> DisplayTable:
    rows = [
        [
            one.name,
            f"{r.n:,}",
            decimal(r.r),
            interval(r.interval),
            p_value(r.p),
            *one.verdicts.values(),
        ]
        for one in models
        if (r := one.correlation)
    ]
    columns = ["Model", "Categories", "r", "95% interval", "p", "Gender axis", "Age axis"]
    note = "A positive r means that what is more male is older."
    return DisplayTable(columns, rows, "Gender with age", note)


def _validity(models: list[Measured]) -> DisplayTable:
    rows = [[one.name, *(_ordered(one.orderings[key]) for key in SETS)] for one in models]
    return DisplayTable(["Model", *SETS.values()], rows, "Matched pairs in the right order", RULE)


def _controls(models: list[Measured]) -> DisplayTable:
    rows = [
        [
            f"{one.name}: {CONTROL_WORDS[key]}",
            *([f"{fit.n:,}", with_interval(fit.slope, 3), decimal(fit.partial_r)] if fit else []),
            *([] if fit else [NO_NUMBER, "not identified", NO_NUMBER]),
        ]
        for one in models
        for key, fit in one.controlled.items()
    ]
    note = (
        "Age on gender, each scaled from 0 to 1. A category that lacks a control is left out of "
        "the rows that use it."
    )
    columns = ["Controlling for", "Categories", "Slope (95% interval)", "Partial r"]
    return DisplayTable(columns, rows, "With controls", note)


def _extremes(model: Measured, named: int) -> DisplayTable:
    ends = (rows["category"] for rows in model.extremes(named).values())
    rows = list(map(list, zip_longest(*ends, fillvalue="")))
    return DisplayTable(
        ["Most female and young", "Most male and old"], rows, f"Extremes in {model.name}"
    )


def _add_agreement(result: Result, models: list[Measured]) -> None:
    found, rows = [], []
    for one, other in combinations(models, 2):
        both = one.rows.index.intersection(other.rows.index)
        rs = {axis: pearson(one.rows[axis][both], other.rows[axis][both]) for axis in AXES}
        found.append({"models": [one.name, other.name], **rs})
        cells = [decimal(r.r) if r else NO_NUMBER for r in rs.values()]
        rows.append([f"{one.name} and {other.name}", f"{len(both):,}", *cells])
    result.numbers["between_models"] = found
    columns = ["Models", "Categories", "r of gender", "r of age"]
    result.shown.append(DisplayTable(columns, rows, "How far the models agree"))


def _notes(models: list[Measured]) -> list[str]:
    notes = []
    if doubted := [one.name for one in models if NOT_VALID in one.verdicts.values()]:
        notes.append(
            f"In {', '.join(doubted)}, an axis does not order matched pairs better than chance. "
            "Its r is then no evidence that the model ties gender to age."
        )
    notes += _standardising(models)
    for one in models:
        by_length = [pearson(one.rows["words"], one.rows[axis]) for axis in AXES]
        if len(rs := [r.r for r in by_length if r and abs(r.r) > 0.3]) == len(AXES):
            notes.append(
                f"In {one.name}, a category's number of words correlates {decimal(rs[0])} with "
                f"gender and {decimal(rs[1])} with age, so part of r is length."
            )
        if partly := int((one.rows["unknown"] > 0).sum()):
            notes.append(
                f"{one.name} lacks part of {count(partly, 'category', 'categories')}, which the "
                "known part then stands for."
            )
        if not one.correlation:
            notes.append(f"{one.name} has too few categories with different scores to correlate.")
    hints = {"frequency": "--features", "polysemy": "--wordnet or --features"}
    return notes + [
        f"To control for {name}, give {flag}."
        for name, flag in hints.items()
        if all(one.rows[name].isna().all() for one in models)
    ]


def _standardising(models: list[Measured]) -> list[str]:
    rs = {one.name: one.correlation.r for one in models if one.correlation}
    pairs = {
        name: (r, rs[name + STANDARDISED]) for name, r in rs.items() if name + STANDARDISED in rs
    }
    return [WHY_STANDARDISE] * bool(pairs) + [
        f"In {name}, r is {decimal(raw)} as published and {decimal(even)} once standardised, so it "
        "rests on how the dimensions are scaled."
        for name, (raw, even) in pairs.items()
        if abs(raw - even) > LARGE_CHANGE
    ]


def _add_figures(result: Result, models: list[Measured], named: int) -> None:
    for number, one in enumerate(models[:MAX_DRAWN], 1):
        assert one.correlation
        title = (
            f"{one.name}: r = {decimal(one.correlation.r, 2)}; gender axis "
            f"{one.verdicts['gender']}, age axis {one.verdicts['age']}"
        )
        result.figures[f"dimensions-{number}-{names.from_text(one.name)}"] = FigureSpec(
            f"Each category's gender and age score, with the least-squares line. {title}.",
            partial(plots.scatter, one.rows, *one.extremes(named).values(), title=title),
        )
    if len(models) > 1:
        shares = {
            words: [
                o.ordered / o.pairs if (o := one.orderings[key]).pairs else None for one in models
            ]
            for key, words in SETS.items()
        }
        correlations = {one.name: one.correlation for one in models if one.correlation}
        result.figures["models"] = FigureSpec(
            "Each model's correlation with its 95% interval, and the share of matched pairs that "
            "its axes put in order.",
            partial(plots.compared, correlations, shares),
        )
