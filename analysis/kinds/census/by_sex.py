"""The ages of the women and the men in the labour force (Table S2)."""

from functools import partial

import pandas as pd

from analysis.datasets.labour.ages import Ages
from analysis.datasets.labour.bls import in_year
from analysis.datasets.labour.groups import ALL
from analysis.datasets.labour.images import usual_starts
from analysis.datasets.labour.references import References
from analysis.datasets.parsers import FEMALE, MALE, Band
from analysis.kinds.census import CensusSettings, workforce_plots
from analysis.results import DisplayTable, FigureSpec, Result, decimal, interval, p_value, percent
from analysis.stats import regression
from analysis.stats.age_scales import AgeScale
from analysis.stats.contrasts import Estimate
from analysis.stats.terms import TIMES, crossed

DIFFERENCE = (
    "The published model regresses each band's share on gender × band and year, which takes each "
    "year for a fresh sample; the same people work from year to year, so its intervals can be "
    "too narrow. The gap in mean age, year by year, is the recommended summary."
)


def describe(result: Result, references: References, settings: CensusSettings) -> str | None:
    if not references.ages:
        return None
    scale = partial(AgeScale, rule=settings.bin_rule, oldest=settings.oldest)
    years, bins = references.age_gaps(scale(None)), references.age_gaps(scale(usual_starts()))
    if years.empty:
        return "The table of ages does not have both women and men in any year and group."
    gaps = years.merge(bins, on=["year", "group"], suffixes=("_years", "_bins"))
    result.numbers["age_by_sex"] = {"recommended": gaps}
    result.tables["age-by-sex"] = gaps
    rows = [
        [group, str(year or ""), *(decimal(one, 2) for one in (women, men, gap)), decimal(in_bins)]
        for year, group, women, men, gap, _, _, in_bins in gaps.tail(60).itertuples(index=False)
    ]
    columns = ["Group", "Year", "Women, years", "Men, years", "Gap, years", "Gap, usual bins"]
    rules = dict.fromkeys(table.rule(scale(usual_starts())) for table in references.ages)
    note = " ".join(["The gap is men minus women.", *rules])
    result.shown.append(DisplayTable(columns, rows, "The age of the labour force, by sex", note))
    for table in references.ages:
        if table.left_out:
            result.notes.append(
                f"Rows of {table.name} that are sums or repeats of others, or where a band has no "
                f"figure, and are left out: {table.left_out:,}."
            )
    if in_bands := [table for table in references.ages if table.in_bands]:
        _bands(result, in_bands[0])
    return _finding(years)


def _finding(gaps: pd.DataFrame) -> str:
    latest = gaps[gaps["year"] == gaps["year"].max()]
    when = in_year(latest["year"].max())
    if len(whole := latest[latest["group"] == ALL]):
        gap = whole["gap"].iloc[0]
        size = f"{decimal(abs(gap), 2)} years {'younger' if gap >= 0 else 'older'}"
        return f"In the labour force{when}, women are {size} than men."
    span = interval([latest["gap"].min(), latest["gap"].max()], 2)
    return f"In the labour force{when}, men's age minus women's runs from {span} years, by group."


def _bands(result: Result, table: Ages) -> None:
    frame = table.frame
    whole = frame[frame["group"] == ALL] if (frame["group"] == ALL).any() else frame
    order = sorted(set(whole["band"]), key=lambda band: (band[0], band[1] or 200))
    whole = whole.assign(band=pd.Categorical(whole["band"].map(_words), list(map(_words, order))))
    rows = whole.groupby(["year", "gender", "band"], observed=True)["employed"].sum().reset_index()
    rows["share"] = rows["employed"] / rows.groupby(["year", "gender"])["employed"].transform("sum")
    rows["male"] = rows["gender"] == MALE
    means = rows.pivot_table("share", "band", "gender", observed=True).dropna()
    if not {FEMALE, MALE} <= set(means) or len(means) < 2:
        return
    interactions = _interactions(rows)
    result.numbers["age_by_sex"] |= {"shares": means.reset_index(), "as_published": interactions}
    cells = []
    for band, shares in means.iterrows():
        cells.append([str(band), percent(shares[FEMALE]), percent(shares[MALE])])
        if one := interactions.get(str(band)):
            points = [100 * value for value in (one.estimate, *one.interval)]
            cells[-1] += [decimal(points[0], 2), interval(points[1:], 2), p_value(one.p)]
        elif interactions:
            cells[-1] += ["baseline" if len(cells) == 1 else "not identified", "", ""]
    columns = ["Age", "Of women", "Of men", "Men × band, points", "95% interval", "p"]
    title = "Each sex's workers by age, averaged over the years"
    result.shown.append(
        DisplayTable(columns[: len(cells[0])], cells, title, DIFFERENCE if interactions else "")
    )
    result.figures["age-by-sex"] = FigureSpec(
        f"{title}; a dot is one year.", partial(workforce_plots.bands, rows)
    )


def _interactions(rows: pd.DataFrame) -> dict[str, Estimate]:
    model = regression.try_fit(rows, "share", crossed("male", "band"), effects=["year"])
    if model is None:  # One year leaves no error to test by.
        return {}
    prefix = f"male{TIMES}band="
    found = model.coefficients()
    return {name.removeprefix(prefix): found[name] for name in found if name.startswith(prefix)}


def _words(band: Band) -> str:
    first, last = band
    return (
        f"{first} or over" if last is None else f"{first} to {last}" if last > first else str(first)
    )
