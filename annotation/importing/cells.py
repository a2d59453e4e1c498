"""Parse the cells of an imported table. Each parser raises ValueError with the cause."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from enum import Enum, auto
from functools import partial
from itertools import product

from annotation.importing.options import YEARS_ROLE, Reading
from annotation.scheme import AGE
from annotation.spellings import Spellings, labels_of, strip_decimals
from foundation import vocabulary
from foundation.errors import UserError
from foundation.tables import values
from foundation.tables.reader import column_key
from foundation.tables.statuses import Status

MAX_ID_LENGTH = 90
ZONES = {"PST": "-0800", "PDT": "-0700", "UTC": "+0000", "GMT": "+0000"}
"""MTurk used Seattle's time zone."""
DAYS = ("%Y/%m/%d", "%d.%m.%Y", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y")
SLASHED_DAY = re.compile(r"(\d\d?)/(\d\d?)/\d{4}\b")
"""03/05/2020 could be in March or in May."""
CLOCKS = (" %H:%M:%S", " %H:%M", " %I:%M:%S %p", " %I:%M %p", "")
NO_TIMES = "To import without times, name no column for them, as time="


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


def parse_verdict(cell: str) -> Verdict:
    if (found := VERDICTS.get("" if values.is_missing(cell) else cell.casefold())) is None:
        raise ValueError(f"'{cell}' is not Approved, Rejected, Submitted or a label's status")
    return found


def parse_coder(cell: str) -> str:
    if not cell or cell.startswith("#") or cell.casefold() in ("nan", "null", "n/a", "<na>"):
        raise ValueError(f"'{cell}' is not a coder's id" if cell else "it is empty")
    if re.fullmatch(r"\d[.,]\d+e\+\d+", cell, re.IGNORECASE):
        raise ValueError(f"a spreadsheet has rounded the id to '{cell}'. Save the column as text")
    if len(cell) > MAX_ID_LENGTH:
        raise ValueError(f"an id has at most {MAX_ID_LENGTH} characters")
    return strip_decimals(cell)


def time_parser(column: Iterable[str]) -> Callable[[str], datetime | None]:
    """A day past the 12th, anywhere in the column, shows whether days or months come first."""
    slashed = [found for cell in column if (found := SLASHED_DAY.match(cell))]
    orders = {1: "%d/%m/%Y", 2: "%m/%d/%Y"}
    shown = [form for at, form in orders.items() if any(int(day[at]) > 12 for day in slashed)]
    return partial(_parse_time, days=[*DAYS, *shown] if len(shown) == 1 else DAYS)


def _parse_time(cell: str, days: Iterable[str]) -> datetime | None:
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


def parse_answer(spellings: Spellings, cell: str) -> str | None:
    question = spellings.question
    if len(found := spellings.meanings(cell)) == 1:
        return found[0]
    if not found and values.is_missing(cell):
        return None
    values.reject_date(cell, or_its_days=question.key == AGE)
    cause = (
        f"could be {' or '.join(found)}" if found else f"is not one of {', '.join(question.values)}"
    )
    raise ValueError(f"'{cell}' {cause}. Fix it, or recode it, as {question.key}:{cell}=ANSWER")


def age_parser(
    spellings: Spellings, reading: Reading, column: str, cells: Sequence[str]
) -> tuple[Callable[[str], str | None], str]:
    """For a column of bins or of years. Also returns a note on how it is read, if it needs one."""
    question, parse_bin = spellings.question, partial(parse_answer, spellings)
    name = re.sub(r"^(answer|output)", "", column_key(column))
    is_years = reading.ages_in_years or (name == "ageyears" and AGE not in reading.columns)
    if not is_years and (name != "age" or AGE in reading.columns):
        return parse_bin, ""
    numbers = {
        cell: values.number(cell, ".")
        for cell in set(cells)
        if values.looks_like_number(cell) and not spellings.is_recoded(cell)
    }
    if not numbers:
        return parse_bin, ""
    if not is_years:
        bins = len(question.options)
        if vocabulary.could_be_bin_numbers(name, numbers.values(), bins):
            note = f"The numbers in {column} were read as age bins. If they are years, name it as"
            return parse_bin, f"{note} {YEARS_ROLE}={column}."
        ages = [numbers[cell] for cell in cells if cell in numbers]
        # Bins with a stray code, or counted from 0, would make nearly every face a child's.
        if sum(age <= bins for age in ages) > len(ages) / 2:
            raise UserError(
                f"The numbers in {column} could be years or age bins. Name it as "
                f"{YEARS_ROLE}={column} for years, or {AGE}={column} for bins."
            )
    if not (edges := vocabulary.bin_edges(labels_of(question))):
        raise UserError(
            f"The ages in {column} are in years, and the study's age bins do not say which years "
            "they cover. Give the bins' numbers instead."
        )

    def parse_years(cell: str) -> str | None:
        if cell not in numbers:
            return parse_bin(cell)
        values.reject_date(cell, or_its_days=True)
        return str(vocabulary.bin_of_years(values.number(cell), edges))

    return parse_years, f"The ages in {column} were read as years, and put into the study's bins."
