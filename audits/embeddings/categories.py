"""The categories of an audit: a table, or a plain list."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from audits import files, lists
from audits.embeddings.document import EmbeddingsOptions
from audits.files import ParsedList
from audits.models import Audit
from foundation.errors import UserError
from foundation.tables import values
from foundation.tables.reader import Sheet
from foundation.word_lists import CATEGORY_COLUMNS, CHECK_WORDS, read_wordnet_senses

HEADINGS = CATEGORY_COLUMNS["category"] + lists.OCCUPATION_COLUMNS
HEADINGS += ["terms", "words", "social_categories"]
MAX_CATEGORIES, MAX_LENGTH = 100_000, 200


class Category(NamedTuple):
    name: str
    frequency: float | None = None
    polysemy: float | None = None


def load_categories(audit: Audit) -> ParsedList:
    """Its entries are instances of `Category`."""
    document = audit.document
    read_file = partial(read_categories, column=document.category_column)
    entries, notes = files.read_once(audit, document.categories, "categories", read_file)
    if document.wordnet:
        with files.local_path(audit, document.wordnet) as path:
            senses = read_wordnet_senses(path)
        entries = [(name, frequency, given or senses(name)) for name, frequency, given in entries]
    return ParsedList([Category(*entry) for entry in entries], notes)


def list_check_words(names: list[str]) -> list[str]:
    """Those that are not among the categories already."""
    known = {name.lower() for name in names}
    return [word for word in CHECK_WORDS if word not in known]


def read_categories(path: Path, column: str = "") -> ParsedList:
    """Each name, with its frequency and polysemy."""
    others = CATEGORY_COLUMNS["frequency"] + CATEGORY_COLUMNS["polysemy"]
    advice = f"; or name it with {EmbeddingsOptions.mention('category_column')}"
    sheet, index = lists.read_column(path, [column] if column else HEADINGS, others, advice)
    frequency, polysemy = _read_numbers(sheet, "frequency"), _read_numbers(sheet, "polysemy")
    first: dict[str, tuple[Any, ...]] = {}
    left_out = []
    for (row, cells), *numbers in zip(sheet.rows, frequency, polysemy, strict=True):
        where = f"{sheet.name}, row {row}"
        if len(name := cells[index]) > MAX_LENGTH:
            raise UserError(
                f"{where}: '{name[:40]}…' is longer than {MAX_LENGTH} characters. "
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
    entries = [list(entry[1:]) for entry in first.values()]
    return ParsedList(entries, [*sheet.remarks(), *_list_notes(entries, left_out)])


def _list_notes(entries: list[list[Any]], left_out: list[int]) -> Iterator[str]:
    names = [entry[0] for entry in entries]
    if left_out:
        yield f"Repeated or empty, and left out: {len(left_out):,}, first in row {left_out[0]}."
    if all(name[0].isupper() for name in names):
        yield (
            f"Every category begins with a capital, and a model may not read '{names[0]}' as "
            f"it reads '{names[0].lower()}'. The paper's are in lower case."
        )


def _read_numbers(sheet: Sheet, role: str) -> list[float | None]:
    if (index := sheet.column(CATEGORY_COLUMNS[role])) is None:
        return [None] * len(sheet.rows)
    parse, numbers = sheet.number_reader(index), []
    for row, cells in sheet.rows:
        try:
            numbers.append(None if values.is_missing(cells[index]) else parse(cells[index]))
        except ValueError as error:
            where = f"{sheet.name}, row {row}, column {sheet.columns[index]}"
            raise UserError(f"{where}: {error}.") from None
    return numbers
