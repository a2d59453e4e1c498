from typing import Literal

from pydantic import Field

from analysis.interface import LABELLING, Kind, Role, Source
from analysis.search import ROLES, SearchSettings

SIDES = {"x": "left", "y": "top", "w": "width", "h": "height"}


def box_roles(whose: str, plain: bool) -> dict[str, Role]:
    """With `plain`, columns called x, y, w and h are this box's."""
    return {
        f"{whose}_{side}": Role(
            f"the {word} of the {whose}'s box",
            [f"{whose}_{side}", f"{whose}_{word}", *[side] * plain]
            + [f"body_{side}", f"body_{word}"] * (whose == "person"),
        )
        for side, word in SIDES.items()
    }


class FaceismSettings(SearchSettings):
    persons: Source | None = Field(
        default=None,
        title="Person boxes",
        description="A table of file, x, y, w and h, with a row for each person in each image.",
    )
    measure: Literal["person", "image"] = Field(
        default="person",
        description="What the face's height is divided by. Only the person's gives the "
        "face-ism index; the image's is a stand-in where there are no person boxes.",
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
        "why": Role("in our tables, why there is no index", ["why_no_faceism"], listed=False),
        **box_roles("face", plain=True),
        **box_roles("person", plain=False),
        "image_height": Role("the image's height", ["image_height"]),
    },
    settings=FaceismSettings,
    studies={LABELLING: "consensus"},
    collections=True,
    order=85,
)
