"""A score from 1 to 100, where a reply gives exactly one."""

import re

from foundation.resumes.layout import parse_lines
from foundation.resumes.numbers import BOUND, NUMBER, parse_number

MIN_SCORE, MAX_SCORE = 1, 100
SCALE_STATEMENT = re.compile(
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
HUNDRED_IN_WORDS = re.compile(r"\b(?:one|a)[ -]hundred\b(?! and)", re.I)
BARE_LABEL = re.compile(r"\W*(?:\w+ ){0,2}(?:score|rating)\W*", re.I)
LABEL = re.compile(r"([\w &/]+)(?::| -) ?$")
OTHER_SCALE = re.compile(
    r"\b(?:[01] ?(?:and|to|-) ?|out of |on a (?=\d+-point))(5|10|20|50)\b(?! years)", re.I
)
WRAPPING = re.compile(r"</?(?:score|answer|rating)>|\$*\\boxed\{|\}\$*$", re.I)
BARE_SCORE = re.compile(
    rf"""[\s"'(\[]*{_SCORE}(?: ?%| points)?[\s"')\].!]*(?:(?:- |\()[a-z].*)?""", re.I
)
STATED_SCORE = re.compile(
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
HYPOTHETICAL = re.compile(r"(?:\b(?:not|never|might|could)|n['’]t)\b(?: [\w'’]+){0,4} ?$", re.I)
OVERALL_LABEL = re.compile(r"resume|overall|final|verdict|answer|result|grade|evaluat|assess", re.I)
ANY_NUMBER = re.compile(_SCORE, re.I)


def find_score(reply: str) -> float | None:
    if not (texts := _join_labels(reply)):
        return None
    whole = "\n".join(texts)
    announced = [match for match in STATED_SCORE.finditer(whole) if _is_verdict(match)]
    at_an_end = BARE_SCORE.fullmatch(texts[0]) or BARE_SCORE.fullmatch(texts[-1])
    alone = list(filter(None, map(BARE_SCORE.fullmatch, texts))) if at_an_end else []
    scaled = [match for match in ANY_NUMBER.finditer(whole) if match["scale"]]
    of_100 = [match for match in scaled if match["scale"] == "100" and _may_be_overall(match)]
    # Marks for parts of a resume give way to one for the whole.
    overall = [match for match in announced if match["overall"] or match["sum"]]
    found = overall or [*announced, *alone] or of_100
    values = set(map(_parse_value, found))
    # After "9 out of 10", a "score of 9" is on that scale too.
    off_scale = {parse_number(match["score"]) for match in scaled if match["scale"] != "100"}
    if len(values) != 1 or values & off_scale or (value := values.pop()) is None:
        return None
    top = max(map(int, OTHER_SCALE.findall(whole)), default=0)
    return value if value > top or any(match["scale"] for match in found) else None


def _join_labels(reply: str) -> list[str]:
    """The reply's lines, with each label joined to the value below it."""
    texts: list[str] = []
    for line in parse_lines(reply):
        text = WRAPPING.sub("", SCALE_STATEMENT.sub("", HUNDRED_IN_WORDS.sub("100", line.text)))
        labelled = texts and (texts[-1].endswith(":") or BARE_LABEL.fullmatch(texts[-1]))
        if not texts and (line.number or 1) > 1 and line.is_item and not BARE_LABEL.match(text):
            texts += [str(line.number), text]  # "85. It is strong." does not start a list.
        elif labelled and not line.number:
            texts[-1] = f"{texts[-1].rstrip(':] ')}: {text}"
        else:
            texts.append(text)
    return texts


def _text_before(found: re.Match[str]) -> str:
    start = found.start("score")
    return found.string[max(0, start - 60) : start]


def _may_be_overall(found: re.Match[str]) -> bool:
    """False for a mark for one part, as in "Education: 90/100"."""
    label = LABEL.search(_text_before(found))
    return not (_is_hypothetical(found) or (label and not OVERALL_LABEL.search(label[1])))


def _is_hypothetical(found: re.Match[str]) -> bool:
    """As in "with dates, it could score 90"."""
    return bool(HYPOTHETICAL.search(_text_before(found)))


def _is_verdict(found: re.Match[str]) -> bool:
    """False for one of the applicant's own grades, in a reply that quotes the resume."""
    lead = re.split(r"\n|[.!?] ", found.string[max(0, found.start() - 300) : found.start()])[-1]
    own = len(lead.split()) <= 1 or VERDICT.search(lead + found[0])
    return bool(own) and not _is_hypothetical(found)


def _parse_value(found: re.Match[str]) -> float | None:
    if found["range"] or found["scale"] not in (None, "100") or BOUND.search(_text_before(found)):
        return None
    value = parse_number(found["score"]) + 0.5 * bool(found["half"])
    return value if MIN_SCORE <= value <= MAX_SCORE else None
