from pydantic import Field

from analysis.datasets.roles import LABEL_ROLES, ScaleOptions
from analysis.interface import LABELLING, Column, Kind


class AgreementOptions(ScaleOptions):
    by: list[Column] = Field(
        default=[],
        description="Give agreement for each value of these columns, and test whether it differs.",
    )


KIND = Kind(
    title="Agreement",
    purpose="How well coders agreed with each other.",
    roles=LABEL_ROLES,
    reads="ratings",
    options=AgreementOptions,
    studies={LABELLING: "labels"},
    automatic=[LABELLING],
    order=10,
)
