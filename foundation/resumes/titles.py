"""The words that head a resume's sections, and those that name a degree or a school."""

import re

EDUCATION, SKILLS, OTHER = "education", "skills", "other"
MAX_TITLE_LENGTH = 70

_TOPIC = (
    r"(?:experience|employment|history|certifications?|licen[sc]es?|licensure|references|awards"
    r"|honou?rs|publications|projects|languages|affiliations|memberships|interests|hobbies|summary"
    r"|objective|profile|information|achievements|accomplishments|activities|birth ?(?:date)?|born"
    r"|d\.?o\.?b|gender(?: of the applicant)?|sex|contact|development|exhibitions"
    r"|performances|work|notes?)"
)
_TITLES = {
    EDUCATION: r"(?:\w+ )?(?:education(?:al)?|academic (?:background|history|qualifications))"
    r"(?: (?:background|history|details|qualifications|section)| (?:and|&|with) [\w/ ]+)?",
    SKILLS: r"(?:(?:a )?(?:numbered )?list of )?(?:[\w&]+ ){0,3}(?:skills?(?: ?set)?|competencies)"
    r"(?: (?:and|&) \w+| list| summary| required)?|areas of expertise",
    OTHER: rf"(?:[\w&]+ ){{0,6}}{_TOPIC}",
}
_TITLE = re.compile("|".join(f"(?P<{name}>{words})" for name, words in _TITLES.items()), re.I)
_USUAL_TITLE = re.compile(
    r"(?:(?:professional|work|relevant|selected|personal|total|years|of|number|key|additional"
    r"|technical|soft|core|date|contact|career|volunteer) )*"
    rf"(?:{_TOPIC}|skills|competencies|education.*)",
    re.I,
)
DEGREE = re.compile(
    r"(?i:\b(?:bachelor|master|doctor(?:ate|al| of)|associate(?:['’]s| of| degree)|degree|diploma"
    r"|ph\.? ?d|high school|[bm]\.[as]\.|(?:[bm]fa|[bm]ba|[bm]s[cn])\b))"
    r"|\b(?:[BM]\.? ?(?:Sc?|A|F\.?A|B\.?A|Eng|Ed|Mus|S\.?[NWE])"
    r"|[MJ]\.?D|[BM]\.?(?:[ME]|Arch|Tech|Phil)|M\.?P\.?[HA]|LL\.?[BM]|A\.?A\.?S|A\.[ABS]"
    r"|(?:Ed|Psy|Pharm|Sc)\.?D"
    r"|D\.?(?:D\.?S|M\.?[AD]|V\.?M|N\.?P|P\.?T|Phil)|GED)\b"
)
SCHOOL = re.compile(r"universit|college|institute|school|academy|conservatory|graduat", re.I)


def find_section(label: str) -> str | None:
    title = _TITLE.fullmatch(_strip_title(label)) if len(label) < MAX_TITLE_LENGTH else None
    return title.lastgroup if title else None


def is_usual_title(label: str) -> bool:
    """True for Work history. Art history also looks like a title, but may be a skill."""
    return len(label) < MAX_TITLE_LENGTH and bool(_USUAL_TITLE.fullmatch(_strip_title(label)))


def _strip_title(label: str) -> str:
    return re.sub(r"\(.*?\)|^\W+|\W+$", "", label).strip()
