"""A collection's categories to search for: adding them, and reviewing the marked ones."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from django.db.models import Count, Q, QuerySet

from corpus.gathering import wordnet
from corpus.gathering.entry_queue import ROWS_PER_TRANSACTION
from corpus.gathering.models import Term
from corpus.gathering.wordnet import Word
from corpus.models import Collection
from foundation.accounts import audit_log
from foundation.batches import batched
from foundation.db.transactions import writing
from foundation.errors import UserError, suggest
from foundation.tables import lists, reader, values
from foundation.wording import count

NAMES = [
    *("category", "categories", "social_category", "occupation", "occupations", "query"),
    *("queries", "search_term", "term", "terms", "word", "words", "name", "job", "profession"),
]
MOST, LONGEST = 100_000, 200
SHOWN = {
    "undecided": Q(decision=Term.Decision.UNDECIDED),
    "gendered": Q(gendered=True),
    "offensive": Q(offensive=True),
    "kept": Q(decision=Term.Decision.KEPT),
    "dropped": Q(decision=Term.Decision.DROPPED),
    "all": Q(),
}
UNCHECKED = f"WordNet was not found, so nothing was checked for offence. {wordnet.WHERE_TO_GET}"


@dataclass
class Candidates:
    origin: str
    words: list[Word]
    attributes: dict[str, dict[str, str]] = field(default_factory=dict)
    """By word."""
    notes: list[str] = field(default_factory=list)


def from_wordnet(under: str, copy: Path | None = None, *, capitalised: bool = False) -> Candidates:
    if not (net := wordnet.find(copy)):
        raise UserError(f"WordNet was not found. {wordnet.WHERE_TO_GET}")
    if not (words := list(net.candidates(under, capitalised=capitalised))):
        raise UserError(f"WordNet has no kinds of '{under}'.")
    return Candidates(f"WordNet: {under}", words)


def from_words(origin: str, given: Iterable[str], copy: Path | None = None) -> Candidates:
    # WordNet's lists join a phrase's words with underscores.
    names = list(filter(None, (reader.clean(name.replace("_", " ")) for name in given)))
    if not names:
        raise UserError(f"There are no categories in {origin}.")
    if values.mostly_numbers(names):
        raise UserError(f"There are numbers in {origin}, such as {names[-1]}, not categories.")
    if len(names) > MOST:
        raise UserError(f"There are {len(names):,} categories in {origin}. The limit is {MOST:,}.")
    if len(longest := max(names, key=len)) > LONGEST:
        raise UserError(f"'{longest[:40]}…' is too long for a category. Give one a line.")
    if net := wordnet.find(copy):
        return Candidates(origin, list(map(net.word, names)))
    words = [Word(name, gendered=wordnet.sounds_gendered(name)) for name in names]
    return Candidates(origin, words, notes=[UNCHECKED])


def from_file(path: Path, column: str = "", copy: Path | None = None) -> Candidates:
    """A table with a column of them, or a plain list."""
    names = [column] if column else NAMES
    sheet = reader.read_table(path, names) if column else lists.read_list(path, names)
    if (at := sheet.column(names)) is None:
        raise UserError(
            f"{path.name} has no column '{names[0]}'. Its first row is: "
            f"{', '.join(sheet.columns)}. Name the right one with --column."
        )
    found = from_words(path.name, (cells[at] for _, cells in sheet.rows), copy)
    for _, cells in sheet.rows:
        others = dict(zip(sheet.columns, cells, strict=True))
        found.attributes.setdefault(fold(others.pop(sheet.columns[at])), others)
    found.notes += sheet.remarks()
    return found


def fold(name: str) -> str:
    return reader.clean(name.replace("_", " ")).casefold()


def add(collection: Collection, found: Candidates, *, by: str, reviewed: bool = False) -> str:
    """Marked ones wait for a decision, unless the list was `reviewed`. Returns what happened."""
    with writing():
        known = set(collection.terms.values_list("folded", flat=True))
        new: dict[str, Term] = {}
        for word in found.words:
            if (folded := fold(word.name)) not in known and folded not in new:
                marked = word.gendered or word.offensive
                waits = marked and not reviewed
                new[folded] = Term(
                    collection=collection,
                    folded=folded,
                    origin=found.origin,
                    decision=Term.Decision.UNDECIDED if waits else Term.Decision.KEPT,
                    decided_by=by if marked and reviewed else "",
                    attributes=found.attributes.get(folded, {}),
                    **vars(word),
                )
        Term.objects.bulk_create(new.values())
        added = f"Added {_categories(len(new))}"
        _record(collection, by, "added categories", f"{len(new):,} from {found.origin}")
    gendered, offensive = (
        sum(getattr(t, m) for t in new.values()) for m in ("gendered", "offensive")
    )
    sentences = [f"{added}: {gendered:,} marked as gendered and {offensive:,} as offensive."]
    if repeats := len(found.words) - len(new):
        sentences.append(f"Listed twice, or there already: {repeats:,}.")
    return " ".join(sentences + found.notes)


def shown(collection: Collection, which: str) -> QuerySet[Term]:
    return collection.terms.filter(SHOWN[which]).order_by("folded")


def counts(collection: Collection) -> dict[str, int]:
    return collection.terms.aggregate(
        **{f"n_{which}": Count("pk", filter=rule or None) for which, rule in SHOWN.items()}
    )


def named(collection: Collection, names: Sequence[str]) -> list[int]:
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
            _record(collection, by, f"{decision} categories", _categories(changed))
    return f"{decision.capitalize()} {_categories(changed)}."


def _categories(number: int) -> str:
    return count(number, "category", "categories")


def _record(collection: Collection, by: str, action: str, detail: str) -> None:
    audit_log.record(
        collection.project, by=by, action=action, subject=collection.name, detail=detail
    )
