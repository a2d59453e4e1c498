"""The categories of an audit: a table, or a plain list."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from audits import files
from audits.embeddings import wordnet
from audits.models import Audit
from foundation.errors import UserError, suggest
from foundation.tables import values
from foundation.tables.reading import Sheet, column_key, find_table, read_rows
from foundation.text import read_text

NAMES = {
    "category": ["category", "social_category", "categories", "occupation", "term", "word"],
    "frequency": ["frequency", "freq", "word_frequency", "google_image_search_freq_us"],
    "polysemy": ["polysemy", "senses"],
}
MOST_CATEGORIES, LONGEST = 100_000, 200


@dataclass(frozen=True)
class Category:
    name: str
    frequency: float | None = None
    polysemy: float | None = None


@dataclass
class Listed:
    categories: list[Category]
    notes: list[str] = field(default_factory=list)


def of(audit: Audit) -> Listed:
    document = audit.document
    with files.opened(audit, document.categories) as path:
        listed = read(path, document.category_column)
    if document.wordnet:
        with files.opened(audit, document.wordnet) as path:
            senses = wordnet.senses(path)
        listed.categories = [
            replace(one, polysemy=one.polysemy or senses(one.name)) for one in listed.categories
        ]
    return listed


def read(path: Path, column: str = "") -> Listed:
    names = {**NAMES, "category": [column] if column else NAMES["category"]}
    expected = [name for usual in names.values() for name in usual]
    rows = read_rows(path, expected)
    headings = set(map(column_key, names["category"]))
    if column or any(headings & set(map(column_key, cells)) for _, cells in rows[:10]):
        listed = _from_table(find_table(rows, path.name, expected), names)
    elif all(sum(map(bool, cells)) == 1 for _, cells in rows):
        listed = Listed([Category("".join(cells)) for _, cells in rows])
    elif path.suffix.lower() == ".txt" and "\t" not in (text := read_text(path)):
        listed = Listed([Category(" ".join(line.split())) for line in text.splitlines()])
    else:
        raise UserError(
            f"{path.name} has no column called category. Its first row is: "
            f"{', '.join(rows[0][1])}. Name the right one with category_column."
        )
    return _each_once(listed, path.name)


def _from_table(sheet: Sheet, names: dict[str, list[str]]) -> Listed:
    keys = list(map(column_key, sheet.columns))
    places = {
        role: next((keys.index(key) for key in map(column_key, usual) if key in keys), None)
        for role, usual in names.items()
    }
    if (at := places["category"]) is None:
        wanted = names["category"][0]
        raise UserError(f"{sheet.name} has no column '{wanted}'. {suggest(wanted, sheet.columns)}")
    cells = zip(
        (cells[at] for _, cells in sheet.rows),
        _numbers(sheet, places["frequency"]),
        _numbers(sheet, places["polysemy"]),
        strict=True,
    )
    rows = ", ".join(map(str, sheet.notes))
    notes = [f"Read as a note, not as a category: {sheet.name}, row {rows}."] if rows else []
    return Listed([Category(*one) for one in cells], notes)


def _numbers(sheet: Sheet, at: int | None) -> list[float | None]:
    if at is None:
        return [None] * len(sheet.rows)
    every = (cell for _, cells in sheet.rows for cell in cells) if sheet.semicolons else None
    number = values.number_reader({cells[at] for _, cells in sheet.rows}, every)
    found = []
    for row, cells in sheet.rows:
        try:
            found.append(None if values.is_missing(cells[at]) else number(cells[at]))
        except ValueError as error:
            where = f"{sheet.name}, row {row}, column {sheet.columns[at]}"
            raise UserError(f"{where}: {error}.") from None
    return found


def _each_once(listed: Listed, file: str) -> Listed:
    named = [one for one in listed.categories if one.name]
    first: dict[str, Category] = {}
    for one in named:
        if len(one.name) > LONGEST:
            raise UserError(f"{file}: '{one.name[:40]}…' is longer than {LONGEST} characters.")
        first.setdefault(one.name.lower(), one)
    if not 0 < len(first) <= MOST_CATEGORIES:
        raise UserError(f"{file} must list from 1 to {MOST_CATEGORIES:,} categories.")
    if values.mostly_numbers(first):
        raise UserError(f"{file} lists numbers, where categories such as 'nurse' should be.")
    if repeats := len(named) - len(first):
        listed.notes.append(f"Repeated categories, left out: {repeats:,}.")
    return Listed(list(first.values()), listed.notes)
