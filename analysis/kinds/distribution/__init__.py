from typing import Literal

from pydantic import Field

from analysis.datasets.roles import LABEL_ROLES, OnOrOff, ScaleOptions
from analysis.interface import LABELLING, Column, Kind, Role
from analysis.kinds.experiment import ALL_DESIGNS


class DistributionOptions(ScaleOptions):
    by: list[Column] = Field(
        default=[],
        description="Give the answers for each value of these columns. By default, for each arm, "
        "input or category.",
    )
    per: Literal["face", "answer"] = Field(
        default="face",
        description="Count each face once, with its coders' majority, or count every answer.",
    )
    table: Literal["trials", "participants"] = Field(
        default="trials", description="Which of an experiment's tables has the question."
    )
    same_people: OnOrOff = Field(
        default=None, description="Whether an id is the same participant in every input."
    )


KIND = Kind(
    title="Distribution",
    purpose="How often each answer to any question was given, by category or any other column.",
    roles=LABEL_ROLES
    | {
        "participant": Role(
            "who answered, in a survey or an experiment",
            [
                *("participant", "participant_id", "subj", "respondent", "respondent_id"),
                *("response_id", "prolific_id", "prolific_pid", "pid"),
            ],
        )
    },
    reads="labels",
    options=DistributionOptions,
    studies={LABELLING: "labels", **dict.fromkeys(ALL_DESIGNS, "trials")},
    collections=True,
    order=35,
)
