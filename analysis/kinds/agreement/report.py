"""The summary, notes and tables of the agreement analysis."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from analysis.datasets import ratings
from analysis.datasets.ratings import Ratings
from analysis.findings import Finding, Population
from analysis.results import (
    NO_NUMBER,
    DisplayTable,
    Numbers,
    Result,
    decimal,
    interval,
    percent,
    with_bounds,
)
from foundation.options.messages import mention
from foundation.wording import abridge, count

MAX_ROWS = 10
MAX_IN_SUMMARY = 3
RECOMMENDED_KEYS = ("units", "ratings", "alpha", "alpha_se", "alpha_ci")
TITLES = {
    "alpha_nominal": "Krippendorff’s alpha, nominal",
    "alpha_ordinal": "Krippendorff’s alpha, ordinal",
    "alpha_interval": "Krippendorff’s alpha, interval",
    "alpha_ratio": "Krippendorff’s alpha, ratio",
    "fleiss": "Fleiss’ kappa",
    "ac1": "Gwet’s AC1",
    "ac2_linear": "Gwet’s AC2, linear",
    "ac2_quadratic": "Gwet’s AC2, quadratic",
    "percent_agreement": "Share of pairs agreeing",
}
PUBLISHED_NOTE = (
    "Guilbeault, Delecourt and Desikan (2025) report AC1 on female and male answers only. AC1 "
    "stays high when one answer dominates and gives a near miss in age no credit, and leaving out "
    "dissenting answers raises it. Alpha on every kind of answer avoids all three."
)
INTERVALS_NOTE = (
    "Only the alphas' intervals allow for other coders, categories and photographs. The rest, and "
    "those in the tables by group, are for these coders and take the units to be independent."
)
NOMINAL_NOTE = (
    "The alpha in the summary treats the numbers as nominal, so a near miss earns no credit. If "
    f"they are ratings, use {mention('level', 'ordinal')} or {mention('level', 'interval')}."
)


@dataclass(frozen=True)
class Measured:
    """One question's coefficients on each set of answers that has pairs."""

    question: Ratings
    recommended: Numbers | None
    """On each face's first N answers."""
    counted: Numbers | None
    """None for whether there is a face, to which every label that counts says yes."""
    with_replaced: Numbers | None
    published: Numbers | None
    population: Population


def build_result(measured: list[Measured], replaced: int, n: int | None, primary: str) -> Result:
    """`n` is how many of each face's answers are used, where some were replaced."""
    by_key = {one.question.key: one for one in measured}
    counted = [(one.question, one.counted) for one in measured if one.counted]
    numbers = {
        "questions": {question.key: values for question, values in counted},
        "as_published": {key: one.published for key, one in by_key.items() if one.published},
        "recommended": {
            key: {name: one.recommended[name] for name in RECOMMENDED_KEYS}
            for key, one in by_key.items()
            if one.recommended
        },
        "replaced": replaced,
        "first_answers": n,
        "with_replaced": {
            key: one.with_replaced for key, one in by_key.items() if replaced and one.with_replaced
        },
    }
    asked = [one for one in measured if one.counted]
    asked.sort(key=lambda one: one.question.key != primary)
    findings = [_finding(one, n) for one in asked]
    result = Result(_summary(asked, findings, n), numbers)
    result.headline, result.findings = findings[0], list(filter(None, findings[1:]))
    _show_alphas(result, measured, n)
    if n:
        _show_replaced(result, measured, replaced, n)
    result.shown.append(_coefficients_table(counted))
    if ratings.are_papers([question for question, _ in counted]):
        _show_published(result, measured)
    result.shown += _confusion_tables(counted)
    result.details += [
        f"AC1 and AC2 assume this scale for {question.noun}: {', '.join(question.names)}."
        for question, values in counted
        if "confusion" in values
    ]
    result.notes += [
        NOMINAL_NOTE
        for question, _ in counted
        if question.level == "nominal" and question.is_numeric and len(question.categories) > 2
    ]
    return result


def _finding(one: Measured, n: int | None) -> Finding | None:
    if not one.recommended or one.recommended["alpha"] is None:
        return None
    method = f"Krippendorff’s alpha, {one.question.level}"
    method += f", on the first {n} answers to each, replaced or not" if n else ""
    estimate, bounds = one.recommended["alpha"], one.recommended["alpha_ci"]
    method += ", with a beta interval" if bounds else ""
    return Finding(one.question.name, estimate, bounds, None, method, str(one.population))


def _summary(asked: list[Measured], findings: list[Finding | None], n: int | None) -> str:
    pairs = list(zip(asked, findings, strict=True))
    found = [(one, finding) for one, finding in pairs if finding]
    undefined = "; ".join(_why_undefined(one, n) for one, finding in pairs if not finding)
    if not found:
        return f"{undefined[0].upper()}{undefined[1:]}."
    parts = [
        f"{_with_interval(finding, '' if number else '95% CI ')} for {one.question.noun}"
        for number, (one, finding) in enumerate(found)
    ]
    if len(parts) > MAX_IN_SUMMARY:
        others = [finding.estimate for _, finding in found[1:]]
        ends = interval((min(others), max(others)), 2)
        parts[1:] = [f"from {ends} for the {len(others)} other questions"]
    first, population = found[0][0].question, found[0][0].population
    which = f", on each {'unit' if first.is_other else 'face'}’s first {n} answers" if n else ""
    ending = undefined or "1 is full agreement and 0 is chance"
    return f"Krippendorff’s alpha is {abridge(parts)}{which}{population.qualifier}; {ending}."


def _why_undefined(one: Measured, n: int | None) -> str:
    if one.recommended is None:
        return (
            f"no two of the first {n} answers give {one.question.noun}, so its alpha is undefined"
        )
    return f"every answer for {one.question.noun} is the same, so its alpha is undefined"


def _with_interval(finding: Finding, prefix: str) -> str:
    if finding.ci is None:
        return decimal(finding.estimate, 2)
    low, high = finding.ci
    places = next((n for n in range(2, 8) if round(low, n) != round(high, n)), 8)
    return f"{decimal(finding.estimate, places)} ({prefix}{interval(finding.ci, places)})"


def _cell(values: Numbers | None, key: str) -> str:
    return with_bounds(values[key], values[f"{key}_ci"]) if values else NO_NUMBER


def _show_alphas(result: Result, measured: list[Measured], n: int | None) -> None:
    rows = [
        [
            one.question.title,
            one.question.level,
            f"{values['units']:,}",
            _cell(values, "alpha"),
            percent(values["percent_agreement"]),
        ]
        for one in measured
        if (values := one.recommended)
    ]
    columns = ["Question", "Level", "Units", "Recommended: alpha (95% CI)", "Pairs agreeing"]
    title = f"Agreement on the first {n} answers" if n else "Agreement"
    result.show_table(title, columns, rows, is_check=True)


def _show_replaced(result: Result, measured: list[Measured], replaced: int, n: int) -> None:
    rows = [
        [
            one.question.title,
            *(_cell(each, "alpha") for each in (one.recommended, one.counted, one.with_replaced)),
        ]
        for one in measured
    ]
    result.show_table(
        "Alpha with and without the replaced answers",
        ["Question", f"First {n} answers", "Answers that count", "All answers"],
        rows,
        f"The rules replaced {count(replaced, 'answer')}. Leaving those out raises alpha. Adding "
        "them to their replacements lowers it, since a doubtful face then has more answers.",
    )


def _show_published(result: Result, measured: list[Measured]) -> None:
    rows = [[one.question.title, _cell(one.published, "ac1")] for one in measured if one.published]
    result.show_table("As published", ["Question", "AC1 (95% CI)"], rows, PUBLISHED_NOTE)


def coefficients(values: Numbers) -> dict[str, tuple[float | None, tuple[float, float] | None]]:
    """The value and interval of each coefficient to show, by title. Both may be undefined."""
    listed = {title: (values[k], values[f"{k}_ci"]) for k, title in TITLES.items() if k in values}
    return listed | {name: (icc.value, icc.interval) for name, icc in values.get("icc", {}).items()}


def _coefficients_table(measured: list[tuple[Ratings, Numbers]]) -> DisplayTable:
    columns = []
    for _, values in measured:
        column = {title: with_bounds(*point) for title, point in coefficients(values).items()}
        column["Units with at least two labels"] = f"{values['units']:,}"
        column["Answers to those units"] = f"{values['ratings']:,}"
        columns.append(column)
    titles = max(columns, key=len)
    return DisplayTable(
        ["Coefficient (95% CI)", *(question.title for question, _ in measured)],
        [[title, *(column.get(title, "") for column in columns)] for title in titles],
        "Agreement on the labels that count",
        INTERVALS_NOTE,
    )


def _confusion_tables(measured: list[tuple[Ratings, Numbers]]) -> Iterator[DisplayTable]:
    for question, values in measured:
        if "confusion" in values:
            pairs = zip(question.names, values["confusion"], strict=True)
            yield DisplayTable(
                ["First coder by second coder", *question.names],
                [[name, *(f"{n:,}" for n in row)] for name, row in pairs],
                f"{question.title}: pairs of answers to the same unit, in both orders",
            )


def group_tables(
    table: pd.DataFrame, column: str, questions: list[Ratings]
) -> Iterator[DisplayTable]:
    for question, lowest, title in _lowest_rows(table, questions, "alpha", column):
        rows = [
            [
                row["group"],
                f"{row['units']:,}",
                with_bounds(row["alpha"], (row["alpha_low"], row["alpha_high"])),
                with_bounds(row["ac1"], (row["ac1_low"], row["ac1_high"])),
                percent(row["percent_agreement"]),
            ]
            for row in lowest.to_dict("records")
        ]
        columns = [column, "Units", f"Alpha, {question.level}", "AC1", "Pairs agreeing"]
        yield DisplayTable(columns, rows, title)


def coder_tables(table: pd.DataFrame, questions: list[Ratings]) -> Iterator[DisplayTable]:
    for question, lowest, title in _lowest_rows(table, questions, "agreement", "coder"):
        columns = ["Coder", "Answers", "Others agreeing", "Own answer minus others’ mean"]
        rows = [
            [name, f"{labels:,}", percent(agreeing), decimal(difference, 2)]
            for _, name, labels, agreeing, difference in lowest.itertuples(index=False)
        ]
        width = len(columns) - (question.level == "nominal")
        yield DisplayTable(columns[:width], [row[:width] for row in rows], title)


def _lowest_rows(
    table: pd.DataFrame, questions: list[Ratings], measure: str, by: str
) -> Iterator[tuple[Ratings, pd.DataFrame, str]]:
    for question in questions:
        rows = table[table["question"] == question.key].sort_values(measure, kind="stable")
        cut = f": the {MAX_ROWS} lowest of {len(rows):,}" if len(rows) > MAX_ROWS else ""
        if len(rows):
            yield question, rows.head(MAX_ROWS), f"{question.title}, by {by}{cut}"
