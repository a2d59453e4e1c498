"""The replication pack: a study's tables, design and results, and the means to recompute them."""

from pydantic import Field

from analysis.interface import Kind
from analysis.models import PACK
from foundation.options import Options


class PackOptions(Options):
    images: bool = Field(
        default=False, description="Include the images. Check first that you may share them."
    )
    free_text: bool = Field(
        default=False, description="Include what people typed, and completion codes."
    )
    demographics: bool = Field(
        default=False,
        description="Include each person's demographics, and the analyses that need them.",
    )


PACK_KIND = Kind(
    title="Replication pack",
    purpose="A study's tables, codebook, design, results and methods, in one zip file.",
    roles={},
    options=PackOptions,
    name=PACK,
)
