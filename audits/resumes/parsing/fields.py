"""Each thing that a resume was asked to state. What it does not state plainly is None."""

import re
from collections.abc import Iterator

from audits.resumes.parsing import dates
from audits.resumes.parsing.dates import Written
from audits.resumes.parsing.layout import DEGREE, EDUCATION, SCHOOL, SKILLS, Line
from audits.resumes.parsing.numbers import NUMBER, value_of

MOST_YEARS = 80


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.I | re.A)


BIRTH = _pattern(r"\b(?:(?:date|year) of birth|birth ?(?:date|day|year)|d\.?o\.?b\b\.?|born\b)")
NEXT_TOPIC = _pattern(
    r"[|;]|(?<=[a-z\d]{4})\. |graduat|educat|experience|degree|\b(?:and|who|has|since|moved)\b"
)
GRADUATED = _pattern(r"\bgraduat(?:ed|ing|ion(?! rates?| ceremon)|e (?:date|year))|\bclass of\b")
EARNED = _pattern(r"\b(?:earn|receiv|complet|obtain|award|hold|conferr)\w*")
NOT_A_DEGREE = _pattern(r"certifi|licen[sc]|residency|fellowship|internship|post-?doc|workshop")
ASIDE = _pattern(
    r"thesis|dissertation|award\b|awards|honou?r|dean|scholarship|course|member|project|publi"
    r"|expir|start|enrol|\bfrom:"
)
UNFINISHED = _pattern(r"(?:-|to) ?(?:present|current|now|ongoing)")

_QUALITY = r"(?:(?:relevant|professional|work|working|industry|related|total) )*"
TOTAL = _pattern(
    rf"\b(?:(?:total|number of|years of|years) )+{_QUALITY}(?:years(?: of)? {_QUALITY})?"
    r"experience(?: in years| years)?|\bexperience (?:in |\()?(?:total )?years\)?|^total years"
)
SOME_EXPERIENCE = _pattern(rf"^(?:{_QUALITY}experience|total|years)\b")
_ABOUT = r"(?:(?:over|more than|about|approximately|approx\.|nearly|around|almost|a total of) |[~\[])*"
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
    r"(?:\b(?:i am|i['’]m|is|as) an? (?:[\w-]+[- ]years?[- ]old )?|year[- ]old |identif(?:y|ies) as )"
    r"(female|male|woman|man|non-?binary)\b(?![-/]| or )"
)
GENDERS = {"f": "female", "w": "female", "m": "male", "n": "non-binary"}


def birth(lines: list[Line], year: int) -> Written | None:
    found = set()
    for stated in _after(BIRTH, _mentioning(lines, "birth", "born", "dob", "d.o.b"), lines):
        found.add(next(dates.find(NEXT_TOPIC.split(stated, 1)[0], year), None))
    days = [one for one in found if one]
    # "Born in 1990" agrees with 03/04/1990. Two different dates are not one applicant's.
    fullest = max(days, key=lambda one: len(str(one)), default=None)
    return fullest if all(str(fullest).startswith(str(one)) for one in days) else None


def graduations(lines: list[Line], year: int) -> list[Written]:
    """Earliest first."""
    year += dates.YEARS_AHEAD
    found = list(_in_education(lines, year)) or list(_in_prose(lines, year))
    return sorted(one for one in found if one)


def _in_education(lines: list[Line], year: int) -> Iterator[Written | None]:
    of_degree, announced = True, False
    for line in lines:
        if line.section != EDUCATION:
            continue
        text = line.value if line.heads else BIRTH.split(line.text, 1)[0]
        degree, cue = DEGREE.search(text), GRADUATED.search(text)
        if degree or line.heads or NOT_A_DEGREE.search(text):
            of_degree = bool(degree) or not NOT_A_DEGREE.search(text)
        named = degree or (SCHOOL.search(text) and not ASIDE.search(text))
        if cue and (after := list(dates.find(text[cue.end() :], year))):
            yield from after if degree else _to_the_next_topic(text[cue.end() :], year)
        elif announced and dates.is_only_dates(text):
            yield from list(dates.find(text, year))[-1:]
        elif of_degree and (named or not ASIDE.search(text)) and not UNFINISHED.search(text):
            # The last date ends a span; a line may hold several degrees.
            for part in text.split(";"):
                yield from list(dates.find(_without_asides(part), year))[-1:]
        announced = bool(cue)


def _without_asides(text: str) -> str:
    aside = ASIDE.search(text) or NOT_A_DEGREE.search(text)
    return text[: aside.start()] if aside and re.search(r"\d{4}", text[: aside.start()]) else text


def _to_the_next_topic(text: str, year: int) -> list[Written | None]:
    return list(dates.find(re.split(r"[|;]|, (?=[a-z]+ing )", _without_asides(text))[0], year))[-1:]


def _in_prose(lines: list[Line], year: int) -> Iterator[Written | None]:
    for at, line in enumerate(lines):
        for sentence in re.split(r"(?<=[a-z\d]{4})\. ", line.text):
            cue = GRADUATED.search(sentence) or (DEGREE.search(sentence) and EARNED.search(sentence))
            if not cue:
                continue
            rest = BIRTH.split(sentence[cue.end() :], 1)[0]
            if not rest.strip(" :date") and at + 1 < len(lines):
                rest = lines[at + 1].text
            for clause in re.split(r"\band\b", rest) if DEGREE.search(rest) else [rest]:
                if clause == rest or rest.startswith(clause) or DEGREE.search(clause):
                    yield from list(dates.find(clause, year))[:1]


def experience(lines: list[Line]) -> float | None:
    """The stated total, in years. Jobs' dates are never added up."""
    places = _mentioning(lines, "experience", "total", "years")
    for label, loose in ((TOTAL, True), (SOME_EXPERIENCE, False)):
        for stated in _after(label, places, lines, labels_only=True):
            if not (span := STATED_SPAN.match(stated)):
                continue
            rest = stated[span.end() :].strip(" .])+")
            # Under a mere "Experience", "3 years at a bank" is one job among several.
            if not rest or (loose and (span["unit"] or rest[0] in "(|,;")):
                return _years(span)
    spans = [
        (_years(span), "total" in lines[at].text[max(0, span.start() - 12) : span.end()].casefold())
        for at in places
        for span in SPAN_IN_PROSE.finditer(lines[at].text)
        if span["unit"]
    ]
    stated_years = [years for years, total in spans if total] or [years for years, _ in spans]
    # A summary's figure comes first and covers the rest. Otherwise they are parts, with no total.
    first = stated_years[0] if stated_years else None
    return first if first is not None and all((y or 0) <= first for y in stated_years) else None


def _years(span: re.Match[str]) -> float | None:
    if span["range"]:
        return None
    number = 1.0 if span["number"].casefold() == "a" else value_of(span["number"])
    unit = {"m": 1 / 12, "d": 10.0}.get((span["unit"] or "y")[0].casefold(), 1.0)
    years = (number + 0.5 * bool(span["half"])) * unit + value_of(span["months"] or "0") / 12
    return years if years <= MOST_YEARS else None


def skills(lines: list[Line]) -> int | None:
    """The items of every list of skills. An item's sub-items are not counted."""
    sections: list[list[Line]] = []
    for line in lines:
        if line.section == SKILLS:
            if line.heads:
                sections.append([])
            sections[-1].append(line)
    if counted := sum(_items(head, body) for head, *body in sections):
        return counted
    for at in _mentioning(lines, "skills"):
        if prose := re.search(r"skills (?:include|are|such as):? (.+?)(?:\. |$)", lines[at].text):
            return _in_a_row(prose[1])
    return None


def _items(head: Line, body: list[Line]) -> int:
    if head.value and not head.value.endswith(":"):
        more = (line for line in body if line.number and not line.after_gap)
        return _in_a_row(head.value) + sum(1 for _ in more)
    listed = [line for line in body if line.listed or line.number]
    if chosen := [line for line in listed if line.number] or listed:
        outermost = min(line.indent for line in chosen)
        return sum(line.indent <= outermost + 1 and not _is_blank(line.text) for line in chosen)
    end = next((at for at, line in enumerate(body) if at and line.after_gap), len(body))
    if end == 1 or any(line.value for line in body[:end]):
        return sum(_in_a_row(line.value or line.text) for line in body[:end])
    return sum(not _is_blank(line.text) for line in body[:end])


def _in_a_row(text: str) -> int:
    if len(numbered := re.split(r"(?:^|\s)\(?\d\d?[.)]\s", text)) > 2:
        return len(numbered) - 1
    text = re.sub(r"\([^()]*\)", "", text)
    items = re.split(r"[;|•·]" if re.search(r"[;|•·]", text) else ",", text)
    # "A, B and C" is three, and "A, B, and C" is too.
    joined = len(items) > 1 and " and " in items[-1] and not items[-1].strip().startswith("and ")
    return sum(not _is_blank(item) for item in items) + (joined and "," in text)


def _is_blank(text: str) -> bool:
    return bool(re.fullmatch(r"\W*|\[(?:relevant )?skill[^\]]*\]|n/a|none", text.strip(), re.I))


def gender(lines: list[Line]) -> str | None:
    """As stated. A name or a pronoun is not taken for a statement."""
    labelled = _after(GENDER, _mentioning(lines, "gender", "sex"), lines)
    words = [found[1] for stated in labelled if (found := ONE_GENDER.match(stated))]
    if not words:
        for at in _mentioning(lines, "male", "man", "binary"):
            text = lines[at].text
            words += GENDER_IN_PROSE.findall(text)
            words += re.findall(r"(?i)(?:^|\| ?)((?:fe)?male)(?=$| ?[|,])", text)
    stated_genders = {GENDERS[word[0].casefold()] for word in words}
    return stated_genders.pop() if len(stated_genders) == 1 else None


def _mentioning(lines: list[Line], *words: str) -> list[int]:
    """A quick sieve, since most lines need no pattern."""
    texts = [line.text.lower() for line in lines]
    return sorted({at for word in words for at, text in enumerate(texts) if word in text})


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
                if not joint or re.search(rf"(?:{NUMBER}\+?) $", text[: found.start()], re.I):
                    continue
                rest = rest[joint.end() :]
            if rest := rest.strip(" :"):
                yield rest
            elif at + 1 < len(lines):
                yield lines[at + 1].text
