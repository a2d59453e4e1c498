"""Agreement in words and small tables."""

from collections.abc import Iterator

import pandas as pd

from analysis.datasets.ratings import Ratings
from analysis.results import DisplayTable, Numbers, Result, decimal, percent, with_bounds
from analysis.stats.reliability import Coefficient
from foundation.options.messages import mention
from foundation.wording import count

SHOWN = 10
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
DIFFERENCE = (
    "The published method (Guilbeault, Delecourt and Desikan 2025) reports AC1 on female and male "
    "answers only. AC1 stays high when one answer dominates and gives a near miss in age no "
    "credit, and leaving out dissenting answers raises it. Alpha on every answer avoids all three."
)
NUMBERS_AS_NAMES = (
    "The alpha in the summary treats the numbers as names, so a near miss earns no credit. If they "
    f"are ratings, use {mention('level', 'ordinal')} or {mention('level', 'interval')}."
)

Measured = list[tuple[Ratings, Numbers]]
Methods = list[tuple[Ratings, Numbers | None, Numbers | None]]


def result(measured: Measured, methods: Methods, replaced: int) -> Result:
    numbers = {
        "questions": {question.key: found for question, found in measured},
        "as_published": {one.key: _brief(found, "ac1") for one, found, _ in methods if found},
        "recommended": {one.key: _brief(found, "alpha") for one, _, found in methods if found},
        "replaced": replaced,
        "with_replaced": {one.key: found for one, _, found in methods if found and replaced},
    }
    shown = [_coefficients(measured), _methods(methods, replaced), *_confusions(measured)]
    notes = [
        f"AC1 and AC2 take the scale of {question.noun} to be: {', '.join(question.names)}."
        for question, found in measured
        if "confusion" in found
    ]
    notes += [
        NUMBERS_AS_NAMES
        for question, _ in measured
        if question.level == "nominal" and question.is_numeric and len(question.categories) > 2
    ]
    return Result(_summary(measured), numbers, shown, notes)


def _brief(found: Numbers, key: str) -> Numbers:
    keys = ("units", "ratings", key, f"{key}_se", f"{key}_ci")
    return {one: found[one] for one in keys}


def _summary(measured: Measured) -> str:
    parts = [
        f"{decimal(found['alpha'], 2)} for {question.noun} ({question.level})"
        for question, found in measured
        if found["alpha"] is not None
    ]
    constant = " and ".join(one.noun for one, found in measured if found["alpha"] is None)
    alike = f"very answer for {constant} is the same, which leaves alpha undefined"
    if not parts:
        return f"E{alike}."
    ending = f"e{alike} there" if constant else "1 is full agreement and 0 is chance"
    return f"Krippendorff’s alpha is {' and '.join(parts)}; {ending}."


def coefficients(found: Numbers) -> dict[str, Coefficient | None]:
    """Those worth a line, by title. None is one that these answers leave undefined."""
    listed = {
        title: None if found[key] is None else Coefficient(found[key], None, found[f"{key}_ci"])
        for key, title in TITLES.items()
        if key in found
    }
    correlations = found.get("icc", {}).items()
    return listed | {name: Coefficient(one.value, None, one.interval) for name, one in correlations}


def _coefficients(measured: Measured) -> DisplayTable:
    columns = [
        {
            title: with_bounds(one.value, one.interval) if one else decimal(None)
            for title, one in coefficients(found).items()
        }
        | {"Units with two labels or more": f"{found['units']:,}"}
        | {"Their labels": f"{found['ratings']:,}"}
        for _, found in measured
    ]
    titles = max(columns, key=len)
    return DisplayTable(
        ["Coefficient (95% CI)", *(question.title for question, _ in measured)],
        [[title, *(column.get(title, "") for column in columns)] for title in titles],
        "Agreement on the labels that count",
    )


def _methods(methods: Methods, replaced: int) -> DisplayTable:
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
        "As published, and as recommended",
        DIFFERENCE + (added if replaced else ""),
    )


def _confusions(measured: Measured) -> Iterator[DisplayTable]:
    for question, found in measured:
        if "confusion" in found:
            pairs = zip(question.names, found["confusion"], strict=True)
            yield DisplayTable(
                ["One coder, and another", *question.names],
                [[name, *(f"{n:,}" for n in row)] for name, row in pairs],
                f"{question.title}: pairs of answers to the same unit, in both orders",
            )


def by_group(table: pd.DataFrame, column: str, asked: list[Ratings]) -> Iterator[DisplayTable]:
    for question, lowest, title in _lowest(table, asked, "alpha", column):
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


def by_coder(table: pd.DataFrame, asked: list[Ratings]) -> Iterator[DisplayTable]:
    for question, lowest, title in _lowest(table, asked, "agreement", "coder"):
        columns = ["Coder", "Labels", "Others agreeing", "Own answer minus others’ mean"]
        rows = [
            [name, f"{labels:,}", percent(agreeing), decimal(difference, 2)]
            for _, name, labels, agreeing, difference in lowest.itertuples(index=False)
        ]
        width = len(columns) - (question.level == "nominal")
        yield DisplayTable(columns[:width], [row[:width] for row in rows], title)


def _lowest(
    table: pd.DataFrame, asked: list[Ratings], measure: str, by: str
) -> Iterator[tuple[Ratings, pd.DataFrame, str]]:
    for question in asked:
        own = table[table["question"] == question.key].sort_values(measure, kind="stable")
        cut = f": the {SHOWN} lowest of {len(own):,}" if len(own) > SHOWN else ""
        if len(own):
            yield question, own.head(SHOWN), f"{question.title}, by {by}{cut}"
