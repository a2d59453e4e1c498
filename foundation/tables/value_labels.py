"""Put SPSS's and Stata's value labels in place of their codes."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from foundation.tables.cleaning import clean
from foundation.tables.values import to_text

if TYPE_CHECKING:
    import pandas as pd

Code = Any
"""A number, or text in a string variable."""

ATTRIBUTE = "facetally_value_labels"
"""In a frame's `attrs`, each column's `Meaning`. pandas has its own use for `value_labels`."""
MAX_BIPOLAR = 5
"""Of a scale such as -3 to 3 whose negative half nobody used. -9 and 9 are more likely codes."""
MAX_ENDS_TRIED = 20
NO_ANSWER = re.compile(
    r"(do ?n.?t know|dk|not sure|unsure|unknown|refus(ed|al)|missing|skipped|n/a|inapplicable"
    r"|no (answer|opinion|response)|not (answered|applicable)|prefer not|can.?n?o?t (tell|say))\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Meaning:
    scale: dict[str, float] = field(default_factory=dict)
    """In a column of words, those that have a place in its order, with their codes."""
    no_answers: list[str] = field(default_factory=list)
    """In a column of numbers, the words that plainly stand for a missing one."""


def apply(cells: "pd.Series", labels: Mapping[Code, str]) -> "tuple[pd.Series, Meaning]":
    """A column whose values all have labels becomes words.

    A column that is labelled only in part stays numbers. In it, a code that stands for no
    quantity, such as 99 for "Don't know", gets its word, so that it cannot be averaged.
    """
    words = _words(labels)
    observed = set(cells.dropna().unique().tolist()) - {""}
    unlabelled = observed - words.keys()
    are_numbers = all(isinstance(code, int | float) for code in [*unlabelled, *words])
    answers = [code for code, word in words.items() if not NO_ANSWER.match(word)]
    if not unlabelled:
        scale = {words[code]: code for code in _on_scale(answers)} if are_numbers else {}
        return _replace(cells, words, keep_others=False), Meaning(scale)
    if not are_numbers:
        return cells, Meaning()
    ends = min(unlabelled), max(unlabelled)
    low, high = _labelled_ends(answers, *ends) or _with_near_labels(answers, *ends)
    off_scale = {code for code in words if not low <= code <= high}
    non_answers = words.keys() - answers
    if not (apart := {code: words[code] for code in (off_scale | non_answers) & observed}):
        return cells, Meaning()
    no_answers = [words[code] for code in sorted(off_scale & non_answers & observed)]
    return _replace(cells, apart, keep_others=True), Meaning(no_answers=no_answers)


def text_bytes(cells: "pd.Series", labels: Mapping[Code, str]) -> int:
    """The size of the column's labels, if each cell had its own copy."""
    return sum(len(labels.get(code, "")) * times for code, times in cells.value_counts().items())


def _replace(cells: "pd.Series", words: Mapping[Code, str], *, keep_others: bool) -> "pd.Series":
    """The cells share each word. `Series.map` would copy it into every one."""
    import numpy as np
    import pandas as pd

    positions, codes = pd.factorize(cells)
    replaced = [words.get(code, code if keep_others else None) for code in codes.tolist()]
    return pd.Series(np.array([*replaced, None], object)[positions], cells.index, dtype=object)


def _words(labels: Mapping[Code, str]) -> dict[Code, str]:
    """In the codes' order. Codes with one label stay apart, as `Other (8)` and `Other (9)`."""
    words = {
        int(code) if isinstance(code, float) and code.is_integer() else code: word
        for code, label in sorted(labels.items())
        if (word := clean(label))
    }
    times = Counter(words.values())
    return {
        code: f"{word} ({to_text(code)})" if times[word] > 1 else word
        for code, word in words.items()
    }


def _on_scale(codes: list[float]) -> list[float]:
    """Without those that lie apart from the rest, as -9 or 99 does from 1 to 7."""
    upper = [code for code in codes if code >= 0]
    upper = upper[: _scale_length(upper)]
    if len(upper) < 2:
        return [code for code in codes if code < 0] + upper
    step, low = max(b - a for a, b in pairwise(upper)), upper[0]
    if set(codes).issuperset(-code for code in upper):
        low = -upper[-1]
    for code in reversed(codes):
        low = code if low - step <= code < low else low
    return [code for code in codes if low <= code <= upper[-1]]


def _scale_length(codes: list[float]) -> int:
    """Uneven steps may be amounts, such as 1, 12, 52 and 365 times a year, which all belong."""
    gaps = [b - a for a, b in pairwise(codes)]
    if not gaps:
        return len(codes)
    if _is_usual_code(codes[1]) and gaps[0] > 1:
        return 1
    is_even, widest = True, gaps[0]
    for length, gap in enumerate(gaps[1:], 2):
        rest = len(codes) - length
        is_far = is_even and gap > 2 * widest and gap > codes[length - 1] - codes[0]
        if is_far and rest < length:
            return length
        if gap > widest and all(code in (8, 9) or _is_usual_code(code) for code in codes[length:]):
            return length
        is_even, widest = is_even and gap == widest, max(widest, gap)
    return len(codes)


def _labelled_ends(codes: list[float], low: float, high: float) -> tuple[float, float] | None:
    """A scale's labels are placed evenly about its middle: 1, 4 and 7, or 0 and 100."""
    for top in reversed(codes[-MAX_ENDS_TRIED:]):
        is_bipolar = low < 0 or top <= MAX_BIPOLAR
        for bottom in (-top, 0, 1) if is_bipolar else (0, 1):
            within = {code for code in codes if bottom <= code <= top}
            is_even = within == {bottom + top - code for code in within}
            if is_even and bottom < low and high < top and not _is_usual_code(top):
                return bottom, top
    return None


def _with_near_labels(codes: list[float], low: float, high: float) -> tuple[float, float]:
    """Such as 0 for "None" below counts, or 10 for "10 or more" above them."""
    bottom = max((code for code in codes if code < low), default=low)
    top = min((code for code in codes if code > high), default=high)
    reach = max(1, (high - low) / 2)
    has_bottom = low - bottom <= reach and (bottom >= 0 or low < 0)
    has_top = top - high <= (1 if _is_usual_code(top) else reach)
    return bottom if has_bottom else low, top if has_top else high


def _is_usual_code(code: float) -> bool:
    """77, 88, 97 to 99, 997 to 999 and the like."""
    return bool(re.fullmatch(r"77+|88+|9+[6-9]", to_text(code)))
