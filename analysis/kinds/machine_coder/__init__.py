from pydantic import Field

from analysis.datasets.roles import GenderCodes, SameFaces
from analysis.datasets.search_options import MachineOptions
from analysis.interface import LABELLING, Column, Kind, Role

IMAGE_TAGS = {"Face": "face", "Face-ism": "faceism"}


class CoderOptions(MachineOptions):
    by: list[Column] = Field(
        default=[],
        description="Columns to break the scores down and test them by. By default, the scores are "
        "listed by people's perceived age, the face's size, the engine, the category and a "
        "labelled set's attributes.",
    )
    gender_codes: GenderCodes = []
    same_faces: SameFaces = None


KIND = Kind(
    title="Machine against people",
    purpose="A machine coder's precision, recall and F against people's labels, by group.",
    roles={
        "model": Role(
            "the gender that the model gave",
            ["machine_gender", "model_gender", "predicted_gender", "predicted", "prediction"],
        ),
        "people": Role(
            "the gender that people perceived",
            ["people_gender", "reviewer_gender", "human_gender", "perceived_gender", "gender"],
        ),
        "has_face": Role(
            "whether people saw a face", ["people_saw_face", "reviewer_saw_face", "has_face"]
        ),
        "face": Role("the face", ["face", "face_id"]),
        "image": Role("the image", ["image", "image_id", "file", "filename"]),
        "name": Role("in our exports, the machine coder", ["model"], listed=False),
        "status": Role("whether the row counts", ["status"], listed=False),
    },
    options=CoderOptions,
    reads="rows",
    studies={LABELLING: "consensus"},
    collections=True,
    order=86,
)
