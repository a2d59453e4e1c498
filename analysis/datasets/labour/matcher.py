"""Match image categories to occupations.

A match is used if the two have the same name, or if the researcher confirmed it. Anything else
is a suggestion, and does not affect any result.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import chain
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz, process
from rapidfuzz.distance import Prefix

MAX_SUGGESTIONS = 3
MIN_COVERAGE = 30
STOP_WORDS = frozenset({"and", "or", "of", "the", "all", "other", "related", "miscellaneous"})
SAME_NAME, CONFIRMED, REFUSED, SUGGESTED = "same name", "confirmed", "refused", "suggested"
LABOUR_FORCE, PRESTIGE = "labour force", "prestige ratings"
NO_MATCH = "confirmed to have no match"
PLURALS = [
    (re.compile(pattern), singular)
    for pattern, singular in [
        (r"men$", "man"),
        (r"ies$|ie$", "y"),
        (r"(ss|ch|sh|x)es$", r"\1"),
        (r"(?<=..[^su])s$", ""),
    ]
]


class Decision(NamedTuple):
    category: str
    occupation: str
    """An empty occupation that is confirmed means that the category has no match."""
    confirmed: bool | None
    """None leaves a suggestion undecided."""
    source: str = ""
    """The list of titles that it applies to. Empty for all of them."""


class Match(NamedTuple):
    category: str
    occupation: str
    basis: str
    similarity: float | None = None

    @property
    def is_used(self) -> bool:
        return self.basis in (SAME_NAME, CONFIRMED)


@dataclass
class Matching:
    by_category: dict[str, list[Match]] = field(default_factory=dict)
    unmatched: list[str] = field(default_factory=list)

    def pairs(self) -> list[tuple[str, str]]:
        """The category and the occupation's key, for each match that is used."""
        matches = chain.from_iterable(self.by_category.values())
        return [(m.category, name_key(m.occupation)) for m in matches if m.is_used]


@lru_cache(maxsize=2**14)  # Each title recurs in every year and table.
def name_key(name: str) -> str:
    """The same key for `school_teacher`, `School teachers` and `schoolteacher`."""
    return "".join(_split_words(name))


def _split_words(name: str) -> list[str]:
    words = re.findall(r"[^\W_]+", name.casefold().replace("&", " and "))
    return list(map(_singular, words))


def _singular(word: str) -> str:
    for plural, singular in PLURALS:
        if plural.search(word):
            return plural.sub(singular, word)
    return word


def merge_decisions(earlier: Sequence[Decision], later: Sequence[Decision]) -> list[Decision]:
    """A later table replaces the earlier decisions about the categories that it names."""
    later_sources: dict[str, set[str]] = {}
    for decision in later:
        later_sources.setdefault(name_key(decision.category), set()).add(decision.source)

    def is_kept(decision: Decision) -> bool:
        sources = later_sources.get(name_key(decision.category))
        return not sources or bool(decision.source and sources.isdisjoint({decision.source, ""}))

    return [*filter(is_kept, earlier), *later]


def _select_decisions(
    category: str, source: str, same_key: list[Decision], categories: set[str]
) -> list[Decision]:
    """Those for all sources, then those for this one. With neither, another source's apply."""
    # 'nurse' and 'nurses' share a key, but may be separate categories.
    if any(d.category == category for d in same_key):
        same_key = [d for d in same_key if d.category == category or d.category not in categories]
    return [d for wanted in ("", source) for d in same_key if d.source == wanted] or same_key


def match_categories(
    categories: Collection[str],
    occupations: Iterable[str],
    decisions: Sequence[Decision] = (),
    source: str = LABOUR_FORCE,
) -> Matching:
    titles = {name_key(title): title for title in occupations}
    by_key: dict[str, list[Decision]] = {}
    for decision in decisions:
        by_key.setdefault(name_key(decision.category), []).append(decision)
    index = _TitleIndex(titles)
    matching, distinct = Matching(), set(categories)
    for category in categories:
        own_key = name_key(category)
        decided = _select_decisions(category, source, by_key.get(own_key, []), distinct)
        answers = {name_key(d.occupation): d.confirmed for d in decided if d.confirmed is not None}
        # A same-name match is used by default, so listing it without a yes rejects it. So does
        # confirming another title instead, even one that this table lacks.
        is_listed = any(name_key(d.occupation) == own_key for d in decided)
        chosen = {name_key(d.occupation) for d in decided if d.confirmed and d.source == source}
        if is_listed or (chosen and "" not in chosen and titles.keys().isdisjoint(chosen)):
            answers.setdefault(own_key, False)
        matches = [
            Match(category, titles[key], (CONFIRMED, SAME_NAME)[key == own_key] if yes else REFUSED)
            for key, yes in answers.items()
            if key in titles
        ]
        if not any(match.is_used for match in matches):
            if answers.get(""):
                matching.unmatched.append(category)
                matches.append(Match(category, "", NO_MATCH))
            elif own_key in titles and own_key not in answers:
                matches.append(Match(category, titles[own_key], SAME_NAME))
            else:
                matching.unmatched.append(category)
                matches += [
                    Match(category, titles[key], SUGGESTED, round(score))
                    for score, key in index.find_nearest(category)
                    if key not in answers
                ][:MAX_SUGGESTIONS]
        matching.by_category[category] = matches
    return matching


def _content_words(name: str) -> list[str]:
    """Omit stop words, and everything after 'except'."""
    included = re.split(r"\bexcept\b", name, flags=re.IGNORECASE)[0]
    return [word for word in _split_words(included) if word not in STOP_WORDS]


def _head_nouns(title: str) -> set[str]:
    """Registered nurses are nurses, but nurse midwives are not."""
    parts = map(_content_words, re.split(r",|\band\b", title))
    return {words[-1] for words in parts if words}


class _TitleIndex:
    """Finds titles that share words or their stems with a category. Rare words weigh most."""

    def __init__(self, titles: dict[str, str]) -> None:
        self.keys = list(titles)
        contents = [_content_words(title) for title in titles.values()]
        self.phrases = [" ".join(words) for words in contents]
        self.heads = [_head_nouns(title) for title in titles.values()]
        self.titles_with_word: dict[str, list[int]] = {}
        for index, words in enumerate(contents):
            for word in words:
                self.titles_with_word.setdefault(word, []).append(index)
        self.vocabulary = list(self.titles_with_word)

    def find_nearest(self, category: str) -> list[tuple[float, str]]:
        words = _content_words(category)
        if not words or not self.keys:
            return []
        weights = np.array([self._weigh_titles(word) for word in words])
        rarity = np.log(1 + len(self.keys) / np.maximum(1, (weights > 0).sum(axis=1)))
        coverage = 100 * rarity @ weights / rarity.sum()
        scored = []
        for index in np.flatnonzero(coverage >= MIN_COVERAGE):
            similarity = fuzz.token_sort_ratio(" ".join(words), self.phrases[index])
            is_head = words[-1] in self.heads[index]
            score = 0.75 * coverage[index] + 0.15 * similarity + 10 * is_head
            scored.append((score, self.keys[index]))
        return sorted(scored, key=lambda pair: -pair[0])

    def _weigh_titles(self, word: str) -> np.ndarray:
        """For each title: 1 if it contains the word, less for its stem or a misspelling, or 0."""
        stem = min(len(word), max(4, len(word) - 3)) if len(word) > 2 else 3
        find = partial(process.extract, word, self.vocabulary, limit=None)
        similar = find(scorer=Prefix.similarity, score_cutoff=stem)
        similar += find(scorer=fuzz.ratio, score_cutoff=88)
        weights = np.zeros(len(self.keys))
        for other, _, _ in similar:
            weights[self.titles_with_word[other]] = 0.8
        weights[self.titles_with_word.get(word, [])] = 1
        return weights
