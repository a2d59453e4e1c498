"""A collection's categories to search for: adding them, and reviewing the marked ones."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from django.db.models import Count, Q, QuerySet

from corpus import collections
from corpus.gathering import wordnet
from corpus.gathering.entry_queue import ROWS_PER_TRANSACTION
from corpus.gathering.models import Term
from corpus.gathering.wordnet import Word
from corpus.models import Collection
from foundation.batches import batched
from foundation.db.transactions import writing
from foundation.errors import UserError, suggest
from foundation.options.messages import by_audience
from foundation.tables import lists, reader, values
from foundation.wording import count

COLUMN_NAMES = [
    *("category", "categories", "social_category", "occupation", "occupations", "query"),
    *("queries", "search_term", "term", "terms", "word", "words", "name", "job", "profession"),
]
MAX_TERMS = 100_000
MAX_TERM_LENGTH = 200
FILTERS = {
    "undecided": Q(decision=Term.Decision.UNDECIDED),
    "gendered": Q(gendered=True),
    "offensive": Q(offensive=True),
    "kept": Q(decision=Term.Decision.KEPT),
    "dropped": Q(decision=Term.Decision.DROPPED),
    "all": Q(),
}
UNCHECKED = f"Without WordNet, nothing was checked for offensive words. {wordnet.INSTALL_HINT}"


@dataclass
class Candidates:
    origin: str
    words: list[Word]
    attributes: dict[str, dict[str, str]] = field(default_factory=dict)
    """By word."""
    notes: list[str] = field(default_factory=list)


def from_wordnet(
    under: str, location: Path | None = None, *, capitalised: bool = False
) -> Candidates:
    if not (database := wordnet.find(location)):
        raise UserError(f"WordNet was not found. {wordnet.INSTALL_HINT}")
    if not (words := list(database.candidates(under, capitalised=capitalised))):
        raise UserError(f"WordNet has no kinds of '{under}'.")
    return Candidates(f"WordNet: {under}", words)


def from_words(origin: str, texts: Iterable[str], location: Path | None = None) -> Candidates:
    # WordNet's lists join a phrase's words with underscores.
    names = list(filter(None, (reader.clean(name.replace("_", " ")) for name in texts)))
    if not names:
        raise UserError(f"There are no categories in {origin}.")
    if values.mostly_numbers(names):
        raise UserError(f"There are numbers in {origin}, such as {names[-1]}, not categories.")
    if len(names) > MAX_TERMS:
        raise UserError(f"{origin} has {len(names):,} categories. The limit is {MAX_TERMS:,}.")
    if len(longest := max(names, key=len)) > MAX_TERM_LENGTH:
        raise UserError(f"'{longest[:40]}…' is too long for a category. Put one on each line.")
    if database := wordnet.find(location):
        return Candidates(origin, list(map(database.word, names)))
    words = [Word(name, gendered=wordnet.sounds_gendered(name)) for name in names]
    return Candidates(origin, words, notes=[UNCHECKED])


def from_file(path: Path, column: str = "", location: Path | None = None) -> Candidates:
    """A table with a column of them, or a plain list."""
    names = [column] if column else COLUMN_NAMES
    sheet = reader.read_table(path, names) if column else lists.read_list(path, names)
    if (position := sheet.column(names)) is None:
        raise UserError(
            f"{path.name} has no column '{names[0]}'. Its first row is: "
            f"{', '.join(sheet.columns)}."
            + by_audience(command=" Name the right one with --column.", page=" Rename the column.")
        )
    candidates = from_words(path.name, (cells[position] for _, cells in sheet.rows), location)
    for _, cells in sheet.rows:
        others = dict(zip(sheet.columns, cells, strict=True))
        candidates.attributes.setdefault(fold(others.pop(sheet.columns[position])), others)
    candidates.notes += sheet.remarks()
    return candidates


def fold(name: str) -> str:
    return reader.clean(name.replace("_", " ")).casefold()


def add(collection: Collection, candidates: Candidates, *, by: str, reviewed: bool = False) -> str:
    """Marked terms need a decision, unless the list was `reviewed`. Returns a summary."""
    with writing():
        known = set(collection.terms.values_list("folded", flat=True))
        new: dict[str, Term] = {}
        for word in candidates.words:
            if (folded := fold(word.name)) not in known and folded not in new:
                is_marked = word.gendered or word.offensive
                needs_review = is_marked and not reviewed
                new[folded] = Term(
                    collection=collection,
                    folded=folded,
                    origin=candidates.origin,
                    decision=Term.Decision.UNDECIDED if needs_review else Term.Decision.KEPT,
                    decided_by=by if is_marked and reviewed else "",
                    attributes=candidates.attributes.get(folded, {}),
                    **vars(word),
                )
        Term.objects.bulk_create(new.values())
        detail = f"{len(new):,} from {candidates.origin}"
        collections.log(collection, by, "added categories", detail)
    gendered = sum(term.gendered for term in new.values())
    offensive = sum(term.offensive for term in new.values())
    added = _count_categories(len(new))
    sentences = [f"Added {added}: {gendered:,} marked as gendered and {offensive:,} as offensive."]
    if repeats := len(candidates.words) - len(new):
        sentences.append(f"Duplicates or already present: {repeats:,}.")
    return " ".join(sentences + candidates.notes)


def filter_terms(collection: Collection, which: str) -> QuerySet[Term]:
    return collection.terms.filter(FILTERS[which]).order_by("folded")


def count_terms(collection: Collection) -> dict[str, int]:
    return collection.terms.aggregate(
        **{f"n_{which}": Count("pk", filter=rule or None) for which, rule in FILTERS.items()}
    )


def find_ids(collection: Collection, names: Sequence[str]) -> list[int]:
    ids = dict(collection.terms.values_list("folded", "pk"))
    for name in names:
        if fold(name) not in ids:
            hint = suggest(fold(name), ids) if len(ids) < 30 else ""
            raise UserError(f"'{collection.name}' has no category '{name}'. {hint}".strip())
    return [ids[fold(name)] for name in names]


def decide(collection: Collection, ids: Iterable[int], *, keep: bool, by: str) -> str:
    """It can be changed later. A plan that has started keeps the categories that it had."""
    decision = Term.Decision.KEPT if keep else Term.Decision.DROPPED
    with writing():
        changed = 0
        for batch in batched(ids, ROWS_PER_TRANSACTION):
            chosen = collection.terms.filter(pk__in=batch).exclude(decision=decision)
            changed += chosen.update(decision=decision, decided_by=by)
        if changed:
            collections.log(collection, by, f"{decision} categories", _count_categories(changed))
    return f"{decision.capitalize()} {_count_categories(changed)}."


def _count_categories(number: int) -> str:
    return count(number, "category", "categories")
