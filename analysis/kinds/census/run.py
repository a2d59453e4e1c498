"""Compare images with the labour force, and describe the labour force tables themselves.

Each section adds to the result and returns its finding as a sentence, or None if its tables were
not given. The first finding is the result's summary.
"""

from functools import partial

from analysis.datasets.dataset import Dataset
from analysis.datasets.labour import images, inputs
from analysis.datasets.labour.matcher import LABOUR_FORCE
from analysis.datasets.labour.references import References
from analysis.datasets.labour.review import MatchReview
from analysis.kinds.census import KIND, CensusOptions, by_group, by_occupation, workforce
from analysis.results import Result
from analysis.stats.age_scales import AgeScale
from foundation.wording import count

find_references = partial(inputs.find_references, KIND.roles)


def run(data: Dataset, options: CensusOptions) -> Result:
    references = inputs.gather_references(data, options.bls, options.matches, options.year)
    result, findings = Result(""), []
    if len(data.frame.columns):
        findings += _compare_images(result, data, references, options)
    findings += [
        workforce.relate_women_to_age(result, references),
        workforce.describe_ages(result, references, options),
        *workforce.describe_tables(result, references),
    ]
    sentences = list(filter(None, findings)) or ["There are no images and no labour force figures."]
    result.summary, result.notes = sentences[0], sentences[1:] + result.notes
    return result


def _compare_images(
    result: Result, data: Dataset, references: References, options: CensusOptions
) -> list[str | None]:
    summary = images.summarise_images(data, options)
    categories = count(len(summary.table), "category", "categories")
    if not references.occupations and not references.ages:
        result.tables["by-occupation"] = summary.table.reset_index()
        return [f"To compare these {categories} with the labour force, give BLS table 11 or 11b."]
    titles = {LABOUR_FORCE: references.titles()}
    matches = MatchReview(list(summary.table.index), titles, references.decisions)
    matching = matches[LABOUR_FORCE]
    has_ages = "age_women" in summary.table and "age_men" in summary.table
    needs_scale = has_ages and (references.ages or len(references.rows_with("median_age")))
    bin_starts = summary.bin_starts() if needs_scale else None
    scale = AgeScale(bin_starts, options.bin_rule, options.oldest)
    findings = [
        by_group.compare_gaps(result, summary, references, matching, scale) if has_ages else None,
        *by_occupation.compare_occupations(result, summary, references, matching, scale),
    ]
    matches.add_to(result)
    if any(findings):
        return findings
    if references.occupations and not matching.pairs():
        return ["No category is matched to an occupation yet. Confirm some matches first."]
    return [
        "These tables have nothing to compare with the images. Shares of women need BLS table 11. "
        "Ages need perceived ages, and either table 11b or a table of age by sex."
    ]
