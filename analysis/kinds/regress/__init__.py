from typing import Literal

from pydantic import Field

from analysis.datasets.roles import OnOrOff, SameFaces
from analysis.interface import LABELLING, Column, InputOptions, Kind, Role
from analysis.kinds.experiment import ALL_DESIGNS


class RegressOptions(InputOptions):
    outcome: Column | None = Field(
        default=None,
        description="The column to explain: numbers, yes and no, or ordered answers.",
    )
    terms: list[Column] = Field(default=[], description="The columns that explain it.")
    interactions: list[str] = Field(
        default=[],
        description="Columns joined by a colon, as in gender:arm. Each also enters by itself.",
    )
    primary: str | None = Field(
        default=None,
        description="The term that the study is about. Otherwise all are corrected together.",
    )
    family: Literal["linear", "logistic", "ordinal"] = Field(
        default="linear",
        description="Logistic for an outcome with two values, and ordinal for ordered answers.",
    )
    categories: list[str] = Field(
        default=[], description="The outcome's words in order, from the lowest to the highest."
    )
    effects: list[Column] = Field(
        default=[], title="Fixed effects", description="Columns to include as fixed effects."
    )
    clusters: list[Column] = Field(
        default=[],
        max_length=3,
        description="Columns whose rows are not independent. By default, the participant, coder, "
        "stimulus, category, face and image, where they repeat.",
    )
    independent_rows: bool = Field(
        default=False, description="Do not cluster by default: treat every row as independent."
    )
    random: list[Column] = Field(
        default=[],
        max_length=4,
        title="Random effects",
        description="Fit a mixed model, with random intercepts and slopes for these columns.",
    )
    random_slopes: list[str] = Field(
        default=[],
        description="The only random slopes, as in gender:stimulus. By default, each term has one "
        "wherever it varies within a random effect.",
    )
    intercepts_only: bool = Field(default=False, description="Fit no random slopes.")
    factors: list[Column] = Field(
        default=[], description="Numeric terms to treat as categorical, such as a year or a code."
    )
    baselines: list[str] = Field(
        default=[],
        description="The value that a factor's others are compared with, as in gender=male.",
    )
    where: list[str] = Field(
        default=[],
        description="The rows to keep, as in arm=image, gender!=not sure or age>=18.",
    )
    balanced: bool = Field(
        default=False,
        description="Weight the other factors' levels equally in marginal means, not as observed.",
    )
    table: str | None = Field(
        default=None, description="A study's table to read instead of its labels or trials."
    )
    same_faces: SameFaces = None
    same_people: OnOrOff = Field(
        default=None, description="Whether an id is the same person in every input."
    )


KIND = Kind(
    title="Regression",
    purpose="A linear, logistic, ordinal or mixed model of any column, with clusters.",
    roles={
        "status": Role("whether the row counts", ["status"], listed=False),
        "person": Role(
            "who gave the answer",
            ["participant", "subj", "coder", "worker_id", "worker", "rater", "prolific_id"],
            listed=False,
        ),
    },
    options=RegressOptions,
    reads="rows",
    studies={LABELLING: "labels", **dict.fromkeys(ALL_DESIGNS, "trials")},
    order=90,
)
