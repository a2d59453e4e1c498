"""Relate the age gap to one measure of an occupation, as published and as recommended."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.datasets.labour.matcher import Matching
from analysis.datasets.labour.references import join_matches
from analysis.findings import Population
from analysis.stats.associations import fit_line, pearson
from analysis.stats.attenuation import Reliability, Scores, correct_slope
from analysis.stats.contrasts import Estimate
from analysis.stats.regression import try_fit

MEN_OLDER = "men_older"
SURVEY_ROW = "rater and occupation"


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
    reliability: Reliability | None = None
    """Of x. Without it the slope is not corrected."""
    ratings: pd.DataFrame | None = None
    """The key, rater and x of each rating, if the reliability was measured from them."""

    def __post_init__(self) -> None:
        rows, categories, terms = self.rows, self.categories, ["x", *self.controls]
        self.published_correlation = pearson(rows["x"], rows[self.outcome])
        model = try_fit(rows, self.outcome, terms, effects=self.effects, clusters=["category"])
        self.published_slope = model.estimate("x", "clustered_all_dummies") if model else None
        self.correlation = pearson(categories["x"], categories["gap"])
        self.line = fit_line(categories["x"], categories["gap"], categories["cluster"])
        self.slope = self._correct()

    def _correct(self) -> Estimate | None:
        """The slope on the true measure, so far as its reliability is known."""
        if self.line is None or self.reliability is None:
            return self.line.slope if self.line else None
        slope = self.line.slope
        if self.ratings is not None and self.reliability.value > 0:
            gaps = self.categories.groupby("key")["gap"].mean()[self.ratings["key"].unique()]
            slope = to_scores(self.ratings).add_raters(
                slope, self.reliability.value, gaps.to_numpy()
            )
        return correct_slope(slope, self.reliability)

    @property
    def population(self) -> Population:
        counts = {"occupations": self.categories["cluster"].nunique()}
        if self.ratings is not None:
            counts["raters"] = self.ratings["rater"].nunique()
        return Population.of(counts)

    @property
    def is_papers_kind(self) -> bool:
        """The paper's survey has several raters for each occupation."""
        return self.row != SURVEY_ROW or self.ratings is not None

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
                "slope": self.slope,
                "reliability": self.reliability,
                "uncorrected_slope": self.line and self.line.slope,
                "correlation": self.correlation,
                "correlation_with_men_older": pearson(categories["x"], categories[MEN_OLDER]),
            },
        }


def to_scores(ratings: pd.DataFrame) -> Scores:
    items, raters = (pd.factorize(ratings[name])[0] for name in ("key", "rater"))
    return Scores(items, raters, ratings["x"].to_numpy(float))


def fit_survey_link(
    gaps: pd.DataFrame,
    ratings: pd.DataFrame,
    scores: pd.DataFrame,
    question: str,
    title: str,
    known: Reliability | None = None,
) -> Link:
    """`gaps` has category, key, gap and men_older. The ratings' own reliability comes first."""
    categories = gaps.assign(x=gaps["key"].map(scores[question]), cluster=gaps["key"])
    ratings = ratings.assign(x=ratings[question]).dropna(subset="x")
    used = ratings[ratings["key"].isin(gaps["key"])]
    used = used if "rater" in used else used.assign(rater=np.arange(len(used)))
    measured = to_scores(used).reliability() if len(used) else None
    return Link(
        title,
        f"each point of {title.lower()}",
        categories.dropna(subset="x"),
        gaps.merge(ratings, on="key"),
        SURVEY_ROW,
        bins=6,
        effects=["rater"] if "rater" in ratings else [],
        reliability=measured or known,
        ratings=used if measured else None,
    )


def fit_prestige_link(
    gaps: pd.DataFrame, prestige: pd.DataFrame, matching: Matching, known: Reliability | None
) -> Link:
    rows = _join_measures(gaps, matching, prestige.assign(year=0, employed=1.0), ["prestige"])
    rows["x"] = rows["prestige"]
    step = "each point of prestige"
    return Link("Prestige rating", step, rows, rows, "category", reliability=known)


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
