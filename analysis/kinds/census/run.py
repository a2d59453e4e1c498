"""Compare images with the labour force, and describe the labour force tables themselves.

Each section gives a result of its own, or None if its tables were not given. The first that has an
estimate leads, and the others are folded under it.
"""

from dataclasses import replace
from functools import partial

from analysis.datasets.dataset import Dataset
from analysis.datasets.labour import images, inputs
from analysis.datasets.labour.matcher import LABOUR_FORCE
from analysis.datasets.labour.references import References
from analysis.datasets.labour.review import MatchReview
from analysis.datasets.labour.sample import read_sample
from analysis.kinds.census import KIND, CensusOptions, by_group, by_occupation, workforce
from analysis.results import Result
from analysis.stats.age_scales import AgeScale
from foundation.wording import count

NO_MATCHES = "No category is matched to an occupation yet. Confirm some matches first."
NO_MEASURES = (
    "These tables have nothing to compare with the images. Shares of women need BLS table 11. "
    "Ages need perceived ages, and either table 11b or a table of age by sex."
)

find_references = partial(inputs.find_references, KIND.roles)


def run(data: Dataset, options: CensusOptions) -> Result:
    references = inputs.gather_references(data, options.bls, options.matches, options.year)
    sections = [
        _compare_images(data, references, options) if len(data.frame.columns) else None,
        workforce.relate_women_to_age(references),
        workforce.describe_ages(references, options),
        workforce.describe_tables(references),
    ]
    if not (given := list(filter(None, sections))):
        return Result("There are no images and no labour force figures.")
    if not len(data.frame.columns):
        given.sort(key=lambda section: not section.numbers)
    return _fold(given[0], given[1:])


def _fold(lead: Result, others: list[Result]) -> Result:
    for other in others:
        lead.numbers |= other.numbers
        lead.tables |= other.tables
        lead.figures |= other.figures
        lead.shown += [replace(table, is_check=False) for table in other.shown]
        lead.details += [other.summary, *other.notes, *other.details]
    return lead


def _compare_images(data: Dataset, references: References, options: CensusOptions) -> Result:
    summary = images.summarise_images(data, options)
    if not references.occupations and not references.ages:
        categories = count(len(summary.table), "category", "categories")
        sentence = f"To compare these {categories} with the labour force, give BLS table 11 or 11b."
        return Result(sentence, tables={"by-occupation": summary.table.reset_index()})
    titles = {LABOUR_FORCE: references.titles()}
    matches = MatchReview(list(summary.table.index), titles, references.decisions)
    matching, sample = matches[LABOUR_FORCE], read_sample(data, options, summary)
    has_ages = "age_women" in summary.table and "age_men" in summary.table
    age_benchmark = by_occupation.find_ages(references) if has_ages else None
    bin_starts = summary.bin_starts() if age_benchmark or (has_ages and references.ages) else None
    scale = AgeScale(bin_starts, options.bin_rule, options.oldest)
    table = by_occupation.join_benchmarks(summary, references, age_benchmark, matching, scale)
    aged = None if sample is None else sample.dropna(subset="age")
    sections = [
        by_group.compare_gaps(summary, aged, references, matching, scale) if has_ages else None,
        by_occupation.compare_shares(table, sample, references, matching, summary.women),
        by_occupation.compare_ages(table, aged, age_benchmark, matching, scale),
    ]
    is_unmatched = references.occupations and not matching.pairs()
    given = [] if is_unmatched else list(filter(None, sections))
    given.sort(key=lambda section: not (section.headline or section.findings))
    result = (
        _fold(given[0], given[1:]) if given else Result(NO_MATCHES if is_unmatched else NO_MEASURES)
    )
    result.tables["by-occupation"] = table.reset_index()
    result.notes += matches.note_unmatched(LABOUR_FORCE)
    matches.add_to(result)
    return result
