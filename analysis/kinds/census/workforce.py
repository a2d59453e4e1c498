"""Describe BLS occupation tables on their own (Extended Dataset Fig. 1 and Table S1)."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd

from analysis.datasets.labour import bls
from analysis.datasets.labour.bls import year_phrase
from analysis.datasets.labour.groups import ALL, find_major_group
from analysis.datasets.labour.references import References
from analysis.estimates import STATISTIC_COLUMNS, statistic
from analysis.kinds.census import plots
from analysis.results import DisplayTable, FigureSpec, Result, decimal, interval, p_phrase, percent
from analysis.stats import regression
from analysis.stats.associations import MIN_CLUSTERS, Pearson, pearson
from analysis.stats.contrasts import ALPHA
from foundation.wording import count

MEASURES: dict[str, tuple[str, Callable[[float], str]]] = {
    "share_women": ("Women", percent),
    "median_age": ("Median age", partial(decimal, places=1)),
    "earnings": ("Weekly earnings, $", partial(decimal, places=0)),
    "earnings_men": ("Men's", partial(decimal, places=0)),
    "earnings_women": ("Women's", partial(decimal, places=0)),
}


def describe_tables(result: Result, references: References) -> list[str]:
    tables = [table for table in references.occupations if table.table != bls.BENCHMARK]
    if not tables:
        return []
    totals = [total for table in tables for total in table.totals()]
    result.numbers["tables"] = totals
    columns = ["File", "Table", "Year", "Rows", "Detailed", "Total", "Sum of detailed"]
    rows = [[_format_total(name, value) for name, value in total.items()] for total in totals]
    note = "Workers are in thousands. The other rows are sums of the detailed occupations."
    result.shown.append(DisplayTable(columns, rows, "Tables that were read", note))
    combined = pd.concat([table.frame.assign(file=table.name) for table in tables])
    result.tables["labour-force"] = combined.drop(columns="key").dropna(axis=1, how="all")
    result.numbers["labour_force"] = []
    return [_describe_groups(result, table, number) for number, table in enumerate(tables, 1)]


def _format_total(name: str, value: object) -> str:
    if value is None:
        return "not given"
    return f"{value:,.0f}" if isinstance(value, int | float) and name != "year" else str(value)


def _describe_groups(result: Result, table: bls.OccupationTable, number: int) -> str:
    year = int(table.frame["year"].max())
    rows = table.frame[table.frame["year"] == year]
    measures = [name for name in MEASURES if rows[name].notna().any()]
    if not measures:
        return f"Every figure in {table.name} is suppressed."
    names = rows["occupation"].map(find_major_group)
    groups = rows.assign(group=names.mask(rows["level"] == "total", ALL)).query("group != ''")
    groups = groups[["group", "employed", *measures]]
    result.numbers["labour_force"].append(
        {"file": table.name, "year": year or None, "groups": groups}
    )
    if len(groups):
        columns = ["Group", "Workers, thousands", *(MEASURES[name][0] for name in measures)]
        cells = [
            [
                group["group"],
                decimal(group["employed"], 0),
                *(MEASURES[name][1](group[name]) for name in measures),
            ]
            for group in groups.to_dict("records")
        ]
        result.shown.append(
            DisplayTable(columns, cells, f"The labour force{year_phrase(year)} ({table.name})")
        )
    detailed = rows[rows["level"] == "detailed"]
    if detailed[measures[0]].count() > 1:
        result.figures[f"labour-force-{number}"] = FigureSpec(
            f"The occupations in {table.name}{year_phrase(year)}, by group. A dot's area shows the "
            "number of workers.",
            partial(plots.plot_occupations, detailed, groups, measures[0], year),
        )
    overall = _describe_total(groups[groups["group"] == ALL].dropna(axis=1), detailed, measures[0])
    occupations = count(len(detailed), "detailed occupation")
    return f"{table.name} has {occupations}{year_phrase(year)}{overall}."


def _describe_total(totals: pd.DataFrame, detailed: pd.DataFrame, measure: str) -> str:
    """The end of a sentence: the table's total or, without one, the range over occupations."""
    if measure not in totals or totals.empty:
        if (known := detailed[measure].dropna()).empty:
            return ""
        low, high = map(MEASURES[measure][1], (known.min(), known.max()))
        nouns = {"share_women": "shares of women", "median_age": "median ages"}
        return f", with {nouns.get(measure, 'earnings')} from {low} to {high}"
    total = totals.iloc[0]
    number = f"{total['employed'] / 1000:,.1f} million " if "employed" in totals else ""
    if measure == "share_women":
        return f": women are {percent(total[measure])} of all {number}workers"
    if measure == "median_age":
        return f": the median age of all {number}workers is {decimal(total[measure], 1)}"
    if {"earnings_men", "earnings_women"} <= set(totals):
        women, men = total["earnings_women"], total["earnings_men"]
        return f": women's median weekly earnings are ${women:,.0f} and men's ${men:,.0f}"
    return f": median weekly earnings are ${total[measure]:,.0f}"


def relate_women_to_age(result: Result, references: References) -> str | None:
    women, ages = references.rows_with("share_women"), references.rows_with("median_age")
    if women.empty or ages.empty:
        return None
    women = women[women["level"] == "detailed"][["year", "key", "occupation", "share_women"]]
    joined = women.merge(ages[["year", "key", "median_age"]]).dropna()
    if joined.empty:
        result.notes.append(
            "The shares of women and the median ages are from different years, so they were not "
            "compared."
        )
        return None
    if joined["key"].nunique() < MIN_CLUSTERS:
        return None
    joined["percent_women"] = 100 * joined["share_women"]
    by_year: dict[Any, Pearson | None] = {
        year: pearson(rows["percent_women"], rows["median_age"])
        for year, rows in joined.groupby("year")
    }
    model = regression.try_fit(
        joined, "median_age", ["percent_women"], effects=["year"], clusters=["key"]
    )
    if model is None:
        return "Too few occupations differ in both share of women and median age to relate the two."
    slope = model.estimate("percent_women", "clustered_all_dummies")
    result.numbers["women_against_age"] = {
        "by_year": by_year,
        "model": {"n": model.n, "df": model.df, "percent_women": slope},
    }
    result.tables["women-and-age"] = joined[["year", "occupation", "percent_women", "median_age"]]
    sizes = joined["year"].value_counts()
    rows = [[f"Correlation{year_phrase(y)}", *statistic(sizes[y], r)] for y, r in by_year.items()]
    rows.append(["Years of age per percentage point", *statistic(model.n, slope, 4)])
    note = "The slope has year fixed effects, and standard errors clustered by occupation."
    title = "An occupation's median age against its share of women"
    result.shown.append(DisplayTable(["", *STATISTIC_COLUMNS], rows, title, note))
    if slope is None:
        return "The share of women does not vary enough to relate it to median age."
    direction = "lower" if slope.estimate < 0 else "higher"
    size = f"{decimal(abs(slope.estimate) * 10, 2)} years {direction}"
    bounds = interval([10 * bound for bound in slope.interval], 2)
    detail = f"{size} for every 10 points more women (95% CI {bounds}, {p_phrase(slope.p)})"
    finding = (
        f"An occupation's median age is {detail}."
        if slope.p < ALPHA
        else (
            "Median age is not significantly related to an occupation's share of women: it is "
            f"{detail}."
        )
    )
    result.figures["women-and-age"] = FigureSpec(
        "Each occupation's median age against its share of women, with the fitted line and its 95% "
        f"confidence band. {finding}",
        partial(plots.plot_women_and_age, joined, by_year),
    )
    return finding
