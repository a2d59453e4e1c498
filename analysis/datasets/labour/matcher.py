"""Which occupation a category stands for.

A match is used if the two have the same name, or if the researcher confirmed it. Anything else
is a suggestion, and changes no number.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz, process
from rapidfuzz.distance import Prefix

SUGGESTIONS = 3
MIN_COVERED = 30
FILLER = frozenset({"and", "or", "of", "the", "all", "other", "related", "miscellaneous"})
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
    """Empty, if confirmed, says that the category has no match."""
    confirmed: bool | None
    """None leaves a suggestion open."""
    source: str = ""
    """The list of titles that it is about. Empty for all."""


class Match(NamedTuple):
    category: str
    occupation: str
    basis: str
    similarity: float | None = None

    @property
    def used(self) -> bool:
        return self.basis in (SAME_NAME, CONFIRMED)


@dataclass
class Matching:
    matches: list[Match] = field(default_factory=list)
    unmatched: list[str] = field(default_factory=list)

    def pairs(self) -> list[tuple[str, str]]:
        """The category and the occupation's key, for each match that is used."""
        return [(one.category, name_key(one.occupation)) for one in self.matches if one.used]


@lru_cache(maxsize=2**14)  # Each title comes again in every year and table.
def name_key(name: str) -> str:
    """`school_teacher`, `School teachers` and `schoolteacher` are one name."""
    return "".join(_words(name))


def _words(name: str) -> list[str]:
    return [
        _singular(word) for word in re.findall(r"[^\W_]+", name.casefold().replace("&", " and "))
    ]


def _singular(word: str) -> str:
    for plural, singular in PLURALS:
        if plural.search(word):
            return plural.sub(singular, word)
    return word


def replaced(earlier: Sequence[Decision], later: Sequence[Decision]) -> list[Decision]:
    """A later table has the last word on the categories that it names."""
    named: dict[str, set[str]] = {}
    for one in later:
        named.setdefault(name_key(one.category), set()).add(one.source)

    def stands(one: Decision) -> bool:
        sources = named.get(name_key(one.category))
        return not sources or bool(one.source and sources.isdisjoint({one.source, ""}))

    return [*filter(stands, earlier), *later]


def _about(category: str, source: str, alike: list[Decision], every: set[str]) -> list[Decision]:
    """Those for all sources and then this one's. Failing both, another's serve here too."""
    if any(one.category == category for one in alike):  # 'nurse' and 'nurses' may both be there.
        alike = [one for one in alike if one.category == category or one.category not in every]
    return [one for wanted in ("", source) for one in alike if one.source == wanted] or alike


def match(
    categories: Iterable[str],
    occupations: Iterable[str],
    decisions: Sequence[Decision] = (),
    source: str = LABOUR_FORCE,
) -> Matching:
    titles = {name_key(title): title for title in occupations}
    decided: dict[str, list[Decision]] = {}
    for one in decisions:
        decided.setdefault(name_key(one.category), []).append(one)
    index = _Titles(titles)
    matching, listed = Matching(), list(categories)
    every = set(listed)
    for category in listed:
        own = name_key(category)
        about = _about(category, source, decided.get(own, []), every)
        said = {name_key(d.occupation): d.confirmed for d in about if d.confirmed is not None}
        # A same name is not a suggestion, so a row of it without a yes can only take it away.
        # So does another title put in its place, even one that this table lacks.
        unticked = any(name_key(one.occupation) == own for one in about)
        lacking = {name_key(d.occupation) for d in about if d.confirmed and d.source == source}
        if unticked or (lacking and "" not in lacking and titles.keys().isdisjoint(lacking)):
            said.setdefault(own, False)
        found = [
            Match(category, titles[key], (CONFIRMED, SAME_NAME)[key == own] if yes else REFUSED)
            for key, yes in said.items()
            if key in titles
        ]
        if not any(one.used for one in found):
            if said.get(""):
                matching.unmatched.append(category)
                found.append(Match(category, "", NO_MATCH))
            elif own in titles and own not in said:
                found.append(Match(category, titles[own], SAME_NAME))
            else:
                matching.unmatched.append(category)
                found += [
                    Match(category, titles[key], SUGGESTED, round(score))
                    for score, key in index.nearest(category)
                    if key not in said
                ][:SUGGESTIONS]
        matching.matches += found
    return matching


def _content(name: str) -> list[str]:
    """An occupation's exceptions are what it is not."""
    named = re.split(r"\bexcept\b", name, flags=re.IGNORECASE)[0]
    return [word for word in _words(named) if word not in FILLER]


def _heads(title: str) -> set[str]:
    """What a title's people are: registered nurses are nurses, and nurse midwives are not."""
    parts = map(_content, re.split(r",|\band\b", title))
    return {words[-1] for words in parts if words}


class _Titles:
    """Finds titles that share words or their stems with a category. Rare words weigh most."""

    def __init__(self, titles: dict[str, str]) -> None:
        self.keys = list(titles)
        contents = [_content(title) for title in titles.values()]
        self.phrases = [" ".join(words) for words in contents]
        self.heads = [_heads(title) for title in titles.values()]
        self.holders: dict[str, list[int]] = {}
        for at, words in enumerate(contents):
            for word in words:
                self.holders.setdefault(word, []).append(at)
        self.vocabulary = list(self.holders)

    def nearest(self, category: str) -> list[tuple[float, str]]:
        words = _content(category)
        if not words or not self.keys:
            return []
        held = np.array([self._held(word) for word in words])
        rarity = np.log(1 + len(self.keys) / np.maximum(1, (held > 0).sum(axis=1)))
        covered = 100 * rarity @ held / rarity.sum()
        scored = []
        for at in np.flatnonzero(covered >= MIN_COVERED):
            likeness = fuzz.token_sort_ratio(" ".join(words), self.phrases[at])
            score = 0.75 * covered[at] + 0.15 * likeness + 10 * (words[-1] in self.heads[at])
            scored.append((score, self.keys[at]))
        return sorted(scored, key=lambda pair: -pair[0])

    def _held(self, word: str) -> np.ndarray:
        """For each title: 1 if it holds the word, less for its stem or a misspelling, or 0."""
        stem = min(len(word), max(4, len(word) - 3)) if len(word) > 2 else 3
        alike = [
            *process.extract(
                word, self.vocabulary, scorer=Prefix.similarity, score_cutoff=stem, limit=None
            ),
            *process.extract(word, self.vocabulary, scorer=fuzz.ratio, score_cutoff=88, limit=None),
        ]
        held = np.zeros(len(self.keys))
        for other, _, _ in alike:
            held[self.holders[other]] = 0.8
        held[self.holders.get(word, [])] = 1
        return held
