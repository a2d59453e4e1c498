"""Put SPSS's and Stata's value labels in place of their codes."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any

from foundation.tables.cleaning import clean
from foundation.tables.values import to_text

if TYPE_CHECKING:
    import pandas as pd

Code = Any
"""A number, or text in a string variable."""

MAX_BIPOLAR = 5
"""Of a scale such as -3 to 3 whose negative half nobody used. -9 and 9 are more likely codes."""
MAX_ENDS_TRIED = 20
NO_ANSWER = re.compile(
    r"(do ?n.?t know|dk|not sure|unsure|unknown|refus(ed|al)|missing|skipped|n/a|inapplicable"
    r"|no (answer|opinion|response)|not (answered|applicable)|prefer not|can.?n?o?t (tell|say))\b",
    re.IGNORECASE,
)


def apply(cells: "pd.Series", labels: Mapping[Code, str]) -> "tuple[pd.Series, dict[str, Code]]":
    """The column and, if it is now all words, their codes in order.

    A column that is labelled only in part stays numbers. In it, a code that stands for no
    quantity, such as 99 for "Don't know", gets its word, so that it cannot be averaged.
    """
    words = _words(labels)
    observed = set(cells.dropna().unique().tolist()) - {""}
    unlabelled = observed - words.keys()
    if not unlabelled:
        return _replace(cells, words, keep_others=False), {
            word: code for code, word in words.items()
        }
    if any(not isinstance(code, int | float) for code in [*unlabelled, *words]):
        return cells, {}
    apart = {code: words[code] for code in _off_scale(words, unlabelled)}
    if apart.keys().isdisjoint(observed):
        return cells, {}
    return _replace(cells, apart, keep_others=True), {}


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


def _off_scale(words: Mapping[float, str], unlabelled: Collection[float]) -> list[float]:
    missing = [code for code, word in words.items() if NO_ANSWER.match(word)]
    others = [code for code in words if code not in missing]
    low, high = min(unlabelled), max(unlabelled)
    low, high = _labelled_ends(others, low, high) or _with_near_labels(others, low, high)
    return missing + [code for code in others if not low <= code <= high]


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
