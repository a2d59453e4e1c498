"""The age gap in images against that in the labour force, by group (Extended Data Figs. 2, 3)."""

from functools import partial

import pandas as pd

from analysis.datasets.labour.groups import ALL
from analysis.datasets.labour.images import Images
from analysis.datasets.labour.matcher import Matching
from analysis.datasets.labour.references import References
from analysis.estimates import STATISTIC_COLUMNS, statistic
from analysis.kinds.census import plots
from analysis.kinds.census.gaps import GroupGap, adjusted, group_gap
from analysis.results import DisplayTable, FigureSpec, Result, decimal, interval, p_phrase, p_value
from analysis.stats.age_scales import AgeScale
from analysis.stats.associations import pearson
from analysis.stats.contrasts import ALPHA
from analysis.stats.means import margin_of_mean
from foundation.wording import count

GAP_DIFFERENCE = (
    "As published (Guilbeault, Delecourt and Desikan 2025), each gender's age is averaged over the "
    "occupations that show it, and the size of the gap is ranked among the census years'. The "
    "recommended gap is within the occupations that show both, which gives it an interval, and is "
    "tested against the census's mean gap with Holm's correction."
)
CORRELATION_DIFFERENCE = (
    "The published correlation has a row for each occupation, gender and year, though the census "
    "has only one age for each group and gender; the recommended one has a row for each of those."
)


def compare(
    result: Result, seen: Images, references: References, matching: Matching, scale: AgeScale
) -> str | None:
    if not references.ages:
        return None
    census = references.age_gaps(scale)
    rows = _in_groups(result, seen.table[["age_women", "age_men", "gap"]], references, matching)
    gaps = adjusted(
        [
            group_gap(str(group), mine, years)
            for group, years in census.groupby("group", sort=False)
            if (mine := rows[rows["group"] == group])[["age_women", "age_men"]].count().all()
        ]
    )
    if not gaps:
        result.notes.append(
            "No group of the table of ages has images of both women and men. Categories are put in "
            "groups by their matches in BLS table 11, 11b or 39."
        )
        return None
    result.numbers["age_by_group"] = {"unit": scale.unit, "groups": gaps}
    result.tables["by-group"] = rows.reset_index()
    result.shown.append(_shown(gaps, scale))
    finding = _finding(gaps, scale.unit)
    result.figures["age-gaps"] = FigureSpec(
        "The gap between men's and women's ages in images and in each census year, ranked by size. "
        f"The dot is the gap within occupations, with its 95% interval. {finding}",
        partial(plots.ranked_gaps, gaps, scale.unit),
    )
    _correlate(result, rows[rows["group"] != ALL], census, scale.unit)
    return finding


def _in_groups(
    result: Result, table: pd.DataFrame, references: References, matching: Matching
) -> pd.DataFrame:
    """Each category in its own group, and again in that of all occupations."""
    if not references.occupations:
        result.notes.append("With no table of occupations, every category is taken for one.")
        return table.assign(group=ALL)
    pairs = pd.DataFrame(matching.pairs(), columns=["category", "key"])
    groups = pairs["key"].map(references.groups()).groupby(pairs["category"])
    table = table[table.index.isin(pairs["category"])]
    if several := int((groups.nunique() > 1).sum()):
        result.notes.append(f"Categories matched into several groups, and so in none: {several:,}.")
    own = table.assign(group=groups.first()[groups.nunique() == 1]).dropna(subset="group")
    return pd.concat([own, table.assign(group=ALL)])


def _shown(gaps: list[GroupGap], scale: AgeScale) -> DisplayTable:
    columns = ["Group", "Census", "As published", "Rank", "Occupations", "Recommended"]
    rows = [
        [
            one.group,
            decimal(one.census_gap),
            decimal(one.published_gap),
            f"{one.published_rank} of {len(one.census_gaps) + 1}",
            f"{one.occupations_with_both:,}",
            *(
                [decimal(one.gap.estimate), interval(one.gap.interval), p_value(one.p_holm)]
                if one.gap
                else ["not estimable", "", ""]
            ),
        ]
        for one in gaps
    ]
    title = f"Men's age minus women's, in {scale.unit}: the census and the images"
    return DisplayTable([*columns, "95% interval", "p against census"], rows, title, GAP_DIFFERENCE)


def _finding(gaps: list[GroupGap], unit: str) -> str:
    tested = [one for one in gaps if one.gap]
    if not tested:
        return "Too few occupations show both women and men to test the age gap against the census."
    if len(tested) == 1 and (only := tested[0]).gap:
        where = "" if only.group == ALL else f" in {only.group}"
        return (
            f"Over {count(only.occupations_with_both, 'occupation')}{where}, men's age minus "
            f"women's is {decimal(only.gap.estimate, 2)} {unit} in images and "
            f"{decimal(only.census_gap, 2)} in the labour force ({p_phrase(only.p_holm)} for the "
            "difference)."
        )
    groups = [one for one in tested if one.group != ALL]
    clear = [one.beyond_census for one in groups if one.p_holm is not None and one.p_holm < ALPHA]
    if not clear:
        return (
            f"In none of {count(len(groups), 'group')} does the age gap in images differ clearly "
            "from that in the labour force."
        )
    younger = sum(one.estimate > 0 for one in clear if one)
    return (
        f"Beside men, women look clearly younger in images than they are in the labour force in "
        f"{younger or 'none'} of {count(len(groups), 'group')}, and clearly older in "
        f"{len(clear) - younger or 'none'}."
    )


def _correlate(result: Result, rows: pd.DataFrame, census: pd.DataFrame, unit: str) -> None:
    genders = {"age_women": "women", "age_men": "men"}
    seen = rows.rename(columns=genders).melt("group", ["women", "men"], "gender", "images").dropna()
    real = census.melt(["year", "group"], ["women", "men"], "gender", "census")
    every = seen.merge(real)
    if every["group"].nunique() < 2:
        return
    cell = ["group", "gender"]
    means = every.groupby(cell, sort=False)[["census", "images"]].mean()
    means["margin"] = seen.groupby(cell)["images"].agg(margin_of_mean)
    published, recommended = (pearson(one["census"], one["images"]) for one in (every, means))
    result.numbers["age_by_group"]["correlation"] = {
        "as_published": published,
        "recommended": recommended,
        "means": means.reset_index(),
    }
    cells = [
        ["As published", *statistic(len(every), published)],
        ["Recommended", *statistic(len(means), recommended)],
    ]
    title = "The correlation of ages in images with the census's, by group and gender"
    result.shown.append(
        DisplayTable(["Method", *STATISTIC_COLUMNS], cells, title, CORRELATION_DIFFERENCE)
    )
    result.figures["age-by-group"] = FigureSpec(
        "The age of women and of men in each group: in images, with a 95% interval over "
        "occupations, and in the census, averaged over its years.",
        partial(plots.group_ages, means.reset_index(), unit),
    )
