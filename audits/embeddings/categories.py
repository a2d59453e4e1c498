"""The categories of an audit: a table, or a plain list."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from audits import files, lists
from audits.embeddings import wordnet
from audits.lists import Listed
from audits.models import Audit
from foundation.errors import UserError
from foundation.tables import values
from foundation.tables.reader import Sheet

NAMES = {
    "category": ["category", "social_category", "categories", "occupation", "term", "word"],
    "frequency": ["frequency", "freq", "word_frequency", "google_image_search_freq_us"],
    "polysemy": ["polysemy", "senses"],
}
HEADINGS = [*NAMES["category"], *lists.OCCUPATION, "terms", "words", "social_categories"]
MAX_CATEGORIES, LONGEST = 100_000, 200


@dataclass(frozen=True)
class Category:
    name: str
    frequency: float | None = None
    polysemy: float | None = None


def of(audit: Audit) -> Listed:
    """Its entries are categories."""
    document = audit.document

    def categories(path: Path) -> Listed:
        return read(path, document.category_column)

    listed = files.as_first_read(audit, document.categories, categories)
    if not document.wordnet:
        return Listed([Category(*one) for one in listed.entries], listed.notes)
    with files.opened(audit, document.wordnet) as path:
        senses = wordnet.senses(path)
    found = [Category(name, often, many or senses(name)) for name, often, many in listed.entries]
    return Listed(found, listed.notes)


def read(path: Path, column: str = "") -> Listed:
    """Each name, with its frequency and polysemy."""
    others, advice = NAMES["frequency"] + NAMES["polysemy"], "; or name it with --category-column"
    sheet, at = lists.column_of(path, [column] if column else HEADINGS, others, advice)
    frequency, polysemy = (_numbers(sheet, NAMES[role]) for role in ("frequency", "polysemy"))
    first: dict[str, tuple[Any, ...]] = {}
    left_out = []
    for (row, cells), *numbers in zip(sheet.rows, frequency, polysemy, strict=True):
        where = f"{sheet.name}, row {row}"
        if len(name := cells[at]) > LONGEST:
            raise UserError(
                f"{where}: '{name[:40]}…' is longer than {LONGEST} characters. "
                "A category is a word or a phrase, such as nurse."
            )
        earlier = first.setdefault(name.lower(), (row, name, *numbers)) if name else None
        if earlier and list(earlier[2:]) != numbers:
            raise UserError(
                f"{where}: '{name}' is in row {earlier[0]} too, with other numbers. Delete one."
            )
        if not earlier or earlier[0] != row:
            left_out.append(row)
    if not 0 < len(first) <= MAX_CATEGORIES:
        raise UserError(f"{sheet.name} must list from 1 to {MAX_CATEGORIES:,} categories.")
    if values.mostly_numbers(first):
        raise UserError(f"{sheet.name} lists numbers, where categories such as 'nurse' should be.")
    entries = [list(one[1:]) for one in first.values()]
    return Listed(entries, [*sheet.remarks(), *_notes([one[0] for one in entries], left_out)])


def _notes(names: list[Any], left_out: list[int]) -> Iterator[str]:
    if left_out:
        yield f"Repeated or empty, and left out: {len(left_out):,}, first in row {left_out[0]}."
    if all(name[0].isupper() for name in names):
        yield (
            f"Every category begins with a capital, and a model may not read '{names[0]}' as "
            f"it reads '{names[0].lower()}'. The paper's are in lower case."
        )


def _numbers(sheet: Sheet, names: list[str]) -> list[float | None]:
    if (at := sheet.column(names)) is None:
        return [None] * len(sheet.rows)
    number, found = sheet.number_reader(at), []
    for row, cells in sheet.rows:
        try:
            found.append(None if values.is_missing(cells[at]) else number(cells[at]))
        except ValueError as error:
            where = f"{sheet.name}, row {row}, column {sheet.columns[at]}"
            raise UserError(f"{where}: {error}.") from None
    return found
