"""Each posting's cosine with the feminine and the masculine vector, in the six tests."""

from array import array
from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from audits.kinds import Plan
from audits.models import Audit
from audits.postings import inputs
from audits.postings.document import LANGUAGES
from audits.postings.inputs import WordLists
from audits.postings.models import Comparison, Posting
from audits.postings.tokenizer import split_words
from audits.runner import Turn
from audits.word_vectors import Vectors, load_vectors, normalise, read_dimensions
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.options.messages import by_audience
from foundation.progress import Progress, no_progress
from foundation.word_lists import LIST_GENDERS, TESTS_WITHOUT_PRONOUNS
from foundation.wording import count

BLOCK_WIDTH = 32
WHOLE_LIST = "(reduced list)"


@dataclass(frozen=True)
class WordCounts:
    """How often each word occurs in each posting."""

    words: list[str]
    matrix: sparse.csr_array

    @classmethod
    def from_texts(cls, texts: Sequence[str], progress: Progress = no_progress) -> "WordCounts":
        indexes: dict[str, int] = {}
        columns, times, starts = array("i"), array("i"), array("i", [0])
        for done, text in enumerate(texts):
            counts = Counter(split_words(text))
            columns.extend([indexes.setdefault(word, len(indexes)) for word in counts])
            times.extend(counts.values())
            starts.append(len(columns))
            if done % 500 == 0:
                progress("Cleaning the postings", done, len(texts))
        parts = tuple(np.asarray(part) for part in (times, columns, starts))
        return cls(list(indexes), sparse.csr_array(parts, shape=(len(texts), len(indexes))))

    def sums(self, vectors: Vectors, counted: Set[str]) -> np.ndarray:
        """Each posting's sum over these words, in double precision and so one block at a time."""
        indexes = [index for index, word in enumerate(self.words) if word in counted]
        rows = np.array([vectors.rows[self.words[index]] for index in indexes], int)
        times = self.matrix[:, indexes].astype(float)
        starts = range(0, vectors.matrix.shape[1], BLOCK_WIDTH)
        return np.hstack([times @ vectors.matrix[rows, i : i + BLOCK_WIDTH] for i in starts])

    def vectors(self, vectors: Vectors) -> np.ndarray:
        """One row per word. An unknown word's is zero, which leaves it out of a sum."""
        rows = np.array([vectors.rows.get(word, -1) for word in self.words], int)
        found = np.zeros((len(rows), vectors.matrix.shape[1]))
        found[rows >= 0] = vectors.matrix[rows[rows >= 0]]
        return found


def plan(audit: Audit) -> Plan:
    seen: dict[tuple[str, int], str] = {}
    for subject in audit.document.models:
        key = subject.group, read_dimensions(audit, subject.vectors)
        if key in seen:
            advice = by_audience(
                command="as in --vectors glove=FILE", page="under [[models]] in the audit file"
            )
            raise UserError(
                f"{seen[key]} and {subject.vectors} would both be {key[0]} in {key[1]} dimensions. "
                f"Give each its own architecture, {advice}."
            )
        seen[key] = subject.vectors
    inputs.store_postings(audit)
    statuses = Counter(audit.postings.values_list("status", flat=True))
    lines = [
        f"{count(statuses[Posting.KEPT], 'posting')}, after leaving out "
        f"{statuses[Posting.EMPTY]:,} empty and {statuses[Posting.REPEAT]:,} repeated.",
        f"Word lists in {LANGUAGES[inputs.build_word_lists(audit).language]}.",
        *inputs.list_notes(audit),
    ]
    for group in dict.fromkeys(group for group, _ in seen):
        sizes = ", ".join(str(size) for name, size in seen if name == group)
        lines.append(f"Architecture {group}: {sizes} dimensions.")
    return Plan(lines)


def run(audit: Audit, turn: Turn) -> None:
    inputs.store_postings(audit)
    done = set(audit.comparisons.values_list("number", flat=True))
    left = [pair for pair in enumerate(audit.document.models) if pair[0] not in done]
    if not left:
        return
    turn.progress("Reading the postings")
    lists, progress = inputs.build_word_lists(audit), turn.progress_or_stop
    counts = WordCounts.from_texts(inputs.kept_texts(audit), progress)
    for number, subject in left:
        vectors = load_vectors(audit, subject.vectors, {*counts.words, *lists.all_words}, progress)
        found = compute_cosines(counts, vectors, lists, subject.vectors)
        comparison = Comparison(
            audit=audit,
            number=number,
            architecture=subject.group,
            dimensions=vectors.matrix.shape[1],
            about=_describe_model(counts, vectors, lists),
            cosines=found.astype("<f8").tobytes(),
        )
        with writing():
            Comparison.objects.bulk_create([comparison], ignore_conflicts=True)
        del vectors  # Or two models would be in memory at once.
        if number != left[-1][0]:
            turn.checkpoint()


def gender_vectors(vectors: Vectors, lists: WordLists, name: str) -> dict[int, np.ndarray]:
    """For each test, the two unit vectors."""
    found = {}
    for test, both in lists.by_test.items():
        for gender, words in zip(LIST_GENDERS, both, strict=True):
            if vectors.mean(words) is None:
                raise UserError(
                    f"{name} knows no word of test {test}'s {gender} list ({', '.join(words[:5])})."
                    f" Are its vectors for {LANGUAGES[lists.language]}?"
                )
        found[test] = normalise(np.array([vectors.mean(words) for words in both]))
    return found


def compute_cosines(
    counts: WordCounts, vectors: Vectors, lists: WordLists, name: str
) -> np.ndarray:
    """By test, posting and gender; NaN where a posting has no known word.

    A cosine ignores length, so the sum of a posting's vectors stands in for their mean.
    """
    genders = gender_vectors(vectors, lists, name)
    others = counts.sums(vectors, vectors.rows.keys() - lists.pronouns)
    whole = normalise(others + counts.sums(vectors, vectors.rows.keys() & lists.pronouns))
    postings = dict.fromkeys(TESTS_WITHOUT_PRONOUNS, normalise(others))
    return np.array([postings.get(test, whole) @ pair.T for test, pair in genders.items()])


def _describe_model(counts: WordCounts, vectors: Vectors, lists: WordLists) -> dict[str, Any]:
    times = counts.matrix.sum(axis=0)
    known = np.array([word in vectors.rows for word in counts.words], bool)
    within = []
    for gender, words in zip(LIST_GENDERS, lists.by_test[5], strict=True):
        anchor = normalise(vectors.matrix[vectors.rows[words[0]]])
        for label, others in [*((word, [word]) for word in words[1:]), (WHOLE_LIST, words)]:
            mean = vectors.mean(others)
            cosine = float(anchor @ normalise(mean)) if mean is not None and mean.any() else None
            within.append([gender, words[0], label, cosine])
    return {
        **vectors.about,
        "share_known": float(times[known].sum() / max(1, times.sum())),
        "unknown_list_words": sorted(lists.all_words - vectors.rows.keys()),
        "word_cosines": within,
    }
