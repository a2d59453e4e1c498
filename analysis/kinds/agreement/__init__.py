from typing import Literal

from pydantic import Field

from analysis.interface import LABELLING, Kind, Settings
from analysis.roles import LABEL_ROLES


class AgreementSettings(Settings):
    level: Literal["nominal", "ordinal", "interval", "ratio"] | None = Field(
        default=None, description="Alpha's level of measurement."
    )
    categories: list[str] = Field(default=[], description="The label's whole scale, in order.")


KIND = Kind(
    title="Agreement",
    purpose="How well coders agreed with each other.",
    roles=LABEL_ROLES,
    settings=AgreementSettings,
    studies={LABELLING: "labels"},
    automatic=[LABELLING],
    order=10,
)
