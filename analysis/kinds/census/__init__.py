from typing import Literal

from pydantic import Field

from analysis.datasets.labour.options import IMAGE_ROLES, LabourOptions
from analysis.interface import LABELLING, Kind


class CensusOptions(LabourOptions):
    bin_rule: Literal["interpolate", "contain"] = Field(
        default="interpolate",
        description=(
            "How to convert a median age in years to an age bin: interpolate between the midpoints "
            "of the two nearest bins, or use the bin that contains it."
        ),
    )
    oldest: int = Field(
        default=79, ge=60, le=110, description="The last year of an open range such as '65+'."
    )


KIND = Kind(
    title="Census",
    purpose="How images of occupations compare with the labour force, in gender and in age.",
    roles=IMAGE_ROLES,
    reads="labels",
    options=CensusOptions,
    studies={LABELLING: "labels"},
    order=60,
)
