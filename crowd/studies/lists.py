"""Lists that a researcher types, pastes or keeps in a file: stimuli, and people's names."""

import re
from collections.abc import Iterable

from foundation.tables.reader import clean

MARKER = re.compile(r"([-–*•·◦▪]|\d+[.)]) ")


def clean_entries(lines: Iterable[str]) -> list[str]:
    """Without empty lines, or the bullets or numbers that a word processor puts before each.

    Of those that differ only in letter case, the first is kept.
    """
    filled = list(filter(None, map(clean, lines)))
    if len(filled) > 1 and all(map(MARKER.match, filled)):
        filled = [MARKER.sub("", line, count=1) for line in filled]
    distinct: dict[str, str] = {}
    for entry in filled:
        distinct.setdefault(entry.casefold(), entry)
    return list(distinct.values())


def has_columns(line: str) -> bool:
    """Whether several of a spreadsheet's cells were pasted, and not a bullet and its entry."""
    cells = [cell for cell in line.split("\t") if cell.strip()]
    return len(cells) > 1 + bool(MARKER.match(clean(line)))
