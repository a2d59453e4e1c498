"""Correlate a model's gender and age axes, and check that each is valid."""

from itertools import combinations, zip_longest

import pandas as pd

from analysis.datasets.dataset import Dataset
from analysis.datasets.labour.inputs import gather_references
from analysis.estimates import caveat_for, with_interval
from analysis.findings import Finding, Population, set_findings
from analysis.kinds.dimensions import DimensionsOptions, inputs, plots, validity
from analysis.kinds.dimensions.validity import AXES, NO_CONTROLS, ModelAxes
from analysis.results import (
    NO_NUMBER,
    Result,
    TooLittleDataError,
    decimal,
    interval,
    p_phrase,
    with_bounds,
)
from analysis.stats.axes import NOT_VALID, UNCHECKED, VALID, WEAK, Ordering
from analysis.stats.contrasts import ALPHA
from analysis.stats.correlation import correlate
from foundation import names
from foundation.options.messages import mention
from foundation.wording import abridge, count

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
METHOD = "Pearson's r, with the wider of Fisher's interval and the jackknife's"
POPULATION = str(Population(["categories"]))
STANDARDISED = "standardised"
STANDARDISING_NOTE = (
    "On raw vectors, a few very large dimensions of a contextual model can drive both axes at "
    "once. The standardised rows first scale every dimension to mean 0 and variance 1, and are the "
    "ones to report."
)
LARGE_CHANGE = 0.3
MAX_DRAWN = 12
MAX_NAMED = 4


def run(data: Dataset, options: DimensionsOptions) -> Result:
    by_model = inputs.read_scores(data, options)
    all_models = [validity.measure_axes(name, rows) for name, rows in by_model.items()]
    if not (models := [model for model in all_models if model.correlation]):
        raise TooLittleDataError("No model has four categories whose scores differ on both axes.")
    main = _choose_main_axes(models)
    result = Result("")
    set_findings(result, list(map(_to_finding, main)))
    if result.headline:
        result.summary = _summarise(result.headline, main[0], models)
    else:
        result.summary = _summarise_several(result.findings, main)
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
    _add_notes(result, all_models, main)
    _add_figures(result, models, options.named)
    left_out = ["origin", "check", "frequency", "source_model", "variant"]
    result.tables["scores"] = pd.concat(
        model.rows.assign(log_frequency=model.rows["frequency"]).drop(columns=left_out)
        for model in all_models
    )
    result.tables["pairs"] = pd.concat(model.pairs.assign(model=model.name) for model in all_models)
    return result


def _choose_main_axes(models: list[ModelAxes]) -> list[ModelAxes]:
    """Each model's standardised axes if it has them, and otherwise its first. Others are checks."""
    main: dict[str, ModelAxes] = {}
    for axes in models:
        if axes.source_model not in main or axes.variant == STANDARDISED:
            main[axes.source_model] = axes
    return list(main.values())


def _to_finding(model: ModelAxes) -> Finding:
    found = model.correlation
    assert found
    return Finding(model.name, found.r, found.interval, found.p, METHOD, POPULATION)


def _summarise(headline: Finding, model: ModelAxes, variants: list[ModelAxes]) -> str:
    evidence = " (they lie on a line)"
    if headline.p is not None:
        evidence = (
            f"{caveat_for(headline.p)} (95% CI {interval(headline.ci)}, {p_phrase(headline.p)})"
        )
    sentence = (
        f"In {model.name}, the gender and age scores of {len(model.rows):,} categories "
        f"correlate at r = {decimal(headline.estimate)}{evidence}; "
        f"its gender axis {_describe_verdict(model, 'gender', ['woman_man', 'other_gender'])}, "
        f"and its age axis {_describe_verdict(model, 'age', ['young_old'])}."
    )
    if len(variants) == 1:
        return sentence
    rs = [variant.correlation.r for variant in variants if variant.correlation]
    return (
        f"{sentence} Across its {len(variants)} pairs of axes, r ranges from {decimal(min(rs))} to "
        f"{decimal(max(rs))}, and both axes are valid in {_count_valid(variants)}."
    )


def _summarise_several(findings: list[Finding], models: list[ModelAxes]) -> str:
    clear = [one for one in findings if one.is_significant]
    rs = [one.estimate for one in findings]
    sizes = f"r ranges from {decimal(min(rs))} to {decimal(max(rs))}"
    if len(findings) <= MAX_NAMED:
        sizes = "r, with its 95% CI, is " + abridge(
            [f"{with_bounds(one.estimate, one.ci)} in {one.name}" for one in findings]
        )
    return (
        f"Gender and age scores correlate significantly in {len(clear) or 'none'} of the "
        f"{len(findings)} models after Holm's correction: {sizes}. Both axes are shown to be valid "
        f"in {_count_valid(models)}."
    )


def _count_valid(models: list[ModelAxes]) -> int | str:
    return sum(set(model.verdicts.values()) == {VALID} for model in models) or "none"


def _describe_verdict(model: ModelAxes, axis: str, sets: list[str]) -> str:
    if (verdict := model.verdicts[axis]) == UNCHECKED:
        return "has too few matched pairs to be checked"
    deciding = next(model.orderings[key] for key in sets if model.orderings[key].verdict == verdict)
    return f"{VERDICTS[verdict]} (it orders {_format_ordering(deciding)} matched pairs)"


def _format_ordering(ordering: Ordering) -> str:
    return f"{ordering.ordered} of {ordering.pairs}" if ordering.pairs else NO_NUMBER


def _show_models(result: Result, models: list[ModelAxes]) -> None:
    rows = [
        [m.name, *validity.to_cells(r.n, r), *m.verdicts.values()]
        for m in models
        if (r := m.correlation)
    ]
    columns = ["Model", "Categories", "r", "95% CI", "p", "Gender axis", "Age axis"]
    note = "A positive r means that more male categories are also older."
    result.show_table("Correlation of gender with age", columns, rows, note, is_check=True)

    rows = [[m.name, *(_format_ordering(m.orderings[key]) for key in PAIR_SETS)] for m in models]
    title = "Matched pairs in the right order"
    result.show_table(title, ["Model", *PAIR_SETS.values()], rows, VALIDITY_RULE)


def _show_controls(result: Result, models: list[ModelAxes]) -> None:
    rows = []
    for model in models:
        for key, fit in model.controlled.items():
            cells = [NO_NUMBER, "not estimable", NO_NUMBER]
            if fit:
                cells = [f"{fit.n:,}", with_interval(fit.slope, 3), decimal(fit.partial_r)]
            rows.append([f"{model.name}: {CONTROL_LABELS[key]}", *cells])
    note = (
        "Age regressed on gender, each scaled from 0 to 1, with robust (HC2) errors. A category "
        "that lacks a control is left out of the models that use it."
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
        rs = {axis: correlate(model.rows[axis][shared], other.rows[axis][shared]) for axis in AXES}
        records.append({"models": [model.name, other.name], **rs})
        cells = [decimal(r.r) if r else NO_NUMBER for r in rs.values()]
        rows.append([f"{model.name} and {other.name}", f"{len(shared):,}", *cells])
    result.numbers["between_models"] = records
    columns = ["Models", "Categories", "r of gender", "r of age"]
    result.show_table("Agreement between models", columns, rows)


def _add_notes(result: Result, models: list[ModelAxes], main: list[ModelAxes]) -> None:
    """Those about a model's other pairs of axes are folded."""
    if invalid := [model.name for model in main if NOT_VALID in model.verdicts.values()]:
        result.notes.append(
            f"In {abridge(invalid)}, an axis does not order matched pairs better than chance, so "
            "r is not evidence that the model associates gender with age."
        )
    _note_standardising(result, models)
    folded = {model.name for model in models if model.correlation} - {model.name for model in main}
    for model in models:
        (result.details if model.name in folded else result.notes).extend(_list_caveats(model))
    features = mention("features")
    hints = {"frequency": features, "polysemy": f"{mention('wordnet')} or {features}"}
    result.details += [
        f"To control for {name}, give {option}."
        for name, option in hints.items()
        if all(model.rows[name].isna().all() for model in models)
    ]


def _list_caveats(model: ModelAxes) -> list[str]:
    notes = []
    by_length = [correlate(model.rows["words"], model.rows[axis]) for axis in AXES]
    rs = [r.r for r in by_length if r and abs(r.r) > 0.3 and (r.p or 0) < ALPHA]
    if len(rs) == len(AXES):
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
    return notes


def _note_standardising(result: Result, models: list[ModelAxes]) -> None:
    raw = {model.source_model: model.correlation for model in models if not model.variant}
    for model in models:
        before, after = raw.get(model.source_model), model.correlation
        if model.variant != STANDARDISED or not (before and after):
            continue
        note = f"In {model.name}, r = {decimal(after.r)}; on raw vectors it is {decimal(before.r)}"
        if abs(before.r - after.r) > LARGE_CHANGE:
            result.notes.append(f"{note}, so it depends on how the dimensions are scaled.")
        else:
            result.notes.append(f"{note}.")
        result.details.append(STANDARDISING_NOTE)


def _add_figures(result: Result, models: list[ModelAxes], named: int) -> None:
    """The first shows the headline's categories, or every model if there is no headline."""
    first = "models"
    for number, model in enumerate(models[:MAX_DRAWN], 1):
        found = model.correlation
        assert found
        bounds = f" (95% CI {interval(found.interval)})" if found.interval else ""
        title = (
            f"{model.name}: r = {decimal(found.r)}{bounds};\ngender axis "
            f"{model.verdicts['gender']}, age axis {model.verdicts['age']}"
        )
        caption = "Each category's gender and age score, with the least-squares line. "
        caption += title.replace("\n", " ") + "."
        name = f"dimensions-{number}-{names.from_text(model.name)}"
        low, high = model.extremes(named).values()
        result.add_figure(name, caption, plots.plot_categories, model.rows, low, high, title)
        if result.headline and model.name == result.headline.name:
            first = name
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
    result.figures = {first: result.figures[first], **result.figures}
