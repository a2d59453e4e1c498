"""Do rows with the same id show the same face? Their answers say.

Two labels of one face agree more than those of faces with neighbouring ids in the same category.
Neighbours, and not random faces, are the baseline, since two files may both be sorted alike.
"""

from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.datasets import coding, parsers
from analysis.datasets.dataset import Dataset
from analysis.datasets.label_tables import columns
from analysis.stats import voting
from foundation.tables import values

FEWEST_PAIRS, MOST_PAIRS = 6, 4000
NEIGHBOURS = 12
"""On each side. Ids may cycle through categories."""
STANDARD_ERRORS = 2.5
LEAST_AGREEMENT = 0.25
SHARE_OF_USUAL = 0.6
"""Labels of one face in two groups agree nearly as much as they do within one."""


class Verdict(Enum):
    SAME = auto()
    DIFFERENT = auto()
    UNSURE = auto()


class Agreement(NamedTuple):
    """1 for equal answers, and 0 for answers that are only as alike as neighbours' are."""

    value: float
    se: float

    @property
    def is_real(self) -> bool:
        return self.value >= LEAST_AGREEMENT and self.value > STANDARD_ERRORS * self.se


@dataclass(frozen=True)
class Pairs:
    """Positions of rows, in the order of their ids."""

    left: np.ndarray
    right: np.ndarray


def within(data: Dataset, id_columns: list[str]) -> Verdict:
    """Whether the rows that share an id are labels of one face."""
    pairs = _repeats(data, id_columns, columns.codes(data, id_columns))
    return _verdict(_measure(data, pairs), [None] * len(columns.answer_columns(data)))


def between(data: Dataset, id_columns: list[str], groups: np.ndarray) -> Verdict:
    """Whether an id is the same face in each of the groups in which it occurs."""
    units = columns.codes(data, id_columns)
    cells = coding.combine(units, groups)
    first = voting.first_rows(cells, columns.size(cells))
    first = first[np.lexsort((groups[first], units[first]))]
    at = np.flatnonzero(units[first[1:]] == units[first[:-1]])
    across = _ordered(data, id_columns, Pairs(first[at], first[at + 1]), groups)
    return _verdict(
        _measure(data, across), _measure(data, _repeats(data, id_columns, cells, groups))
    )


def _verdict(found: list[Agreement | None], expected: list[Agreement | None]) -> Verdict:
    verdicts = set()
    for agreement, usual in zip(found, expected, strict=True):
        if agreement is None or (usual and not usual.is_real):
            continue  # Coders do not agree on this question anyway.
        least = max(LEAST_AGREEMENT, SHARE_OF_USUAL * usual.value if usual else 0)
        if agreement.value + 2 * agreement.se < least:
            verdicts.add(Verdict.DIFFERENT)
        elif agreement.is_real and agreement.value >= least:
            verdicts.add(Verdict.SAME)
    return verdicts.pop() if len(verdicts) == 1 else Verdict.UNSURE


def _repeats(
    data: Dataset, id_columns: list[str], cells: np.ndarray, groups: np.ndarray | None = None
) -> Pairs:
    """The first and the last row of each cell that has several."""
    size = columns.size(cells)
    first, last = (
        voting.first_rows(cells, size),
        len(cells) - 1 - voting.first_rows(cells[::-1], size),
    )
    pairs = Pairs(first[first != last], last[first != last])
    return _ordered(data, id_columns, pairs, np.zeros_like(cells) if groups is None else groups)


def _ordered(data: Dataset, id_columns: list[str], pairs: Pairs, groups: np.ndarray) -> Pairs:
    id_columns = list(dict.fromkeys(id_columns))
    left, right = pairs.left[:MOST_PAIRS], pairs.right[:MOST_PAIRS]
    ids = columns.joined_text(data.view(data.frame[id_columns].iloc[left]), id_columns)
    padded = list(map(parsers.pad_numbers, ids))
    places = data.columns_of(["category", "query"])
    rows = data.view(data.frame[places].iloc[left])
    keys = [rows.codes(name) for name in places if name not in id_columns]
    order = np.lexsort((np.array(padded, dtype=str), *keys, groups[right], groups[left]))
    return Pairs(left[order], right[order])


def _measure(data: Dataset, pairs: Pairs) -> list[Agreement | None]:
    """For each question."""
    names = columns.answer_columns(data)
    rows = data.view(data.frame[names].iloc[np.concatenate([pairs.left, pairs.right])])
    return [_agreement(*_read_answers(rows, name)) for name in names]


def _read_answers(data: Dataset, column: str) -> tuple[np.ndarray, bool]:
    """Numbers, or codes for words. A cell that cannot be read is missing: the kind reports it."""
    if data.is_numeric(column):

        def parse(text: str) -> float:
            return values.number(text, ".") if values.looks_like_number(text) else np.nan

        return data.parse(column, parse, missing=np.nan).to_numpy(float), True
    codes = pd.factorize(data.parse(column, parsers.gender_key))[0]
    return np.where(codes < 0, np.nan, codes), False


def _agreement(answers: np.ndarray, are_numbers: bool) -> Agreement | None:
    both = answers.reshape(2, -1)
    left, right = both[:, ~np.isnan(both).any(axis=0)]
    if len(left) < FEWEST_PAIRS:
        return None

    def distances(shift: int) -> np.ndarray:
        gaps = np.abs(left - np.roll(right, shift))
        return gaps if are_numbers else np.sign(gaps)

    steps = range(1, min(NEIGHBOURS, len(left) // 2) + 1)
    baseline = min(((distances(step) + distances(-step)) / 2 for step in steps), key=np.mean)
    if not baseline.any():
        return None
    gains = (baseline - distances(0)) / baseline.mean()
    # The floor keeps a few pairs that happen to be alike from passing for certainty.
    return Agreement(float(gains.mean()), max(float(gains.std()), 0.8) / len(gains) ** 0.5)
