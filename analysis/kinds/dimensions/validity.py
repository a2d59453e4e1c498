"""One model's two axes: how they correlate, and whether each measures what it should."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from analysis.datasets.labour.bls import year_phrase
from analysis.datasets.labour.matcher import LABOUR_FORCE
from analysis.datasets.labour.references import References, join_matches
from analysis.datasets.labour.review import MatchReview
from analysis.estimates import STATISTIC_COLUMNS
from analysis.results import NO_NUMBER, Result, decimal, interval, p_value
from analysis.stats import axes
from analysis.stats.axes import ControlledFit, Ordering
from analysis.stats.correlation import Correlation, correlate
from foundation.errors import UserError
from foundation.options.messages import mention
from foundation.word_lists import find_pairs

AXES = ("gender", "age")
CONTROLS = ("words", "tokens", "frequency", "polysemy")
PAIR_COLUMNS = ["set", "axis", "lower", "higher", "lower_score", "higher_score"]
NO_CONTROLS, ALL_CONTROLS, SINGLE_WORDS = "none", "all", "single_words_only"
COMPARISONS = {
    "median_age": ("median age", ["age", "gender"]),
    "share_women": ("share of women", ["gender"]),
}
LABOUR_FORCE_NOTE = (
    "A valid age axis rises with median age, and a valid gender axis falls as women's share rises."
)


@dataclass
class ModelAxes:
    name: str
    source_model: str
    variant: str
    """Which of that model's pairs of axes these are, or "" for its first."""
    rows: pd.DataFrame
    """The categories, with gender_scaled and age_scaled."""
    correlation: Correlation | None
    pairs: pd.DataFrame
    orderings: dict[str, Ordering]
    verdicts: dict[str, str]
    controlled: dict[str, ControlledFit | None]

    def extremes(self, count: int) -> dict[str, pd.DataFrame]:
        """The categories at the two ends of the diagonal, most extreme first."""
        position = (self.rows["gender_scaled"] + self.rows["age_scaled"]).dropna()
        count = min(count, len(position) // 2)
        return {
            "female_and_young": self.rows.loc[position.nsmallest(count).index],
            "male_and_old": self.rows.loc[position.nlargest(count).index],
        }

    def numbers(self, extremes: int) -> dict[str, Any]:
        rows, ends = self.rows, self.extremes(extremes)
        return {
            "model": self.name,
            "categories": len(rows),
            "correlation": self.correlation,
            "validity": {**self.verdicts, **self.orderings},
            "controlled": self.controlled,
            "word_count": {axis: correlate(rows["words"], rows[axis]) for axis in AXES},
            "extremes": {name: list(end["category"]) for name, end in ends.items()},
        }


def measure_axes(name: str, scores: pd.DataFrame) -> ModelAxes:
    rows = scores[~scores["check"]]
    rows = rows.assign(**{f"{axis}_scaled": axes.min_max(rows[axis]) for axis in AXES})
    # Where a model lacks 'young' and 'old', 'young man' and 'old man' are one text.
    sets = find_pairs(dict.fromkeys(scores.index[~(scores["unknown"] > 0)]))
    pair_scores = pd.DataFrame(
        [
            [key, axis, *pair, *(scores.at[word, axis] for word in pair)]
            for key, (axis, members) in sets.items()
            for pair in members
        ],
        columns=PAIR_COLUMNS,
    )
    orderings = {}
    for key in sets:
        pairs = pair_scores[pair_scores["set"] == key]
        orderings[key] = axes.ordering(list(pairs["lower_score"]), list(pairs["higher_score"]))
    verdicts = {
        axis: axes.worst_verdict([orderings[key].verdict for key in sets if sets[key][0] == axis])
        for axis in AXES
    }
    correlation = correlate(rows["gender"], rows["age"])
    fits = _fit_with_controls(rows) if correlation else {}
    model, variant = scores[["source_model", "variant"]].iloc[0] if len(scores) else (name, "")
    return ModelAxes(
        name, model, variant, rows, correlation, pair_scores, orderings, verdicts, fits
    )


def _fit_with_controls(rows: pd.DataFrame) -> dict[str, ControlledFit | None]:
    def fit(sample: pd.DataFrame, *controls: str) -> ControlledFit | None:
        return axes.fit_with_controls(sample, "age_scaled", "gender_scaled", controls)

    usable = [name for name in CONTROLS if rows[name].nunique() > 1]
    fits = {NO_CONTROLS: fit(rows), **{name: fit(rows, name) for name in usable}}
    if len(usable) > 1:
        fits[ALL_CONTROLS] = fit(rows, *usable)
    if "words" in usable:
        fits[SINGLE_WORDS] = fit(rows[rows["words"] == 1])
    return fits


def to_cells(n: int, correlation: Correlation | None) -> list[str]:
    """Those under STATISTIC_COLUMNS."""
    if correlation is None:
        return [f"{n:,}", "not estimable", "", ""]
    if correlation.interval is None:
        return [f"{n:,}", decimal(correlation.r), NO_NUMBER, NO_NUMBER]
    bounds = interval(correlation.interval)
    return [f"{n:,}", decimal(correlation.r), bounds, p_value(correlation.p)]


def compare_with_labour_force(
    result: Result, models: list[ModelAxes], references: References
) -> None:
    latest = {measure: rows for measure in COMPARISONS if len(rows := references.latest(measure))}
    if not latest:
        raise UserError(
            f"{mention('bls')} needs a table of occupations with a median age or a share of women."
        )
    names = list(dict.fromkeys(name for model in models for name in model.rows["category"]))
    matches = MatchReview(names, {LABOUR_FORCE: references.titles()}, references.decisions)
    records, cells = [], []
    for measure, labour in latest.items():
        joined = join_matches(matches[LABOUR_FORCE], labour, [measure]).set_index("category")
        (label, axis_names), year = COMPARISONS[measure], int(labour["year"].max())
        for model in models:
            values = model.rows["category"].map(joined[measure]).astype(float)
            model.rows[f"bls_{measure}"] = values
            for axis in axis_names:
                correlation = correlate(values, model.rows[axis])
                record = {"model": model.name, "axis": axis, "against": measure}
                records.append({**record, "year": year or None, "correlation": correlation})
                title = f"{model.name}: {axis} axis with {label}{year_phrase(year)}"
                cells.append([title, *to_cells(int(values.count()), correlation)])
    result.numbers["census"] = records
    result.show_table(
        "Against the labour force", ["Correlation", *STATISTIC_COLUMNS], cells, LABOUR_FORCE_NOTE
    )
    matches.add_to(result)
