"""Column names that cross coders or units with questions, as rater1_gender and age_F001 do."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

from foundation.batches import batched
from foundation.tables.reader import column_key
from foundation.tables.shapes import names
from foundation.tables.shapes.base import Grid

Halves = dict[str, tuple[str, str]]
"""The two parts of each column's name."""

SEPARATOR = re.compile(r"[\W_]+")
ANY_BOUNDARY = re.compile(r"[\W_]+|(?<=\d)(?=\D)|(?<=\D)(?=\d)|(?<=[a-z])(?=[A-Z])")
MOST_WORDS = 4


def find_grid(
    columns: Sequence[str], questions: Collection[str], *, numbers_are_coders: bool
) -> Grid:
    """Empty if the names are not crossed, or do not show which part is the question.

    `questions` are names that are known to be questions', besides the usual ones. warmth1 and
    poise1 may be one coder's, but female1 and male1 are not one face's.
    """
    known = {*names.ANSWERS, *map(column_key, questions)}

    def is_known(name: str) -> bool:
        return column_key(name) in known

    crossed = (_crossed(halves, side, is_known) for halves in _cuts(columns) for side in (0, 1))
    grids = [grid for grid in crossed if _is_oriented(grid, is_known, numbers_are_coders)]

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


def family(column: str, texts: Mapping[str, str]) -> str:
    """The same for F001 and F002, for any two files, and for columns that ask the same thing."""
    if text := texts.get(column):
        return re.sub(r"\d+", "", text.partition(" - ")[0]).strip()  # What follows is a grid's row.
    key = column_key(column)
    return "file" if re.search(r"\.[a-z]{3,4}$", column) else re.sub(r"\d+", "", key)


def find_families(columns: Sequence[str], texts: Mapping[str, str]) -> list[list[str]]:
    """Those with several columns, the largest first."""
    found: dict[str, list[str]] = {}
    for column in columns:
        found.setdefault(family(column, texts), []).append(column)
    return sorted((own for own in found.values() if len(own) > 1), key=len, reverse=True)


def find_cycle(columns: Sequence[str], texts: Mapping[str, str]) -> Grid:
    """A survey that asks the same few questions of one face after another."""
    asked = [family(column, texts) for column in columns]
    period = len(set(asked))
    if not texts or not 1 < period < len(asked) or asked != asked[:period] * (len(asked) // period):
        return {}
    rounds = batched(columns, period)
    return {str(at): dict(zip(asked, own, strict=False)) for at, own in enumerate(rounds, 1)}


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
    shared = Counter(question for question, member in kept.values() if member in members)
    kept = {
        column: (question, member)
        for column, (question, member) in kept.items()
        if member in members
        and (is_known(question) or shared[question] == times[question] == len(members))
    }
    if len(set(kept.values())) < len(kept):
        return {}
    grid: Grid = {}
    spellings: dict[tuple[int, str], str] = {}
    for column, (question, member) in kept.items():
        member = spellings.setdefault((0, member), halves[column][1 - side])
        question = spellings.setdefault((1, question), halves[column][side])
        grid.setdefault(member, {})[question] = column
    return grid


def _is_oriented(grid: Grid, is_known: Callable[[str], bool], numbers_are_coders: bool) -> bool:
    members, asked = list(grid), {question for row in grid.values() for question in row}

    def all_suggest(pattern: re.Pattern[str], parts: Collection[str]) -> bool:
        return all(names.suggests(pattern, part) for part in parts)

    if len(members) < 2 or any(map(is_known, members)):
        return False
    if any(map(is_known, asked)):
        return True
    if len(asked) < 2 or any(question.isdecimal() for question in asked):
        return False
    if all(map(str.isdecimal, members)):  # In Q1_1, either part could be the question.
        are_words = not all_suggest(names.ONE_QUESTION, asked) and min(map(len, asked)) > 1
        return are_words and (numbers_are_coders or any(map(names.is_identifier, asked)))
    return all_suggest(names.ONE_CODER, members) or all_suggest(names.ONE_UNIT, members)
