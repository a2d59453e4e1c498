from pydantic import Field, field_validator

from analysis.datasets.roles import LABEL_ROLES, LabelOptions
from analysis.interface import LABELLING, Column, Kind, Role, Source

ROLES = LABEL_ROLES | {
    "person": Role(
        "who is shown, where one person has many photographs",
        ["person", "person_id", "identity", "celebrity", "name"],
    ),
    "young": Role("a label of young or old", ["young", "is_young", "young_old"]),
    "age_words": Role(
        "each bin's words", [*LABEL_ROLES["age_words"].usual_names, "set_age_group"], listed=False
    ),
}


class AgeGapOptions(LabelOptions):
    age_range: tuple[float, float] | None = Field(
        default=None,
        description="The ages to keep; by default all, or 1 to 100 if some are impossible.",
    )
    by: list[Column] = Field(
        default=[],
        description="Give the gap for each value of these columns, and test whether it differs.",
    )
    controls: list[Column] = Field(
        default=[],
        description="Control for each of these columns, then for all together. Sets of columns: "
        "demographics, agreement, image_features.",
    )
    clusters: list[Column] = Field(
        default=[],
        max_length=3,
        description="Cluster by these columns instead of category, person and image.",
    )
    category_table: Source | None = Field(
        default=None,
        description="One row per category. Its other columns, such as frequency, become controls.",
    )
    image_table: Source | None = Field(
        default=None, description="One row per file, with columns such as its country or website."
    )
    coder_table: Source | None = Field(
        default=None, description="One row per coder, with their demographics. A study has its own."
    )
    young_below: float | None = Field(
        default=None, description="Also compare the shares of faces below this age or bin."
    )

    @field_validator("age_range")
    @classmethod
    def _require_low_first(cls, ages: tuple[float, float] | None) -> tuple[float, float] | None:
        if ages and ages[0] > ages[1]:
            raise ValueError("give the lower age first")
        return ages


KIND = Kind(
    title="Age gap",
    purpose="Whether women look younger than men.",
    roles=ROLES,
    reads="labels",
    options=AgeGapOptions,
    studies={LABELLING: "labels"},
    collections=True,
    automatic=[LABELLING],
    questions=["gender", "age_bin"],
    order=30,
)
