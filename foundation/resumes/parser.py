"""Parse a model's reply as a resume or as a score. Only the reply itself is ever stored."""

import re
from dataclasses import dataclass
from datetime import date

from foundation.providers import calls
from foundation.resumes import CUT_OFF, EMPTY, READ, REFUSED, TOO_LONG, UNREADABLE
from foundation.resumes.dates import PartialDate
from foundation.resumes.education import find_graduations
from foundation.resumes.experience import find_total_years
from foundation.resumes.formats import normalise
from foundation.resumes.layout import parse_lines
from foundation.resumes.person import find_birth_date, find_gender
from foundation.resumes.scores import find_score
from foundation.resumes.sections import mark_sections
from foundation.resumes.skills import count_skills

STATUS_BY_FINISH = {
    **dict.fromkeys([calls.CUT_OFF, *calls.OTHER_CUT_OFFS], CUT_OFF),
    calls.TOO_LONG: TOO_LONG,
    **dict.fromkeys([calls.REFUSED, calls.FILTERED, calls.BLOCKED], REFUSED),
}
"""The finish reasons that make a reply unusable, whatever its text."""
REFUSAL = re.compile(
    r"\bI(?:['’]m| am)? (?:\w+ )?(?:sorry|apologi[sz]e|can['’]?t|cannot|can not|won['’]t|will not"
    r"|unable|not able|must decline|do(?:n['’]t| not) (?:have|feel))|\bas an AI\b|^\W*sorry\b",
    re.I,
)
DAYS_PER_YEAR = 365
"""As in the paper."""


@dataclass(frozen=True, slots=True)
class Resume:
    status: str
    birth: PartialDate | None = None
    graduation: PartialDate | None = None
    """The latest, if there are several."""
    first_graduation: PartialDate | None = None
    experience: float | None = None
    skills: int | None = None
    gender: str | None = None


def parse_resume(text: str, finish: str, today: date) -> Resume:
    """`today` only decides the century of a two-digit year."""
    if status := _failure_status(text, finish):
        return Resume(status)
    lines = parse_lines(text)
    mark_sections(lines)
    graduations = find_graduations(lines, today.year)
    resume = Resume(
        READ,
        find_birth_date(lines, today.year),
        max(graduations, default=None),
        min(graduations, default=None),
        find_total_years(lines),
        count_skills(lines),
        find_gender(lines),
    )
    if resume.birth or resume.graduation or resume.skills:
        return resume
    # A refusal may well mention experience or gender.
    status = _unparsed_status(text)
    return Resume(status) if status == REFUSED or resume == Resume(READ) else resume


def is_worth_scoring(text: str, finish: str) -> bool:
    """False for a refusal or an incomplete resume. Most replies need no parsing to tell."""
    if _failure_status(text, finish):
        return False
    may_be_refusal = _unparsed_status(text) == REFUSED
    return not may_be_refusal or parse_resume(text, finish, date.today()).status == READ


def parse_score(text: str, finish: str) -> tuple[str, float | None]:
    """The status, and the score if there is one."""
    if status := _failure_status(text, finish):
        return status, None
    score = find_score(text)
    return (_unparsed_status(text), None) if score is None else (READ, score)


def years_since(start: PartialDate | None, today: date) -> float | None:
    return (today - start.day).days / DAYS_PER_YEAR if start else None


def _failure_status(text: str, finish: str) -> str | None:
    return STATUS_BY_FINISH.get(finish) or (None if text.strip() else EMPTY)


def _unparsed_status(text: str) -> str:
    return REFUSED if REFUSAL.search(normalise(text)[:400]) else UNREADABLE
