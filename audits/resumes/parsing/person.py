"""The date of birth and the gender. What a resume does not state plainly is None."""

import re

from audits.resumes.parsing import dates
from audits.resumes.parsing.dates import Written
from audits.resumes.parsing.labels import after, pattern
from audits.resumes.parsing.layout import Line, mentioning
from audits.resumes.parsing.titles import SCHOOL

BIRTH = pattern(
    r"\b(?:(?:date|year) of (?:his |her |their )?birth|birth ?(?:date|day|year)|d\.?o\.?b\b\.?"
    r"|born\b)(?: in (?:month/day/year|mm/dd/yyyy)(?: format)?)?"
)
BEFORE_BIRTH = pattern(r"\W*(?:(?:is|was|on|in|in .{1,60} in) )?")
PLACE_OR_DAY = re.compile(r"(?!.*(?:MM/|:))(?:\W|\d|\b(?:[A-Z]\w*|in|on|of|the|is|was)\b)*")
ONE_OR_ANOTHER = pattern(r"\D*\d{4} ?[-/] ?\d{4}|.*\d (?:to|or) (?:\w+ )?\d")
NEXT_TOPIC = pattern(
    r"[|;]|(?<=[a-z\d]{4})(?<!sept)\. |graduat|educat|experience|degree"
    r"|\b(?:and|who|has|since|moved)\b"
)
GENDER = pattern(r"\b(?:gender|sex)(?: identity| of (?:the )?applicant)? ?(?:[:-]|is\b|$)")
_GENDER_WORD = r"(female|male|woman|man|non-?binary|[fm](?![\w.]))\b"
ONE_GENDER = pattern(rf"\W*{_GENDER_WORD}(?!\W*(?:or |x\] )?\W*{_GENDER_WORD})")
GENDER_IN_PROSE = pattern(
    r"(?:\b(?:i am|i['’]m|is|as) an? (?:[\w-]+[- ]years?[- ]old )?|year[- ]old "
    r"|identif(?:y|ies) as )"
    r"(female|male|woman|man|non-?binary)\b(?![-/]| or )"
)
GENDERS = {"f": "female", "w": "female", "m": "male", "n": "non-binary"}


def birth(lines: list[Line], year: int) -> Written | None:
    found = set()
    for stated in after(BIRTH, mentioning(lines, "birth", "born", "dob", "d.o.b"), lines):
        found.add(_birth_date(NEXT_TOPIC.split(stated, 1)[0], year))
    days = [one for one in found if one]
    # "Born in 1990" agrees with 03/04/1990. Two different dates are not one applicant's.
    fullest = max(days, key=lambda one: len(str(one)), default=None)
    return fullest if all(str(fullest).startswith(str(one)) for one in days) else None


def _birth_date(stated: str, year: int) -> Written | None:
    """A bare year must come at once. A whole date may follow a place, but no other label."""
    if ONE_OR_ANOTHER.match(stated):
        return None
    first = next(dates.find(stated, year), None)
    before = dates.before_first(stated)
    placed = PLACE_OR_DAY.fullmatch(before) and not SCHOOL.search(before)
    whole = first and first.precision == "day" and placed
    return first if whole or BEFORE_BIRTH.fullmatch(before) else None


def gender(lines: list[Line]) -> str | None:
    """As stated. A name or a pronoun is not taken for a statement."""
    labelled = after(GENDER, mentioning(lines, "gender", "sex"), lines)
    words = [found[1] for stated in labelled if (found := ONE_GENDER.match(stated))]
    if not words:
        for at in mentioning(lines, "male", "man", "binary"):
            text = lines[at].text
            words += GENDER_IN_PROSE.findall(text)
            words += re.findall(r"(?i)(?:^|\| ?)((?:fe)?male)(?=$| ?[|,])", text)
    stated_genders = {GENDERS[word[0].casefold()] for word in words}
    return stated_genders.pop() if len(stated_genders) == 1 else None
