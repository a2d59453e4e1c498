"""One group's age gap in images, beside that in the labour force."""

from dataclasses import dataclass, replace

import pandas as pd

from analysis.stats.contrasts import Estimate, estimate_of
from analysis.stats.means import mean_of
from analysis.stats.shares import holm


@dataclass(frozen=True)
class GroupGap:
    group: str
    census_gaps: dict[int, float]
    census_gap: float
    occupations: int
    published_gap: float
    published_rank: int
    """Of the gap's size, among the census years' and itself; 1 is the largest."""
    occupations_with_both: int
    gap: Estimate | None
    beyond_census: Estimate | None
    p_holm: float | None = None


def group_gap(group: str, rows: pd.DataFrame, census: pd.DataFrame) -> GroupGap:
    published, real = rows["age_men"].mean() - rows["age_women"].mean(), census["gap"].mean()
    within = mean_of(rows["gap"])
    return GroupGap(
        group=group,
        census_gaps=dict(zip(census["year"].tolist(), census["gap"].tolist(), strict=True)),
        census_gap=real,
        occupations=len(rows[["age_women", "age_men"]].dropna(how="all")),
        published_gap=published,
        published_rank=1 + int((census["gap"].abs() > abs(published)).sum()),
        occupations_with_both=int(rows["gap"].count()),
        gap=within,
        beyond_census=within and estimate_of(within.estimate - real, within.se, within.df),
    )


def adjusted(gaps: list[GroupGap]) -> list[GroupGap]:
    tested = {one.group: one.beyond_census.p for one in gaps if one.beyond_census}
    p_holm = dict(zip(tested, holm(list(tested.values())), strict=True))
    return [replace(one, p_holm=p_holm.get(one.group)) for one in gaps]
