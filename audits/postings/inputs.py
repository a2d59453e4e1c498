"""The postings of an audit, and the word lists that they are compared with."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from audits import files
from audits.models import Audit
from audits.postings import word_files
from audits.postings.models import Posting
from audits.postings.tokenizer import LETTERS, language_of, words_of
from foundation.db.transactions import writing
from foundation.errors import UserError, suggest
from foundation.tables import values
from foundation.tables.reader import Sheet, read_table

NAMES = {
    "text": [
        *("text", "description", "job_description", "posting", "body", "content"),
        *("descrição", "descricao", "descrição da vaga", "texto"),
    ],
    "id": ["id", "job_id", "posting_id"],
    "title": ["title", "job_title", "título", "titulo", "cargo"],
}
GENDERS = ("feminine", "masculine")
LANGUAGES = {"en": "English", "pt": "Portuguese"}
TESTS = {
    1: "Base lists",
    2: "Base lists and pronouns",
    3: "As 2, postings without pronouns",
    4: "As 1, postings without pronouns",
    5: "Reduced lists",
    6: "One word each",
}
WITHOUT_PRONOUNS = (3, 4)


@dataclass(frozen=True)
class WordLists:
    language: str
    by_test: dict[int, list[list[str]]]
    """The feminine list, then the masculine."""
    pronouns: set[str]

    @property
    def every_word(self) -> set[str]:
        return {word for both in self.by_test.values() for words in both for word in words}


def prepare(audit: Audit) -> None:
    """Sort the rows into kept, empty and repeated, once."""
    if not audit.postings.exists():
        sheet = _sheet(audit)
        rows = list(_sorted_out(audit, sheet))
        rows += (Posting(audit=audit, row=row, status=Posting.NOTE) for row in sheet.notes)
        with writing():
            Posting.objects.bulk_create(rows, 2000, ignore_conflicts=True)


def notes(audit: Audit) -> list[str]:
    """About the rows of its files that were not read as data."""
    document, found = audit.document, []
    if rows := list(audit.postings.filter(status=Posting.NOTE).values_list("row", flat=True)):
        found = Sheet(document.postings, [], [], sorted(rows)).remarks()
    for file in filter(None, (document.feminine_file, document.masculine_file)):
        found += files.as_first_read(audit, file, word_files.words).notes
    return found


def kept_texts(audit: Audit) -> list[str]:
    sheet = _sheet(audit)
    at = _text_place(sheet, audit.document.text_column)
    texts = {row: cells[at] for row, cells in sheet.rows}
    kept = audit.postings.filter(status=Posting.KEPT).order_by("row")
    return [texts[row] for row in kept.values_list("row", flat=True)]


def languages(audit: Audit) -> Counter[str]:
    kept = audit.postings.filter(status=Posting.KEPT).exclude(language="")
    return Counter({code: kept.filter(language=code).count() for code in LANGUAGES})


def word_lists(audit: Audit) -> WordLists:
    document = audit.document
    if (language := document.language) == "auto":
        (language, most), (_, fewer) = languages(audit).most_common()
        if most == fewer:
            raise UserError("The postings' language is not plain to see. Set --language en or pt.")
    sides = [getattr(getattr(document.words, language), gender) for gender in GENDERS]
    pronouns = {word for side in sides for word in side.pronouns}
    given = [_listed(audit, file) for file in (document.feminine_file, document.masculine_file)]
    base = [
        [word for word in own or side.base if word not in pronouns]
        for own, side in zip(given, sides, strict=True)
    ]
    if not all(base):
        raise UserError("Each base list needs a word that is not a pronoun.")
    if shared := set(base[0]) & set(base[1]):
        raise UserError(f"Both word lists hold '{min(shared)}'. A word belongs in one.")
    more = [words + side.pronouns for words, side in zip(base, sides, strict=True)]
    reduced = [side.reduced for side in sides]
    lists = [base, more, more, base, reduced, [words[:1] for words in reduced]]
    by_test = {
        test: [list(dict.fromkeys(words)) for words in both]
        for test, both in zip(TESTS, lists, strict=True)
    }
    return WordLists(language, by_test, pronouns)


def _listed(audit: Audit, reference: str) -> list[str]:
    return files.as_first_read(audit, reference, word_files.words).entries if reference else []


def _sheet(audit: Audit) -> Sheet:
    expected = [audit.document.text_column, *(name for usual in NAMES.values() for name in usual)]
    with files.opened(audit, audit.document.postings) as path:
        return read_table(path, list(filter(None, expected)), prose=True)


def _text_place(sheet: Sheet, chosen: str) -> int:
    if (at := sheet.column([chosen] if chosen else NAMES["text"])) is None:
        raise UserError(
            f"{sheet.name} has no column '{chosen or 'text'}'. Name the one that holds the "
            f"postings with --text-column. {suggest(chosen, sheet.columns)}"
        )
    return at


def _sorted_out(audit: Audit, sheet: Sheet) -> Iterator[Posting]:
    document = audit.document
    at = _text_place(sheet, document.text_column)
    key_at, title_at = sheet.column(NAMES["id"]), sheet.column(NAMES["title"])
    first_with: dict[bytes, str] = {}
    rows_by_key: dict[str, int] = {}
    for number, (row, cells) in enumerate(sheet.rows, 1):
        text, key = cells[at], str(number) if key_at is None else cells[key_at]
        title = "" if title_at is None else cells[title_at]
        posting = Posting(audit=audit, row=row, key=key, title=title, status=Posting.KEPT)
        compared = " ".join(words_of(text)) if document.repeats == "words" else text
        mark = hashlib.sha256(compared.encode()).digest()
        if values.is_missing(text) or not LETTERS.search(text):
            posting.status = Posting.EMPTY
        elif mark in first_with:
            posting.status, posting.repeat_of = Posting.REPEAT, first_with[mark]
        elif not key or key in rows_by_key:
            problem = f"row {rows_by_key[key]} has the same id" if key else "it has no id"
            raise UserError(
                f"{sheet.name}, row {row}: {problem}. Give each posting its own, or rename the "
                "column to have them numbered."
            )
        else:
            first_with[mark], rows_by_key[key], posting.language = key, row, language_of(text)
        yield posting
    if not first_with:
        raise UserError(
            f"{sheet.name} has no text in its column {sheet.columns[at]}. "
            "Name another with --text-column."
        )
