"""What a cell means. `parse_` functions take text, and `check_` functions take a typed number.

Both raise ValueError with the cause.
"""

import math
import re
from collections.abc import Callable, Collection

from foundation.options.messages import mention
from foundation.tables import values
from foundation.vocabulary import AGE_BINS, FEMALE, MALE, find_age_bin, find_gender

MAX_COUNT = 10**9

PLAIN_MARKS = str.maketrans("‐‑‒–—−‘’“”", "------''\"\"")
RANGE = re.compile(r"(\d{1,3}) ?(?:-|to) ?(\d{1,3})(?![\d.,-])")
LEADING_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?(e[-+]?\d+)?")


def spelling_key(text: str) -> str:
    """The same for spellings that differ in case, spacing, dashes, quotes or a full stop."""
    word = " ".join(text.casefold().split())
    word = word if word.isascii() else word.translate(PLAIN_MARKS)
    if found := RANGE.match(word):
        word = f"{found[1]}-{found[2]}{word[found.end() :]}"
    # pandas writes 7 as 7.0 when its column has a gap.
    whole = word.removesuffix(".0")
    return whole if whole.lstrip("-").isdecimal() else word.removesuffix(".") or word


def gender_key(text: str) -> str:
    """`spelling_key`, but also the same for F, female and Woman."""
    return find_gender(text) or spelling_key(text)


def natural_order(key: str) -> tuple[float, str]:
    """Sorts 9-11 before 12-17, and numbers before words."""
    found = LEADING_NUMBER.match(key)
    return float(found[0].replace(",", ".")) if found else math.inf, key


def pad_numbers(name: str) -> str:
    """Sorts rater2 before rater10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)


def word_parser(known: Collection[str], others: Collection[str] = ()) -> Callable[[str], str]:
    """Gives a cell its longest spelling among the `known` answers, in lower case.

    F means female only if one of those answers, or of the `others`, spells a gender out.
    """
    spelt_out = (find_gender(text) for text in (*known, *others) if len(text) > 2)
    key = spelling_key if {FEMALE, MALE}.isdisjoint(spelt_out) else gender_key
    longest = {key(word): word for word in sorted(map(spelling_key, known), key=len)}
    return lambda text: longest.get(key(text)) or spelling_key(text)


def parse_gender(text: str) -> str:
    if gender := find_gender(text):
        return gender
    if values.looks_like_number(text):
        raise ValueError(
            f"'{text}' is a code, and data sets differ on which number is female. "
            f"Write female and male, or use {mention('gender_codes', '0=female,1=male')}"
        )
    raise ValueError(f"'{text}' is not a known gender, such as female, male or F")


def parse_age(text: str, parse_number: Callable[[str], float]) -> float:
    """A number, or the number of a bin that is written out."""
    if values.looks_like_number(text):
        return parse_number(text)
    values.reject_date(text)
    if number := find_age_bin(text):
        return float(number)
    raise ValueError(f"'{text}' is not a number, nor one of the bins {', '.join(AGE_BINS)}")


def parse_count(text: str) -> int:
    """A count has no decimals, so in both 1,290 and 1.290 the mark separates thousands."""
    if re.fullmatch(r"[1-9]\d{0,2}\.000", text):
        raise ValueError(f"'{text}' could be {text[:-4]} or {text[:-4]}000. Leave out the point")
    grouped = re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", text)
    return check_count(values.number(re.sub("[.,]", "", text) if grouped else text))


def check_count(number: float) -> int:
    if not 0 <= number <= MAX_COUNT or number % 1:
        raise ValueError(f"'{values.to_text(number)}' is not a count")
    return int(number)


def check_number(number: float) -> float:
    if abs(number) >= values.LARGEST:
        raise ValueError(f"'{number}' is not a number")
    return float(number)


def check_boolean(number: float) -> bool:
    if number not in (0, 1):
        raise ValueError(f"'{values.to_text(number)}' is neither yes nor no")
    return bool(number)
