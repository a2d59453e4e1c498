"""Matches as the researcher sees them: on the page to tick, and in a table to edit."""

from collections import Counter
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from functools import partial
from itertools import groupby

import pandas as pd

from analysis.datasets.labour.matcher import (
    CONFIRMED,
    NO_MATCH,
    REFUSED,
    SAME_NAME,
    SUGGESTED,
    Decision,
    Match,
    Matching,
    match,
    name_key,
)
from analysis.results import DisplayTable, Result, Review, Suggestion
from foundation.wording import count

ELSEWHERE = "not used"
SHOWN_AT_MOST = 30
ANSWERS = {SAME_NAME: "yes", CONFIRMED: "yes", NO_MATCH: "yes", REFUSED: "no", SUGGESTED: ""}
HOW = (
    "A suggestion is not used until you confirm it. Tick it on the page; or save the results with "
    "-o FOLDER, write yes in the column confirmed of matches.csv, and give that file as --matches."
)


class Matches:
    """The same categories against each of several lists of titles."""

    def __init__(
        self,
        categories: Sequence[str],
        titles: Mapping[str, Sequence[str]],
        decisions: Sequence[Decision],
    ) -> None:
        self.categories, self.decisions = categories, decisions
        self.titles = {source: names for source, names in titles.items() if len(names)}
        self.by_source = {
            source: match(categories, names, decisions, source)
            for source, names in self.titles.items()
        }

    def __getitem__(self, source: str) -> Matching:
        return self.by_source.get(source, Matching())

    def add_to(self, result: Result) -> None:
        if not self.by_source:
            return
        choices = sorted({title for titles in self.titles.values() for title in titles})
        result.numbers["matches"] = {
            source: self._counts(matching) for source, matching in self.by_source.items()
        }
        result.tables["matches"] = table = self._table()
        unseen = table[(table["confirmed"] == "no") | (table["basis"] == ELSEWHERE)]
        kept = unseen[["category", "occupation", "confirmed", "source"]].to_numpy().tolist()
        rows = [row for source in self.by_source for row in self._suggestions(source)]
        title = "Match categories to occupations"
        offered = {source: sorted(set(titles)) for source, titles in self.titles.items()}
        result.review = Review("matches", title, ("category", "occupation"), offered, rows, kept)
        for source, matching in self.by_source.items():
            if matching.unmatched:
                result.shown.append(self._waiting(source))
        result.notes += self._unknown(choices)

    def _counts(self, matching: Matching) -> dict[str, int]:
        bases = Counter(basis for _, basis in {(m.category, m.basis) for m in matching.matches})
        return {
            "categories": len(self.categories),
            "same_name": bases[SAME_NAME],
            "confirmed": bases[CONFIRMED],
            "unmatched": len(matching.unmatched),
            "with_suggestions": bases[SUGGESTED],
        }

    def _table(self) -> pd.DataFrame:
        rows = []
        for source in self.by_source:
            for category, found in self._by_category(source).items():
                rows += [
                    [
                        category,
                        one.occupation,
                        ANSWERS[one.basis],
                        one.basis,
                        one.similarity,
                        source,
                    ]
                    for one in found
                ] or [[category, "", "", "no suggestion", None, source]]
        columns = ["category", "occupation", "confirmed", "basis", "similarity", "source"]
        return pd.DataFrame([*rows, *self._elsewhere(rows)], columns=columns)

    def _elsewhere(self, rows: list[list]) -> list[list]:
        """Decisions about other categories or tables, which saving again must not lose."""
        listed = {
            (name_key(row[0]), name_key(row[1]), source)
            for row in rows
            if row[2]
            for source in (row[5], "")
        }
        return [
            [category, occupation, "yes" if confirmed else "no", ELSEWHERE, None, source]
            for category, occupation, confirmed, source in dict.fromkeys(self.decisions)
            if confirmed is not None
            and (name_key(category), name_key(occupation), source) not in listed
        ]

    def _by_category(self, source: str) -> dict[str, list[Match]]:
        found = {c: list(ms) for c, ms in groupby(self[source].matches, lambda one: one.category)}
        return {category: found.get(category, []) for category in self.categories}

    def _suggestions(self, source: str) -> list[Suggestion]:
        waiting, settled = [], []
        prefix = f"{source.capitalize()}: " if len(self.by_source) > 1 else ""
        titles = {name_key(title): title for title in self.titles[source]}
        for category, found in self._by_category(source).items():
            same = titles.get(name_key(category), "")
            row = partial(Suggestion, category, source=source, unless_refused=same)
            if decided := [one for one in found if ANSWERS[one.basis] == "yes"]:
                settled += [row(one.occupation, True, prefix + one.basis) for one in decided]
            elif same:
                waiting.append(row(same, False, f"{prefix}{SAME_NAME}, not used"))
            else:
                best, *others = _suggested(found) or [""]
                note = f"or {'; '.join(others)}" if others else SUGGESTED if best else "none found"
                waiting.append(row(best, False, prefix + note))
        return waiting + settled

    def _waiting(self, source: str) -> DisplayTable:
        found, unmatched = self._by_category(source), self[source].unmatched
        rows = [[one, next(iter(_suggested(found[one])), "none")] for one in unmatched]
        rows.sort(key=lambda row: row[1] == "none")
        title = (
            f"Left out of the comparison with the {source}: {len(unmatched):,} of "
            f"{count(len(self.categories), 'category', 'categories')}"
        )
        if len(rows) > SHOWN_AT_MOST:
            title += f" (the first {SHOWN_AT_MOST})"
        return DisplayTable(["Category", "Best suggestion"], rows[:SHOWN_AT_MOST], title, HOW)

    def _unknown(self, choices: list[str]) -> list[str]:
        known, wanted = set(map(name_key, choices)), set(map(name_key, self.categories))
        names = list(
            dict.fromkeys(
                one.occupation
                for one in self.decisions
                if one.confirmed
                and name_key(one.category) in wanted
                and name_key(one.occupation) not in known | {""}
            )
        )
        if not names:
            return []
        close = get_close_matches(names[0], choices, n=1)
        return [
            "Confirmed but in no table for the years compared, and so not used: "
            f"{count(len(names), 'occupation')}, such as '{names[0]}'."
            + (f" Did you mean '{close[0]}'?" if close else "")
        ]


def _suggested(found: list[Match]) -> list[str]:
    return [one.occupation for one in found if one.basis == SUGGESTED]
