"""The layouts in which other tools and data sets save their tables, one module each.

Each module has `matches(candidate)`, which sees only a table's first rows, and `read(candidate)`.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from types import ModuleType

from foundation.tables import reader
from foundation.tables.layouts import (
    celeba,
    fairface,
    label_studio,
    mturk,
    potato,
    prolific,
    qualtrics,
    toloka,
)
from foundation.tables.layouts.base import Candidate, Recognised
from foundation.tables.reader import HEADER_WITHIN, RawRows
from foundation.tables.values import Row

FACE_SETS = (celeba, fairface)
LAYOUTS = (qualtrics, toloka, mturk, label_studio, potato, prolific, *FACE_SETS)
"""In the order in which they are tried: a survey may carry MTurk's or Prolific's ids."""


def is_known(top: Sequence[Row]) -> bool:
    """Whether a table whose first rows these are, header included, has a known layout."""
    return _recognise(top, LAYOUTS) is not None


def is_face_set(top: Sequence[Row]) -> bool:
    return _recognise(top, FACE_SETS) is not None


def to_sheet(loaded: RawRows, name: str, expected: Collection[str]) -> Recognised:
    """`reader.to_sheet`, and for a known layout one row per label, with its columns kept.

    Numbered columns, such as 1_Q1 and 2_Q1, are stacked into one, unless `expected` names one.
    """
    if (found := _recognise(loaded.rows, LAYOUTS)) is None:
        return reader.to_sheet(loaded, name, expected), None
    module, at = found
    recognised: Recognised = module.read(replace(_split(loaded, at), name=name, expected=expected))
    return recognised


def _recognise(rows: Sequence[Row], modules: Sequence[ModuleType]) -> tuple[ModuleType, int] | None:
    """The layout's module, and the position of the header, which may be under a title."""
    top = RawRows(list(rows[:HEADER_WITHIN]))
    for at in range(len(top.rows)):
        candidate = _split(top, at)
        for module in modules:
            if module.matches(candidate):
                return module, at
    return None


def _split(loaded: RawRows, at: int) -> Candidate:
    number, header = loaded.rows[at]
    return Candidate("", loaded, loaded.rows[:at], number, header, loaded.rows[at + 1 :])
