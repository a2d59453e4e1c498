from typing import Literal

from pydantic import Field

from analysis.datasets.search_options import ROLES, SearchOptions
from analysis.interface import LABELLING, Kind, Role, Source

SIDES = {"x": "left", "y": "top", "w": "width", "h": "height"}


def box_roles(subject: str, is_default: bool) -> dict[str, Role]:
    """With `is_default`, columns called x, y, w and h belong to this box."""
    return {
        f"{subject}_{side}": Role(
            f"the {word} of the {subject}'s box",
            [f"{subject}_{side}", f"{subject}_{word}", *[side] * is_default]
            + [f"body_{side}", f"body_{word}"] * (subject == "person"),
        )
        for side, word in SIDES.items()
    }


class FaceismOptions(SearchOptions):
    persons: Source | None = Field(
        default=None,
        title="Person boxes",
        description="A table of file, x, y, w and h, with one row per person in each image.",
    )
    measure: Literal["person", "image"] = Field(
        default="person",
        description="What the face's height is divided by. Only the person's height gives the "
        "face-ism index. The image's height is a substitute for when there are no person "
        "boxes.",
    )


KIND = Kind(
    title="Face-ism",
    purpose="Whether images show less face and more body of women than of men.",
    roles={
        **ROLES,
        "index": Role(
            "the face's height over the person's",
            ["faceism", "faceism_index", "face_to_body_ratio", "face_body_ratio"],
        ),
        "why": Role("why there is no index, in our tables", ["why_no_faceism"], listed=False),
        **box_roles("face", is_default=True),
        **box_roles("person", is_default=False),
        "image_height": Role("the image's height", ["image_height"]),
    },
    reads="labels",
    options=FaceismOptions,
    studies={LABELLING: "consensus"},
    collections=True,
    order=85,
)
