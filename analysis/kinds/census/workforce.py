"""Describe the labour force tables on their own (Extended Data Fig. 1, Tables S1 and S2)."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd

from analysis.datasets.labour import bls
from analysis.datasets.labour.ages import AgeTable
from analysis.datasets.labour.bls import year_phrase
from analysis.datasets.labour.groups import ALL, find_major_group
from analysis.datasets.labour.images import default_bin_starts
from analysis.datasets.labour.references import References
from analysis.estimates import STATISTIC_COLUMNS, caveat_for, evidence, statistic
from analysis.findings import Finding, Population
from analysis.kinds.census import CensusOptions, plots
from analysis.results import Result, decimal, interval, p_value, percent
from analysis.stats import regression
from analysis.stats.age_scales import AgeScale
from analysis.stats.associations import MIN_CLUSTERS, Pearson, pearson
from analysis.stats.contrasts import Estimate
from analysis.stats.terms import TIMES, crossed
from foundation.vocabulary import FEMALE, MALE, AgeRange
from foundation.wording import count

MAX_ROWS_CHECKED = 12
MEASURES: dict[str, tuple[str, Callable[[float], str]]] = {
    "share_women": ("Women", percent),
    "median_age": ("Median age", partial(decimal, places=1)),
    "earnings": ("Weekly earnings, $", partial(decimal, places=0)),
    "earnings_men": ("Men's", partial(decimal, places=0)),
    "earnings_women": ("Women's", partial(decimal, places=0)),
}
METHODS_NOTE = (
    "The published model regresses each age band's share on gender × band and year, which treats "
    "each year as a new sample. The same people work from year to year, so its confidence "
    "intervals can be too narrow. The recommended summary is the gap in mean age in each year."
)


def describe_tables(references: References) -> Result | None:
    tables = [table for table in references.occupations if table.table != bls.BENCHMARK]
    if not tables:
        return None
    result = Result("")
    totals = [total for table in tables for total in table.totals()]
    result.numbers["tables"] = totals
    columns = ["File", "Table", "Year", "Rows", "Detailed", "Total", "Sum of detailed"]
    rows = [[_format_total(name, value) for name, value in total.items()] for total in totals]
    note = "Workers are in thousands. The other rows are sums of the detailed occupations."
    result.show_table("Tables that were read", columns, rows, note)
    combined = pd.concat([table.frame.assign(file=table.name) for table in tables])
    result.tables["labour-force"] = combined.drop(columns="key").dropna(axis=1, how="all")
    result.numbers["labour_force"] = []
    sentences = [_describe_groups(result, table, number) for number, table in enumerate(tables, 1)]
    result.summary, *result.details = sentences
    return result


def _format_total(name: str, value: object) -> str:
    if value is None:
        return "not given"
    return f"{value:,.0f}" if isinstance(value, int | float) and name != "year" else str(value)


def _describe_groups(result: Result, table: bls.OccupationTable, number: int) -> str:
    year = int(table.frame["year"].max())
    rows = table.frame[table.frame["year"] == year]
    measures = [name for name in MEASURES if rows[name].notna().any()]
    if not measures:
        has_bands = rows[bls.A_BAND].notna().any()
        return f"{table.name} has {'only age bands' if has_bands else 'no figure that is shown'}."
    names = rows["occupation"].map(find_major_group)
    groups = rows.assign(group=names.mask(rows["level"] == "total", ALL)).query("group != ''")
    groups = groups[["group", "employed", *measures]]
    result.numbers["labour_force"].append(
        {"file": table.name, "year": year or None, "groups": groups}
    )
    columns = ["Group", "Workers, thousands", *(MEASURES[name][0] for name in measures)]
    cells = [
        [row["group"], decimal(row["employed"], 0), *(MEASURES[m][1](row[m]) for m in measures)]
        for _, row in groups.iterrows()
    ]
    title = f"The labour force{year_phrase(year)} ({table.name})"
    result.show_table(title, columns, cells, is_check=number == 1)
    detailed = rows[rows["level"] == "detailed"]
    if detailed[measures[0]].count() > 1:
        caption = (
            f"The occupations in {table.name}{year_phrase(year)}, by group. A dot's area shows the "
            "number of workers."
        )
        plot = partial(plots.plot_occupations, detailed, groups, measures[0], year)
        result.add_figure(f"labour-force-{number}", caption, plot)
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


def relate_women_to_age(references: References) -> Result | None:
    women, ages = references.rows_with("share_women"), references.rows_with("median_age")
    if women.empty or ages.empty:
        return None
    women = women[women["level"] == "detailed"][["year", "key", "occupation", "share_women"]]
    joined = women.merge(ages[["year", "key", "median_age"]]).dropna()
    if joined.empty:
        return Result("The shares of women and the median ages share no year to compare.")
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
        return Result(
            "Too few occupations differ in both share of women and median age to relate the two."
        )
    published, slope = (
        model.estimate("percent_women", errors) for errors in ("clustered_all_dummies", "clustered")
    )
    result = Result("The share of women does not vary enough to relate it to median age.")
    result.numbers["women_against_age"] = {
        "by_year": by_year,
        "model": {"n": model.n, "df": model.df, "percent_women": published},
        "recommended": slope,
    }
    result.tables["women-and-age"] = joined[["year", "occupation", "percent_women", "median_age"]]
    sizes = joined["year"].value_counts()
    rows = [[f"Correlation{year_phrase(y)}", *statistic(sizes[y], r)] for y, r in by_year.items()]
    title, columns = (
        "An occupation's median age against its share of women",
        ["", *STATISTIC_COLUMNS],
    )
    result.show_table(title, columns, rows, is_check=len(rows) <= MAX_ROWS_CHECKED)
    rows = [
        ["Recommended: CR2 errors", *statistic(model.n, slope, 4)],
        ["As published: CR1 errors", *statistic(model.n, published, 4)],
    ]
    result.show_table("Years of median age per percentage point of women", columns, rows)
    if slope is None:
        return result
    result.summary = (
        f"Over {count(joined['key'].nunique(), 'occupation')}, median age changes by "
        f"{decimal(slope.estimate)} years with each percentage point of women "
        f"({evidence(slope, 3)}){caveat_for(slope.p)}."
    )
    method = "least squares with year effects, and CR2 errors clustered by occupation"
    population = str(Population(["occupations"]))
    result.headline = Finding("Slope", slope.estimate, slope.interval, slope.p, method, population)
    caption = (
        "Each occupation's median age against its share of women, with each year's fitted line and "
        f"its 95% confidence band. {result.summary}"
    )
    result.add_figure("women-and-age", caption, plots.plot_women_and_age, joined, by_year)
    return result


def describe_ages(references: References, options: CensusOptions) -> Result | None:
    if not references.ages:
        return None
    scale = partial(AgeScale, rule=options.bin_rule, oldest=options.oldest)
    years, bins = references.age_gaps(scale(None)), references.age_gaps(scale(default_bin_starts()))
    if years.empty:
        return Result("The table of ages does not have both women and men in any year and group.")
    result = _describe_gap(years)
    gaps = years.merge(bins, on=["year", "group"], suffixes=("_years", "_bins"))
    result.numbers["age_by_sex"] = {"recommended": gaps}
    result.tables["age-by-sex"] = gaps
    rows = [
        [group, str(year or ""), *(decimal(age, 2) for age in (women, men, gap)), decimal(in_bins)]
        for year, group, women, men, gap, _, _, in_bins in gaps.tail(60).itertuples(index=False)
    ]
    columns = ["Group", "Year", "Women, years", "Men, years", "Gap, years", "Gap, default bins"]
    rules = dict.fromkeys(table.rule(scale(default_bin_starts())) for table in references.ages)
    note = " ".join(["The gap is men minus women.", *rules])
    result.show_table(
        "The age of the labour force, by sex",
        columns,
        rows,
        note,
        is_check=len(rows) <= MAX_ROWS_CHECKED,
    )
    for table in references.ages:
        if table.left_out:
            result.notes.append(
                f"Rows of {table.name} left out because they are totals or duplicates, or because "
                f"an age band has no figure: {table.left_out:,}."
            )
    if banded := [table for table in references.ages if table.has_bands]:
        _add_age_bands(result, banded[0])
    return result


def _describe_gap(gaps: pd.DataFrame) -> Result:
    latest = gaps[gaps["year"] == gaps["year"].max()]
    when = year_phrase(latest["year"].max())
    if len(overall := latest[latest["group"] == ALL]):
        gap = float(overall["gap"].iloc[0])
        size = f"{decimal(abs(gap), 2)} years {'younger' if gap >= 0 else 'older'}"
        method = "men's age minus women's, from the table, with no allowance for sampling"
        headline = Finding("Age gap", gap, None, None, method, f"this table{when} only")
        return Result(f"In the labour force{when}, women are {size} than men.", headline=headline)
    span = interval([latest["gap"].min(), latest["gap"].max()], 2)
    sentence = f"In the labour force{when}, men's age minus women's is {span} years across groups."
    return Result(sentence)


def _add_age_bands(result: Result, table: AgeTable) -> None:
    frame = table.frame
    overall = frame[frame["group"] == ALL] if (frame["group"] == ALL).any() else frame
    order = sorted(set(overall["band"]), key=lambda band: (band[0], band[1] or 200))
    bands = pd.Categorical(overall["band"].map(_band_label), list(map(_band_label, order)))
    by_band = overall.assign(band=bands).groupby(["year", "gender", "band"], observed=True)
    rows = by_band["employed"].sum().reset_index()
    rows["share"] = rows["employed"] / rows.groupby(["year", "gender"])["employed"].transform("sum")
    rows["male"] = rows["gender"] == MALE
    means = rows.pivot_table("share", "band", "gender", observed=True).dropna()
    if not {FEMALE, MALE} <= set(means) or len(means) < 2:
        return
    interactions = _fit_interactions(rows)
    result.numbers["age_by_sex"] |= {"shares": means.reset_index(), "as_published": interactions}
    cells = []
    for band, shares in means.iterrows():
        cells.append([str(band), percent(shares[FEMALE]), percent(shares[MALE])])
        if interaction := interactions.get(str(band)):
            points = [100 * value for value in (interaction.estimate, *interaction.interval)]
            cells[-1] += [decimal(points[0], 2), interval(points[1:], 2), p_value(interaction.p)]
        elif interactions:
            cells[-1] += ["baseline" if len(cells) == 1 else "not identified", "", ""]
    columns = ["Age", "Of women", "Of men", "Men × band, points", "95% CI", "p"]
    title = "Age distribution of female and male workers, averaged over years"
    result.show_table(title, columns[: len(cells[0])], cells, METHODS_NOTE if interactions else "")
    result.add_figure("age-by-sex", f"{title}. Each dot is one year.", plots.plot_age_bands, rows)


def _fit_interactions(rows: pd.DataFrame) -> dict[str, Estimate]:
    model = regression.try_fit(rows, "share", crossed("male", "band"), effects=["year"])
    if model is None:  # A single year leaves no residual variance.
        return {}
    prefix = f"male{TIMES}band="
    terms = model.coefficients()
    return {name.removeprefix(prefix): terms[name] for name in terms if name.startswith(prefix)}


def _band_label(band: AgeRange) -> str:
    first, last = band
    if last is None:
        return f"{first} or over"
    return f"{first} to {last}" if last > first else str(first)
