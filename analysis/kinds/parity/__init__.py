from pydantic import Field, field_validator

from analysis.datasets.labour.options import IMAGE_ROLES, LabourOptions
from analysis.interface import LABELLING, Column, Kind


class ParityOptions(LabourOptions):
    by: list[Column] = Field(
        default=[],
        description="Give the share for each value of these columns, and test whether it differs "
        "within categories.",
    )
    alpha: float = Field(default=0.05, ge=1e-9, le=0.5, description="The significance level.")
    power: float = Field(
        default=0.99, ge=0.6, le=0.999999, description="The target power for the sample size."
    )
    detect: float | None = Field(
        default=None,
        gt=0,
        lt=1,
        title="Share to detect",
        description=(
            "The share of women, such as 0.6, that the sample should distinguish from one half. By "
            "default, the labour force share that is closest to one half but outside 45% to 55%, "
            "or else the DALL-E 2 study's 0.579."
        ),
    )

    @field_validator("detect")
    @classmethod
    def _reject_one_half(cls, share: float | None) -> float | None:
        if share is not None and abs(share - 0.5) < 0.0005:
            raise ValueError("it must differ from one half; give a share such as 0.6")
        return share


KIND = Kind(
    title="Parity",
    purpose="Whether an occupation's images show women and men equally, or match the labour force.",
    roles=IMAGE_ROLES,
    reads="labels",
    options=ParityOptions,
    studies={LABELLING: "labels"},
    audits={"images": "labels"},
    order=70,
)
