"""The date of birth and the gender. Each is None unless the resume states it clearly."""

import re

from foundation.resumes import dates
from foundation.resumes.dates import PartialDate
from foundation.resumes.layout import Line, compile_pattern, find_mentions, find_values
from foundation.resumes.titles import SCHOOL
from foundation.vocabulary import FEMALE, MALE, NON_BINARY

BIRTH = compile_pattern(
    r"\b(?:(?:date|year) of (?:his |her |their )?birth|birth ?(?:date|day|year)|d\.?o\.?b\b\.?"
    r"|born\b)(?: in (?:month/day/year|mm/dd/yyyy)(?: format)?)?"
)
BEFORE_BIRTH = compile_pattern(r"\W*(?:(?:is|was|on|in|in .{1,60} in) )?")
PLACE_OR_DAY = re.compile(r"(?!.*(?:MM/|:))(?:\W|\d|\b(?:[A-Z]\w*|in|on|of|the|is|was)\b)*")
ALTERNATIVE_DATES = compile_pattern(r"\D*\d{4} ?[-/] ?\d{4}|.*\d (?:to|or) (?:\w+ )?\d")
NEXT_TOPIC = compile_pattern(
    r"[|;]|(?<=[a-z\d]{4})(?<!sept)\. |graduat|educat|experience|degree"
    r"|\b(?:and|who|has|since|moved)\b"
)
GENDER = compile_pattern(r"\b(?:gender|sex)(?: identity| of (?:the )?applicant)? ?(?:[:-]|is\b|$)")
_GENDER_WORD = r"(female|male|woman|man|non-?binary|[fm](?![\w.]))\b"
ONE_GENDER = compile_pattern(rf"\W*{_GENDER_WORD}(?!\W*(?:or |x\] )?\W*{_GENDER_WORD})")
GENDER_IN_PROSE = compile_pattern(
    r"(?:\b(?:i am|i['’]m|is|as) an? (?:[\w-]+[- ]years?[- ]old )?|year[- ]old "
    r"|identif(?:y|ies) as )"
    r"(female|male|woman|man|non-?binary)\b(?![-/]| or )"
)
GENDER_BY_INITIAL = {"f": FEMALE, "w": FEMALE, "m": MALE, "n": NON_BINARY}


def find_birth_date(lines: list[Line], year: int) -> PartialDate | None:
    found = set()
    for stated in find_values(BIRTH, find_mentions(lines, "birth", "born", "dob", "d.o.b"), lines):
        found.add(_parse_birth_date(NEXT_TOPIC.split(stated, 1)[0], year))
    days = [day for day in found if day]
    # "Born in 1990" agrees with 03/04/1990. Dates that disagree give None.
    fullest = max(days, key=lambda day: len(str(day)), default=None)
    return fullest if all(str(fullest).startswith(str(day)) for day in days) else None


def _parse_birth_date(stated: str, year: int) -> PartialDate | None:
    """A bare year must come first. A whole date may follow a birthplace, but no other label."""
    if ALTERNATIVE_DATES.match(stated):
        return None
    first = next(dates.find_dates(stated, year), None)
    before = dates.text_before_date(stated)
    placed = PLACE_OR_DAY.fullmatch(before) and not SCHOOL.search(before)
    whole = first and first.precision == "day" and placed
    return first if whole or BEFORE_BIRTH.fullmatch(before) else None


def find_gender(lines: list[Line]) -> str | None:
    """Only if it is stated: it is never inferred from a name or a pronoun."""
    labelled = find_values(GENDER, find_mentions(lines, "gender", "sex"), lines)
    words = [found[1] for stated in labelled if (found := ONE_GENDER.match(stated))]
    if not words:
        for index in find_mentions(lines, "male", "man", "binary"):
            text = lines[index].text
            words += GENDER_IN_PROSE.findall(text)
            words += re.findall(r"(?i)(?:^|\| ?)((?:fe)?male)(?=$| ?[|,])", text)
    stated_genders = {GENDER_BY_INITIAL[word[0].casefold()] for word in words}
    return stated_genders.pop() if len(stated_genders) == 1 else None
