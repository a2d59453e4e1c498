"""The postings of an audit, and the word lists that they are compared with."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from django.db.models import QuerySet

from audits import files
from audits.lists import load_words
from audits.models import Audit
from audits.postings.document import LANGUAGES, PostingsOptions
from audits.postings.models import Posting
from audits.postings.tokenizer import LETTERS, detect_language, split_words
from foundation.db.transactions import writing
from foundation.errors import UserError, suggest
from foundation.tables import values
from foundation.tables.reader import Sheet, read_table
from foundation.word_lists import LIST_GENDERS, POSTING_TESTS

COLUMNS = {
    "text": [
        *("text", "description", "job_description", "posting", "body", "content"),
        *("descrição", "descricao", "descrição da vaga", "texto"),
    ],
    "id": ["id", "job_id", "posting_id"],
    "title": ["title", "job_title", "título", "titulo", "cargo"],
}


@dataclass(frozen=True)
class WordLists:
    language: str
    by_test: dict[int, list[list[str]]]
    """The feminine list, then the masculine."""
    pronouns: set[str]

    @property
    def all_words(self) -> set[str]:
        return {word for both in self.by_test.values() for words in both for word in words}


def store_postings(audit: Audit) -> None:
    """Classify the rows as kept, empty or repeated, and store that once."""
    if not audit.postings.exists():
        sheet, text_index = _read_sheet(audit)
        rows = list(_classify_rows(audit, sheet, text_index))
        rows += (Posting(audit=audit, row=row, status=Posting.NOTE) for row in sheet.notes)
        with writing():
            Posting.objects.bulk_create(rows, 2000, ignore_conflicts=True)


def list_notes(audit: Audit) -> list[str]:
    """About the rows of its files that were not read as data."""
    document, found = audit.document, []
    if rows := list(audit.postings.filter(status=Posting.NOTE).values_list("row", flat=True)):
        found = Sheet(document.postings, [], [], sorted(rows)).remarks()
    for file in document.word_files:
        found += load_words(audit, file).notes
    return found


def kept_postings(audit: Audit) -> QuerySet[Posting]:
    return audit.postings.filter(status=Posting.KEPT).order_by("row")


def kept_texts(audit: Audit) -> list[str]:
    sheet, text_index = _read_sheet(audit)
    texts = {row: cells[text_index] for row, cells in sheet.rows}
    return [texts[row] for row in kept_postings(audit).values_list("row", flat=True)]


def count_languages(audit: Audit) -> Counter[str]:
    kept = kept_postings(audit)
    return Counter({code: kept.filter(language=code).count() for code in LANGUAGES})


def build_word_lists(audit: Audit) -> WordLists:
    document = audit.document
    if (language := document.language) == "auto":
        (language, most), (_, fewer) = count_languages(audit).most_common()
        if most == fewer:
            option = PostingsOptions.mention("language")
            raise UserError(f"The postings' language could not be detected. Set {option}.")
    sides = [getattr(getattr(document.words, language), gender) for gender in LIST_GENDERS]
    pronouns = {word for side in sides for word in side.pronouns}
    given = [load_words(audit, file).entries for file in document.word_files] or [[], []]
    base = [
        [word for word in own or side.base if word not in pronouns]
        for own, side in zip(given, sides, strict=True)
    ]
    if not all(base):
        raise UserError("Each base list needs a word that is not a pronoun.")
    if shared := set(base[0]) & set(base[1]):
        raise UserError(f"Both word lists contain '{min(shared)}'. Remove it from one.")
    with_pronouns = [words + side.pronouns for words, side in zip(base, sides, strict=True)]
    reduced = [side.reduced for side in sides]
    lists = [base, with_pronouns, with_pronouns, base, reduced, [words[:1] for words in reduced]]
    by_test = {
        test: [list(dict.fromkeys(words)) for words in both]
        for test, both in zip(POSTING_TESTS, lists, strict=True)
    }
    return WordLists(language, by_test, pronouns)


def _read_sheet(audit: Audit) -> tuple[Sheet, int]:
    """The table of postings, and the index of its column of text."""
    chosen = audit.document.text_column
    expected = [chosen, *(name for usual in COLUMNS.values() for name in usual)]
    with files.local_path(audit, audit.document.postings) as path:
        sheet = read_table(path, list(filter(None, expected)), prose=True)
    if (text_index := sheet.column([chosen] if chosen else COLUMNS["text"])) is None:
        raise UserError(
            f"{sheet.name} has no column '{chosen or 'text'}'. Name the one that has the "
            f"postings with {PostingsOptions.mention('text_column')}. "
            f"{suggest(chosen, sheet.columns)}"
        )
    return sheet, text_index


def _classify_rows(audit: Audit, sheet: Sheet, text_index: int) -> Iterator[Posting]:
    document = audit.document
    key_index, title_index = sheet.column(COLUMNS["id"]), sheet.column(COLUMNS["title"])
    first_keys: dict[bytes, str] = {}
    rows_by_key: dict[str, int] = {}
    for number, (row, cells) in enumerate(sheet.rows, 1):
        text, key = cells[text_index], str(number) if key_index is None else cells[key_index]
        title = "" if title_index is None else cells[title_index]
        posting = Posting(audit=audit, row=row, key=key, title=title, status=Posting.KEPT)
        compared = " ".join(split_words(text)) if document.repeats == "words" else text
        digest = hashlib.sha256(compared.encode()).digest()
        if values.is_missing(text) or not LETTERS.search(text):
            posting.status = Posting.EMPTY
        elif digest in first_keys:
            posting.status, posting.repeat_of = Posting.REPEAT, first_keys[digest]
        elif not key or key in rows_by_key:
            problem = f"row {rows_by_key[key]} has the same id" if key else "it has no id"
            raise UserError(
                f"{sheet.name}, row {row}: {problem}. Give each posting its own, or rename the "
                "column to have them numbered."
            )
        else:
            first_keys[digest], rows_by_key[key], posting.language = key, row, detect_language(text)
        yield posting
    if not first_keys:
        raise UserError(
            f"{sheet.name} has no text in its column {sheet.columns[text_index]}. "
            f"Name another with {PostingsOptions.mention('text_column')}."
        )
