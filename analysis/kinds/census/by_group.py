"""Compare the age gap in images and in the labour force, by group (Extended Data Figs. 2, 3)."""

from dataclasses import dataclass

import pandas as pd

from analysis.datasets.labour.groups import ALL
from analysis.datasets.labour.images import ImageSummary
from analysis.datasets.labour.matcher import Matching
from analysis.datasets.labour.references import References
from analysis.estimates import STATISTIC_COLUMNS, statistic
from analysis.kinds.census import plots
from analysis.results import Result, decimal, p_phrase, p_value
from analysis.stats.age_scales import AgeScale
from analysis.stats.associations import pearson
from analysis.stats.contrasts import ALPHA, Estimate, make_estimate
from analysis.stats.means import estimate_mean, margin_of_mean
from analysis.stats.shares import holm
from foundation.wording import count

GAP_METHODS = (
    "As published (Guilbeault, Delecourt and Desikan 2025), each gender's age is averaged over the "
    "occupations that show it, and the size of the gap is ranked among the gaps of the census "
    "years. The recommended gap is measured within the occupations that show both genders, so it "
    "has a confidence interval. It is tested against the mean census gap, with Holm's correction."
)
CORRELATION_METHODS = (
    "The published correlation has one row per occupation, gender and year, although the census "
    "has only one age per group and gender. The recommended correlation has one row per group and "
    "gender."
)


@dataclass
class GroupGap:
    """One group's age gap in images, next to its gap in the labour force."""

    group: str
    census_gaps: dict[int, float]
    census_gap: float
    occupations: int
    published_gap: float
    published_rank: int
    """The rank of the gap's size among the census years' gaps; 1 is the largest."""
    occupations_with_both: int
    gap: Estimate | None
    beyond_census: Estimate | None
    p_holm: float | None = None


def compare_gaps(
    result: Result,
    images: ImageSummary,
    references: References,
    matching: Matching,
    scale: AgeScale,
) -> str | None:
    if not references.ages:
        return None
    census = references.age_gaps(scale)
    ages = images.table[["age_women", "age_men", "gap"]]
    rows = _assign_groups(result, ages, references, matching)
    gaps = [
        _measure_gap(str(group), members, years)
        for group, years in census.groupby("group", sort=False)
        if (members := rows[rows["group"] == group])[["age_women", "age_men"]].count().all()
    ]
    tested = [(gap, gap.beyond_census.p) for gap in gaps if gap.beyond_census]
    for (gap, _), p_holm in zip(tested, holm([p for _, p in tested]), strict=True):
        gap.p_holm = p_holm
    if not gaps:
        result.notes.append(
            "No group in the table of ages has images of both women and men. Categories are "
            "assigned to groups by their matches in BLS table 11, 11b or 39."
        )
        return None
    result.numbers["age_by_group"] = {"unit": scale.unit, "groups": gaps}
    result.tables["by-group"] = rows.reset_index()
    _show_gaps(result, gaps, scale)
    finding = _describe_gaps(gaps, scale.unit)
    caption = (
        "The gap between men's and women's ages in images and in each census year, ranked by size. "
        f"The dot is the gap within occupations, with its 95% confidence interval. {finding}"
    )
    result.add_figure("age-gaps", caption, plots.plot_ranked_gaps, gaps, scale.unit)
    _add_correlation(result, rows[rows["group"] != ALL], census, scale.unit)
    return finding


def _assign_groups(
    result: Result, table: pd.DataFrame, references: References, matching: Matching
) -> pd.DataFrame:
    """List each category in its own group, and again in the group of all occupations."""
    if not references.occupations:
        result.notes.append("With no table of occupations, each category is treated as one.")
        return table.assign(group=ALL)
    pairs = pd.DataFrame(matching.pairs(), columns=["category", "key"])
    groups = pairs["key"].map(references.groups()).groupby(pairs["category"])
    table = table[table.index.isin(pairs["category"])]
    if ambiguous := int((groups.nunique() > 1).sum()):
        result.notes.append(f"Categories left out for matching several groups: {ambiguous:,}.")
    grouped = table.assign(group=groups.first()[groups.nunique() == 1]).dropna(subset="group")
    return pd.concat([grouped, table.assign(group=ALL)])


def _show_gaps(result: Result, gaps: list[GroupGap], scale: AgeScale) -> None:
    rows = []
    for group in gaps:
        rank = f"{group.published_rank} of {len(group.census_gaps) + 1}"
        published = [decimal(group.census_gap), decimal(group.published_gap), rank]
        *recommended, _ = statistic(group.occupations_with_both, group.gap)
        p = p_value(group.p_holm) if group.gap else ""
        rows.append([group.group, *published, *recommended, p])
    columns = ["Group", "Census", "As published", "Rank", "Occupations", "Recommended"]
    title = f"Men's age minus women's, in {scale.unit}: the census and the images"
    result.show_table(title, [*columns, "95% CI", "p against census"], rows, GAP_METHODS)


def _describe_gaps(gaps: list[GroupGap], unit: str) -> str:
    tested = [group for group in gaps if group.gap]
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
    groups = [group for group in tested if group.group != ALL]
    significant = [g.beyond_census for g in groups if g.p_holm is not None and g.p_holm < ALPHA]
    if not significant:
        return (
            "The age gap in images differs significantly from that in the labour force in none of "
            f"{count(len(groups), 'group')}."
        )
    younger = sum(excess.estimate > 0 for excess in significant if excess)
    return (
        "Relative to men, women look significantly younger in images than they are in the labour "
        f"force in {younger or 'none'} of {count(len(groups), 'group')}, and significantly older "
        f"in {len(significant) - younger or 'none'}."
    )


def _add_correlation(result: Result, rows: pd.DataFrame, census: pd.DataFrame, unit: str) -> None:
    by_gender = rows.rename(columns={"age_women": "women", "age_men": "men"})
    in_images = by_gender.melt("group", ["women", "men"], "gender", "images").dropna()
    in_census = census.melt(["year", "group"], ["women", "men"], "gender", "census")
    joined = in_images.merge(in_census)
    if joined["group"].nunique() < 2:
        return
    keys = ["group", "gender"]
    means = joined.groupby(keys, sort=False)[["census", "images"]].mean()
    means["margin"] = in_images.groupby(keys)["images"].agg(margin_of_mean)
    published = pearson(joined["census"], joined["images"])
    recommended = pearson(means["census"], means["images"])
    result.numbers["age_by_group"]["correlation"] = {
        "as_published": published,
        "recommended": recommended,
        "means": means.reset_index(),
    }
    cells = [
        ["As published", *statistic(len(joined), published)],
        ["Recommended", *statistic(len(means), recommended)],
    ]
    title = "Correlation between ages in images and in the census, by group and gender"
    result.show_table(title, ["Method", *STATISTIC_COLUMNS], cells, CORRELATION_METHODS)
    caption = (
        "The age of women and of men in each group: in images, with a 95% confidence interval over "
        "occupations, and in the census, averaged over years."
    )
    result.add_figure("age-by-group", caption, plots.plot_group_ages, means.reset_index(), unit)


def _measure_gap(group: str, rows: pd.DataFrame, census: pd.DataFrame) -> GroupGap:
    published, census_gap = rows["age_men"].mean() - rows["age_women"].mean(), census["gap"].mean()
    within = estimate_mean(rows["gap"])
    return GroupGap(
        group=group,
        census_gaps=dict(zip(census["year"].tolist(), census["gap"].tolist(), strict=True)),
        census_gap=census_gap,
        occupations=len(rows[["age_women", "age_men"]].dropna(how="all")),
        published_gap=published,
        published_rank=1 + int((census["gap"].abs() > abs(published)).sum()),
        occupations_with_both=int(rows["gap"].count()),
        gap=within,
        beyond_census=within and make_estimate(within.estimate - census_gap, within.se, within.df),
    )
