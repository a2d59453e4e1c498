"""Columns' names: how they are matched, and what becomes of those that repeat."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import count
from typing import NamedTuple

from foundation.errors import UserError
from foundation.tables import delimiters


class Header(NamedTuple):
    positions: list[int]
    """Of the columns that have a name. One with none is a row index or a margin."""
    names: list[str]
    """For each position, a name that no other column has."""
    repeated: dict[str, str]
    """By `column_key`, the error to raise if a name that several columns have is used."""


@lru_cache(maxsize=4096)
def column_key(name: str) -> str:
    """`Img.Gender`, `img_gender` and `IMG GENDER` are one name."""
    return re.sub(r"[\W_]+", "", name.casefold())


def name_counter(expected: Collection[str]) -> delimiters.Known:
    keys = set(map(column_key, expected)) - {""}
    return lambda cells: len(keys.intersection(map(column_key, cells)))


def name_columns(
    given: Sequence[str], where: str, are_equal: Callable[[int, int], bool] | None = None
) -> Header:
    """A second `comment` becomes `comment (2)`; `Q1_1` and `Q11` keep their names.

    `are_equal` says whether the columns at two positions hold the same cells, in which case it
    does not matter which is used. `where` begins the messages.
    """
    by_key: defaultdict[str, list[int]] = defaultdict(list)
    for position, key in enumerate(map(column_key, given)):
        if key:
            by_key[key].append(position)
    if not by_key:
        raise UserError(f"{where}: the columns have no names. Add a header.")
    names: dict[int, str] = {}
    repeated: dict[str, str] = {}
    taken = set(by_key)
    for key, (first, *others) in by_key.items():
        names[first], spellings, numbers = given[first], {given[first]}, count(2)
        for position in others:
            name = given[position]
            if name in spellings:
                number = next(n for n in numbers if f"{key}{n}" not in taken)
                taken.add(f"{key}{number}")
                name = f"{name} ({number})"
            spellings.add(name)
            names[position] = name
        if differing := [at for at in others if not (are_equal and are_equal(first, at))]:
            repeated[key] = (
                f"{where}: {len(others) + 1} columns are called '{key}' "
                f"('{given[first]}' and '{given[differing[0]]}'). Rename one."
            )
    positions = sorted(names)
    return Header(positions, [names[position] for position in positions], repeated)


def find_column(
    columns: Iterable[str], names: Iterable[str], repeated: Mapping[str, str] | None = None
) -> int | None:
    """The index in `columns` of the first of `names` that is there.

    A name in `repeated` is an error, unless exactly one column was spelt that way.
    """
    columns = list(columns)
    keys = list(map(column_key, columns))
    for name in names:
        if (key := column_key(name)) not in keys:
            continue
        if repeated and key in repeated and not _is_spelt_once(name, columns):
            raise UserError(repeated[key])
        return columns.index(name) if name in columns else keys.index(key)
    return None


def _is_spelt_once(name: str, columns: Sequence[str]) -> bool:
    spelling = re.compile(rf"{re.escape(name)}( \(\d+\))?")
    return list(filter(spelling.fullmatch, columns)) == [name]
