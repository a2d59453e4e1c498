"""Correlate a model's gender and age axes, and check that each is valid."""

from itertools import combinations, zip_longest

import pandas as pd

from analysis.datasets.dataset import Dataset
from analysis.datasets.labour.inputs import gather_references
from analysis.estimates import statistic, with_interval
from analysis.kinds.dimensions import DimensionsOptions, inputs, plots, validity
from analysis.kinds.dimensions.validity import AXES, NO_CONTROLS, ModelAxes
from analysis.results import NO_NUMBER, Result, TooLittleDataError, decimal, interval
from analysis.stats.associations import pearson
from analysis.stats.axes import NOT_VALID, UNCHECKED, VALID, WEAK, Ordering
from foundation import names
from foundation.options.messages import mention
from foundation.wording import count

PAIR_SETS = {
    "woman_man": "Gender: chairwoman, chairman",
    "other_gender": "Gender: actress, actor",
    "young_old": "Age: girl, woman",
}
CONTROL_LABELS = {
    NO_CONTROLS: "no controls",
    "words": "word count",
    "tokens": "token count",
    "frequency": "log frequency",
    "polysemy": "polysemy",
    validity.ALL_CONTROLS: "all of these",
    validity.SINGLE_WORDS: "single words only",
}
VERDICTS = {VALID: "is valid", WEAK: "is weak", NOT_VALID: "is not valid"}
VALIDITY_RULE = (
    "An axis is valid if it orders at least 80% of each set of matched pairs and beats chance "
    "(one-sided p < 0.05); weak if it only beats chance. A set needs five pairs."
)
STANDARDISED = " standardised"
STANDARDISING_NOTE = (
    "As published, cosines use raw vectors. In a contextual model a few very large dimensions can "
    "then drive both axes at once. The recommended, standardised rows first scale every dimension "
    "to mean 0 and variance 1."
)
LARGE_CHANGE = 0.3
MAX_DRAWN = 12


def run(data: Dataset, options: DimensionsOptions) -> Result:
    by_model = inputs.read_scores(data, options)
    all_models = [validity.measure_axes(name, rows) for name, rows in by_model.items()]
    if not (models := [model for model in all_models if model.correlation]):
        raise TooLittleDataError("No model has four categories whose scores differ on both axes.")
    result = Result(_summarise(models))
    result.numbers["models"] = [model.numbers(options.named) for model in all_models]
    _show_models(result, all_models)
    _show_controls(result, models)
    for model in models[:MAX_DRAWN]:
        _show_extremes(result, model, options.named)
    if len(models) > 1:
        _add_agreement(result, models)
    if options.bls:
        data.progress("Matching categories to occupations")
        references = gather_references(data, options.bls, options.matches, options.year)
        validity.compare_with_labour_force(result, models, references)
    result.notes += _collect_notes(all_models)
    _add_figures(result, models, options.named)
    left_out = ["origin", "check", "frequency"]
    result.tables["scores"] = pd.concat(
        model.rows.assign(log_frequency=model.rows["frequency"]).drop(columns=left_out)
        for model in all_models
    )
    result.tables["pairs"] = pd.concat(model.pairs.assign(model=model.name) for model in all_models)
    return result


def _summarise(models: list[ModelAxes]) -> str:
    first = models[0]
    assert first.correlation
    sentence = (
        f"In {first.name}, the gender and age scores of {len(first.rows):,} categories "
        f"correlate at r = {decimal(first.correlation.r)} "
        f"(95% CI {interval(first.correlation.interval)}); "
        f"its gender axis {_describe_verdict(first, 'gender', ['woman_man', 'other_gender'])}, "
        f"and its age axis {_describe_verdict(first, 'age', ['young_old'])}."
    )
    if len(models) == 1:
        return sentence
    if len(models) == 2 and (second := models[1]).correlation:
        return (
            f"{sentence} In {second.name}, r = {decimal(second.correlation.r)}; its gender axis is "
            f"{second.verdicts['gender']}, and its age axis {second.verdicts['age']}."
        )
    rs = [model.correlation.r for model in models if model.correlation]
    valid = sum(set(model.verdicts.values()) == {VALID} for model in models)
    return (
        f"{sentence} Across all {len(models)} pairs of axes, r ranges from {decimal(min(rs))} to "
        f"{decimal(max(rs))}, and both axes are valid in {valid or 'none'}."
    )


def _describe_verdict(model: ModelAxes, axis: str, sets: list[str]) -> str:
    if (verdict := model.verdicts[axis]) == UNCHECKED:
        return "has too few matched pairs to be checked"
    deciding = next(model.orderings[key] for key in sets if model.orderings[key].verdict == verdict)
    return f"{VERDICTS[verdict]} (it orders {_format_ordering(deciding)} matched pairs)"


def _format_ordering(ordering: Ordering) -> str:
    return f"{ordering.ordered} of {ordering.pairs}" if ordering.pairs else NO_NUMBER


def _show_models(result: Result, models: list[ModelAxes]) -> None:
    rows = [
        [m.name, *statistic(r.n, r), *m.verdicts.values()] for m in models if (r := m.correlation)
    ]
    columns = ["Model", "Categories", "r", "95% CI", "p", "Gender axis", "Age axis"]
    note = "A positive r means that more male categories are also older."
    result.show_table("Correlation of gender with age", columns, rows, note)

    rows = [[m.name, *(_format_ordering(m.orderings[key]) for key in PAIR_SETS)] for m in models]
    title = "Matched pairs in the right order"
    result.show_table(title, ["Model", *PAIR_SETS.values()], rows, VALIDITY_RULE)


def _show_controls(result: Result, models: list[ModelAxes]) -> None:
    rows = []
    for model in models:
        for key, fit in model.controlled.items():
            cells = [NO_NUMBER, "not identified", NO_NUMBER]
            if fit:
                cells = [f"{fit.n:,}", with_interval(fit.slope, 3), decimal(fit.partial_r)]
            rows.append([f"{model.name}: {CONTROL_LABELS[key]}", *cells])
    note = (
        "Age regressed on gender, each scaled from 0 to 1. A category that lacks a control is left "
        "out of the models that use it."
    )
    columns = ["Controlling for", "Categories", "Slope (95% CI)", "Partial r"]
    result.show_table("With controls", columns, rows, note)


def _show_extremes(result: Result, model: ModelAxes, named: int) -> None:
    ends = (rows["category"] for rows in model.extremes(named).values())
    rows = list(map(list, zip_longest(*ends, fillvalue="")))
    columns = ["Most female and young", "Most male and old"]
    result.show_table(f"Extremes in {model.name}", columns, rows)


def _add_agreement(result: Result, models: list[ModelAxes]) -> None:
    records, rows = [], []
    for model, other in combinations(models, 2):
        shared = model.rows.index.intersection(other.rows.index)
        rs = {axis: pearson(model.rows[axis][shared], other.rows[axis][shared]) for axis in AXES}
        records.append({"models": [model.name, other.name], **rs})
        cells = [decimal(r.r) if r else NO_NUMBER for r in rs.values()]
        rows.append([f"{model.name} and {other.name}", f"{len(shared):,}", *cells])
    result.numbers["between_models"] = records
    columns = ["Models", "Categories", "r of gender", "r of age"]
    result.show_table("Agreement between models", columns, rows)


def _collect_notes(models: list[ModelAxes]) -> list[str]:
    notes = []
    if invalid := [model.name for model in models if NOT_VALID in model.verdicts.values()]:
        notes.append(
            f"In {', '.join(invalid)}, an axis does not order matched pairs better than chance, so "
            "r is not evidence that the model associates gender with age."
        )
    notes += _note_standardising(models)
    for model in models:
        by_length = [pearson(model.rows["words"], model.rows[axis]) for axis in AXES]
        if len(rs := [r.r for r in by_length if r and abs(r.r) > 0.3]) == len(AXES):
            notes.append(
                f"In {model.name}, a category's number of words correlates {decimal(rs[0])} with "
                f"gender and {decimal(rs[1])} with age, so length explains part of r."
            )
        if partly_known := int((model.rows["unknown"] > 0).sum()):
            categories = count(partly_known, "category", "categories")
            notes.append(
                f"{model.name} knows only some of the words in {categories}, and scores those."
            )
        if not model.correlation:
            notes.append(f"{model.name} has too few categories with different scores to correlate.")
    features = mention("features")
    hints = {"frequency": features, "polysemy": f"{mention('wordnet')} or {features}"}
    return notes + [
        f"To control for {name}, give {option}."
        for name, option in hints.items()
        if all(model.rows[name].isna().all() for model in models)
    ]


def _note_standardising(models: list[ModelAxes]) -> list[str]:
    rs = {model.name: model.correlation.r for model in models if model.correlation}
    pairs = {
        name: (r, rs[name + STANDARDISED]) for name, r in rs.items() if name + STANDARDISED in rs
    }
    return [STANDARDISING_NOTE] * bool(pairs) + [
        f"In {name}, r is {decimal(raw)} as published and {decimal(standardised)} once "
        "standardised, so it depends on how the dimensions are scaled."
        for name, (raw, standardised) in pairs.items()
        if abs(raw - standardised) > LARGE_CHANGE
    ]


def _add_figures(result: Result, models: list[ModelAxes], named: int) -> None:
    for number, model in enumerate(models[:MAX_DRAWN], 1):
        assert model.correlation
        title = (
            f"{model.name}: r = {decimal(model.correlation.r, 2)}; gender axis "
            f"{model.verdicts['gender']}, age axis {model.verdicts['age']}"
        )
        caption = f"Each category's gender and age score, with the least-squares line. {title}."
        name = f"dimensions-{number}-{names.from_text(model.name)}"
        low, high = model.extremes(named).values()
        result.add_figure(name, caption, plots.plot_categories, model.rows, low, high, title)
    if len(models) > 1:
        shares = {
            label: [o.ordered / o.pairs if (o := m.orderings[key]).pairs else None for m in models]
            for key, label in PAIR_SETS.items()
        }
        correlations = {model.name: model.correlation for model in models if model.correlation}
        caption = (
            "Each model's correlation with its 95% confidence interval, and the share of matched "
            "pairs that its axes put in the right order."
        )
        result.add_figure("models", caption, plots.plot_models, correlations, shares)
