"""Column names that cross coders or units with questions, as rater1_gender and age_F001 do."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence

from foundation.tables.reader import column_key
from foundation.tables.shapes import names

Grid = dict[str, dict[str, str]]
"""For each coder or unit, the column of each question."""
Halves = dict[str, tuple[str, str]]
"""The two parts of each column's name."""

SEPARATOR = re.compile(r"[\W_]+")
ANY_BOUNDARY = re.compile(r"[\W_]+|(?<=\d)(?=\D)|(?<=\D)(?=\d)|(?<=[a-z])(?=[A-Z])")
MOST_WORDS = 4


def find_grid(columns: Sequence[str], questions: Collection[str] = ()) -> Grid:
    """Empty if the names are not crossed, or do not show which part is the question.

    `questions` are names that are known to be questions', besides the usual ones.
    """
    known = {*names.ANSWERS, *map(column_key, questions)}
    grids = [
        grid
        for halves in _cuts(columns)
        for side in (0, 1)
        if (grid := _crossed(halves, side, lambda name: column_key(name) in known))
    ]

    def merit(grid: Grid) -> tuple[int, int]:
        asked = {column_key(question) for row in grid.values() for question in row}
        return sum(map(len, grid.values())), len(asked & known)

    return max(grids, key=merit, default={})


def find_crossing(columns: Sequence[str]) -> tuple[list[str], list[str]] | None:
    """The two sets of parts, if all the names are crossed, whichever are the questions."""
    for halves in _cuts(columns):
        left, right = (
            list(dict.fromkeys(pair[side] for pair in halves.values())) for side in (0, 1)
        )
        if min(len(left), len(right)) > 1 and len(left) * len(right) == len(columns) == len(halves):
            return left, right
    return None


def _cuts(columns: Sequence[str]) -> Iterator[Halves]:
    """Each way to cut the names in two at the same word, counted from either end."""
    for boundary in (SEPARATOR, ANY_BOUNDARY):
        trimmed = {column: column.strip(" ()[]_.") for column in columns}
        spans = {column: list(boundary.finditer(name)) for column, name in trimmed.items()}
        for word in range(MOST_WORDS):
            for at in (word, -1 - word):
                yield {
                    column: (trimmed[column][: cuts[at].start()], trimmed[column][cuts[at].end() :])
                    for column, cuts in spans.items()
                    if len(cuts) > word
                }


def _crossed(halves: Halves, side: int, is_known: Callable[[str], bool]) -> Grid:
    """With that side of each name as its question."""
    keys = {column: (column_key(p[side]), column_key(p[1 - side])) for column, p in halves.items()}
    times = Counter(question for question, _ in keys.values())
    kept = {column: pair for column, pair in keys.items() if all(pair) and times[pair[0]] > 1}
    # A question is asked of the same coders or units as the others.
    anchor = max(
        dict.fromkeys(question for question, _ in kept.values()),
        key=lambda question: (is_known(question), times[question]),
        default="",
    )
    members = {member for question, member in kept.values() if question == anchor}
    kept = {column: pair for column, pair in kept.items() if pair[1] in members}
    if len(set(kept.values())) < len(kept):
        return {}
    grid: Grid = {}
    spellings: dict[tuple[int, str], str] = {}
    for column, (question, member) in kept.items():
        member = spellings.setdefault((0, member), halves[column][1 - side])
        question = spellings.setdefault((1, question), halves[column][side])
        grid.setdefault(member, {})[question] = column
    asked = {question for row in grid.values() for question in row}
    return grid if _is_oriented(list(grid), asked, is_known) else {}


def _is_oriented(members: list[str], asked: set[str], is_known: Callable[[str], bool]) -> bool:
    def all_suggest(pattern: re.Pattern[str], parts: Collection[str]) -> bool:
        return all(names.suggests(pattern, part) for part in parts)

    if len(members) < 2 or any(map(is_known, members)):
        return False
    if any(map(is_known, asked)):
        return True
    if len(asked) < 2 or any(question.isdecimal() for question in asked):
        return False
    if all(map(str.isdecimal, members)):  # In Q1_1, either part could be the question.
        return not all_suggest(names.ONE_QUESTION, asked) and min(map(len, asked)) > 1
    return all_suggest(names.ONE_CODER, members) or all_suggest(names.ONE_UNIT, members)
