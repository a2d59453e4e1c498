"""Compare the age gap in images and in the labour force, by group (Extended Data Figs. 2, 3)."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.datasets.labour.groups import ALL
from analysis.datasets.labour.images import ImageSummary
from analysis.datasets.labour.matcher import Matching
from analysis.datasets.labour.references import References
from analysis.estimates import STATISTIC_COLUMNS, caveat_for, evidence, statistic
from analysis.findings import Population, set_findings
from analysis.kinds.census import differences, plots
from analysis.kinds.census.differences import Difference
from analysis.results import NO_NUMBER, Result, decimal, p_value
from analysis.stats.age_scales import AgeScale
from analysis.stats.associations import Pearson, pearson
from analysis.stats.contrasts import Estimate, make_estimate
from analysis.stats.means import margin_of_mean
from foundation.wording import count

METHOD = "the gap within occupations minus the labour force's, with a jackknife interval"
COMPOSITION_NOTE = (
    "The labour force's gap also reflects which occupations women and men hold, whereas the gap in "
    "images weights every occupation equally."
)
MEANS_AND_MEDIANS = (
    "The images' table has mean ages and the labour force's has medians, which cannot be compared. "
    "Give the images' labels, or the labour force's age bands."
)
PUBLISHED_NOTE = (
    "In Guilbeault, Delecourt and Desikan (2025), each gender's mean age is averaged over the "
    "occupations that show it, and the size of the gap is ranked among those of the census years."
)
CORRELATION_NOTE = (
    "A group's women and men are not independent, so the recommended interval and p count each "
    "group once."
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
    statistic: str = "mean"
    """Or median, as the census gives it. The rest compare like with like."""
    gap: Estimate | None = None
    beyond_census: Estimate | None = None
    p_holm: float | None = None


@dataclass(frozen=True)
class Comparison:
    census_gap: float
    difference: Difference
    each: pd.Series
    """Every category's gap minus the census's."""


def compare_gaps(
    images: ImageSummary,
    sample: pd.DataFrame | None,
    references: References,
    matching: Matching,
    scale: AgeScale,
) -> Result | None:
    if not references.ages:
        return None
    result, census = Result(""), references.age_gaps(scale)
    ages = images.table[["age_women", "age_men", "gap"]]
    rows = _assign_groups(result, ages, references, matching)
    gaps, compared = [], {}
    for group, years in census.groupby("group", sort=False):
        members = rows[rows["group"] == group]
        if not members[["age_women", "age_men"]].count().all():
            continue
        gaps.append(gap := _measure_gap(str(group), members, years, references))
        if found := _compare(gap, members.dropna(subset="gap"), sample, references, scale):
            compared[gap.group] = found
    if not gaps:
        result.summary = (
            "No group in the table of ages has images of both women and men. Categories are "
            "assigned to groups by their matches in BLS table 11, 11b or 39."
        )
        return result
    findings = [one.difference.to_finding(group, METHOD) for group, one in compared.items()]
    set_findings(result, findings, primary=ALL if ALL in compared else "")
    _record_tests(result, gaps, compared)
    result.numbers["age_by_group"] = {"unit": scale.unit, "groups": gaps}
    result.tables["by-group"] = rows.drop(columns="occupation").reset_index()
    result.summary = _describe_gaps(result, gaps, compared, scale.unit)
    if sample is None and all(gap.statistic == "median" for gap in gaps):
        result.summary = MEANS_AND_MEDIANS
    if compared:
        result.notes.append(COMPOSITION_NOTE)
        _show_tests(result, gaps, compared, scale.unit)
        dots = [(finding, compared[finding.name].each) for finding in findings]
        label = f"Men’s age minus women’s: images minus labour force, in {scale.unit}"
        caption = f"{plots.DIFFERENCE_CAPTION} {result.summary}"
        result.add_figure("gap-difference", caption, plots.plot_differences, dots, label)
    # The paper's images were labelled in bins.
    if is_papers_kind := bool(scale.starts):
        _show_published(result, gaps, scale.unit)
    caption = (
        "The gap between men's and women's ages in images and in each census year, ranked by size. "
        "The dot is the gap within occupations, with its 95% confidence interval."
    )
    result.add_figure("age-gaps", caption, plots.plot_ranked_gaps, gaps, scale.unit)
    _add_correlation(result, rows[rows["group"] != ALL], census, scale.unit, is_papers_kind)
    return result


def _assign_groups(
    result: Result, table: pd.DataFrame, references: References, matching: Matching
) -> pd.DataFrame:
    """List each category in its own group, and again in the group of all occupations."""
    if not references.occupations:
        result.notes.append("With no table of occupations, each category is treated as one.")
        return table.assign(group=ALL, occupation=table.index)
    pairs = pd.DataFrame(matching.pairs(), columns=["category", "key"])
    groups = pairs["key"].map(references.groups()).groupby(pairs["category"])
    table = table[table.index.isin(pairs["category"])]
    table = table.assign(occupation=pairs.groupby("category")["key"].min())
    if ambiguous := int((groups.nunique() > 1).sum()):
        result.notes.append(f"Categories left out for matching several groups: {ambiguous:,}.")
    grouped = table.assign(group=groups.first()[groups.nunique() == 1]).dropna(subset="group")
    return pd.concat([grouped, table.assign(group=ALL)])


def _measure_gap(
    group: str, rows: pd.DataFrame, census: pd.DataFrame, references: References
) -> GroupGap:
    published = rows["age_men"].mean() - rows["age_women"].mean()
    tables = [table for table in references.ages if table.respondents(group)]
    return GroupGap(
        group=group,
        census_gaps=dict(zip(census["year"].tolist(), census["gap"].tolist(), strict=True)),
        census_gap=census["gap"].mean(),
        occupations=len(rows[["age_women", "age_men"]].dropna(how="all")),
        published_gap=published,
        published_rank=1 + int((census["gap"].abs() > abs(published)).sum()),
        occupations_with_both=int(rows["gap"].count()),
        statistic="median" if tables[0].has_medians else "mean",
    )


def _compare(
    gap: GroupGap,
    rows: pd.DataFrame,
    sample: pd.DataFrame | None,
    references: References,
    scale: AgeScale,
) -> Comparison | None:
    """The gap within occupations, against the census's mean over its years."""
    is_median = gap.statistic == "median"
    if rows.empty or (is_median and sample is None):
        return None
    table = next(table for table in references.ages if table.respondents(gap.group))
    alike = References(ages=[one for one in references.ages if one.has_medians == is_median])
    years = alike.age_gaps(replace(scale, rule="spread" if is_median else "interpolate"))
    census_gap = years["gap"][years["group"] == gap.group].mean()
    if sample is None:
        each = rows["gap"] - census_gap
        difference = differences.of_rows(each, rows["occupation"])
    else:
        labels = differences.select(sample, rows["occupation"])
        category, is_man = labels["cell"].to_numpy(), ~labels["woman"].to_numpy()
        labels["cell"] = cells = 2 * category + is_man
        values = labels["age"].to_numpy()
        values = differences.to_medians(labels, values, cells) if is_median else values
        values = values - census_gap * is_man
        ages = np.bincount(cells, values * differences.weigh_labels(labels)).reshape(-1, 2)
        each = pd.Series(ages[:, 1] - ages[:, 0])
        # An occupation's own age is in both of its means, and so adds no error to their gap.
        values = values - ages.mean(axis=1)[category]
        difference = differences.of_labels(labels, values, is_gap=True)
    if (within := difference.estimate) is None or math.isnan(census_gap):
        return None
    gap.gap = make_estimate(difference.value + census_gap, within.se, within.df)
    # The same people work from year to year, so several years are taken to be no surer than one.
    errors = (scale.survey_variance(n, of_median=is_median) for n in table.respondents(gap.group))
    return Comparison(census_gap, difference.with_variance(sum(errors)), each)


def _record_tests(result: Result, gaps: list[GroupGap], compared: dict[str, Comparison]) -> None:
    corrected = {finding.name: finding.p_holm for finding in result.findings}
    for gap in gaps:
        if gap.group in compared and (beyond := compared[gap.group].difference.estimate):
            gap.beyond_census, gap.p_holm = beyond, corrected.get(gap.group, beyond.p)


def _show_tests(
    result: Result, gaps: list[GroupGap], compared: dict[str, Comparison], unit: str
) -> None:
    rows = []
    for gap in gaps:
        n, *difference, _ = statistic(gap.occupations_with_both, gap.beyond_census)
        both = [NO_NUMBER] * 2
        if gap.gap:
            both = [decimal(gap.gap.estimate), decimal(compared[gap.group].census_gap)]
        rows.append([gap.group, n, *both, *difference, p_value(gap.p_holm) if gap.gap else ""])
    columns = ["Group", "Occupations", "Images", "Labour force", "Difference", "95% CI", "p"]
    note = "The groups' p-values have Holm's correction." if result.findings else ""
    result.show_table(f"Men's age minus women's, in {unit}", columns, rows, note, is_check=True)


def _show_published(result: Result, gaps: list[GroupGap], unit: str) -> None:
    rows = [
        [
            gap.group,
            decimal(gap.census_gap),
            decimal(gap.published_gap),
            f"{gap.published_rank} of {len(gap.census_gaps) + 1}",
        ]
        for gap in gaps
    ]
    title = f"As published: men's age minus women's, in {unit}"
    result.show_table(title, ["Group", "Census", "Images", "Rank"], rows, PUBLISHED_NOTE)


def _describe_gaps(
    result: Result, gaps: list[GroupGap], compared: dict[str, Comparison], unit: str
) -> str:
    if headline := result.headline:
        only, found = next(g for g in gaps if g.group == headline.name), compared[headline.name]
        where = "" if only.group == ALL else f" in {only.group}"
        beyond = found.difference.estimate
        test = f" ({evidence(beyond)}){caveat_for(beyond.p)}" if beyond else ""
        return (
            f"Over {count(only.occupations_with_both, 'occupation')}{where}, men's "
            f"{only.statistic} age minus women's is "
            f"{decimal(found.census_gap + headline.estimate, 2)} {unit} in images and "
            f"{decimal(found.census_gap, 2)} in the labour force: a difference of "
            f"{decimal(headline.estimate, 2)}{test}{found.difference.population.qualifier}."
        )
    if not compared:
        return "Too few occupations show both women and men to test the age gap against the census."
    groups = count(len(compared), "group")
    fixed = {k: n for one in compared.values() for k, n in one.difference.population.fixed.items()}
    ending = f"after Holm's correction{Population(fixed=fixed).qualifier}."
    if not (excesses := [one.estimate for one in result.findings if one.is_significant]):
        return f"The images' age gap differs from the labour force's in none of {groups}, {ending}"
    younger = sum(excess > 0 for excess in excesses)
    older = len(excesses) - younger
    return (
        "Relative to men, women look younger in images than they are in the labour force in "
        f"{younger or 'none'} of {groups}, and older in {older or 'none'}, {ending}"
    )


def _add_correlation(
    result: Result, rows: pd.DataFrame, census: pd.DataFrame, unit: str, is_papers_kind: bool
) -> None:
    by_gender = rows.rename(columns={"age_women": "women", "age_men": "men"})
    in_images = by_gender.melt("group", ["women", "men"], "gender", "images").dropna()
    in_census = census.melt(["year", "group"], ["women", "men"], "gender", "census")
    joined = in_images.merge(in_census)
    if joined["group"].nunique() < 2:
        return
    keys = ["group", "gender"]
    means = joined.groupby(keys, sort=False)[["census", "images"]].mean()
    means["margin"] = in_images.groupby(keys)["images"].agg(margin_of_mean).replace(0, np.nan)
    published = pearson(joined["census"], joined["images"])
    recommended = pearson(means["census"], means["images"])
    recommended = recommended and _count_groups_once(recommended, joined["group"].nunique())
    result.numbers["age_by_group"]["correlation"] = {
        "as_published": published,
        "recommended": recommended,
        "means": means.reset_index(),
    }
    cells = [["Recommended: one row per group and gender", *statistic(len(means), recommended)]]
    if is_papers_kind:
        name = "As published: one row per occupation, gender and year"
        cells.append([name, *statistic(len(joined), published)])
    title = "Correlation between ages in images and in the census, by group and gender"
    result.show_table(title, ["Method", *STATISTIC_COLUMNS], cells, CORRELATION_NOTE)
    caption = (
        "The age of women and of men in each group: in images, with a 95% confidence interval over "
        "occupations, and in the census, averaged over years."
    )
    result.add_figure("age-by-group", caption, plots.plot_group_ages, means.reset_index(), unit)


def _count_groups_once(correlation: Pearson, groups: int) -> Pearson:
    """Its interval and test, as if there were one row per group."""
    r = correlation.r
    if groups < 4 or correlation.t is None:
        return Pearson(correlation.n, r, (-1.0, 1.0), None, 1.0)
    fisher = make_estimate(math.atanh(r), (groups - 3) ** -0.5, None)
    low, high = map(math.tanh, fisher.interval)
    return Pearson(correlation.n, r, (low, high), fisher.t, fisher.p)
