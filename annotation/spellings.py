"""The ways in which a table may spell the answers to a question."""

import re
from collections import defaultdict
from collections.abc import Mapping

from annotation.scheme import AGE, GENDER
from crowd.studies.schema import ChoiceQuestion
from foundation import vocabulary
from foundation.tables import values

DASH = "[-‐‑‒–—−_]"


class Spellings:
    """Recognises each answer by its value, its label and the vocabulary's words for it."""

    def __init__(self, question: ChoiceQuestion, recoded: Mapping[str, str] | None = None) -> None:
        self.question = question
        self._recoded = {_normalise(old): new for old, new in (recoded or {}).items()}
        self._values: dict[str, set[str]] = defaultdict(set)
        is_yes_or_no = set(question.values) == {"yes", "no"}
        for option in question.options:
            synonyms = values.TRUE if option.value == "yes" else values.FALSE
            for spelling in (option.value, option.label, *(synonyms if is_yes_or_no else ())):
                self._values[_normalise(spelling)].add(option.value)

    def is_recoded(self, cell: str) -> bool:
        return _normalise(cell) in self._recoded

    def meanings(self, cell: str) -> list[str]:
        """The values that the cell could stand for."""
        if self.is_recoded(cell):
            return [self._recoded[_normalise(cell)]]
        question, found = self.question, set(self._values.get(_normalise(cell), ()))
        if question.key == GENDER:
            found |= {value for value in question.values if value == vocabulary.find_gender(cell)}
        elif question.key == AGE and (number := vocabulary.find_age_bin(cell, labels_of(question))):
            found.add(str(number))
        return sorted(found)


def labels_of(question: ChoiceQuestion) -> list[str]:
    return [option.label for option in question.options]


def strip_decimals(cell: str) -> str:
    """pandas writes the id 7 as 7.0 when its column has a gap."""
    return found[1] if (found := re.fullmatch(r"(\d+)[.,]0+", cell)) else cell


def plain_digits(cell: str) -> str:
    """A whole number in its plain digits, unless its exponent may have rounded some away."""
    found = re.fullmatch(r"\d(?:[.,](\d+))?e\+?(\d{1,2})", cell, re.IGNORECASE)
    if found and len(found[1] or "") >= int(found[2]) and values.number(cell).is_integer():
        return str(int(values.number(cell)))
    return strip_decimals(cell)


def _normalise(text: str) -> str:
    """`2 to 4` is `2-4`, `5 or more` is `5+`, and `Non binary` is `non-binary`."""
    text = plain_digits(text).casefold().replace("’", "'").removesuffix(".")
    text = re.sub(rf"(?<=\d) ?(to|{DASH}) ?(?=\d)", "-", text)
    text = re.sub(r"(?<=\d) ?(\+|plus|(or|and) (over|more|above))", "+", text)
    text = re.sub(r"^(?:≥|>=) ?(\d+)$", r"\1+", text)
    return re.sub(rf"(?<=[^\W\d])( |{DASH})(?=[^\W\d])", " ", text)
