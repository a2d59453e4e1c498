from pydantic import Field

from analysis.datasets.roles import SameFaces
from analysis.interface import LABELLING, Column, InputOptions, Kind, Role

PERCEIVED = ["perceived_gender", "perceived_age"]


class DetectionOptions(InputOptions):
    by: list[Column] = Field(
        default=[],
        description="Columns to compare the rates by. By default, any known or perceived gender "
        "and age, the engine and the category.",
    )
    same_faces: SameFaces = None


KIND = Kind(
    title="Detection rates",
    purpose="Whether the cropper finds some people's faces more often than others'.",
    roles={
        "faces": Role(
            "how many faces the detector found, or whether it found one",
            ["faces", "n_faces", "face_count", "detected"],
        ),
        "seen": Role("how many faces people saw in the whole image", ["faces_seen"]),
        "image": Role("the image", ["image", "image_id", "sha256", "url", "file", "filename"]),
        "face": Role("the face, in a table with one row per face", ["face", "face_id"]),
    },
    options=DetectionOptions,
    reads="rows",
    studies={LABELLING: "labels"},
    collections=True,
    order=87,
)
