"""Status scores, and the age gap against status, prestige and pay (Extended Data Fig. 4)."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from analysis.datasets import dataset as tables
from analysis.datasets import labels
from analysis.datasets.dataset import Data
from analysis.datasets.labour import images, inputs
from analysis.datasets.labour.images import Images
from analysis.datasets.labour.matcher import LABOUR_FORCE, PRESTIGE, name_key
from analysis.datasets.labour.references import References
from analysis.datasets.labour.review import Matches
from analysis.datasets.labour.settings import IMAGE_ROLES
from analysis.estimates import STATISTIC_COLUMNS, evidence, statistic
from analysis.interface import LABELLING, STATUS_SURVEY, Source
from analysis.kinds.census import workforce
from analysis.kinds.status import KIND, StatusSettings, links, plots, survey
from analysis.kinds.status.links import OLDER, Link, Measure
from analysis.results import DisplayTable, FigureSpec, Result, TooLittleData, decimal
from analysis.stats.associations import MIN_CLUSTERS
from analysis.stats.contrasts import ALPHA
from crowd.models import Study
from foundation.errors import UserError
from foundation.wording import count

NAMES = {
    **survey.TITLES,
    "prestige_ratings": "Prestige rating",
    "earnings": "Log earnings",
    "pay_gap": "Pay gap",
}
DIFFERENCE = (
    "The published correlations (Guilbeault, Delecourt and Desikan 2025) count a row for each "
    "rater, or each year, as if it were another occupation, though an occupation has only one age "
    "gap; and most keep only the gap's sign. The recommended slopes have a row for each category "
    "and the gap's size, with errors clustered by occupation."
)
NOT_A_CAUSE = "Occupations were not given their status at random, so these are links, not causes."
ROUNDING = 1e-9
"""Two equal means may differ in their last digit, which must not make men older."""


def from_study(study: Study, settings: StatusSettings) -> Data:
    if study.document.design == STATUS_SURVEY:
        return tables.from_study(study, "trials", KIND.roles)
    return labels.from_study(study, settings)


def from_files(paths: Sequence[Path], chosen: Mapping[str, str], settings: StatusSettings) -> Data:
    return inputs.from_files(paths, KIND.roles, chosen)


def run(data: Data, settings: StatusSettings) -> Result:
    references = inputs.references_of(data, settings)
    if settings.prestige:
        references.read_prestige(settings.prestige.file)
    rated, shown = _split(data)
    if shown is not None and settings.ages:
        raise UserError(f"{shown.source} already gives the age gaps, so leave out --ages.")
    seen = (
        _read_ages(data, settings.ages, settings)
        if settings.ages
        else shown and images.by_category(shown, settings)
    )
    if rated and not seen:
        labels.keep_only(rated, settings.only)
    ratings = survey.ratings(rated) if rated else None
    scores = None if ratings is None else survey.scores(ratings)

    result = Result("")
    if seen:
        result.summary = _relate(result, seen, ratings, scores, references)
    if ratings is not None and scores is not None:
        described = survey.describe(result, ratings, scores)
        result.summary = result.summary or described
        if not seen:
            result.notes.append(
                "To set the age gap against status, give a labelling study or a table as --ages."
            )
    if not result.summary:
        needed = "To relate the age gap to status or pay, give labelled images as well."
        result.summary, *result.notes = *workforce.describe(result, references), needed
    return result


def _split(data: Data) -> tuple[Data | None, Data | None]:
    """The files with ratings and those with images. A row a category may hold both."""
    parts = data.parts() if len(data.frame.columns) else []
    rated = [part for part in parts if survey.is_survey(part)]
    shown = [
        part
        for part in parts
        if not survey.is_survey(part) or part.column("gap") or part.column("age_women")
    ]
    for part in shown:
        if not any(map(part.column, ("gender", "label", "gap", "age_women", "women", "men"))):
            raise part.missing("social_status", "prestige", "ladder", "construct", "gender", "gap")
    return _together(rated), _together(shown)


def _together(parts: list[Data]) -> Data | None:
    if len(parts) < 2:
        return next(iter(parts), None)
    if any(set(part.frame) != set(parts[0].frame) for part in parts):
        raise UserError(f"{' and '.join(part.source for part in parts)} have different columns.")
    frame = pd.concat([part.frame for part in parts])
    return replace(parts[0], source=", ".join(part.source for part in parts), frame=frame)


def _read_ages(data: Data, source: Source, settings: StatusSettings) -> Images:
    if source.study is None:
        other = data.further(source, IMAGE_ROLES)
    elif source.study.document.design == LABELLING:
        other = labels.from_study(source.study, settings)
        other.roles, other.notes = {**other.roles, **IMAGE_ROLES}, data.notes
        data.pilot, data.simulated = data.pilot or other.pilot, data.simulated or other.simulated
    else:
        raise UserError(f"'{source.name}' is not a labelling study, so it has no age gaps.")
    try:
        return images.by_category(other, settings)
    except TooLittleData:
        return Images(pd.DataFrame(columns=["gap"]))
    finally:
        data.dropped.update({f"{source.name}: {why}": n for why, n in other.dropped.items()})


def _relate(
    result: Result,
    seen: Images,
    ratings: pd.DataFrame | None,
    scores: pd.DataFrame | None,
    references: References,
) -> str:
    if "gap" not in seen.table:
        return "The images have no ages, so there is no age gap to set against status."
    gaps = seen.table["gap"].dropna().astype(float).rename_axis("category").reset_index()
    if gaps.empty:
        return "No category shows both a woman and a man, so there is no age gap."
    if lone := len(seen.table) - len(gaps):
        result.notes.append(f"Categories that do not show both genders, and have no gap: {lone:,}.")
    gaps["key"], gaps[OLDER] = gaps["category"].map(name_key), gaps["gap"] > ROUNDING
    measures = {}
    if ratings is not None and scores is not None:
        measures = {
            name: links.of_survey(gaps, ratings, scores, name, title)
            for name, title in survey.TITLES.items()
            if name in scores
        }
        if unrated := gaps["category"][~gaps["key"].isin(scores.index)].tolist():
            result.notes.append(
                f"Categories with a gap and no rating under the same name: {len(unrated):,}, such "
                f"as '{unrated[0]}'."
            )
    matches, outside = _outside(result, gaps, references)
    found = {name: Link.of(measure) for name, measure in (measures | outside).items()}
    if not found:
        return (
            f"To relate the age gaps of these {count(len(gaps), 'category', 'categories')}, give a "
            "status survey, prestige ratings or BLS table 39."
        )
    finding = _finding(found, seen.unit)
    _report(result, found, gaps, seen.unit, finding)
    matches.add_to(result)
    return finding


def _outside(
    result: Result, gaps: pd.DataFrame, references: References
) -> tuple[Matches, dict[str, Measure]]:
    labour, prestige = references.having("earnings"), references.prestige
    titles = {
        PRESTIGE: [] if prestige is None else prestige["occupation"].tolist(),
        LABOUR_FORCE: labour["occupation"].tolist(),
    }
    matches = Matches(gaps["category"].tolist(), titles, references.decisions)
    measures = {}
    if prestige is not None:
        measures["prestige_ratings"] = links.of_prestige(gaps, prestige, matches[PRESTIGE])
    if len(labour):
        measures |= links.of_earnings(gaps, labour, matches[LABOUR_FORCE])
    elif references.occupations or references.ages:
        result.notes.append("The labour force tables have no earnings, which are in BLS table 39.")
    return matches, measures


def _finding(found: dict[str, Link], unit: str) -> str:
    for link in found.values():
        if link.line is None:
            continue
        slope = link.line.slope
        change = (
            f"{'rises' if slope.estimate >= 0 else 'falls'} by {decimal(abs(slope.estimate), 3)} "
            f"{unit} with {link.measure.step}"
        )
        over = f"Over {count(link.line.n, 'category', 'categories')}"
        if slope.p < ALPHA:
            return f"{over}, men's age minus women's {change} ({evidence(slope, 3)})."
        return (
            f"{over}, there is no clear link: men's age minus women's {change}, which may be "
            f"chance ({evidence(slope, 3)})."
        )
    most = max(link.measure.categories["cluster"].nunique() for link in found.values())
    if most >= MIN_CLUSTERS:
        return (
            "The age gap or the measure of status does not vary freely, so no link can be tested."
        )
    return (
        f"A link needs {MIN_CLUSTERS} occupations with both an age gap and a measure of "
        f"status, and the data have {most or 'none'}."
    )


def _report(
    result: Result, found: dict[str, Link], gaps: pd.DataFrame, unit: str, finding: str
) -> None:
    result.numbers |= {"unit": unit, "links": {name: one.numbers() for name, one in found.items()}}
    each = {name: one.measure.categories.set_index("category")["x"] for name, one in found.items()}
    table = gaps.drop(columns="key").join(pd.DataFrame(each), on="category")
    result.tables["by-category"] = table.rename(columns={"earnings": "log_earnings"})
    recommended, published = [], []
    for name, one in found.items():
        slope = statistic(len(one.measure.categories), one.line.slope if one.line else None, 4)
        recommended.append(
            [NAMES[name], *slope, decimal(one.correlation.r if one.correlation else None)]
        )
        outcome = "men older" if one.measure.outcome == OLDER else "the gap"
        rows = len(one.measure.rows)
        published += [
            [f"{NAMES[name]}: r with {outcome}", *statistic(rows, one.published_correlation)],
            [f"{NAMES[name]}: slope, clustered", *statistic(rows, one.published_slope, 4)],
        ]
    title = f"Recommended: the slope of men's age minus women's, in {unit}, a row a category"
    result.shown += [
        DisplayTable(["Measure", *STATISTIC_COLUMNS, "r"], recommended, title, NOT_A_CAUSE),
        DisplayTable(["Measure", *STATISTIC_COLUMNS], published, "As published", DIFFERENCE),
    ]
    # The survey has one panel: its first measure.
    of_survey = [name for name in found if name in survey.TITLES]
    drawn = [one for name, one in found.items() if name not in of_survey[1:] and one.line]
    if drawn:
        result.figures["status"] = FigureSpec(
            f"Each category's age gap, with the fitted line and its 95% interval. {finding}",
            partial(plots.slopes, drawn, unit),
        )
    if drawn := [one for one in drawn if one.published_correlation]:
        result.figures["status-as-published"] = FigureSpec(
            "As published: rows in bins of about equal size, with 95% intervals that take every "
            "row for an occupation, and so are too narrow where rows are raters or years.",
            partial(plots.in_bins, drawn, unit),
        )
