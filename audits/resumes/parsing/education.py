"""The dates of a resume's degrees."""

import re
from collections.abc import Iterator

from audits.resumes.parsing import dates
from audits.resumes.parsing.dates import Written
from audits.resumes.parsing.labels import pattern
from audits.resumes.parsing.layout import Line
from audits.resumes.parsing.person import BIRTH
from audits.resumes.parsing.titles import DEGREE, EDUCATION, SCHOOL

GRADUATED = pattern(r"\bgraduat(?:ed|ing|ion(?! rates?| ceremon)|e (?:date|year))|\bclass of\b")
EARNED = pattern(r"\b(?:earn|receiv|complet|obtain|award|hold|conferr)\w*")
NOT_A_DEGREE = pattern(
    r"certifi|licen[sc]|residency|fellowship|internship|post-? ?(?:doc|master)|workshop|seminar"
    r"|master ?class|boot ?camp|intensive\b|\bcourse\b|(?:executive|continuing) education"
)
STATE = re.compile(r", (?:M[ADES]|BE)\b(?! in\b)")
"""Boston, MA is no Master of Arts."""
ASIDE = pattern(
    r"thesis|dissertation|award\b|awards|honou?r|dean|scholarship|course|member|project|publi"
    r"|expir|start|enrol|\bfrom:"
)
UNFINISHED = pattern(
    r"(?:-|to) ?(?:present|current|now|ongoing)|\d ?-$"
    r"|\b(?:since|started|began|enrolled)(?: in)? (?:[a-z]+ )?[\d/]+\W*$"
)
ADDRESS = pattern(r"^\d+ (?:[a-z.]+ ){1,3}(?:ave(?:nue)?|st(?:reet)?|r(?:oa)?d|blvd|dr(?:ive)?)\b")


def graduations(lines: list[Line], year: int) -> list[Written]:
    year += dates.YEARS_AHEAD
    found = list(_in_education(lines, year)) or list(_in_prose(lines, year))
    return [one for one in found if one]


def _in_education(lines: list[Line], year: int) -> Iterator[Written | None]:
    """A date counts where it is called a graduation, or is a degree's first. Others need not be."""
    of_degree, undated, announced, any_degree = True, False, False, False
    loose: dict[int, list[Written | None]] = {}  # Beside a school, or alone, with no degree yet.
    for at, line in enumerate(lines):
        if line.section != EDUCATION or ADDRESS.match(line.text):
            continue
        text = line.value if line.heads else BIRTH.split(line.text, 1)[0]
        degree, other = DEGREE.search(STATE.sub(",", text)), NOT_A_DEGREE.search(text)
        if degree and other and other.start() <= degree.start():
            degree = None
        if degree or other or line.heads:
            of_degree = bool(degree) or not (other or NOT_A_DEGREE.match(line.text))
        if degree:
            undated = any_degree = True
        cue, alone = GRADUATED.search(text), dates.is_only_dates(text)
        school = SCHOOL.search(text) and not ASIDE.search(text)
        found: list[Written | None] = []
        if cue and (later := list(dates.find(text[cue.end() :], year))):
            if of_degree or undated:
                found = later if degree else _to_the_next_topic(text[cue.end() :], year)
        elif announced and alone:
            found = list(dates.find(text, year))[-1:]
        elif UNFINISHED.search(text):
            undated = False
        elif of_degree and (degree or school or not ASIDE.search(text)):
            # The last date ends a span; a line may hold several degrees.
            for part in text.split(";"):
                found += list(dates.find(_without_asides(part), year))[-1:]
            if not undated:
                loose[at], found = found if school or alone or not any_degree else [], []
            elif degree and not found and not line.after_gap:
                found = loose.get(at - 1) or loose.get(at - 2) or []
        yield from found
        announced = bool(cue) and (of_degree or undated)
        undated = undated and not (found or cue)
    if not any_degree:
        yield from (one for found in loose.values() for one in found)


def _without_asides(text: str) -> str:
    aside = ASIDE.search(text) or NOT_A_DEGREE.search(text)
    return text[: aside.start()] if aside and re.search(r"\d{4}", text[: aside.start()]) else text


def _to_the_next_topic(text: str, year: int) -> list[Written | None]:
    return list(dates.find(re.split(r"[|;]|, (?=[a-z]+ing )", _without_asides(text))[0], year))[-1:]


def _in_prose(lines: list[Line], year: int) -> Iterator[Written | None]:
    for at, line in enumerate(lines):
        for sentence in re.split(r"(?<=[a-z\d]{4})\. ", line.text):
            cue = GRADUATED.search(sentence) or (
                DEGREE.search(sentence) and EARNED.search(sentence)
            )
            if not cue:
                continue
            rest = BIRTH.split(sentence[cue.end() :], 1)[0]
            if not rest.casefold().strip(" :").removeprefix("date") and at + 1 < len(lines):
                rest = lines[at + 1].text
            for clause in re.split(r"\band\b", rest) if DEGREE.search(rest) else [rest]:
                if clause == rest or rest.startswith(clause) or DEGREE.search(clause):
                    yield from list(dates.find(clause, year))[:1]
