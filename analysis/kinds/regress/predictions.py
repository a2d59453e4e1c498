"""A regression's marginal means or predicted probabilities, and its marginal effects."""

from math import prod
from typing import Any

import pandas as pd

from analysis import estimates
from analysis.datasets.dataset import Dataset
from analysis.kinds.regress import plots
from analysis.kinds.regress.model import Model
from analysis.results import MAX_ROWS_SHOWN, NO_NUMBER, Result, decimal, interval
from analysis.stats import margins
from analysis.stats.terms import label
from foundation.options.messages import mention
from foundation.tables.reader import column_key

MAX_MARGINS = 120
MAX_LINES = 8
MAX_PLOTS = 8
MAX_ROWS_CHECKED = 10


def add_marginal_effects(result: Result, model: Model) -> None:
    answers = model.numbers.get("answers", [None])
    found = [
        (name, answer, effect)
        for name, by_answer in model.marginal_effects.items()
        for answer, effect in zip(answers, by_answer, strict=True)
        if effect
    ]
    result.numbers["marginal_effects"] = [
        {"term": name, "answer": answer, **vars(effect)} for name, answer, effect in found
    ]
    if found:
        result.tables["marginal-effects"] = pd.DataFrame(
            {"term": name, "answer": answer, **estimates.to_record(effect)}
            for name, answer, effect in found
        )
    if model.family != "ordinal":  # The findings are the marginal effects.
        return
    rows = [[name, answer, estimates.with_interval(effect, 3)] for name, answer, effect in found]
    own = [row for row in rows if result.headline and row[0] == result.headline.name]
    headings = ["Term", model.columns.outcome.column, "Change in probability (95% CI)"]
    result.show_table("Average marginal effects", headings, own, is_check=True)
    others = [row for row in rows if row not in own][:MAX_ROWS_SHOWN]
    result.show_table(f"{'Other a' if own else 'A'}verage marginal effects", headings, others)


def add_margins(result: Result, data: Dataset, model: Model, balanced: bool) -> None:
    records: list[dict[str, Any]] = []
    rows: list[list[str]] = []
    outcome, terms = model.columns.outcome, model.design.terms
    by_answer = {outcome.column: model.numbers["answers"]} if model.family == "ordinal" else {}
    what = "probability" if by_answer else outcome.label
    for done, term in enumerate(terms):
        data.progress("Computing the marginal means", done, len(terms))
        grid = margins.grids(model.design, term)
        if prod(map(len, grid.values())) > MAX_MARGINS:
            result.details.append(f"{label(term)} has too many values for marginal means.")
            continue
        found, grid = margins.over_grid(model.predictions, grid), grid | by_answer
        sizes = [len(values) for values in grid.values()]
        if len(found) < prod(sizes):
            result.details.append(_why_left_out(model, label(term), bool(found)))
        records += [{"term": label(term), **margin._asdict()} for margin in found]
        if sizes[0] != margins.POINTS_ON_A_LINE or isinstance(next(iter(grid.values()))[0], str):
            rows += map(_margin_row, found)
        if len(found) > 1 and prod(sizes[1:]) <= MAX_LINES and len(result.figures) <= MAX_PLOTS:
            name = f"effect-{done + 1}-{_slug(term)}".strip("-")
            caption = (
                f"Predicted {what} by {' and '.join(grid)}, averaged over the other "
                "terms, with 95% confidence intervals."
            )
            result.add_figure(name, caption, plots.partial_effect, found, grid, what)
    result.numbers["marginal_means"] = records
    if records:
        result.tables["marginal-means"] = pd.DataFrame(map(_flatten, records))
    notes = [f"The other terms are {'weighted equally' if balanced else 'as observed'}."]
    notes = notes if len(terms) > 1 else []
    if model.columns.effects and model.family == "linear":
        notes.append("Each interval allows for the error of the overall mean, which they share.")
    elif model.columns.effects:
        notes.append("With fixed effects these have no intervals.")
    title = "Marginal means" if model.family == "linear" else "Predicted probabilities"
    headings = [
        "At",
        f"Mean {what}" if what == outcome.column else what[0].upper() + what[1:],
        "95% CI",
    ]
    is_check = len(model.design.names) == 2 and len(rows) <= MAX_ROWS_CHECKED and not by_answer
    result.show_table(title, headings, rows[:MAX_ROWS_SHOWN], " ".join(notes), is_check=is_check)


def _why_left_out(model: Model, term: str, has_others: bool) -> str:
    some = "Some marginal means" if has_others else "The marginal means"
    if isinstance(means := model.predictions, margins.Means) and means.bounds != margins.UNBOUNDED:
        return (
            f"{some} of {term} are outside the outcome's range or not identified, and are left "
            f"out. With {mention('family', 'logistic')}, predictions stay in range."
        )
    return f"{some} of {term} are not identified, and are left out."


def _slug(term: tuple[str, ...]) -> str:
    return "-".join(filter(str.isascii, map(column_key, term)))[:40]


def _margin_row(margin: margins.Margin) -> list[str]:
    places = estimates.places_for(margin.se or 0)
    bounds = interval(margin.interval, places) if margin.interval else NO_NUMBER
    return [plots.describe_point(margin.at), decimal(margin.mean, places), bounds]


def _flatten(record: dict[str, Any]) -> dict[str, Any]:
    low, high = record["interval"] or (None, None)
    kept = {name: record[name] for name in ("term", "at", "mean", "se")}
    return kept | {"at": plots.describe_point(record["at"]), "low": low, "high": high}
