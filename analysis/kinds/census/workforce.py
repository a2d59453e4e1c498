"""What BLS's tables of occupations say by themselves (Extended Data Fig. 1 and Table S1)."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd

from analysis.datasets.labour import bls
from analysis.datasets.labour.bls import in_year
from analysis.datasets.labour.groups import ALL, group_of
from analysis.datasets.labour.references import References
from analysis.estimates import STATISTIC_COLUMNS, statistic
from analysis.kinds.census import workforce_plots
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


def describe(result: Result, references: References) -> list[str]:
    tables = [table for table in references.occupations if table.table != bls.OWN]
    if not tables:
        return []
    totals = [one for table in tables for one in table.totals()]
    result.numbers["tables"] = totals
    columns = ["File", "Table", "Year", "Rows", "Detailed", "Total", "Sum of detailed"]
    rows = [[_cell(name, value) for name, value in one.items()] for one in totals]
    note = "Workers are in thousands. The other rows are sums of the detailed occupations."
    result.shown.append(DisplayTable(columns, rows, "The tables as read", note))
    everything = pd.concat([table.frame.assign(file=table.name) for table in tables])
    result.tables["labour-force"] = everything.drop(columns="key").dropna(axis=1, how="all")
    result.numbers["labour_force"] = []
    return [_by_group(result, table, number) for number, table in enumerate(tables, 1)]


def _cell(name: str, value: object) -> str:
    if value is None:
        return "not given"
    return f"{value:,.0f}" if isinstance(value, int | float) and name != "year" else str(value)


def _by_group(result: Result, table: bls.Occupations, number: int) -> str:
    year = int(table.frame["year"].max())
    rows = table.frame[table.frame["year"] == year]
    measures = [name for name in MEASURES if rows[name].notna().any()]
    if not measures:
        return f"Every figure in {table.name} is suppressed."
    names = rows["occupation"].map(partial(group_of, in_full=True))
    groups = rows.assign(group=names.mask(rows["level"] == "total", ALL)).query("group != ''")
    groups = groups[["group", "employed", *measures]]
    result.numbers["labour_force"].append(
        {"file": table.name, "year": year or None, "groups": groups}
    )
    if len(groups):
        columns = ["Group", "Workers, thousands", *(MEASURES[name][0] for name in measures)]
        cells = [
            [one["group"], decimal(one["employed"], 0), *(MEASURES[m][1](one[m]) for m in measures)]
            for one in groups.to_dict("records")
        ]
        result.shown.append(
            DisplayTable(columns, cells, f"The labour force{in_year(year)} ({table.name})")
        )
    detailed = rows[rows["level"] == "detailed"]
    if detailed[measures[0]].count() > 1:
        result.figures[f"labour-force-{number}"] = FigureSpec(
            f"The occupations of {table.name}{in_year(year)}, by group. Area stands for workers.",
            partial(workforce_plots.spread, detailed, groups, measures[0], year),
        )
    held = f"{table.name} has {count(len(detailed), 'detailed occupation')}{in_year(year)}"
    return (
        f"{held}{_overall(groups[groups['group'] == ALL].dropna(axis=1), detailed, measures[0])}."
    )


def _overall(total: pd.DataFrame, detailed: pd.DataFrame, measure: str) -> str:
    if measure not in total or total.empty:
        figure = MEASURES[measure][1]
        given = detailed[measure].dropna()
        what = {"share_women": "shares of women", "median_age": "median ages"}.get(
            measure, "earnings"
        )
        return (
            f", with {what} from {figure(given.min())} to {figure(given.max())}"
            if len(given)
            else ""
        )
    all_ = total.iloc[0]
    workers = (
        f"{all_['employed'] / 1000:,.1f} million workers" if "employed" in total else "workers"
    )
    if measure == "share_women":
        return f": women are {percent(all_[measure])} of all {workers}"
    if measure == "median_age":
        return f": the median age of all {workers} is {decimal(all_[measure], 1)}"
    if {"earnings_men", "earnings_women"} <= set(total):
        women, men = all_["earnings_women"], all_["earnings_men"]
        return f": women's median weekly earnings are ${women:,.0f} and men's ${men:,.0f}"
    return f": median weekly earnings are ${all_[measure]:,.0f}"


def women_against_age(result: Result, references: References) -> str | None:
    women, ages = references.having("share_women"), references.having("median_age")
    if women.empty or ages.empty:
        return None
    women = women[women["level"] == "detailed"][["year", "key", "occupation", "share_women"]]
    both = women.merge(ages[["year", "key", "median_age"]]).dropna()
    if both.empty:
        result.notes.append(
            "The shares of women and the median ages are of different years, so they are not "
            "set against each other."
        )
        return None
    if both["key"].nunique() < MIN_CLUSTERS:
        return None
    both["percent_women"] = 100 * both["share_women"]
    by_year: dict[Any, Pearson | None] = {
        year: pearson(rows["percent_women"], rows["median_age"])
        for year, rows in both.groupby("year")
    }
    model = regression.try_fit(
        both, "median_age", ["percent_women"], effects=["year"], clusters=["key"]
    )
    if model is None:
        return "Too few occupations differ in both share of women and median age to relate the two."
    slope = model.estimate("percent_women", "clustered_all_dummies")
    result.numbers["women_against_age"] = {
        "by_year": by_year,
        "model": {"n": model.n, "df": model.df, "percent_women": slope},
    }
    result.tables["women-and-age"] = both[["year", "occupation", "percent_women", "median_age"]]
    sizes = both["year"].value_counts()
    rows = [[f"Correlation{in_year(y)}", *statistic(sizes[y], r)] for y, r in by_year.items()]
    rows.append(["Years of age a percentage point", *statistic(model.n, slope, 4)])
    note = "The slope has an effect for each year, and errors clustered by occupation."
    title = "An occupation's median age against its share of women"
    result.shown.append(DisplayTable(["", *STATISTIC_COLUMNS], rows, title, note))
    if slope is None:
        return "The share of women does not vary enough to relate it to median age."
    direction = "lower" if slope.estimate < 0 else "higher"
    size = f"{decimal(abs(slope.estimate) * 10, 2)} years {direction}"
    bounds = interval([10 * bound for bound in slope.interval], 2)
    detail = f"{size} for every 10 points more women (95% interval {bounds}, {p_phrase(slope.p)})"
    finding = (
        f"An occupation's median age is {detail}."
        if slope.p < ALPHA
        else f"Median age has no clear link to an occupation's share of women: it is {detail}."
    )
    result.figures["women-and-age"] = FigureSpec(
        f"Each occupation's median age against its share of women, with the fitted line and its "
        f"95% interval. {finding}",
        partial(workforce_plots.women_and_age, both, by_year),
    )
    return finding
