"""The roles of the columns in a table of labels, and the options for reading it."""

from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, field_validator

from analysis.interface import Column, InputOptions, Role
from foundation.options import Input
from foundation.tables.reader import column_key
from foundation.tables.shapes.base import WideOptions
from foundation.vocabulary import AGE_BIN_COLUMNS, AGE_YEARS_COLUMNS, GENDER_COLUMNS, LABEL_COLUMNS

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
    "gender": Role("perceived gender", GENDER_COLUMNS),
    "age_bin": Role("perceived age, as a bin", AGE_BIN_COLUMNS),
    "age": Role("age in years", AGE_YEARS_COLUMNS),
    "label": Role("any other answer", LABEL_COLUMNS),
    "question": Role(
        "which question the label answers, in a table with one row per answer",
        ["question", "attribute", "trait", "dimension", "variable", "construct"],
    ),
    "wave": Role(
        "when the label was given, if the same faces were labelled again",
        ["wave", "round", "session", "timepoint", "occasion"],
    ),
    "category": Role(
        "what the image was found under; | separates several",
        [
            *("category", "social_category", "occupation", "search_term", "stimulus", "query"),
            *("profession", "job_title", "keyword"),
        ],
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


def _require_pairs(example: str) -> AfterValidator:
    def check(entries: list[str]) -> list[str]:
        for entry in entries:
            if "=" not in entry:
                raise ValueError(f"'{entry}' must contain =, as in {example}")
        return entries

    return AfterValidator(check)


Only = Annotated[
    list[str],
    _require_pairs("source=Google"),
    Field(
        description="Keep the rows where COLUMN=VALUE. Name a column twice to keep either value."
    ),
]
OnOrOff = Annotated[bool | None, Input(choices={True: "On", False: "Off"})]
SameFaces = Annotated[
    OnOrOff,
    Field(
        description="Whether an id is the same face in every input. By default, the data decides."
    ),
]
GenderCodes = Annotated[
    list[str],
    _require_pairs("0=female"),
    Field(description="What a file's codes for gender mean, such as 0=female,1=male."),
]


class ShapeOptions(InputOptions, WideOptions):
    """What a table of labels may leave in doubt."""

    heading = InputOptions.heading

    only: Only = []
    questions: list[str] = Field(
        default=[], description="The questions to analyse, by their columns' names."
    )
    ids_within: list[Column] = Field(
        default=[], description="Columns within which face ids restart."
    )
    same_faces: SameFaces = None
    category_lists: OnOrOff = Field(
        default=None,
        description="Whether a|b is two categories. By default, the other categories decide.",
    )
    gender_codes: GenderCodes = []

    def single_valued(self, columns: Iterable[str]) -> list[str]:
        """Those of the columns of which `only` keeps one value."""
        times = Counter(column_key(entry.partition("=")[0]) for entry in self.only)
        return [column for column in columns if times[column_key(column)] == 1]


class LabelOptions(ShapeOptions):
    heading = InputOptions.heading

    bin_edges: list[float] = Field(
        default=[],
        max_length=MAX_BINS - 1,
        description="Put numbers in bins that start at these values, such as 12,18,25,35,55,75.",
    )
    bins: int | None = Field(
        default=None, ge=1, le=1000, description="How many age bins a file's scale has, if not 7."
    )
    genders: list[str] = Field(
        default=[], description="Every gender that a file's coders could choose."
    )

    @field_validator("bin_edges")
    @classmethod
    def _require_ascending(cls, edges: list[float]) -> list[float]:
        if edges != sorted(set(edges)):
            raise ValueError("each edge must be greater than the one before")
        return edges


Level = Literal["nominal", "ordinal", "interval", "ratio"]


class ScaleOptions(LabelOptions):
    level: Level | None = Field(
        default=None, description="The level of measurement of ages or of the label."
    )
    categories: list[str] = Field(default=[], description="The label's whole scale, in order.")
    primary: str = Field(
        default="", description="The question that gives the headline, if not the first."
    )
