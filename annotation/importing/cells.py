"""What a cell of an imported table means. Each parser raises ValueError with the cause."""

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from enum import Enum, auto
from functools import partial
from itertools import product

from annotation.scheme import AGE
from annotation.spellings import Spellings, whole
from crowd.studies.schema import ChoiceQuestion
from foundation.tables import values
from foundation.tables.statuses import Status

LONGEST_ID = 90
ZONES = {"PST": "-0800", "PDT": "-0700", "UTC": "+0000", "GMT": "+0000"}
"""MTurk wrote Seattle's time."""
DAYS = ("%Y/%m/%d", "%d.%m.%Y", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y")
SLASHED_DAY = re.compile(r"(\d\d?)/(\d\d?)/\d{4}\b")
"""03/05/2020 could be in March or in May."""
CLOCKS = (" %H:%M:%S", " %H:%M", " %I:%M:%S %p", " %I:%M %p", "")
NO_TIMES = "To do without times, name no column for them, as time="


class Verdict(Enum):
    UNDECIDED = auto()
    APPROVED = auto()
    REJECTED = auto()
    NO_ANSWER = auto()


VERDICTS = {
    **dict.fromkeys(["", "submitted", "awaiting review"], Verdict.UNDECIDED),
    **dict.fromkeys(["approved", "accepted", "unresolved", *Status], Verdict.APPROVED),
    **dict.fromkeys(["rejected", Status.EXCLUDED, Status.FAILED_CHECK], Verdict.REJECTED),
    **dict.fromkeys([Status.PENDING, Status.ABANDONED, Status.BARRED], Verdict.REJECTED),
    **dict.fromkeys([Status.RETURNED, "timed_out", "timed-out", "timed out"], Verdict.REJECTED),
    **dict.fromkeys([Status.SKIPPED, Status.REPORTED], Verdict.NO_ANSWER),
}


def verdict(cell: str) -> Verdict:
    if (found := VERDICTS.get("" if values.is_missing(cell) else cell.casefold())) is None:
        raise ValueError(f"'{cell}' is not Approved, Rejected, Submitted or a label's status")
    return found


def coder(cell: str) -> str:
    if not cell or cell.startswith("#") or cell.casefold() in ("nan", "null", "n/a", "<na>"):
        raise ValueError(f"'{cell}' is not a coder's id" if cell else "it is empty")
    if re.fullmatch(r"\d[.,]\d+e\+\d+", cell, re.IGNORECASE):
        raise ValueError(f"a spreadsheet has rounded the id to '{cell}'. Save the column as text")
    if len(cell) > LONGEST_ID:
        raise ValueError(f"an id has at most {LONGEST_ID} characters")
    return whole(cell)


def moment_reader(column: Iterable[str]) -> Callable[[str], datetime | None]:
    """A day past the 12th, anywhere in the column, shows whether days or months come first."""
    slashed = [found for cell in column if (found := SLASHED_DAY.match(cell))]
    orders = {1: "%d/%m/%Y", 2: "%m/%d/%Y"}
    shown = [form for at, form in orders.items() if any(int(day[at]) > 12 for day in slashed)]
    return partial(_moment, days=[*DAYS, *shown] if len(shown) == 1 else DAYS)


def _moment(cell: str, days: Iterable[str]) -> datetime | None:
    if values.is_missing(cell):
        return None
    with suppress(ValueError, OverflowError):
        found = datetime.fromisoformat(cell)
        return found.astimezone(UTC) if found.tzinfo else found.replace(tzinfo=UTC)
    with suppress(ValueError, OverflowError):
        spelt = " ".join(ZONES.get(word.upper(), word) for word in cell.split())
        return datetime.strptime(spelt, "%a %b %d %H:%M:%S %z %Y").astimezone(UTC)
    for day, clock in product(days, CLOCKS):
        with suppress(ValueError):
            return datetime.strptime(cell, day + clock).replace(tzinfo=UTC)
    if SLASHED_DAY.match(cell):
        raise ValueError(
            f"'{cell}' could have its day or its month first, and the column does not show which. "
            f"Write it as 2020-03-05 10:15:30. {NO_TIMES}"
        )
    raise ValueError(
        f"'{cell}' is not a time such as 2020-03-05 10:15:30 or Thu Mar 05 10:15:30 PST 2020. "
        + NO_TIMES
    )


def answer_reader(
    question: ChoiceQuestion, recoded: Mapping[str, str]
) -> Callable[[str], str | None]:
    return partial(_answer, question=question, spellings=Spellings(question, recoded))


def _answer(cell: str, question: ChoiceQuestion, spellings: Spellings) -> str | None:
    if len(found := spellings.meanings(cell)) == 1:
        return found[0]
    if not found and values.is_missing(cell):
        return None
    values.refuse_date(cell, or_its_days=question.key == AGE)
    cause = (
        f"could be {' or '.join(found)}" if found else f"is not one of {', '.join(question.values)}"
    )
    raise ValueError(f"'{cell}' {cause}. Mend it, or recode it, as {question.key}:{cell}=ANSWER")
