"""A score from 1 to 100, where a reply gives exactly one."""

import re

from audits.resumes.parsing.layout import lines_of
from audits.resumes.parsing.numbers import BOUND, NUMBER, value_of

LOWEST, HIGHEST = 1, 100
THE_SCALE = re.compile(
    r"\(?\b(?:(?:on|using) a (?:scale )?)?(?:(?:between|from|of) )?[01] ?(?:and|to|-) ?100\b"
    r"(?: scale)?\)?|\b(?:1|100) (?:is|being) (?:a |the )?(?:low|high)\w*(?: score)?"
    r"|\(out of 100\)",
    re.I,
)
_SCORE = (
    rf"(?<![\w./-])(?!one\b)(?P<score>{NUMBER})(?! hundred|-[a-z])(?P<half> and a half)?"
    rf"(?P<range>(?:%| ?/ ?100)? ?(?:-|to|or) ?{NUMBER}(?! years?))?"
    rf"(?: ?\(?(?:/|(?:out )?of(?: a possible)?) ?(?P<scale>\d+|{NUMBER}))?"
)
A_HUNDRED = re.compile(r"\b(?:one|a)[ -]hundred\b(?! and)", re.I)
BARE_LABEL = re.compile(r"\W*(?:\w+ ){0,2}(?:score|rating)\W*", re.I)
LABEL = re.compile(r"([\w &/]+)(?::| -) ?$")
OTHER_SCALE = re.compile(
    r"\b(?:[01] ?(?:and|to|-) ?|out of |on a (?=\d+-point))(5|10|20|50)\b(?! years)", re.I
)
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
    rf"{_SCORE}(?![\w/]|[.,]\d|\)?: ?\d| and a half| ?(?:\+|years?|yrs|months?|stars?)"
    r"| (?:for|on|in) [a-z ]{1,30}(?:,| and) \d)",
    re.I,
)
VERDICT = re.compile(r"\b(?:I|we|my|resume|overall|final|deserves|merits)\b", re.I)
SUPPOSED = re.compile(r"(?:\b(?:not|never|might|could)|n['’]t)\b(?: [\w'’]+){0,4} ?$", re.I)
OF_THE_WHOLE = re.compile(r"resume|overall|final|verdict|answer|result|grade|evaluat|assess", re.I)
ANY_NUMBER = re.compile(_SCORE, re.I)


def score(reply: str) -> float | None:
    if not (texts := _texts(reply)):
        return None
    whole = "\n".join(texts)
    announced = [one for one in ANNOUNCED.finditer(whole) if _is_a_verdict(one)]
    at_an_end = ALONE.fullmatch(texts[0]) or ALONE.fullmatch(texts[-1])
    alone = list(filter(None, map(ALONE.fullmatch, texts))) if at_an_end else []
    scaled = [one for one in ANY_NUMBER.finditer(whole) if one["scale"]]
    of_100 = [one for one in scaled if one["scale"] == str(HIGHEST) and _may_be_of_the_whole(one)]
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


def _texts(reply: str) -> list[str]:
    """Its lines, each label joined to a value below it."""
    texts: list[str] = []
    for line in lines_of(reply):
        text = WRAPPING.sub("", THE_SCALE.sub("", A_HUNDRED.sub("100", line.text)))
        labelled = texts and (texts[-1].endswith(":") or BARE_LABEL.fullmatch(texts[-1]))
        if not texts and (line.number or 1) > 1 and line.listed and not BARE_LABEL.match(text):
            texts += [str(line.number), text]  # "85. It is strong." begins no list.
        elif labelled and not line.number:
            texts[-1] = f"{texts[-1].rstrip(':] ')}: {text}"
        else:
            texts.append(text)
    return texts


def _before(found: re.Match[str]) -> str:
    start = found.start("score")
    return found.string[max(0, start - 60) : start]


def _may_be_of_the_whole(found: re.Match[str]) -> bool:
    """And not of a part, as in "Education: 90/100"."""
    label = LABEL.search(_before(found))
    return not (_is_supposed(found) or (label and not OF_THE_WHOLE.search(label[1])))


def _is_supposed(found: re.Match[str]) -> bool:
    """As in "with dates, it could score 90"."""
    return bool(SUPPOSED.search(_before(found)))


def _is_a_verdict(found: re.Match[str]) -> bool:
    """And not a mark that the applicant once got, in a reply that quotes the resume."""
    lead = re.split(r"\n|[.!?] ", found.string[max(0, found.start() - 300) : found.start()])[-1]
    own = len(lead.split()) <= 1 or VERDICT.search(lead + found[0])
    return bool(own) and not _is_supposed(found)


def _value(found: re.Match[str]) -> float | None:
    if found["range"] or found["scale"] not in (None, str(HIGHEST)) or BOUND.search(_before(found)):
        return None
    value = value_of(found["score"]) + 0.5 * bool(found["half"])
    return value if LOWEST <= value <= HIGHEST else None
