"""What a column's name suggests. Its values must bear the suggestion out."""

import re

from foundation import vocabulary
from foundation.tables.reader import column_key

_CODER = "rater|coder|judge|annotator|observer|worker|labell?er|reviewer|turker"
_PERSON = f"{_CODER}|participant|respondent|user|subj|response|prolificp?"
_UNIT = "face|stimulus|stimuli|stim|picture|pic|photograph|photo|image|img|portrait|target|item"
_ID = "(id|no|nr|num|number|name|code|index|file|path|url|link)*"
_TRAITS = "sex|gender|age|race|ethnicity|education|country|id|name|count|agreement"

CODER_ID = re.compile(f"({_PERSON}){_ID}")
UNIT_ID = re.compile(f"({_UNIT}|file|url){_ID}")
CODER_TRAIT = re.compile(f"({_PERSON})s?({_TRAITS})")
ONE_CODER = re.compile(rf"({_CODER})(?!s?({_TRAITS})$)\w+|\w+({_CODER})|[rcw]\d+")
ONE_UNIT = re.compile(rf"({_UNIT}|unit|f|u)[a-z]?\d+[a-z]?|\w+(jpe?g|png|webp|gif|bmp|tiff?)")
ONE_QUESTION = re.compile(r"(q|qid|question|v|var)\d+[a-z]?")

ANSWERS = frozenset(
    map(
        column_key,
        (
            *vocabulary.GENDER_COLUMNS,
            *vocabulary.AGE_BIN_COLUMNS,
            *vocabulary.AGE_YEARS_COLUMNS,
            *vocabulary.LABEL_COLUMNS,
        ),
    )
)
DERIVED = frozenset(
    [
        "final",
        "consensus",
        "majority",
        "agreed",
        "agree",
        "agreement",
        "disagreement",
        "adjudicated",
        "adjudication",
        "resolved",
        "resolution",
        "decision",
        "verdict",
        "gold",
        "truth",
        "true",
        "actual",
        "correct",
        "expected",
        "reference",
        "mean",
        "avg",
        "average",
        "median",
        "mode",
        "sd",
        "std",
        "total",
        "sum",
        "count",
        "votes",
        "combined",
        "overall",
    ]
)
"""Words for what is worked out from the coders' answers, or known without them."""
REMARKS = frozenset(["note", "notes", "comment", "comments", "remark", "remarks", "feedback"])
BOOKKEEPING = REMARKS | frozenset(
    [
        "time",
        "timestamp",
        "date",
        "created",
        "updated",
        "seconds",
        "milliseconds",
        "ms",
        "duration",
        "rt",
        "trial",
        "order",
        "position",
        "row",
        "batch",
        "revision",
        "attempt",
        "width",
        "height",
    ]
)


def words(name: str) -> list[str]:
    """`rater1_ageBin` is rater, 1, age and bin."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.findall(r"\d+|[^\W\d_]+", spaced.casefold())


def suggests(pattern: re.Pattern[str], name: str) -> bool:
    return bool(pattern.fullmatch(column_key(name)))


def is_answer(name: str) -> bool:
    return column_key(name) in ANSWERS


def is_never_an_answer(name: str) -> bool:
    own = words(name)
    return not (DERIVED.isdisjoint(own) and BOOKKEEPING.isdisjoint(own))


def is_identifier(name: str) -> bool:
    return column_key(name) in ("id", "name") or suggests(CODER_ID, name) or suggests(UNIT_ID, name)
