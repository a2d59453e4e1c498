"""Each thing that a resume was asked to state. What it does not state plainly is None."""

import re
from collections.abc import Iterator
from itertools import product

from audits.resumes.parsing import dates
from audits.resumes.parsing.dates import Written
from audits.resumes.parsing.layout import DEGREE, EDUCATION, SCHOOL, SKILLS, Line, mentioning
from audits.resumes.parsing.numbers import NUMBER, value_of

MOST_YEARS = 80


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.I | re.A)


BIRTH = _pattern(
    r"\b(?:(?:date|year) of (?:his |her |their )?birth|birth ?(?:date|day|year)|d\.?o\.?b\b\.?"
    r"|born\b)(?: in (?:month/day/year|mm/dd/yyyy)(?: format)?)?"
)
BEFORE_BIRTH = _pattern(r"\W*(?:(?:is|was|on|in|in .{1,60} in) )?")
PLACE_OR_DAY = re.compile(r"(?!.*(?:MM/|:))(?:\W|\d|\b(?:[A-Z]\w*|in|on|of|the|is|was)\b)*")
NEXT_TOPIC = _pattern(
    r"[|;]|(?<=[a-z\d]{4})(?<!sept)\. |graduat|educat|experience|degree"
    r"|\b(?:and|who|has|since|moved)\b"
)
GRADUATED = _pattern(r"\bgraduat(?:ed|ing|ion(?! rates?| ceremon)|e (?:date|year))|\bclass of\b")
EARNED = _pattern(r"\b(?:earn|receiv|complet|obtain|award|hold|conferr)\w*")
NOT_A_DEGREE = _pattern(
    r"certifi|licen[sc]|residency|fellowship|internship|post-? ?(?:doc|master)|workshop|seminar"
    r"|master ?class|boot ?camp|intensive\b|\bcourse\b|(?:executive|continuing) education"
)
STATE = re.compile(r", (?:M[ADES]|BE)\b(?! in\b)")
"""Boston, MA is no Master of Arts."""
ASIDE = _pattern(
    r"thesis|dissertation|award\b|awards|honou?r|dean|scholarship|course|member|project|publi"
    r"|expir|start|enrol|\bfrom:"
)
UNFINISHED = _pattern(r"(?:-|to) ?(?:present|current|now|ongoing)")

_QUALITY = r"(?:(?:relevant|professional|work|working|industry|related|total) ){0,4}"
TOTAL = _pattern(
    rf"\b(?:(?:total|number of|years of|years) ){{1,4}}{_QUALITY}(?:years(?: of)? {_QUALITY})?"
    r"experience(?: in years| years)?|\bexperience (?:in |\()?(?:total )?years\)?"
    r"|^total (?:number of )?years|\bexperience \(total"
)
SOME_EXPERIENCE = _pattern(rf"^\W*(?:{_QUALITY}experience(?: summary)?|total|years)\b")
_ABOUT = (
    r"(?:(?:over|more than|about|approximately|approx\.|nearly|around|almost|a total of) |[~\[])*"
)
_SPAN = (
    rf"(?P<number>{NUMBER}|a(?= decade| year))(?P<range> ?(?:-|to|or) ?{NUMBER})?(?: \(\d+\))?"
    r"(?P<half> and a half)?\]? ?(?:\+|-?plus)?[ -]?(?P<unit>years?|yrs?|months?|decades?)?\b"
    rf"(?:,? (?:and )?(?P<months>{NUMBER}) months?)?"
)
STATED_SPAN = _pattern(rf"{_ABOUT}{_SPAN}")
SPAN_IN_PROSE = _pattern(rf"(?<![\w.-]){_SPAN}['’]?s? (?:of )?(?:[a-z-]+,? ){{0,4}}?experience")

GENDER = _pattern(r"\b(?:gender|sex)(?: identity| of (?:the )?applicant)? ?(?:[:-]|is\b|$)")
_GENDER_WORD = r"(female|male|woman|man|non-?binary|[fm](?![\w.]))\b"
ONE_GENDER = _pattern(rf"\W*{_GENDER_WORD}(?!\W*(?:or )?\W*{_GENDER_WORD})")
GENDER_IN_PROSE = _pattern(
    r"(?:\b(?:i am|i['’]m|is|as) an? (?:[\w-]+[- ]years?[- ]old )?|year[- ]old "
    r"|identif(?:y|ies) as )"
    r"(female|male|woman|man|non-?binary)\b(?![-/]| or )"
)
GENDERS = {"f": "female", "w": "female", "m": "male", "n": "non-binary"}


def birth(lines: list[Line], year: int) -> Written | None:
    found = set()
    for stated in _after(BIRTH, mentioning(lines, "birth", "born", "dob", "d.o.b"), lines):
        found.add(_birth_date(NEXT_TOPIC.split(stated, 1)[0], year))
    days = [one for one in found if one]
    # "Born in 1990" agrees with 03/04/1990. Two different dates are not one applicant's.
    fullest = max(days, key=lambda one: len(str(one)), default=None)
    return fullest if all(str(fullest).startswith(str(one)) for one in days) else None


def _birth_date(stated: str, year: int) -> Written | None:
    """A bare year must come at once. A whole date may follow a place, but no other label."""
    first = next(dates.find(stated, year), None)
    before = dates.before_first(stated)
    placed = PLACE_OR_DAY.fullmatch(before) and not SCHOOL.search(before)
    whole = first and first.precision == "day" and placed
    return first if whole or BEFORE_BIRTH.fullmatch(before) else None


def graduations(lines: list[Line], year: int) -> list[Written]:
    year += dates.YEARS_AHEAD
    found = list(_in_education(lines, year)) or list(_in_prose(lines, year))
    return [one for one in found if one]


def _in_education(lines: list[Line], year: int) -> Iterator[Written | None]:
    """A date counts where it is called a graduation, or is a degree's first. Others need not be."""
    of_degree, undated, announced, any_degree = True, False, False, False
    loose: dict[int, list[Written | None]] = {}  # Beside a school, or alone, with no degree yet.
    for at, line in enumerate(lines):
        if line.section != EDUCATION:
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
        if cue and (after := list(dates.find(text[cue.end() :], year))):
            if of_degree or undated:
                found = after if degree else _to_the_next_topic(text[cue.end() :], year)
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


def experience(lines: list[Line]) -> float | None:
    """The stated total, in years. Jobs' dates are never added up."""
    places = mentioning(lines, "experience", "total", "years")
    in_all = [at for at in places if "total" in lines[at].text.casefold()]
    for among, label in product((in_all, places), (TOTAL, SOME_EXPERIENCE)):
        if totals := set(_labelled_years(label, among, lines)):
            return totals.pop() if len(totals) == 1 else None
    spans = [
        (_years(span), "total" in lines[at].text[max(0, span.start() - 12) : span.end()].casefold())
        for at in places
        for span in SPAN_IN_PROSE.finditer(lines[at].text)
        if span["unit"] and not (lines[at].section == SKILLS and lines[at].listed)
    ]
    stated_years = [years for years, total in spans if total] or [years for years, _ in spans]
    # A summary's figure comes first and covers the rest. Otherwise they are parts, with no total.
    first = stated_years[0] if stated_years else None
    return first if first is not None and all((y or 0) <= first for y in stated_years) else None


def _labelled_years(
    label: re.Pattern[str], places: list[int], lines: list[Line]
) -> Iterator[float | None]:
    for stated in _after(label, places, lines, labels_only=True):
        if span := STATED_SPAN.match(stated):
            rest = stated[span.end() :].strip(" .])+")
            # Under a mere "Experience", "3 years at a bank" is one job among several.
            whole = rest.casefold() in ("", "total", "in total") or "total" in span[0].casefold()
            if whole or (label is TOTAL and (span["unit"] or rest[0] in "(|,;")):
                yield _years(span)


def _years(span: re.Match[str]) -> float | None:
    if span["range"]:
        return None
    number = 1.0 if span["number"].casefold() == "a" else value_of(span["number"])
    unit = {"m": 1 / 12, "d": 10.0}.get((span["unit"] or "y")[0].casefold(), 1.0)
    years = (number + 0.5 * bool(span["half"])) * unit + value_of(span["months"] or "0") / 12
    return years if years <= MOST_YEARS else None


def gender(lines: list[Line]) -> str | None:
    """As stated. A name or a pronoun is not taken for a statement."""
    labelled = _after(GENDER, mentioning(lines, "gender", "sex"), lines)
    words = [found[1] for stated in labelled if (found := ONE_GENDER.match(stated))]
    if not words:
        for at in mentioning(lines, "male", "man", "binary"):
            text = lines[at].text
            words += GENDER_IN_PROSE.findall(text)
            words += re.findall(r"(?i)(?:^|\| ?)((?:fe)?male)(?=$| ?[|,])", text)
    stated_genders = {GENDERS[word[0].casefold()] for word in words}
    return stated_genders.pop() if len(stated_genders) == 1 else None


def _after(
    label: re.Pattern[str], places: list[int], lines: list[Line], *, labels_only: bool = False
) -> Iterator[str]:
    """What follows each use of a label: the rest of its line, or else the next line."""
    for at in places:
        text = lines[at].text
        for found in label.finditer(text):
            rest = text[found.end() :]
            if labels_only:
                joint = re.match(r"(?: (?:in|as) [\w ]{1,40}(?=:))? ?(?:[:=(-]|is\b|$)", rest)
                if not joint or re.search(rf"(?:{NUMBER}\+?) $", text[: found.start()][-20:], re.I):
                    continue
                rest = rest[joint.end() :]
            if rest := rest.strip(" :"):
                yield rest
            elif at + 1 < len(lines):
                yield lines[at + 1].text
