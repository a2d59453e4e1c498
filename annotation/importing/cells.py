"""What a cell of an imported table means. Each parser raises ValueError with the cause."""

import re
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from enum import Enum, auto
from itertools import product

from annotation.rules import Status
from annotation.scheme import GENDER, NON_BINARY
from crowd.schema import ChoiceQuestion
from foundation.tables import values

LONGEST_ID = 90
GENDER_WORDS = {"female": "f woman", "male": "m man", NON_BINARY: "nb nonbinary"}
ZONES = {"PST": "-0800", "PDT": "-0700", "UTC": "+0000", "GMT": "+0000"}
"""MTurk wrote Seattle's time."""
DAYS = ("%Y/%m/%d", "%d.%m.%Y", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y")
"""Not 03/05/2020, which could be in March or in May."""
CLOCKS = (" %H:%M:%S", " %H:%M", "")


class Verdict(Enum):
    UNDECIDED = auto()
    APPROVED = auto()
    REJECTED = auto()
    NO_ANSWER = auto()


VERDICTS = {
    **dict.fromkeys(["", "submitted", "awaiting review"], Verdict.UNDECIDED),
    **dict.fromkeys(["approved", "accepted", *Status], Verdict.APPROVED),
    **dict.fromkeys(["rejected", Status.EXCLUDED, Status.FAILED_CHECK], Verdict.REJECTED),
    **dict.fromkeys([Status.PENDING, Status.ABANDONED, Status.BARRED], Verdict.REJECTED),
    **dict.fromkeys([Status.RETURNED, "timed_out", "timed-out", "timed out"], Verdict.REJECTED),
    **dict.fromkeys([Status.SKIPPED, Status.REPORTED], Verdict.NO_ANSWER),
}


def verdict(cell: str) -> Verdict:
    if (found := VERDICTS.get("" if values.is_missing(cell) else cell.casefold())) is None:
        raise ValueError(f"'{cell}' is not Approved, Rejected, Submitted or a label's status")
    return found


def whole(cell: str) -> str:
    """pandas writes the id 7 as 7.0 when its column has a gap."""
    return found[1] if (found := re.fullmatch(r"(\d+)[.,]0+", cell)) else cell


def number(cell: str) -> str:
    """A whole number in its plain digits, unless an exponent may have cost it some."""
    found = re.fullmatch(r"\d(?:[.,](\d+))?e\+?(\d{1,2})", cell, re.IGNORECASE)
    if found and len(found[1] or "") >= int(found[2]) and values.number(cell).is_integer():
        return str(int(values.number(cell)))
    return whole(cell)


def coder(cell: str) -> str:
    if not cell or cell.startswith("#") or cell.casefold() in ("nan", "null", "n/a", "<na>"):
        raise ValueError(f"'{cell}' is not a coder's id" if cell else "it is empty")
    if re.fullmatch(r"\d[.,]\d+e\+\d+", cell, re.IGNORECASE):
        raise ValueError(f"a spreadsheet has rounded the id to '{cell}'. Save the column as text")
    if len(cell) > LONGEST_ID:
        raise ValueError(f"an id has at most {LONGEST_ID} characters")
    return whole(cell)


def moment(cell: str) -> datetime | None:
    if values.is_missing(cell):
        return None
    with suppress(ValueError, OverflowError):
        found = datetime.fromisoformat(cell)
        return found.astimezone(UTC) if found.tzinfo else found.replace(tzinfo=UTC)
    with suppress(ValueError, OverflowError):
        spelt = " ".join(ZONES.get(word.upper(), word) for word in cell.split())
        return datetime.strptime(spelt, "%a %b %d %H:%M:%S %z %Y").astimezone(UTC)
    for day, clock in product(DAYS, CLOCKS):
        with suppress(ValueError):
            return datetime.strptime(cell, day + clock).replace(tzinfo=UTC)
    raise ValueError(
        f"'{cell}' is not a time such as 2020-03-05 10:15:30 or Thu Mar 05 10:15:30 PST 2020. "
        "To do without times, name no column for them, as time="
    )


class Answers:
    """Reads one question's answers by their values, by their wording or by common spellings."""

    def __init__(self, question: ChoiceQuestion, recoded: Mapping[str, str]) -> None:
        self.question = question
        self.meanings: dict[str, set[str]] = defaultdict(set)
        for option in question.options:
            for spelling in (option.value, option.label, *self._synonyms(option.value)):
                self.meanings[_plain(spelling)].add(option.value)
        self.meanings |= {_plain(old): {new} for old, new in recoded.items()}

    def read(self, cell: str) -> str | None:
        found = sorted(self.meanings.get(_plain(cell), ()))
        if len(found) == 1:
            return found[0]
        if not found and values.is_missing(cell):
            return None
        values.refuse_date(cell)
        cause = (
            f"could be {' or '.join(found)}"
            if found
            else f"is not one of {', '.join(self.question.values)}"
        )
        mend = f"{self.question.key}:{cell}=ANSWER"
        raise ValueError(f"'{cell}' {cause}. Mend it, or recode it, as {mend}")

    def _synonyms(self, value: str) -> list[str]:
        if set(self.question.values) == {"yes", "no"}:
            return list(values.TRUE if value == "yes" else values.FALSE)
        return GENDER_WORDS.get(value, "").split() if self.question.key == GENDER else []


def _plain(text: str) -> str:
    """`25 to 34` is `25-34`, `75 or over` is `75+`, and `Non binary` is `non-binary`."""
    text = number(text).casefold()
    text = re.sub(r"(?<=\d) ?(to|[-–—_]) ?(?=\d)", "-", text)
    text = re.sub(r"(?<=\d) ?(\+|plus|(or|and) (over|older|more))", "+", text)
    return re.sub(r"(?<=[^\W\d])[ _-](?=[^\W\d])", " ", text)
