"""What the words in a cell mean. A parser raises ValueError with the cause."""

import math
import re
from collections.abc import Callable, Collection

from annotation.consensus import TIE
from annotation.scheme import NON_BINARY
from foundation.tables import values
from foundation.tables.reader import column_key

FEMALE, MALE, NON_MALE = "female", "male", "non-male"
GENDERS = {
    **values.GENDER_WORDS,
    **dict.fromkeys(["nonbinary", "nb"], NON_BINARY),
    "nonmale": NON_MALE,
    **{word: word for word in (TIE, "other", "unknown", "ambiguous", "unclear")},
    **dict.fromkeys(["notsure", "unsure"], "not sure"),
}
AGE_BINS = ["0 to 11", "12 to 17", "18 to 24", "25 to 34", "35 to 54", "55 to 74", "75 or over"]
AGE_EDGES = [12.0, 18.0, 25.0, 35.0, 55.0, 75.0]
OLDEST_POSSIBLE = 122
LARGEST_COUNT = 10**9

PLAIN_MARKS = str.maketrans("‐‑‒–—−‘’“”", "------''\"\"")
RANGE = re.compile(r"(\d{1,3}) ?(?:-|to) ?(\d{1,3})(?![\d.,-])")
LEADING_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?(e[-+]?\d+)?")
AND_UNDER = re.compile(r"up to|≤|<=|(and|or) (under|below|less|younger)")
UNDER = re.compile(r"under|below|less|younger|<")
OVER = re.compile(r"over|older|above|up|plus|more|[+>≥]")

Band = tuple[int, int | None]
"""Its first year and its last, which the oldest band lacks."""


def key(cell: str) -> str:
    """The same for spellings that differ in case, spacing, dashes, quotes or a full stop."""
    word = " ".join(cell.casefold().split())
    word = word if word.isascii() else word.translate(PLAIN_MARKS)
    if found := RANGE.match(word):
        word = f"{found[1]}-{found[2]}{word[found.end() :]}"
    # pandas writes 7 as 7.0 when its column has a gap.
    whole = word.removesuffix(".0")
    return whole if whole.lstrip("-").isdecimal() else word.removesuffix(".") or word


def natural(word: str) -> tuple[float, str]:
    """For sorting keys: 9-11 before 12-17, and numbers before words."""
    found = LEADING_NUMBER.match(word)
    return float(found[0].replace(",", ".")) if found else math.inf, word


def known_gender(cell: str) -> str | None:
    return GENDERS.get(column_key(cell))


def gender_key(cell: str) -> str:
    """`key`, but F, female and Woman are one as well."""
    return known_gender(cell) or key(cell)


def gender(cell: str) -> str:
    if found := known_gender(cell):
        return found
    if values.looks_like_number(cell):
        raise ValueError(
            f"'{cell}' is a code, and data sets differ on which number is female. "
            "Write female and male, or give --gender-codes 0=female,1=male"
        )
    raise ValueError(f"'{cell}' is not a gender that is known here, such as female, male or F")


def word_reader(known: Collection[str], beside: Collection[str] = ()) -> Callable[[str], str]:
    """Gives a cell the longest spelling that it has among the `known` answers, in lower case.

    F stands for female only if one of those, or of the cells `beside` them, spells a gender out.
    """
    spelt_out = (known_gender(cell) for cell in (*known, *beside) if len(cell) > 2)
    same = key if {FEMALE, MALE}.isdisjoint(spelt_out) else gender_key
    longest = {same(word): word for word in sorted(map(key, known), key=len)}
    return lambda cell: longest.get(same(cell)) or key(cell)


def band(cell: str) -> Band | None:
    """Of '25 to 34 years', '25-34', '65+' or 'under 20'. None for anything else."""
    words, years = cell.casefold(), [int(number) for number in re.findall(r"\d+", cell)]
    if values.looks_like_number(cell):
        return None
    if len(years) == 2:
        return (years[0], years[1]) if years[0] <= years[1] else None
    if len(years) != 1:
        return None
    if AND_UNDER.search(words):
        return 0, years[0]
    if UNDER.search(words):
        return 0, years[0] - 1
    return (years[0], None) if OVER.search(words) else None


_NUMBER_OF_BAND = {band(words): number for number, words in enumerate(AGE_BINS, 1)}


def age_bin(cell: str) -> int | None:
    """The number of one of the seven bins, if the cell writes it out."""
    return _NUMBER_OF_BAND.get(band(cell))


def age(cell: str, number: Callable[[str], float]) -> float:
    """A number, by the column's reader of those, or the number of a bin that is written out."""
    if values.looks_like_number(cell):
        return number(cell)
    values.refuse_date(cell)
    if found := age_bin(cell):
        return float(found)
    raise ValueError(f"'{cell}' is not a number, nor one of the bins {', '.join(AGE_BINS)}")


def young(cell: str) -> float:
    if (word := key(cell)) in ("young", "old", "-1"):
        return float(word == "young")
    return float(values.yes_or_no(cell))


def count(cell: str) -> int:
    """A count has no decimals, so 1,290 and 1.290 are both in groups of thousands."""
    if re.fullmatch(r"[1-9]\d{0,2}\.000", cell):
        raise ValueError(f"'{cell}' could be {cell[:-4]} or {cell[:-4]}000. Leave out the point")
    grouped = re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", cell)
    number = values.number(re.sub("[.,]", "", cell) if grouped else cell)
    if not 0 <= number <= LARGEST_COUNT or number % 1:
        raise ValueError(f"'{cell}' is not a count")
    return int(number)
