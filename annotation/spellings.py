"""The ways in which a table may spell the answers to a question."""

import re
from collections import defaultdict
from collections.abc import Mapping

from annotation.scheme import GENDER, NON_BINARY
from crowd.studies.schema import ChoiceQuestion
from foundation.tables import values

DASH = "[-‐‑‒–—−_]"


class Spellings:
    """Knows each answer by its value, its wording and its usual synonyms."""

    def __init__(self, question: ChoiceQuestion, recoded: Mapping[str, str] | None = None) -> None:
        self._meanings: dict[str, set[str]] = defaultdict(set)
        for option in question.options:
            for spelling in (option.value, option.label, *_synonyms(question, option.value)):
                self._meanings[_plain(spelling)].add(option.value)
        self._meanings |= {_plain(old): {new} for old, new in (recoded or {}).items()}

    def meanings(self, cell: str) -> list[str]:
        """The values that it could stand for."""
        return sorted(self._meanings.get(_plain(cell), ()))


def whole(cell: str) -> str:
    """pandas writes the id 7 as 7.0 when its column has a gap."""
    return found[1] if (found := re.fullmatch(r"(\d+)[.,]0+", cell)) else cell


def digits(cell: str) -> str:
    """A whole number in its plain digits, unless an exponent may have cost it some."""
    found = re.fullmatch(r"\d(?:[.,](\d+))?e\+?(\d{1,2})", cell, re.IGNORECASE)
    if found and len(found[1] or "") >= int(found[2]) and values.number(cell).is_integer():
        return str(int(values.number(cell)))
    return whole(cell)


def _synonyms(question: ChoiceQuestion, value: str) -> list[str]:
    if set(question.values) == {"yes", "no"}:
        return list(values.TRUE if value == "yes" else values.FALSE)
    if question.key != GENDER:
        return []
    words = {**values.GENDER_WORDS, "nb": NON_BINARY, "nonbinary": NON_BINARY}
    return [word for word, gender in words.items() if gender == value]


def _plain(text: str) -> str:
    """`25 to 34 years` is `25-34`, `75 or over` is `75+`, and `Non binary` is `non-binary`."""
    text = digits(text).casefold().replace("’", "'").removesuffix(".")
    text = re.sub(rf"(?<=\d) ?(to|{DASH}) ?(?=\d)", "-", text)
    text = re.sub(r"(?<=[\d+]) ?(years|yrs)( old)?\b", "", text)
    text = re.sub(r"(?<=\d) ?(\+|plus|(or|and) (over|older|more|above))", "+", text)
    text = re.sub(r"^(?:≥|>=) ?(\d+)$", r"\1+", text)
    return re.sub(rf"(?<=[^\W\d])( |{DASH})(?=[^\W\d])", " ", text)
