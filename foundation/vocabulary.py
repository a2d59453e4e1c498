"""The words for gender and age, for every reader of labels."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

from foundation.tables import values
from foundation.tables.reader import column_key

FEMALE, MALE, NON_BINARY, NON_MALE = "female", "male", "non-binary", "non-male"
OTHER, UNKNOWN, NOT_SURE = "other", "unknown", "not sure"
TIE = "tie"
"""The consensus of a face whose coders are evenly split."""
GENDER_NOUNS = {
    **dict.fromkeys(["woman", "women", "female", "females", "girl", "girls"], FEMALE),
    **dict.fromkeys(["man", "men", "male", "males", "boy", "boys"], MALE),
}
"""Whole words, which can be looked for in a phrase such as a search query."""
GENDERS = {
    **GENDER_NOUNS,
    **{"f": FEMALE, "w": FEMALE, "m": MALE, "nonbinary": NON_BINARY, "nb": NON_BINARY},
    **{"nonmale": NON_MALE, "notsure": NOT_SURE, "unsure": NOT_SURE, "u": UNKNOWN},
    **{word: word for word in (OTHER, UNKNOWN, "ambiguous", "unclear", TIE)},
}
"""By `column_key`. Numbers are not among them, since data sets differ on which is 0."""
UNDETERMINED = frozenset({UNKNOWN, NOT_SURE, "ambiguous", "unclear", TIE})

AGE_BINS = ["0 to 11", "12 to 17", "18 to 24", "25 to 34", "35 to 54", "55 to 74", "75 or over"]
MAX_AGE = 122

GENDER_COLUMNS = ("gender", "img_gender", "image_gender", "perceived_gender", "sex")
AGE_BIN_COLUMNS = ("age_bin", "img_age", "perceived_age", "img_age_cat", "age_group")
LABEL_COLUMNS = ("label", "rating", "answer", "value", "score", "response")
AGE_YEARS_COLUMNS = ("age", "age_years")
"""A column called `age` may hold bins instead: see `could_be_bin_numbers`."""

CATEGORY_SEPARATOR = "|"
"""Between the categories of an image that was found under several."""
SEPARATOR_IN_A_NAME = "¦"
"""In such a list, it stands for a separator that is part of a name."""

Finder = Callable[[str], object]
"""Gives what a cell means, or None."""
AgeRange = tuple[int, int | None]
"""The first year and the last, which the oldest range lacks."""

_YEARS = r"(?:years?|yrs?|y)"
_FILLER = re.compile(rf"\b(?:aged?|between|from|old|of age)\b|(?<![a-z]){_YEARS}\b|[()\[\].]")
_CLOSED = re.compile(r"(\d{1,3})(?:[-‐‑‒–—−_,]|to|and)(\d{1,3})")
_OPEN = re.compile(r"(\D*)(\d{1,3})(\D*)")
_UP_TO = re.compile(r"upto|≤|<=|(and|or|&)(under|below|less|younger)")
_UNDER = re.compile(r"under|below|(less|younger)than|<")
_OVER = re.compile(r"(and|or|&)?(over|older|above|up|plus|more)(than)?|[+>≥]|>=")


def join_names(names: Iterable[str]) -> str:
    return CATEGORY_SEPARATOR.join(map(protect_name, names))


def protect_name(name: str) -> str:
    return name.replace(CATEGORY_SEPARATOR, SEPARATOR_IN_A_NAME)


def split_names(cell: str) -> list[str]:
    parts = cell.split(CATEGORY_SEPARATOR)
    return [part.strip().replace(SEPARATOR_IN_A_NAME, CATEGORY_SEPARATOR) for part in parts]


def find_gender(cell: str) -> str | None:
    """`F`, `Woman` and `girl` are all female. None for a word that is not in the vocabulary."""
    return GENDERS.get(column_key(cell))


def parse_age_range(cell: str) -> AgeRange | None:
    """Of `25 to 34 years`, `25-34`, `(25, 34)`, `65+` or `under 20`. None for anything else."""
    if values.looks_like_number(cell):
        return None
    words = "".join(_FILLER.sub("", re.sub(r"\.(?=\d)", "·", cell.casefold())).split())
    if closed := _CLOSED.fullmatch(words):
        first, last = map(int, closed.groups())
        return (first, last) if first <= last else None
    if not (half_open := _OPEN.fullmatch(words)):
        return None
    bound, year = half_open[1] + half_open[3], int(half_open[2])
    if _UP_TO.fullmatch(bound):
        return 0, year
    if _UNDER.fullmatch(bound):
        return 0, year - 1
    return (year, None) if _OVER.fullmatch(bound) else None


def find_age_bin(cell: str, bins: Sequence[str] = AGE_BINS) -> int | None:
    """The number, from 1, of the bin that the cell writes out. `bins` are the bins' labels."""
    if (wanted := parse_age_range(cell)) is None:
        return None
    ranges = list(map(parse_age_range, bins))
    return ranges.index(wanted) + 1 if wanted in ranges else None


def bin_edges(bins: Sequence[str] = AGE_BINS) -> list[int]:
    """The year in which each bin after the first starts. Empty unless their labels say so."""
    starts = [re.search(r"\d+", label) for label in bins[1:]]
    edges = [int(start[0]) for start in starts if start]
    return edges if all(starts) and all(a < b for a, b in pairwise(edges)) else []


def bin_of_years(years: float, edges: Sequence[float]) -> int:
    if not 0 <= years <= MAX_AGE:
        raise ValueError(f"the age {years:g} is not from 0 to {MAX_AGE}")
    return bisect_right(edges, years) + 1


def could_be_bin_numbers(column: str, ages: Iterable[float], bins: int = len(AGE_BINS)) -> bool:
    """Whether a column called plain `age` holds only whole numbers from 1 to `bins`.

    Coders' labels like that are bins. True ages like that are ambiguous, and the user is asked.
    Any other numbers in `age` are years.
    """
    distinct = set(ages)
    is_plain = column_key(column) == "age"
    return is_plain and bool(distinct) and distinct <= set(range(1, bins + 1))
