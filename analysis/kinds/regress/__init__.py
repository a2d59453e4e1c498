from pydantic import Field

from analysis.datasets.roles import OnOrOff, SameFaces
from analysis.interface import LABELLING, Column, InputOptions, Kind, Role
from analysis.kinds.experiment import ALL_DESIGNS


class RegressOptions(InputOptions):
    outcome: Column | None = Field(
        default=None,
        description="The column to explain: numbers, or two values such as yes and no.",
    )
    terms: list[Column] = Field(default=[], description="The columns that explain it.")
    interactions: list[str] = Field(
        default=[],
        description="Columns joined by a colon, as in gender:arm. Each also enters by itself.",
    )
    effects: list[Column] = Field(
        default=[], title="Fixed effects", description="Columns to include as fixed effects."
    )
    clusters: list[Column] = Field(
        default=[],
        max_length=3,
        description="Columns whose rows are not independent, such as the participant.",
    )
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
    purpose="A linear model of any column, with interactions, fixed effects and clusters.",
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
