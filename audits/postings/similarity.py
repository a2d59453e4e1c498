"""Each posting's cosine with the feminine and the masculine vector, in the six tests."""

from array import array
from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from audits import static_models
from audits.interface import Plan
from audits.models import Audit
from audits.postings import inputs
from audits.postings.inputs import GENDERS, LANGUAGES, TESTS, WITHOUT_PRONOUNS, WordLists
from audits.postings.models import Comparison, Posting
from audits.postings.tokenizer import words_of
from audits.runner import Work
from audits.word_vectors import Vectors, unit
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.wording import count

DIMENSIONS_PER_BLOCK = 32
WHOLE_LIST = "(reduced list)"


@dataclass(frozen=True)
class Counts:
    """How often each posting holds each word."""

    words: list[str]
    matrix: sparse.csr_array

    @classmethod
    def of(cls, texts: Sequence[str], work: Work | None = None) -> "Counts":
        places: dict[str, int] = {}
        columns, times, starts = array("i"), array("i"), array("i", [0])
        for done, text in enumerate(texts):
            held = Counter(words_of(text))
            columns.extend([places.setdefault(word, len(places)) for word in held])
            times.extend(held.values())
            starts.append(len(columns))
            if work and done % 500 == 0:
                work.step("Cleaning the postings", done, len(texts))
                work.checkpoint(may_yield=False)
        parts = tuple(np.asarray(part) for part in (times, columns, starts))
        return cls(list(places), sparse.csr_array(parts, shape=(len(texts), len(places))))

    def sums(self, vectors: Vectors, counted: Set[str]) -> np.ndarray:
        """Each posting's sum over these words, in double precision and so a block at a time."""
        places = [at for at, word in enumerate(self.words) if word in counted]
        rows = np.array([vectors.rows[self.words[at]] for at in places], int)
        times = self.matrix[:, places].astype(float)
        starts = range(0, vectors.matrix.shape[1], DIMENSIONS_PER_BLOCK)
        return np.hstack(
            [times @ vectors.matrix[rows, at : at + DIMENSIONS_PER_BLOCK] for at in starts]
        )

    def vectors(self, vectors: Vectors) -> np.ndarray:
        """A row a word. An unknown word's is zero, which leaves it out of a sum."""
        rows = np.array([vectors.rows.get(word, -1) for word in self.words], int)
        found = np.zeros((len(rows), vectors.matrix.shape[1]))
        found[rows >= 0] = vectors.matrix[rows[rows >= 0]]
        return found


def plan(audit: Audit) -> Plan:
    seen: dict[tuple[str, int], str] = {}
    for one in audit.document.models:
        key = one.group, static_models.dimensions_of(audit, one.vectors)
        if key in seen:
            raise UserError(
                f"{seen[key]} and {one.vectors} would both be {key[0]} in {key[1]} dimensions. "
                "Give each an architecture of its own, as in --vectors glove=FILE."
            )
        seen[key] = one.vectors
    inputs.prepare(audit)
    statuses = Counter(audit.postings.values_list("status", flat=True))
    lines = [
        f"{count(statuses[Posting.KEPT], 'posting')}, after leaving out "
        f"{statuses[Posting.EMPTY]:,} empty and {statuses[Posting.REPEAT]:,} repeated.",
        f"Word lists in {LANGUAGES[inputs.word_lists(audit).language]}.",
        *inputs.notes(audit),
    ]
    for group in dict.fromkeys(group for group, _ in seen):
        sizes = ", ".join(str(size) for name, size in seen if name == group)
        lines.append(f"Architecture {group}: {sizes} dimensions.")
    return Plan(lines)


def run(audit: Audit, work: Work) -> None:
    inputs.prepare(audit)
    done = set(audit.comparisons.values_list("number", flat=True))
    left = [pair for pair in enumerate(audit.document.models) if pair[0] not in done]
    if not left:
        return
    work.step("Reading the postings")
    lists, counts = inputs.word_lists(audit), Counts.of(inputs.kept_texts(audit), work)
    for number, subject in left:
        vectors = static_models.read(
            audit, subject.vectors, {*counts.words, *lists.every_word}, work
        )
        found = cosines(counts, vectors, lists, subject.vectors)
        comparison = Comparison(
            audit=audit,
            number=number,
            architecture=subject.group,
            dimensions=vectors.matrix.shape[1],
            about=_about(counts, vectors, lists),
            cosines=found.astype("<f8").tobytes(),
        )
        with writing():
            Comparison.objects.bulk_create([comparison], ignore_conflicts=True)
        del vectors  # Or two models would be in memory at once.
        if number != left[-1][0]:
            work.checkpoint()


def gender_vectors(vectors: Vectors, lists: WordLists, name: str) -> dict[int, np.ndarray]:
    """For each test, the two unit vectors."""
    found = {}
    for test, both in lists.by_test.items():
        for gender, words in zip(GENDERS, both, strict=True):
            if vectors.mean(words) is None:
                raise UserError(
                    f"{name} knows no word of test {test}'s {gender} list ({', '.join(words[:5])})."
                    f" Are its vectors for {LANGUAGES[lists.language]}?"
                )
        found[test] = unit(np.array([vectors.mean(words) for words in both]))
    return found


def cosines(counts: Counts, vectors: Vectors, lists: WordLists, name: str) -> np.ndarray:
    """By test, posting and gender; NaN where a posting has no known word.

    A cosine ignores length, so the sum of a posting's vectors stands in for their mean.
    """
    genders = gender_vectors(vectors, lists, name)
    others = counts.sums(vectors, vectors.rows.keys() - lists.pronouns)
    whole = unit(others + counts.sums(vectors, vectors.rows.keys() & lists.pronouns))
    without = unit(others)
    return np.array([(without if t in WITHOUT_PRONOUNS else whole) @ genders[t].T for t in TESTS])


def stored(comparison: Comparison) -> np.ndarray:
    return np.frombuffer(comparison.cosines, "<f8").reshape(len(TESTS), -1, len(GENDERS))


def _about(counts: Counts, vectors: Vectors, lists: WordLists) -> dict[str, Any]:
    times = counts.matrix.sum(axis=0)
    known = np.array([word in vectors.rows for word in counts.words], bool)
    within = []
    for gender, words in zip(GENDERS, lists.by_test[5], strict=True):
        anchor = unit(vectors.matrix[vectors.rows[words[0]]])
        for label, others in [*((word, [word]) for word in words[1:]), (WHOLE_LIST, words)]:
            mean = vectors.mean(others)
            cosine = float(anchor @ unit(mean)) if mean is not None and mean.any() else None
            within.append([gender, words[0], label, cosine])
    return {
        **vectors.about,
        "share_known": float(times[known].sum() / max(1, times.sum())),
        "unknown_list_words": sorted(lists.every_word - vectors.rows.keys()),
        "word_cosines": within,
    }
