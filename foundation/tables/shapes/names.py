"""What a column's name suggests. Its values must bear the suggestion out."""

import re

from foundation import vocabulary
from foundation.tables.reader import column_key

_CODER = "rater|coder|judge|annotator|observer|worker|labell?er|reviewer|turker"
_PERSON = f"{_CODER}|participant|respondent|user|subj|mturk|responseid|prolificp?"
_UNIT = "face|stimulus|stimuli|stim|picture|pic|photograph|photo|image|img|portrait|target|item"
_ID = "(id|no|nr|num|number|name|code|index|ref|file|path|url|link)*"
_TRAITS = "sex|gender|age|race|ethnicity|education|country"
_NOT_A_CODER = f"{_TRAITS}|id|name|count|agreement"

# These match a whole name, by its `column_key`.
CODER_ID = re.compile(f"({_PERSON}){_ID}")
UNIT_ID = re.compile(f"({_UNIT}|file|url){_ID}")
VAGUE_ID = re.compile("id|subject|name|rowname")
"""It could name a face, a coder or just the row."""
CODER_TRAIT = re.compile(f"({_PERSON})s?({_TRAITS})")
ONE_CODER = re.compile(rf"({_CODER})(?!s?({_NOT_A_CODER})$)\w+|\w+({_CODER})|[rcw]\d+")
ONE_UNIT = re.compile(rf"({_UNIT}|unit|f|u)[a-z]?\d+[a-z]?|\w+(jpe?g|png|webp|gif|bmp|tiff?)")
ONE_QUESTION = re.compile(r"(q|qid|question|v|var)\d+[a-z]?")
OF_ONE_CODER = re.compile(rf"({_CODER}|r)\d+\D+|\D+({_CODER})\d+")

# These match one word of a name.
FINAL = re.compile(
    r"final\w*|consensus|majority|agreed|adjudicat\w+|reconcil\w+|resol(ved|ution)|tiebreak\w*"
    r"|gold|truth|gt"
)
REMARK = re.compile("notes?|comments?|remarks?|feedback")
TIME = re.compile("time|timestamp|date|created|updated|(milli)?seconds|ms|duration|rt")
OTHER = re.compile(
    "agree|(dis)?agreement|decision|verdict|true|actual|correct|expected|reference|key|master"
    "|chosen|mean|avg|average|median|mode|sd|std|total|sum|count|votes|combined|overall|n|trial"
    "|order|position|row|batch|block|revision|attempt|width|height|confidence|difficulty|checked"
)
"""What is worked out from the coders' answers, or is known without them."""

_ANSWERS = (
    *vocabulary.GENDER_COLUMNS,
    *vocabulary.AGE_BIN_COLUMNS,
    *vocabulary.AGE_YEARS_COLUMNS,
    *vocabulary.LABEL_COLUMNS,
)
ANSWERS = frozenset(map(column_key, _ANSWERS))


def words(name: str) -> list[str]:
    """`rater1_ageBin` is rater, 1, age and bin."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.findall(r"\d+|[^\W\d_]+", spaced.casefold())


def suggests(pattern: re.Pattern[str], name: str) -> bool:
    return bool(pattern.fullmatch(column_key(name)))


def has_word(name: str, *patterns: re.Pattern[str]) -> bool:
    return any(pattern.fullmatch(word) for word in words(name) for pattern in patterns)


def is_numbered(name: str) -> bool:
    return any(map(str.isdigit, name))


def is_answer(name: str) -> bool:
    return column_key(name) in ANSWERS


def is_never_an_answer(name: str) -> bool:
    """But rater1_overall is that coder's."""
    is_other = has_word(name, OTHER) and not suggests(OF_ONE_CODER, name)
    return is_other or has_word(name, FINAL, REMARK, TIME)


def is_identifier(name: str) -> bool:
    return column_key(name) in ("id", "name") or suggests(CODER_ID, name) or suggests(UNIT_ID, name)


def style(name: str) -> tuple[bool, ...]:
    """People write a set of coders' names alike."""
    return name[:1].isupper(), name.isupper(), len(name) == 1, is_numbered(name)
