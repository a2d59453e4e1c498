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
from analysis.interface import Source
from analysis.kinds.census import workforce
from analysis.kinds.status import KIND, StatusOptions, links, report, survey
from analysis.kinds.status.links import MEN_OLDER
from analysis.results import Result, TooLittleDataError
from analysis.stats.attenuation import Reliability
from foundation.errors import UserError
from foundation.options.messages import mention
from foundation.wording import count

IMAGE_ANSWERS = ("gender", "label", "gap", "age_women", "women", "men")
MATCHED_TO = {"prestige_ratings": PRESTIGE, "earnings": LABOUR_FORCE, "pay_gap": LABOUR_FORCE}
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
    scores = None if ratings is None else survey.compute_scores(ratings)

    result = Result("")
    if summary:
        known = Reliability(options.reliability) if options.reliability else None
        result.summary = _relate_gaps(result, summary, ratings, scores, references, known)
    if ratings is not None and scores is not None:
        described = survey.describe_scores(result, ratings, scores)
        result.summary = result.summary or described
        if not summary:
            result.notes.append(
                "To relate the age gap to status, give a labelling study or a table as "
                f"{mention('ages')}."
            )
    if not result.summary:
        needed = "To relate the age gap to status or pay, give labelled images as well."
        if (tables := workforce.describe_tables(references)) is None:
            return Result(needed)
        return replace(tables, notes=[needed])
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
    result: Result,
    summary: ImageSummary,
    ratings: pd.DataFrame | None,
    scores: pd.DataFrame | None,
    references: References,
    known: Reliability | None,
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
    if ratings is not None and scores is not None:
        for name in filter(scores.__contains__, survey.TITLES):
            fitted[name] = links.fit_survey_link(
                gaps, ratings, scores, name, survey.TITLES[name], known
            )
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
        fitted["prestige_ratings"] = links.fit_prestige_link(
            gaps, prestige, matches[PRESTIGE], known
        )
    if len(labour):
        fitted |= links.fit_earnings_links(gaps, labour, matches[LABOUR_FORCE])
    elif references.occupations or references.ages:
        result.notes.append("The labour force tables have no earnings, which are in BLS table 39.")
    if not fitted:
        return (
            f"To relate the age gaps of these {count(len(gaps), 'category', 'categories')}, give a "
            "status survey, prestige ratings or BLS table 39."
        )
    report.add_links(result, fitted, gaps, summary.unit)
    if result.headline and (source := MATCHED_TO.get(result.headline.name)):
        result.notes += matches.note_unmatched(source)
    matches.add_to(result)
    return result.summary
