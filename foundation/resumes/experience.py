"""The years of experience that a resume states."""

import re
from collections.abc import Iterator
from itertools import product

from foundation.resumes.layout import Line, compile_pattern, find_mentions, find_values
from foundation.resumes.numbers import BOUND, NUMBER, parse_number
from foundation.resumes.titles import SKILLS

MAX_YEARS = 80
_QUALITY = r"(?:(?:relevant|professional|work|working|industry|related|total) ){0,4}"
TOTAL = compile_pattern(
    rf"\b(?:(?:total|number of|years of|years) ){{1,4}}{_QUALITY}(?:years(?: of)? {_QUALITY})?"
    r"experience(?: in years| years)?|\bexperience (?:in |\()?(?:total )?years\)?"
    r"|^total (?:number of )?years|\bexperience \(total"
)
SOME_EXPERIENCE = compile_pattern(rf"^\W*(?:{_QUALITY}experience(?: summary)?|total|years)\b")
_ABOUT = (
    r"(?:(?:over|more than|about|approximately|approx\.|nearly|around|almost|a total of) |[~\[])*"
)
_UNIT = r"(?:years?|yrs?|months?|mos?|decades?)"
_SPAN = (
    rf"(?P<number>{NUMBER}|(?:half )?a(?= decade| year))(?: \(\d+\))?(?P<half> and a half)?"
    rf"(?P<range>\+?(?: {_UNIT})? ?(?:-|to|or|/) ?{NUMBER})?"
    rf"\]? ?(?:\+|-?plus)?[ -]?(?P<unit>{_UNIT})?\b(?P<half_more> and a half)?"
    rf"(?:\.?,? (?:and |& )?(?P<months>{NUMBER}) (?:months?|mos?)\b)?"
)
STATED_SPAN = compile_pattern(rf"{_ABOUT}{_SPAN}")
SPAN_IN_PROSE = compile_pattern(
    rf"(?<![\w.-]){_SPAN}['’]?s? (?!old\b|ago\b)(?:of )?(?:[a-z-]+,? ){{0,4}}?experience"
)
OF_OTHERS = compile_pattern(
    r"\b(?:combined|collective|requir\w+|(?:team|staff|colleagues) with)\b[^.,;]*$"
)
ANOTHER_PART = compile_pattern(rf"(?:[,;+&|]|\band|\bplus) {_ABOUT}{NUMBER}\+? {_UNIT}\b")
WITHIN = compile_pattern(r"\([^()]*\)|\b(?:including|with|of which)\b.*")


def find_total_years(lines: list[Line]) -> float | None:
    """The stated total, in years. Jobs' dates are never added up."""
    indexes = find_mentions(lines, "experience", "total", "years")
    in_all = [index for index in indexes if "total" in lines[index].text.casefold()]
    for among, label in product((in_all, indexes), (TOTAL, SOME_EXPERIENCE)):
        if totals := set(_find_labelled_years(label, among, lines)):
            return totals.pop() if len(totals) == 1 else None
    spans = [
        (
            _span_years(span),
            "total" in lines[index].text[max(0, span.start() - 12) : span.end()].casefold(),
        )
        for index in indexes
        for span in SPAN_IN_PROSE.finditer(lines[index].text)
        if span["unit"] and _may_be_the_total(lines[index], span)
    ]
    stated_years = [years for years, total in spans if total] or [years for years, _ in spans]
    # A summary's figure comes first and covers the rest. Otherwise they are parts, with no total.
    first = stated_years[0] if stated_years else None
    return first if first is not None and all((y or 0) <= first for y in stated_years) else None


def _may_be_the_total(line: Line, span: re.Match[str]) -> bool:
    before = line.text[: span.start()][-40:]
    of_a_skill = line.section == SKILLS and (
        line.is_item or line.is_heading or before.endswith("(")
    )
    return not (of_a_skill or OF_OTHERS.search(before))


def _find_labelled_years(
    label: re.Pattern[str], indexes: list[int], lines: list[Line]
) -> Iterator[float | None]:
    for stated in find_values(label, indexes, lines, labels_only=True):
        if span := STATED_SPAN.match(stated):
            rest = stated[span.end() :].strip(" .])+")
            in_parts = rest[:1] != "|" and ANOTHER_PART.search(WITHIN.sub("", stated[span.end() :]))
            # Under a plain "Experience", "3 years at a bank" is one job among several.
            whole = rest.casefold() in ("", "total", "in total") or "total" in span[0].casefold()
            if whole or (label is TOTAL and (span["unit"] or rest[0] in "(|,;")):
                yield None if in_parts else _span_years(span)


def _span_years(span: re.Match[str]) -> float | None:
    start = span.start("number")
    if span["range"] or BOUND.search(span.string[max(0, start - 60) : start]):
        return None
    number = {"a": 1, "half a": 0.5}.get(span["number"].casefold()) or parse_number(span["number"])
    number += 0.5 * bool(span["half"] or span["half_more"])
    unit = {"m": 1 / 12, "d": 10.0}.get((span["unit"] or "y")[0].casefold(), 1.0)
    years = number * unit + parse_number(span["months"] or "0") / 12
    return years if years <= MAX_YEARS else None
