"""Images against the labour force, and what the labour force's own tables say.

Each section adds to the result and returns its finding as a sentence, or nothing if its tables
were not given. The first finding opens the result.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

from analysis.datasets.dataset import Data
from analysis.datasets.labels import from_study as from_study
from analysis.datasets.labour import images, inputs
from analysis.datasets.labour.matcher import LABOUR_FORCE
from analysis.datasets.labour.references import References
from analysis.datasets.labour.review import Matches
from analysis.kinds.census import KIND, CensusSettings, by_group, by_occupation, by_sex, workforce
from analysis.results import Result
from analysis.stats.age_scales import AgeScale
from foundation.wording import count


def from_files(paths: Sequence[Path], chosen: Mapping[str, str], settings: CensusSettings) -> Data:
    return inputs.from_files(paths, KIND.roles, chosen)


def run(data: Data, settings: CensusSettings) -> Result:
    references = inputs.references_of(data, settings)
    result, findings = Result(""), []
    if len(data.frame.columns):
        findings += _compare(result, data, references, settings)
    findings += [
        workforce.women_against_age(result, references),
        by_sex.describe(result, references, settings),
        *workforce.describe(result, references),
    ]
    found = list(filter(None, findings)) or ["There are no images, and no labour force figures."]
    result.summary, result.notes = found[0], found[1:] + result.notes
    return result


def _compare(
    result: Result, data: Data, references: References, settings: CensusSettings
) -> list[str | None]:
    seen = images.by_category(data, settings)
    categories = count(len(seen.table), "category", "categories")
    if not references.occupations and not references.ages:
        result.tables["by-occupation"] = seen.table.reset_index()
        return [f"To compare these {categories} with the labour force, give BLS table 11 or 11b."]
    matches = Matches(
        list(seen.table.index), {LABOUR_FORCE: references.titles()}, references.decisions
    )
    matching = matches[LABOUR_FORCE]
    has_ages = "age_women" in seen.table and "age_men" in seen.table
    needs_scale = has_ages and (references.ages or len(references.having("median_age")))
    scale = AgeScale(seen.bin_starts() if needs_scale else None, settings.bin_rule, settings.oldest)
    findings = [
        by_group.compare(result, seen, references, matching, scale) if has_ages else None,
        *by_occupation.compare(result, seen, references, matching, scale),
    ]
    matches.add_to(result)
    if any(findings):
        return findings
    if references.occupations and not matching.pairs():
        return ["No category is matched to an occupation yet: confirm some matches first."]
    return [
        "These tables have nothing to compare with the images: shares of women need BLS table 11, "
        "and ages need perceived ages with table 11b or a table of age by sex."
    ]
