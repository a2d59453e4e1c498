"""Status scores, and the age gap against status, prestige and pay (Extended Data Fig. 4)."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import pandas as pd

from analysis.datasets import label_tables, labels, sources, stacking
from analysis.datasets.dataset import Dataset
from analysis.datasets.labour import images, inputs
from analysis.datasets.labour.images import ImageSummary
from analysis.datasets.labour.matcher import LABOUR_FORCE, PRESTIGE, name_key
from analysis.datasets.labour.options import IMAGE_ROLES
from analysis.datasets.labour.references import References
from analysis.datasets.labour.review import MatchReview
from analysis.estimates import STATISTIC_COLUMNS, evidence, statistic
from analysis.interface import Source
from analysis.kinds.census import workforce
from analysis.kinds.status import KIND, StatusOptions, links, plots, survey
from analysis.kinds.status.links import MEN_OLDER, Link
from analysis.results import Result, TooLittleDataError, decimal
from analysis.stats.associations import MIN_CLUSTERS
from analysis.stats.contrasts import ALPHA
from foundation.errors import UserError
from foundation.options.messages import mention
from foundation.wording import count

MEASURE_NAMES = {
    **survey.TITLES,
    "prestige_ratings": "Prestige rating",
    "earnings": "Log earnings",
    "pay_gap": "Pay gap",
}
METHODS_NOTE = (
    "The published correlations (Guilbeault, Delecourt and Desikan 2025) count each rater, or each "
    "year, as if it were another occupation, although an occupation has only one age gap. Most of "
    "them also keep only the gap's sign. The recommended slopes have one row per category and use "
    "the gap's size, with standard errors clustered by occupation."
)
NOT_CAUSAL = "Status was not assigned at random, so these are associations, not causes."
IMAGE_ANSWERS = ("gender", "label", "gap", "age_women", "women", "men")
GAP_TOLERANCE = 1e-9
"""Two equal means may differ in their last digit, which must not make men older."""

find_references = partial(inputs.find_references, KIND.roles)


def combine_inputs(parts: Sequence[Dataset], options: StatusOptions) -> Dataset:
    """The images, with any ratings as the related `survey`. A table by category can be both."""
    surveys = [part for part in parts if len(part.frame.columns) and survey.is_survey(part)]
    rest = []
    for part in parts:
        if any(part is one for one in surveys) and not part.columns_of(["gap", "age_women"]):
            part = replace(part, frame=pd.DataFrame(), chosen={})
        rest.append(part)
    data = label_tables.combine(rest, options, compares_coders=False)
    if len(data.frame.columns) and not data.columns_of(IMAGE_ANSWERS):
        raise data.missing_column_error(*survey.QUESTIONS, "construct", "gender", "gap")
    if surveys:
        ratings = stacking.stack(surveys, mixed=False)
        ratings.check_chosen()
        data.related = {"survey": replace(ratings, notes=data.notes, dropped=data.dropped)}
        data.offered = list(dict.fromkeys([*data.offered, *ratings.offered]))
    return data


def run(data: Dataset, options: StatusOptions) -> Result:
    references = inputs.gather_references(data, options.bls, options.matches, options.year)
    if options.prestige:
        references.read_prestige(options.prestige.input)
    survey_data, image_data = data.related.get("survey"), data if len(data.frame.columns) else None
    if image_data and options.ages:
        raise UserError(f"{image_data.source} already has age gaps. Leave out {mention('ages')}.")
    summary = images.summarise_images(image_data, options) if image_data else None
    if options.ages:
        summary = _read_ages(data, options.ages, options)
    if survey_data and not summary:
        labels.keep_only(survey_data, options.only)
    ratings = survey.read_ratings(survey_data) if survey_data else None

    result = Result("")
    if summary:
        result.summary = _relate_gaps(result, summary, ratings, references)
    if ratings is not None:
        described = survey.describe_scores(result, ratings)
        result.summary = result.summary or described
        if not summary:
            result.notes.append(
                "To relate the age gap to status, give a labelling study or a table as "
                f"{mention('ages')}."
            )
    if not result.summary:
        needed = "To relate the age gap to status or pay, give labelled images as well."
        result.summary, *result.notes = *workforce.describe_tables(result, references), needed
    return result


def _read_ages(data: Dataset, source: Source, options: StatusOptions) -> ImageSummary:
    other = sources.read_further(data, source, IMAGE_ROLES, "labels")
    other = label_tables.combine([other], options, compares_coders=False)
    try:
        return images.summarise_images(other, options)
    except TooLittleDataError:
        return ImageSummary(pd.DataFrame(columns=["gap"]))
    finally:
        data.dropped.update({f"{source.name}: {reason}": n for reason, n in other.dropped.items()})


def _relate_gaps(
    result: Result, summary: ImageSummary, ratings: pd.DataFrame | None, references: References
) -> str:
    if "gap" not in summary.table:
        return "The images have no ages, so there is no age gap to relate to status."
    gaps = summary.table["gap"].dropna().astype(float).rename_axis("category").reset_index()
    if gaps.empty:
        return "No category shows both a woman and a man, so there is no age gap."
    if one_gender := len(summary.table) - len(gaps):
        result.notes.append(f"Categories with only one gender, and so no gap: {one_gender:,}.")
    gaps["key"], gaps[MEN_OLDER] = gaps["category"].map(name_key), gaps["gap"] > GAP_TOLERANCE
    fitted = {}
    if ratings is not None:
        scores = survey.compute_scores(ratings)
        for name in filter(scores.__contains__, survey.TITLES):
            fitted[name] = links.fit_survey_link(gaps, ratings, scores, name, survey.TITLES[name])
        if unrated := gaps["category"][~gaps["key"].isin(scores.index)].tolist():
            result.notes.append(
                f"Categories with a gap and no rating under the same name: {len(unrated):,}, such "
                f"as '{unrated[0]}'."
            )
    labour, prestige = references.rows_with("earnings"), references.prestige
    titles = {
        PRESTIGE: [] if prestige is None else prestige["occupation"].tolist(),
        LABOUR_FORCE: labour["occupation"].tolist(),
    }
    matches = MatchReview(gaps["category"].tolist(), titles, references.decisions)
    if prestige is not None:
        fitted["prestige_ratings"] = links.fit_prestige_link(gaps, prestige, matches[PRESTIGE])
    if len(labour):
        fitted |= links.fit_earnings_links(gaps, labour, matches[LABOUR_FORCE])
    elif references.occupations or references.ages:
        result.notes.append("The labour force tables have no earnings, which are in BLS table 39.")
    if not fitted:
        return (
            f"To relate the age gaps of these {count(len(gaps), 'category', 'categories')}, give a "
            "status survey, prestige ratings or BLS table 39."
        )
    result.summary = _describe_link(fitted, summary.unit)
    _add_links(result, fitted, gaps, summary.unit)
    matches.add_to(result)
    return result.summary


def _describe_link(fitted: dict[str, Link], unit: str) -> str:
    for link in fitted.values():
        if link.line is None:
            continue
        slope = link.line.slope
        change = (
            f"{'rises' if slope.estimate >= 0 else 'falls'} by {decimal(abs(slope.estimate), 3)} "
            f"{unit} with {link.step}"
        )
        opening = f"Over {count(link.line.n, 'category', 'categories')}"
        if slope.p < ALPHA:
            return f"{opening}, men's age minus women's {change} ({evidence(slope, 3)})."
        return (
            f"{opening}, there is no significant association: men's age minus women's {change}, "
            f"which may be due to chance ({evidence(slope, 3)})."
        )
    clusters = max(link.categories["cluster"].nunique() for link in fitted.values())
    if clusters >= MIN_CLUSTERS:
        return "The age gap or the measure of status does not vary enough to test an association."
    return (
        f"A test needs {MIN_CLUSTERS} occupations with both an age gap and a measure of status, "
        f"and the data have {clusters or 'none'}."
    )


def _add_links(result: Result, fitted: dict[str, Link], gaps: pd.DataFrame, unit: str) -> None:
    result.numbers["unit"] = unit
    result.numbers["links"] = {name: link.numbers() for name, link in fitted.items()}
    by_measure = {name: link.categories.set_index("category")["x"] for name, link in fitted.items()}
    table = gaps.drop(columns="key").join(pd.DataFrame(by_measure), on="category")
    result.tables["by-category"] = table.rename(columns={"earnings": "log_earnings"})
    recommended, published = [], []
    for name, link in fitted.items():
        slope = statistic(len(link.categories), link.line.slope if link.line else None, 4)
        label = MEASURE_NAMES[name]
        r = link.correlation.r if link.correlation else None
        recommended.append([label, *slope, decimal(r)])
        outcome = "men older" if link.outcome == MEN_OLDER else "the gap"
        rows = len(link.rows)
        published += [
            [f"{label}: r with {outcome}", *statistic(rows, link.published_correlation)],
            [f"{label}: slope, clustered", *statistic(rows, link.published_slope, 4)],
        ]
    title = f"Recommended: the slope of men's age minus women's, in {unit}, across categories"
    result.show_table(title, ["Measure", *STATISTIC_COLUMNS, "r"], recommended, NOT_CAUSAL)
    result.show_table("As published", ["Measure", *STATISTIC_COLUMNS], published, METHODS_NOTE)
    # The survey has one panel: its first measure.
    survey_measures = [name for name in fitted if name in survey.TITLES]
    drawn = [link for name, link in fitted.items() if name not in survey_measures[1:] and link.line]
    if drawn:
        caption = f"Each category's age gap, with a fitted line and 95% CI. {result.summary}"
        result.add_figure("status", caption, plots.plot_slopes, drawn, unit)
    if drawn := [link for link in drawn if link.published_correlation]:
        caption = (
            "As published: rows in bins of about equal size. The 95% confidence intervals treat "
            "every row as an occupation, so they are too narrow where rows are raters or years."
        )
        result.add_figure("status-as-published", caption, plots.plot_binned_means, drawn, unit)
