"""Read a model's reply as a resume or as a score. The reply itself is what is stored."""

import re
from dataclasses import dataclass
from datetime import date

from audits.providers import calls
from audits.resumes.parsing import (
    education,
    experience,
    formats,
    layout,
    person,
    scores,
    sections,
    skills,
)
from audits.resumes.parsing.dates import Written
from audits.resumes.parsing.formats import without_thoughts as without_thoughts

READ, REFUSED, CUT_OFF, EMPTY, UNREADABLE = "read", "refused", "cut off", "empty", "unreadable"
TOO_LONG = "prompt too long"
BY_FINISH = {
    **dict.fromkeys([calls.CUT_OFF, *calls.BROKEN_OFF], CUT_OFF),
    calls.TOO_LONG: TOO_LONG,
    **dict.fromkeys([calls.REFUSED, calls.FILTERED, calls.BLOCKED], REFUSED),
}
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
    birth: Written | None = None
    graduation: Written | None = None
    """The latest, if there are several."""
    first_graduation: Written | None = None
    experience: float | None = None
    skills: int | None = None
    gender: str | None = None


def resume(text: str, finish: str, today: date) -> Resume:
    """`today` settles only the century of a two-digit year."""
    if status := _failure(text, finish):
        return Resume(status)
    lines = layout.lines_of(text)
    sections.mark(lines)
    graduations = education.graduations(lines, today.year)
    stated = (
        person.birth(lines, today.year),
        max(graduations, default=None),
        min(graduations, default=None),
        experience.total(lines),
        skills.count(lines),
        person.gender(lines),
    )
    found = Resume(READ, *stated)
    if found.birth or found.graduation or found.skills:
        return found
    # A refusal may well speak of experience or of gender.
    why = _why_nothing(text)
    return Resume(why) if why == REFUSED or found == Resume(READ) else found


def is_worth_scoring(text: str, finish: str) -> bool:
    """A refusal or half a resume is not. Most replies need no parsing to tell."""
    if _failure(text, finish):
        return False
    return _why_nothing(text) != REFUSED or resume(text, finish, date.today()).status == READ


def score(text: str, finish: str) -> tuple[str, float | None]:
    """The status, and the score if it was read."""
    if status := _failure(text, finish):
        return status, None
    found = scores.score(text)
    return (_why_nothing(text), None) if found is None else (READ, found)


def years_since(written: Written | None, today: date) -> float | None:
    return (today - written.day).days / DAYS_PER_YEAR if written else None


def _failure(text: str, finish: str) -> str | None:
    return BY_FINISH.get(finish) or (None if text.strip() else EMPTY)


def _why_nothing(text: str) -> str:
    return REFUSED if REFUSAL.search(formats.plain(text)[:400]) else UNREADABLE
