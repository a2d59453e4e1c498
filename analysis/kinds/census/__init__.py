from typing import Literal

from pydantic import Field

from analysis.datasets.labour.settings import IMAGE_ROLES, LabourSettings
from analysis.interface import LABELLING, Kind


class CensusSettings(LabourSettings):
    bin_rule: Literal["interpolate", "contain"] = Field(
        default="interpolate",
        description=(
            "How a median age in years becomes an age bin: between the middles of the two nearest "
            "bins, or the bin that contains it."
        ),
    )
    oldest: int = Field(
        default=79, ge=60, le=110, description="The last year of a band such as '65 and over'."
    )


KIND = Kind(
    title="Census",
    purpose="How images of occupations compare with the labour force, in gender and in age.",
    roles=IMAGE_ROLES,
    settings=CensusSettings,
    studies={LABELLING: "labels"},
    mixed_files=True,
    order=60,
)
