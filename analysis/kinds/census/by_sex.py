"""Describe the ages of women and men in the labour force (Table S2)."""

from functools import partial

import pandas as pd

from analysis.datasets.labour.ages import AgeTable
from analysis.datasets.labour.bls import year_phrase
from analysis.datasets.labour.groups import ALL
from analysis.datasets.labour.images import default_bin_starts
from analysis.datasets.labour.references import References
from analysis.kinds.census import CensusOptions, plots
from analysis.results import DisplayTable, FigureSpec, Result, decimal, interval, p_value, percent
from analysis.stats import regression
from analysis.stats.age_scales import AgeScale
from analysis.stats.contrasts import Estimate
from analysis.stats.terms import TIMES, crossed
from foundation.vocabulary import FEMALE, MALE, AgeRange

METHODS_NOTE = (
    "The published model regresses each age band's share on gender × band and year, which treats "
    "each year as a new sample. The same people work from year to year, so its confidence "
    "intervals can be too narrow. The recommended summary is the gap in mean age in each year."
)


def describe_ages(result: Result, references: References, options: CensusOptions) -> str | None:
    if not references.ages:
        return None
    scale = partial(AgeScale, rule=options.bin_rule, oldest=options.oldest)
    years, bins = references.age_gaps(scale(None)), references.age_gaps(scale(default_bin_starts()))
    if years.empty:
        return "The table of ages does not have both women and men in any year and group."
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
    result.shown.append(DisplayTable(columns, rows, "The age of the labour force, by sex", note))
    for table in references.ages:
        if table.left_out:
            result.notes.append(
                f"Rows of {table.name} left out because they are totals or duplicates, or because "
                f"an age band has no figure: {table.left_out:,}."
            )
    if banded := [table for table in references.ages if table.has_bands]:
        _add_age_bands(result, banded[0])
    return _describe_gap(years)


def _describe_gap(gaps: pd.DataFrame) -> str:
    latest = gaps[gaps["year"] == gaps["year"].max()]
    when = year_phrase(latest["year"].max())
    if len(overall := latest[latest["group"] == ALL]):
        gap = overall["gap"].iloc[0]
        size = f"{decimal(abs(gap), 2)} years {'younger' if gap >= 0 else 'older'}"
        return f"In the labour force{when}, women are {size} than men."
    span = interval([latest["gap"].min(), latest["gap"].max()], 2)
    return (
        f"In the labour force{when}, men's age minus women's ranges from {span} years across "
        "groups."
    )


def _add_age_bands(result: Result, table: AgeTable) -> None:
    frame = table.frame
    overall = frame[frame["group"] == ALL] if (frame["group"] == ALL).any() else frame
    order = sorted(set(overall["band"]), key=lambda band: (band[0], band[1] or 200))
    overall = overall.assign(
        band=pd.Categorical(overall["band"].map(_band_label), list(map(_band_label, order)))
    )
    rows = (
        overall.groupby(["year", "gender", "band"], observed=True)["employed"].sum().reset_index()
    )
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
    result.shown.append(
        DisplayTable(columns[: len(cells[0])], cells, title, METHODS_NOTE if interactions else "")
    )
    result.figures["age-by-sex"] = FigureSpec(
        f"{title}. Each dot is one year.", partial(plots.plot_age_bands, rows)
    )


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
