from pydantic import Field

from analysis.interface import LABELLING, Kind, Settings
from analysis.roles import LABEL_ROLES


class AgeGapSettings(Settings):
    age_range: tuple[float, float] | None = Field(default=None, description="The ages to keep.")


KIND = Kind(
    title="Age gap",
    purpose="Whether women look younger than men.",
    roles=LABEL_ROLES,
    settings=AgeGapSettings,
    studies={LABELLING: "labels"},
    automatic=[LABELLING],
    order=30,
)
