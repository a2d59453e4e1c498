"""Choose a workbook's sheet if no other could be the table, and otherwise ask."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from foundation.errors import UserError, suggest
from foundation.options.messages import mention
from foundation.tables import header_detection
from foundation.tables.columns import column_key, name_counter
from foundation.tables.delimiters import HEADER_WITHIN
from foundation.tables.values import Row

DOCUMENTATION = re.compile(
    r"(codebook|readme|notes?|legend|key|about|instructions|(data)?dictionary|variables)\d*"
)
WORDS_IN_A_SENTENCE = 4

Choice = str | list[str] | None
"""The title that the user gave, or empty. It is in a list if the caller's option `sheet` takes
several, and None if the caller has no such option."""


@dataclass(frozen=True)
class _Sample:
    """The top of a sheet."""

    title: str
    names: list[str]
    """The keys of its header's cells, as `expected` and `columns` hold keys too."""
    expected: set[str]
    columns: list[list[str]]
    """The cells below each name that hold something."""
    is_prose: bool


def find_title(choice: str, titles: Sequence[str], name: str) -> str:
    by_spelling = {title.strip().casefold(): title for title in titles}
    if title := choice if choice in titles else by_spelling.get(choice.strip().casefold()):
        return title
    raise UserError(f"{name} has no sheet '{choice}'. {suggest(choice, titles)}")


def choose(
    tops: Mapping[str, Sequence[Row]], name: str, expected: Collection[str], choice: Choice
) -> str:
    """`tops` has each sheet's first rows."""
    samples = [_sample(title, rows, expected) for title, rows in tops.items()]
    tables = [one for one in samples if not _is_documentation(one, samples)] or samples
    best = max(tables, key=lambda one: (len(one.expected), _has_data(one)))
    candidates = [one.title for one in tables if one is best or _is_rival(one, best)]
    if len(candidates) == 1:
        return best.title
    if choice is None:
        advice = "Save the right one as a separate file."
    elif isinstance(choice, str):
        advice = f"Choose one with {' or '.join(mention('sheet', title) for title in candidates)}."
    else:
        each = " or ".join(mention("sheet", [title]) for title in candidates)
        advice = f"Choose one with {each}, or read them all with {mention('sheet', candidates)}."
    raise UserError(
        f"{name} has several sheets that could be the table ({', '.join(candidates)}). {advice}"
    )


def _sample(title: str, rows: Sequence[Row], expected: Collection[str]) -> _Sample:
    top, known = rows[:HEADER_WITHIN], name_counter(expected)
    at = header_detection.header_index(top, [known(cells) for _, cells in top])
    header, *body = (cells for _, cells in rows[at:])
    names = list(map(column_key, header))
    columns = [[column_key(row[at]) for row in body if row[at]] for at in range(len(header))]
    sentences = sum(any(len(cell.split()) >= WORDS_IN_A_SENTENCE for cell in row) for row in body)
    own = set(names) & set(map(column_key, expected)) - {""}
    return _Sample(title, names, own, columns, is_prose=2 * sentences > len(body))


def _is_documentation(sheet: _Sample, samples: Iterable[_Sample]) -> bool:
    """By its title, or because it lists another sheet's columns as a codebook does."""
    others = [other for other in samples if other is not sheet]
    if any(_shares_header(sheet, other) for other in others):
        return False
    if DOCUMENTATION.fullmatch(column_key(sheet.title)):
        return len(sheet.expected) <= max((len(other.expected) for other in others), default=0)
    return any(_lists_columns(sheet, other) for other in others)


def _lists_columns(sheet: _Sample, other: _Sample) -> bool:
    names = set(other.names) - {""}
    # A column of coders lists a wide table's columns too, but not the one that has the faces.
    telling = other.expected | {other.names[0]}
    for name, cells in zip(sheet.names, sheet.columns, strict=True):
        listed = names.intersection([name, *cells])
        if telling.intersection(cells) and len(listed) >= max(2, len(names) / 2):
            return True
    return False


def _is_rival(sheet: _Sample, best: _Sample) -> bool:
    if not _has_data(sheet):
        return not _has_data(best) and len(sheet.expected) == len(best.expected)
    if len(sheet.expected) >= min(2, len(best.expected)) or _shares_header(sheet, best):
        return True
    if _has_coders(sheet):
        return True
    # One expected name may head a key to the codes, in which no value comes twice.
    columns = zip(sheet.names, sheet.columns, strict=True)
    repeats = any(len(set(cells)) < len(cells) for name, cells in columns if name in sheet.expected)
    is_wide = sum(map(bool, sheet.columns)) > 2
    return bool(sheet.expected) and (repeats or (is_wide and not sheet.is_prose))


def _has_data(sheet: _Sample) -> bool:
    """Notes are sentences under no expected name, or a lone line."""
    return any(sheet.columns) and (bool(sheet.expected) or not sheet.is_prose or _has_coders(sheet))


def _shares_header(sheet: _Sample, other: _Sample) -> bool:
    names = set(sheet.names) - {""}
    return len(names.intersection(other.names)) > max(1, len(names) / 2)


def _has_coders(sheet: _Sample) -> bool:
    """Whether two columns mostly hold the same answers, under whatever names."""
    columns_with = Counter(cell for cells in sheet.columns for cell in set(cells) - {""})
    alike = (
        len(cells) > 2 and 2 * sum(columns_with[cell] > 1 for cell in cells) > len(cells)
        for cells in sheet.columns
    )
    return sum(alike) > 1
