"""Relate the age gap to one measure of an occupation, as published and as recommended."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.datasets.labour.matcher import Matching
from analysis.datasets.labour.references import join_matches
from analysis.stats.associations import fit_line, pearson
from analysis.stats.regression import try_fit

MEN_OLDER = "men_older"


@dataclass
class Link:
    """The association of the age gap with one measure, which is fitted on creation."""

    title: str
    step: str
    """One unit of the measure, for a sentence about the slope."""
    categories: pd.DataFrame
    """One row per category: x, gap, men_older, and cluster (categories that share one x)."""
    rows: pd.DataFrame
    """As published: x, gap, men_older, category, and the controls and effects."""
    row: str
    """What one of those rows stands for."""
    bins: int = 4
    outcome: str = MEN_OLDER
    controls: Sequence[str] = ()
    effects: Sequence[str] = ()
    published_title: str = ""

    def __post_init__(self) -> None:
        rows, categories, terms = self.rows, self.categories, ["x", *self.controls]
        self.published_correlation = pearson(rows["x"], rows[self.outcome])
        model = try_fit(rows, self.outcome, terms, effects=self.effects, clusters=["category"])
        self.published_slope = model.estimate("x", "clustered_all_dummies") if model else None
        self.correlation = pearson(categories["x"], categories["gap"])
        self.line = fit_line(categories["x"], categories["gap"], categories["cluster"])

    def numbers(self) -> dict[str, object]:
        categories = self.categories
        return {
            "as_published": {
                "row": self.row,
                "n": len(self.rows),
                "outcome": self.outcome,
                "correlation": self.published_correlation,
                "slope": self.published_slope,
            },
            "recommended": {
                "n": len(categories),
                "clusters": categories["cluster"].nunique(),
                "slope": self.line and self.line.slope,
                "correlation": self.correlation,
                "correlation_with_men_older": pearson(categories["x"], categories[MEN_OLDER]),
            },
        }


def fit_survey_link(
    gaps: pd.DataFrame, ratings: pd.DataFrame, scores: pd.DataFrame, question: str, title: str
) -> Link:
    """`gaps` has category, key, gap and men_older."""
    categories = gaps.assign(x=gaps["key"].map(scores[question]), cluster=gaps["key"])
    rows = gaps.merge(ratings.assign(x=ratings[question]), on="key")
    return Link(
        title,
        f"each point of {title.lower()}",
        categories.dropna(subset="x"),
        rows.dropna(subset="x"),
        "rater and occupation",
        bins=6,
        effects=["rater"] if "rater" in rows else [],
    )


def fit_prestige_link(gaps: pd.DataFrame, prestige: pd.DataFrame, matching: Matching) -> Link:
    rows = _join_measures(gaps, matching, prestige.assign(year=0, employed=1.0), ["prestige"])
    rows["x"] = rows["prestige"]
    return Link("Prestige rating", "each point of prestige", rows, rows, "category")


def fit_earnings_links(
    gaps: pd.DataFrame, labour: pd.DataFrame, matching: Matching
) -> dict[str, Link]:
    pay = ["earnings", "earnings_men", "earnings_women", "earnings_error"]
    rows = _join_measures(gaps, matching, labour, pay)
    rows[pay] = rows[pay].where(lambda cells: cells > 0)
    rows["log"], rows["log_error"] = np.log(rows["earnings"]), np.log(rows["earnings_error"])
    rows["dollars"] = rows["earnings_men"] - rows["earnings_women"]
    rows["log_gap"] = np.log(rows["earnings_men"] / rows["earnings_women"])
    available = [name for name in ("dollars", "log_error") if rows[name].notna().any()]
    complete = rows.dropna(subset=["log", *available])
    # Pay rises from year to year, and categories have figures in different years.
    log_earnings = np.log(labour["earnings"].where(labour["earnings"] > 0))
    medians = log_earnings.groupby(labour["year"]).median()
    rows["log_now"] = rows["log"] - rows["year"].map(medians) + medians.iloc[-1]
    links = {
        "earnings": Link(
            "Log of median weekly earnings in dollars",
            "each unit of log earnings",
            _average_over_years(rows, "log_now"),
            complete.assign(x=complete["log"]),
            "category and year",
            controls=[name for name in available if name == "log_error"],
            effects=["year"],
        )
    }
    if "dollars" in available:
        links["pay_gap"] = Link(
            "Log of men’s earnings over women’s",
            "each unit of the log pay gap",
            _average_over_years(rows, "log_gap"),
            complete.assign(x=complete["dollars"]),
            "category and year",
            outcome="gap",
            effects=["year"],
            published_title="Men’s weekly earnings minus women’s, in dollars",
        )
    return links


def _join_measures(
    gaps: pd.DataFrame, matching: Matching, table: pd.DataFrame, measures: list[str]
) -> pd.DataFrame:
    rows = gaps.merge(join_matches(matching, table, measures), on="category")
    return rows.assign(cluster=rows["occupation"]).astype(dict.fromkeys(measures, float))


def _average_over_years(rows: pd.DataFrame, name: str) -> pd.DataFrame:
    by_category = rows.assign(x=rows[name]).dropna(subset="x").groupby("category", as_index=False)
    return by_category.agg({"x": "mean", "gap": "first", MEN_OLDER: "first", "cluster": "last"})
