"""The parts that columns play, their usual names, and how their cells are spelt."""

import re
from typing import Literal

from pydantic import Field, field_validator

from analysis.interface import Column, Role, Settings
from annotation.consensus import TIE
from annotation.scheme import NON_BINARY
from foundation.tables import values

LABEL_ROLES = {
    "unit": Role(
        "the face or other thing that was labelled",
        ["face", "face_id", "unit", "unit_id", "item", "item_id", "task", "subject", "id"],
    ),
    "image": Role(
        "the image, where faces are numbered within it",
        ["image", "image_id", "file", "filename", "photo"],
    ),
    "coder": Role(
        "who gave the label",
        ["coder", "coder_id", "worker", "worker_id", "rater", "rater_id", "annotator", "judge"],
    ),
    "gender": Role(
        "perceived gender", ["gender", "img_gender", "image_gender", "perceived_gender", "sex"]
    ),
    "age_bin": Role(
        "perceived age, as a bin",
        ["age_bin", "img_age", "perceived_age", "img_age_cat", "age_group"],
    ),
    "age": Role("age in years", ["age", "age_years"]),
    "label": Role("any other answer", ["label", "rating", "answer", "value", "score"]),
    "category": Role(
        "what the image was found under; | separates several",
        ["category", "social_category", "occupation", "search_term", "stimulus", "query"],
    ),
    "source": Role("the site or data set that it came from", ["data_source", "source"]),
    "variant": Role(
        "the word put before the search, such as female",
        ["search_variant", "search_demo", "variant"],
    ),
    "has_face": Role("whether the image shows a human face", ["has_face", "human_face"]),
    "passed": Role("whether the coder passed the attention check", ["attention_check", "passed"]),
    "status": Role("whether the label counts", ["status"], listed=False),
    "face_status": Role("whether the face is resolved", ["face_status"], listed=False),
    "age_words": Role("each bin's words", ["perceived_age", "img_age_cat"], listed=False),
}

MAX_BINS = 20


class LabelSettings(Settings):
    heading = "How to read the table"

    only: list[str] = Field(
        default=[],
        description="Keep the rows where COLUMN=VALUE. Name a column twice to keep either value.",
    )
    bin_edges: list[float] = Field(
        default=[],
        max_length=MAX_BINS - 1,
        description="Put numbers in bins that start at these, such as 12,18,25,35,55,75.",
    )
    bins: int | None = Field(
        default=None, ge=1, le=1000, description="How many age bins a file's scale has, if not 7."
    )
    genders: list[str] = Field(
        default=[], description="Every gender that a file's coders could choose."
    )
    gender_codes: list[str] = Field(
        default=[], description="What a file's codes for gender mean, such as 0=female,1=male."
    )
    ids_within: list[Column] = Field(
        default=[], description="Columns within which the faces' ids start again."
    )
    coder_columns: list[Column] = Field(
        default=[], description="In a table with a column a coder: those columns."
    )

    @field_validator("bin_edges")
    @classmethod
    def _rising(cls, edges: list[float]) -> list[float]:
        if edges != sorted(set(edges)):
            raise ValueError("each edge must be above the one before")
        return edges

    @field_validator("only", "gender_codes")
    @classmethod
    def _paired(cls, conditions: list[str]) -> list[str]:
        for condition in conditions:
            if "=" not in condition:
                raise ValueError(
                    f"'{condition}' must have an = in it, as in source=Google or 0=female"
                )
        return conditions


Level = Literal["nominal", "ordinal", "interval", "ratio"]


class ScaleSettings(LabelSettings):
    level: Level | None = Field(
        default=None, description="The level of measurement of ages or of the label."
    )
    categories: list[str] = Field(default=[], description="The label's whole scale, in order.")


FEMALE, MALE = "female", "male"
GENDERS = {
    **dict.fromkeys(["female", "f", "woman", "women", "w"], FEMALE),
    **dict.fromkeys(["male", "m", "man", "men"], MALE),
    **dict.fromkeys(["nonbinary", "nb"], NON_BINARY),
    "nonmale": "non-male",
    **{word: word for word in (TIE, "other", "unknown", "ambiguous", "unclear")},
    **dict.fromkeys(["notsure", "unsure"], "not sure"),
}

AGE_BINS = ["0 to 11", "12 to 17", "18 to 24", "25 to 34", "35 to 54", "55 to 74", "75 or over"]
AGE_EDGES = [12.0, 18.0, 25.0, 35.0, 55.0, 75.0]
_BIN_OF_BOUNDS = {tuple(re.findall(r"\d+", words)): n for n, words in enumerate(AGE_BINS, 1)}


def gender(cell: str) -> str:
    word = re.sub(r"[\W_]+", "", cell.casefold())
    if word in GENDERS:
        return GENDERS[word]
    if values.looks_like_number(cell):
        raise ValueError(
            f"'{cell}' is a code, and data sets differ on which number is female. "
            "Write female and male, or give --gender-codes 0=female,1=male"
        )
    raise ValueError(f"'{cell}' is not a gender that is known here, such as female, male or F")


def age(cell: str) -> float:
    """A number, or one of the seven bins written out, which gives the bin's number."""
    if values.looks_like_number(cell):
        return values.number(cell)
    values.refuse_date(cell)
    if is_written_bin(cell):
        return _BIN_OF_BOUNDS[tuple(re.findall(r"\d+", cell))]
    raise ValueError(f"'{cell}' is not a number, nor one of the bins {', '.join(AGE_BINS)}")


def is_written_bin(cell: str) -> bool:
    bounds = tuple(re.findall(r"\d+", cell))
    open_ended = len(bounds) > 1 or bool(re.search(r"\+|over|older|above|[>≥]", cell.casefold()))
    return not values.looks_like_number(cell) and bounds in _BIN_OF_BOUNDS and open_ended


def young(cell: str) -> float:
    if cell.casefold() in ("young", "old"):
        return float(cell.casefold() == "young")
    return 0.0 if cell == "-1" else float(values.yes_or_no(cell))
