"""The dates of a resume's degrees."""

import re
from collections.abc import Iterator

from foundation.resumes import dates
from foundation.resumes.dates import PartialDate
from foundation.resumes.layout import Line, compile_pattern
from foundation.resumes.person import BIRTH
from foundation.resumes.titles import DEGREE, EDUCATION, SCHOOL

GRADUATED = compile_pattern(
    r"\bgraduat(?:ed|ing|ion(?! rates?| ceremon)|e (?:date|year))|\bclass of\b"
)
EARNED = compile_pattern(r"\b(?:earn|receiv|complet|obtain|award|hold|conferr)\w*")
NOT_A_DEGREE = compile_pattern(
    r"certifi|licen[sc]|residency|fellowship|internship|post-? ?(?:doc|master)|workshop|seminar"
    r"|master ?class|boot ?camp|intensive\b|\bcourse\b|(?:executive|continuing) education"
)
STATE = re.compile(r", (?:M[ADES]|BE)\b(?! in\b)")
"""The MA of Boston, MA is not a degree."""
ASIDE = compile_pattern(
    r"thesis|dissertation|award\b|awards|honou?r|dean|scholarship|course|member|project|publi"
    r"|expir|start|enrol|\bfrom:"
)
UNFINISHED = compile_pattern(
    r"(?:-|to) ?(?:present|current|now|ongoing)|\d ?-$"
    r"|\b(?:since|started|began|enrolled)(?: in)? (?:[a-z]+ )?[\d/]+\W*$"
)
ADDRESS = compile_pattern(
    r"^\d+ (?:[a-z.]+ ){1,3}(?:ave(?:nue)?|st(?:reet)?|r(?:oa)?d|blvd|dr(?:ive)?)\b"
)


def find_graduations(lines: list[Line], year: int) -> list[PartialDate]:
    year += dates.YEARS_AHEAD
    found = list(_find_in_section(lines, year)) or list(_find_in_prose(lines, year))
    return [graduation for graduation in found if graduation]


def _find_in_section(lines: list[Line], year: int) -> Iterator[PartialDate | None]:
    """A date counts if it is labelled as a graduation, or is the first that a degree has."""
    of_degree, undated, announced, any_degree = True, False, False, False
    # Dates beside a school, or alone, with no degree yet.
    loose: dict[int, list[PartialDate | None]] = {}
    for index, line in enumerate(lines):
        if line.section != EDUCATION or ADDRESS.match(line.text):
            continue
        text = line.value if line.is_heading else BIRTH.split(line.text, 1)[0]
        degree, other = DEGREE.search(STATE.sub(",", text)), NOT_A_DEGREE.search(text)
        if degree and other and other.start() <= degree.start():
            degree = None
        if degree or other or line.is_heading:
            of_degree = bool(degree) or not (other or NOT_A_DEGREE.match(line.text))
        if degree:
            undated = any_degree = True
        cue, alone = GRADUATED.search(text), dates.is_only_dates(text)
        school = SCHOOL.search(text) and not ASIDE.search(text)
        found: list[PartialDate | None] = []
        if cue and (later := list(dates.find_dates(text[cue.end() :], year))):
            if of_degree or undated:
                found = later if degree else _last_date_of_clause(text[cue.end() :], year)
        elif announced and alone:
            found = list(dates.find_dates(text, year))[-1:]
        elif UNFINISHED.search(text):
            undated = False
        elif of_degree and (degree or school or not ASIDE.search(text)):
            # The last date ends a span; a line may hold several degrees.
            for part in text.split(";"):
                found += list(dates.find_dates(_strip_asides(part), year))[-1:]
            if not undated:
                loose[index], found = found if school or alone or not any_degree else [], []
            elif degree and not found and not line.after_gap:
                found = loose.get(index - 1) or loose.get(index - 2) or []
        yield from found
        announced = bool(cue) and (of_degree or undated)
        undated = undated and not (found or cue)
    if not any_degree:
        yield from (graduation for found in loose.values() for graduation in found)


def _strip_asides(text: str) -> str:
    aside = ASIDE.search(text) or NOT_A_DEGREE.search(text)
    return text[: aside.start()] if aside and re.search(r"\d{4}", text[: aside.start()]) else text


def _last_date_of_clause(text: str, year: int) -> list[PartialDate | None]:
    clause = re.split(r"[|;]|, (?=[a-z]+ing )", _strip_asides(text))[0]
    return list(dates.find_dates(clause, year))[-1:]


def _find_in_prose(lines: list[Line], year: int) -> Iterator[PartialDate | None]:
    for index, line in enumerate(lines):
        for sentence in re.split(r"(?<=[a-z\d]{4})\. ", line.text):
            cue = GRADUATED.search(sentence) or (
                DEGREE.search(sentence) and EARNED.search(sentence)
            )
            if not cue:
                continue
            rest = BIRTH.split(sentence[cue.end() :], 1)[0]
            if not rest.casefold().strip(" :").removeprefix("date") and index + 1 < len(lines):
                rest = lines[index + 1].text
            for clause in re.split(r"\band\b", rest) if DEGREE.search(rest) else [rest]:
                if clause == rest or rest.startswith(clause) or DEGREE.search(clause):
                    yield from list(dates.find_dates(clause, year))[:1]
