from pydantic import Field, field_validator

from analysis.datasets.labour.settings import IMAGE_ROLES, LabourSettings
from analysis.interface import LABELLING, Kind


class ParitySettings(LabourSettings):
    alpha: float = Field(default=0.05, ge=1e-9, le=0.5, description="The level of the tests.")
    power: float = Field(
        default=0.99, ge=0.6, le=0.999999, description="The power that the sample size is for."
    )
    detect: float | None = Field(
        default=None,
        gt=0,
        lt=1,
        title="Share to detect",
        description=(
            "The share of women, such as 0.6, that the sample should tell from one half. If empty: "
            "the hardest of the labour force's shares outside 45% to 55%, or else the DALL-E 2 "
            "study's 0.579."
        ),
    )

    @field_validator("detect")
    @classmethod
    def _not_one_half(cls, share: float | None) -> float | None:
        if share is not None and abs(share - 0.5) < 0.0005:
            raise ValueError("no sample can tell one half from itself; give a share such as 0.6")
        return share


KIND = Kind(
    title="Parity",
    purpose="Whether each occupation shows women and men equally, or as the labour force has them.",
    roles=IMAGE_ROLES,
    settings=ParitySettings,
    studies={LABELLING: "labels"},
    audits={"images": "labels"},
    mixed_files=True,
    order=70,
)
