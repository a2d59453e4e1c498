"""The summary, notes and tables of the agreement analysis."""

from collections.abc import Iterator

import pandas as pd

from analysis.datasets.ratings import Ratings
from analysis.results import DisplayTable, Numbers, Result, decimal, percent, with_bounds
from foundation.options.messages import mention
from foundation.wording import count

MAX_ROWS = 10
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
METHODS_NOTE = (
    "The published method (Guilbeault, Delecourt and Desikan 2025) reports AC1 on female and male "
    "answers only. AC1 stays high when one answer dominates and gives a near miss in age no "
    "credit, and leaving out dissenting answers raises it. Alpha on every answer avoids all three."
)
NOMINAL_NOTE = (
    "The alpha in the summary treats the numbers as nominal, so a near miss earns no credit. If "
    f"they are ratings, use {mention('level', 'ordinal')} or {mention('level', 'interval')}."
)

Measured = list[tuple[Ratings, Numbers]]
Methods = list[tuple[Ratings, Numbers | None, Numbers | None]]


def build_result(measured: Measured, methods: Methods, replaced: int) -> Result:
    published = {question.key: values for question, values, _ in methods if values}
    with_replaced = {question.key: values for question, _, values in methods if values}
    numbers = {
        "questions": {question.key: values for question, values in measured},
        "as_published": {key: _select(values, "ac1") for key, values in published.items()},
        "recommended": {key: _select(values, "alpha") for key, values in with_replaced.items()},
        "replaced": replaced,
        "with_replaced": with_replaced if replaced else {},
    }
    shown = [_coefficients_table(measured), _methods_table(methods, replaced)]
    shown += _confusion_tables(measured)
    notes = [
        f"AC1 and AC2 assume this scale for {question.noun}: {', '.join(question.names)}."
        for question, values in measured
        if "confusion" in values
    ]
    notes += [
        NOMINAL_NOTE
        for question, _ in measured
        if question.level == "nominal" and question.is_numeric and len(question.categories) > 2
    ]
    return Result(_summary(measured), numbers, shown, notes)


def _select(values: Numbers, key: str) -> Numbers:
    keys = ("units", "ratings", key, f"{key}_se", f"{key}_ci")
    return {name: values[name] for name in keys}


def _summary(measured: Measured) -> str:
    parts = [
        f"{decimal(values['alpha'], 2)} for {question.noun} ({question.level})"
        for question, values in measured
        if values["alpha"] is not None
    ]
    constant = " and ".join(
        question.noun for question, values in measured if values["alpha"] is None
    )
    undefined = f"every answer for {constant} is the same, so its alpha is undefined"
    if not parts:
        return f"{undefined[0].upper()}{undefined[1:]}."
    ending = undefined if constant else "1 is full agreement and 0 is chance"
    return f"Krippendorff’s alpha is {' and '.join(parts)}; {ending}."


def coefficients(values: Numbers) -> dict[str, tuple[float | None, tuple[float, float] | None]]:
    """The value and interval of each coefficient to show, by title. Both may be undefined."""
    listed = {title: (values[k], values[f"{k}_ci"]) for k, title in TITLES.items() if k in values}
    return listed | {name: (icc.value, icc.interval) for name, icc in values.get("icc", {}).items()}


def _coefficients_table(measured: Measured) -> DisplayTable:
    columns = []
    for _, values in measured:
        column = {title: with_bounds(*point) for title, point in coefficients(values).items()}
        column["Units with at least two labels"] = f"{values['units']:,}"
        column["Labels of those units"] = f"{values['ratings']:,}"
        columns.append(column)
    titles = max(columns, key=len)
    return DisplayTable(
        ["Coefficient (95% CI)", *(question.title for question, _ in measured)],
        [[title, *(column.get(title, "") for column in columns)] for title in titles],
        "Agreement on the labels that count",
    )


def _methods_table(methods: Methods, replaced: int) -> DisplayTable:
    rows = [
        [
            question.title,
            with_bounds(published["ac1"], published["ac1_ci"]) if published else "",
            with_bounds(every["alpha"], every["alpha_ci"]) if every else "",
        ]
        for question, published, every in methods
        if published or every
    ]
    added = f" Here that adds {count(replaced, 'answer')} that the rules had replaced."
    return DisplayTable(
        ["Question", "As published: AC1", "Recommended: alpha, replaced answers included"],
        rows,
        "Published and recommended methods",
        METHODS_NOTE + (added if replaced else ""),
    )


def _confusion_tables(measured: Measured) -> Iterator[DisplayTable]:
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
        columns = ["Coder", "Labels", "Others agreeing", "Own answer minus others’ mean"]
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
