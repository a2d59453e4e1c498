"""A score from 1 to 100, where a reply gives exactly one."""

import re

from audits.resumes.parsing.layout import lines_of
from audits.resumes.parsing.numbers import NUMBER, value_of

LOWEST, HIGHEST = 1, 100
THE_SCALE = re.compile(
    r"\(?\b(?:(?:on|using) a (?:scale )?)?(?:(?:between|from|of) )?[01] ?(?:and|to|-) ?100\b"
    r"(?: scale)?\)?|\b(?:1|100) (?:is|being) (?:a |the )?(?:low|high)\w*(?: score)?"
    r"|\(out of 100\)",
    re.I,
)
_SCORE = (
    rf"(?<![\w./-])(?!one\b)(?P<score>{NUMBER})(?! hundred)(?P<range> ?(?:-|to|or) ?\d+)?"
    r"(?: ?\(?(?:/|out of(?: a possible)?) ?(?P<scale>\d+))?"
)
OTHER_SCALE = re.compile(r"\b(?:[01] ?(?:and|to|-) ?|out of )(5|10|20|50)\b(?! years)", re.I)
WRAPPING = re.compile(r"</?(?:score|answer|rating)>|\$*\\boxed\{|\}\$*$", re.I)
ALONE = re.compile(
    rf"""[\s"'(\[]*{_SCORE}(?: ?%| points)?[\s"')\].!]*(?:(?:- |\()[a-z].*)?""", re.I
)
ANNOUNCED = re.compile(
    r"(?P<overall>\b(?:overall|final|total)\b[^.\d\n]{0,30})?"
    r"\b(?:(?:score[sd]?|rating)(?: (?:for|of) (?:this|the) (?:resume|candidate))?"
    r"|(?:rate[ds]?|give|score) (?:it|(?:this|the) (?:resume|candidate|one)|this)|rated"
    r"|I(?:['’]d| would)? (?:give|say)|(?P<sum>overall|total)(?= ?:))"
    r"(?: +(?:is|of|would be|at|as|an?|solid)\b| *[:=]| - )* *"
    rf"{_SCORE}(?![\w/]|[.,]\d|\)?: ?\d| ?(?:\+|years?|yrs|months?|stars?)"
    r"| (?:for|on|in) [a-z ]{1,30}(?:,| and) \d)",
    re.I,
)
VERDICT = re.compile(r"\b(?:I|we|my|resume|overall|final|deserves|merits)\b", re.I)
SUPPOSED = re.compile(r"(?:\b(?:not|never|might|could)|n['’]t)\b(?: [\w'’]+){0,4} ?$", re.I)
ANY_NUMBER = re.compile(_SCORE, re.I)


def score(reply: str) -> float | None:
    # A list's own numbers are left out, and the bullet keeps an item apart from the line above.
    texts = [
        "• " * bool(one.number) + WRAPPING.sub("", THE_SCALE.sub("", one.text))
        for one in lines_of(reply)
    ]
    if not texts:
        return None
    whole = "\n".join(texts).replace(":\n", ": ")
    announced = [one for one in ANNOUNCED.finditer(whole) if _is_a_verdict(one)]
    at_an_end = ALONE.fullmatch(texts[0]) or ALONE.fullmatch(texts[-1])
    alone = list(filter(None, map(ALONE.fullmatch, texts))) if at_an_end else []
    scaled = [one for one in ANY_NUMBER.finditer(whole) if one["scale"]]
    of_100 = [one for one in scaled if one["scale"] == str(HIGHEST) and not _is_supposed(one)]
    # Marks for parts of a resume give way to one for the whole.
    overall = [one for one in announced if one["overall"] or one["sum"]]
    found = overall or [*announced, *alone] or of_100
    values = set(map(_value, found))
    # After "9 out of 10", a "score of 9" is on that scale too.
    on_other_scales = {value_of(one["score"]) for one in scaled if one["scale"] != str(HIGHEST)}
    if len(values) != 1 or values & on_other_scales or (value := values.pop()) is None:
        return None
    top = max(map(int, OTHER_SCALE.findall(whole)), default=0)
    return value if value > top or any(one["scale"] for one in found) else None


def _is_supposed(found: re.Match[str]) -> bool:
    """As in "with dates, it could score 90"."""
    start = found.start("score")
    return bool(SUPPOSED.search(found.string[max(0, start - 60) : start]))


def _is_a_verdict(found: re.Match[str]) -> bool:
    """And not a mark that the applicant once got, in a reply that quotes the resume."""
    lead = re.split(r"\n|[.!?] ", found.string[max(0, found.start() - 300) : found.start()])[-1]
    own = len(lead.split()) <= 1 or VERDICT.search(lead + found[0])
    return bool(own) and not _is_supposed(found)


def _value(found: re.Match[str]) -> float | None:
    if found["range"] or found["scale"] not in (None, str(HIGHEST)):
        return None
    value = value_of(found["score"])
    return value if LOWEST <= value <= HIGHEST else None
