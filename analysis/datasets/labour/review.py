"""Present matches for review: on a page with checkboxes, and in an editable table."""

from collections import Counter
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from functools import partial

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
    match_categories,
    name_key,
)
from analysis.results import Result, Review, Suggestion
from foundation.options.messages import by_audience, mention
from foundation.wording import count

UNUSED = "not used"
MAX_UNMATCHED_SHOWN = 30
ANSWERS = {SAME_NAME: "yes", CONFIRMED: "yes", NO_MATCH: "yes", REFUSED: "no", SUGGESTED: ""}
HOW_TO_CONFIRM = "A suggestion is not used until you confirm it. " + by_audience(
    page="Select it on the review page.",
    command="Save the results with -o FOLDER, write yes in the column confirmed of matches.csv, "
    f"and give that file as {mention('matches')}.",
    python="Write yes in the column confirmed of the table 'matches', and give that table as "
    f"{mention('matches')}.",
)


class MatchReview:
    """One list of categories, matched against each of several lists of titles."""

    def __init__(
        self,
        categories: Sequence[str],
        titles: Mapping[str, Sequence[str]],
        decisions: Sequence[Decision],
    ) -> None:
        self.categories, self.decisions = categories, decisions
        self.titles = {source: names for source, names in titles.items() if len(names)}
        self.by_source = {
            source: match_categories(categories, names, decisions, source)
            for source, names in self.titles.items()
        }

    def __getitem__(self, source: str) -> Matching:
        return self.by_source.get(source, Matching())

    def add_to(self, result: Result) -> None:
        if not self.by_source:
            return
        choices = sorted({title for titles in self.titles.values() for title in titles})
        result.numbers["matches"] = {
            source: self._count_matches(matching) for source, matching in self.by_source.items()
        }
        result.tables["matches"] = table = self._build_table()
        hidden = table[(table["confirmed"] == "no") | (table["basis"] == UNUSED)]
        kept = hidden[["category", "occupation", "confirmed", "source"]].to_numpy().tolist()
        rows = [row for source in self.by_source for row in self._list_suggestions(source)]
        title = "Match categories to occupations"
        options = {source: sorted(set(titles)) for source, titles in self.titles.items()}
        result.review = Review("matches", title, ("category", "occupation"), options, rows, kept)
        for source, matching in self.by_source.items():
            if matching.unmatched:
                self._show_unmatched(result, source)
        result.notes += self._note_unknown_titles(choices)

    def note_unmatched(self, source: str) -> list[str]:
        """For a result whose headline rests on these matches."""
        if not (unmatched := self[source].unmatched):
            return []
        categories = count(len(self.categories), "category", "categories")
        return [
            f"Left out for having no confirmed match in the {source}: {len(unmatched):,} of "
            f"{categories}, such as '{unmatched[0]}'. The full result suggests matches."
        ]

    def _count_matches(self, matching: Matching) -> dict[str, int]:
        bases = Counter(
            b for matches in matching.by_category.values() for b in {m.basis for m in matches}
        )
        return {
            "categories": len(self.categories),
            "same_name": bases[SAME_NAME],
            "confirmed": bases[CONFIRMED],
            "unmatched": len(matching.unmatched),
            "with_suggestions": bases[SUGGESTED],
        }

    def _build_table(self) -> pd.DataFrame:
        rows = []
        for source, matching in self.by_source.items():
            for category, matches in matching.by_category.items():
                rows += [
                    [category, occupation, ANSWERS[basis], basis, similarity, source]
                    for _, occupation, basis, similarity in matches
                ] or [[category, "", "", "no suggestion", None, source]]
        columns = ["category", "occupation", "confirmed", "basis", "similarity", "source"]
        return pd.DataFrame([*rows, *self._list_unused_decisions(rows)], columns=columns)

    def _list_unused_decisions(self, rows: list[list]) -> list[list]:
        """Decisions about other categories or tables, which saving again must not lose."""
        listed = {
            (name_key(row[0]), name_key(row[1]), source)
            for row in rows
            if row[2]
            for source in (row[5], "")
        }
        return [
            [category, occupation, "yes" if confirmed else "no", UNUSED, None, source]
            for category, occupation, confirmed, source in dict.fromkeys(self.decisions)
            if confirmed is not None
            and (name_key(category), name_key(occupation), source) not in listed
        ]

    def _list_suggestions(self, source: str) -> list[Suggestion]:
        pending, settled = [], []
        prefix = f"{source.capitalize()}: " if len(self.by_source) > 1 else ""
        titles = {name_key(title): title for title in self.titles[source]}
        for category, matches in self[source].by_category.items():
            same_name = titles.get(name_key(category), "")
            row = partial(Suggestion, category, source=source, unless_refused=same_name)
            if decided := [match for match in matches if ANSWERS[match.basis] == "yes"]:
                settled += [row(match.occupation, True, prefix + match.basis) for match in decided]
            elif same_name:
                pending.append(row(same_name, False, f"{prefix}{SAME_NAME}, not used"))
            else:
                best, *others = _suggested_titles(matches) or [""]
                note = f"or {'; '.join(others)}" if others else SUGGESTED if best else "none found"
                pending.append(row(best, False, prefix + note))
        return pending + settled

    def _show_unmatched(self, result: Result, source: str) -> None:
        matches, unmatched = self[source].by_category, self[source].unmatched
        rows = [[name, next(iter(_suggested_titles(matches[name])), "none")] for name in unmatched]
        rows.sort(key=lambda row: row[1] == "none")
        title = (
            f"Left out of the comparison with the {source}: {len(unmatched):,} of "
            f"{count(len(self.categories), 'category', 'categories')}"
        )
        if len(rows) > MAX_UNMATCHED_SHOWN:
            title += f" (the first {MAX_UNMATCHED_SHOWN})"
        columns = ["Category", "Best suggestion"]
        result.show_table(title, columns, rows[:MAX_UNMATCHED_SHOWN], HOW_TO_CONFIRM)

    def _note_unknown_titles(self, choices: list[str]) -> list[str]:
        known, wanted = set(map(name_key, choices)), set(map(name_key, self.categories))
        confirmed = (d for d in self.decisions if d.confirmed and name_key(d.category) in wanted)
        titles = dict.fromkeys(decision.occupation for decision in confirmed)
        names = [title for title in titles if name_key(title) not in known | {""}]
        if not names:
            return []
        close = get_close_matches(names[0], choices, n=1)
        return [
            "Confirmed matches that were not used, because no table has the title in the years "
            f"compared: {count(len(names), 'occupation')}, such as '{names[0]}'."
            + (f" Did you mean '{close[0]}'?" if close else "")
        ]


def _suggested_titles(matches: list[Match]) -> list[str]:
    return [match.occupation for match in matches if match.basis == SUGGESTED]
