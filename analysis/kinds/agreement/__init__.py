from pydantic import Field

from analysis.datasets.roles import LABEL_ROLES, ScaleSettings
from analysis.interface import LABELLING, Column, Kind


class AgreementSettings(ScaleSettings):
    by: list[Column] = Field(
        default=[], description="Also measure within each value of these, as within each category."
    )


KIND = Kind(
    title="Agreement",
    purpose="How well coders agreed with each other.",
    roles=LABEL_ROLES,
    settings=AgreementSettings,
    studies={LABELLING: "labels"},
    automatic=[LABELLING],
    order=10,
)
