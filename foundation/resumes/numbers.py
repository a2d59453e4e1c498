"""Numbers in figures or in words."""

import re

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {word: n for n, word in enumerate(_SMALL.split())}
_VALUES |= {word: 20 + 10 * n for n, word in enumerate(_TENS.split())}
_UNITS = "|".join(_SMALL.split()[1:10])
NUMBER = (
    # Neither part of 7,5 or of 7¼ is a number.
    r"(?a:(?<!\d[,⁄])\d{1,3}(?:\.\d+)?(?![\d⁄]|[,.]\d)"
    rf"|(?:(?:{_TENS.replace(' ', '|')})(?:[- ](?:{_UNITS}))?"
    rf"|{_SMALL.replace(' ', '|')})\b)"
)
"""A pattern, for use without regard to case. It is ASCII, or ſix would match as six."""
BOUND = re.compile(
    r"(?:\b(?:(?:less|fewer|no more|lower) than|up to|under|below|at most"
    rf"|between {NUMBER}(?: [a-z]+)? and) |< ?|\d/)$",
    re.I,
)
"""Words that make the next number a limit rather than a value."""


def parse_number(number: str) -> float:
    if number[0].isdigit():
        return float(number)
    return float(sum(_VALUES[word] for word in re.split(r"[- ]", number.casefold())))
