"""What columns' values show: whether they are answers, and whether they are on one scale."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property
from itertools import combinations
from statistics import StatisticsError, correlation, fmean

from foundation import vocabulary
from foundation.tables import values
from foundation.tables.shapes import names

LONGEST_ANSWER = 60
"""Characters, on average. Longer cells are free text."""
FEWEST_TO_REPEAT = 8
"""Among this many answers in words, some are the same."""
MOST_COMPARED = 15
"""Columns, each with every other."""
AT_CHANCE, WELL_ABOVE_CHANCE = 0.15, 0.45


class Cells:
    """A sample of a column, in which spellings of one answer are equal and a missing one is ""."""

    def __init__(self, cells: Sequence[str]) -> None:
        self.keys = list(map(cache(_key), cells))
        self.given = list(filter(None, self.keys))

    @cached_property
    def numbers(self) -> dict[str, float]:
        """By key. Empty unless most cells are numbers."""
        found = {
            key: values.number(key, ".") for key in set(self.given) if values.looks_like_number(key)
        }
        return found if 2 * sum(key in found for key in self.given) > len(self.given) else {}

    @property
    def is_unique(self) -> bool:
        return len(set(self.given)) == len(self.given)

    @cached_property
    def could_be_answers(self) -> bool:
        """Not an empty column, dates, free text, ids or a row counter."""
        if not self.given:
            return False
        is_all_different = self.is_unique and len(self.given) >= FEWEST_TO_REPEAT
        if self.numbers:
            first = min(self.numbers.values())
            counter = [first + step for step in range(len(self.given))]
            return not (is_all_different and list(map(self.numbers.get, self.given)) == counter)
        if 2 * sum(bool(values.DATE.fullmatch(key)) for key in self.given) > len(self.given):
            return False
        return not is_all_different and fmean(map(len, self.given)) <= LONGEST_ANSWER

    def fits(self, others: Sequence["Cells"]) -> bool:
        """Whether most of its answers are among the others', or within their range."""
        alike = [other for other in others if bool(other.numbers) == bool(self.numbers)]
        if not alike:
            return False
        if not self.numbers:
            known = {key for other in alike for key in other.given}
            return 2 * sum(key in known for key in self.given) >= len(self.given)
        every = [number for other in alike for number in other.numbers.values()]
        low, high = min(every), max(every)
        margin = max(1.0, (high - low) / 4)
        own = [self.numbers[key] for key in self.given if key in self.numbers]
        return 2 * sum(low - margin <= number <= high + margin for number in own) >= len(own)


Columns = Mapping[str, Cells]


def _key(cell: str) -> str:
    if values.is_missing(cell):
        return ""
    return vocabulary.find_gender(cell) or cell.casefold().removesuffix(".0")


def on_one_scale(columns: Columns) -> list[str]:
    """The most columns that share a scale."""
    groups: list[list[str]] = []
    for name, cells in columns.items():
        for group in groups:
            if cells.fits([columns[other] for other in group]):
                group.append(name)
                break
        else:
            groups.append([name])
    largest = max(groups, key=len, default=[])
    members = [columns[name] for name in largest]
    # A column that came early may fit only once the others have joined.
    return [name for name, cells in columns.items() if name in largest or cells.fits(members)]


def find_odd_one(columns: Columns) -> tuple[str, str] | None:
    """Among supposed coders, a column that behaves like something else, and how."""
    if len(columns) < 3:
        return None
    if name := _find_only({name: names.style(name) for name in columns}):
        return name, "is named unlike the others"
    decimals = {name: any(n % 1 for n in cells.numbers.values()) for name, cells in columns.items()}
    if (name := _find_only(decimals)) and decimals[name]:
        return name, "alone has decimals, as a mean would"
    if name := _find_summary(columns):
        return name, "always has what most of the others say, as a final answer would"
    if len(columns) <= MOST_COMPARED and (name := _find_unrelated(columns)):
        return name, "agrees with the others no more than by chance"
    return None


def _find_only(traits: Mapping[str, object]) -> str:
    """The one that differs, if all the others are alike."""
    times = Counter(traits.values())
    return next((name for name in traits if len(times) == 2 and times[traits[name]] == 1), "")


def _find_summary(columns: Columns) -> str:
    dissents = Counter(dict.fromkeys(columns, 0))
    for row in zip(*(cells.keys for cells in columns.values()), strict=True):
        if votes := Counter(filter(None, row)):
            most = max(votes.values())
            answers = zip(columns, row, strict=True)
            dissents.update(name for name, key in answers if 0 < votes[key] < most)
    # The chance that a given coder would be behind none of the dissents.
    chance = (1 - 1 / len(columns)) ** dissents.total()
    *_, last = columns  # Where people put a final answer.
    if not dissents[last] and chance < (0.05 if len(columns) == 3 else 0.45):
        return last
    return next((name for name in columns if not dissents[name] and chance < 0.01), "")


def _find_unrelated(columns: Columns) -> str:
    fewest = 8 if len(columns) > 3 else 15  # Rows. Of three columns, the rest are only one pair.
    pairs = {
        (a, b): _association(columns[a], columns[b], fewest) for a, b in combinations(columns, 2)
    }
    known = {pair: value for pair, value in pairs.items() if value is not None}
    for name in columns:
        own = [value for pair, value in known.items() if name in pair]
        rest = [value for pair, value in known.items() if name not in pair]
        if own and rest and fmean(own) < AT_CHANCE and fmean(rest) > WELL_ABOVE_CHANCE:
            return name
    return ""


def _association(first: Cells, second: Cells, fewest: int) -> float | None:
    """Pearson's r for numbers, and Cohen's kappa for words. None with too few shared rows."""
    pairs = [pair for pair in zip(first.keys, second.keys, strict=True) if all(pair)]
    if len(pairs) < fewest:
        return None
    if first.numbers:
        pairs = [(a, b) for a, b in pairs if a in first.numbers and b in second.numbers]
        with suppress(StatisticsError):  # One of them is constant.
            xs, ys = [first.numbers[a] for a, _ in pairs], [second.numbers[b] for _, b in pairs]
            return correlation(xs, ys)
        return 0.0
    left, right = Counter(a for a, _ in pairs), Counter(b for _, b in pairs)
    chance = sum(n * right[key] for key, n in left.items()) / len(pairs) ** 2
    return None if chance == 1 else (fmean(a == b for a, b in pairs) - chance) / (1 - chance)
