"""What `representation` and `faceism` share: tables of image-search results."""

from typing import Literal

from pydantic import Field

from analysis.datasets.roles import LABEL_ROLES, GenderCodes, Only
from analysis.interface import Column, Role, Settings

CONTROLS = ("region", "browser", "wave")
ROLES = {
    "gender": Role(
        "the face's perceived gender",
        ["gender", "image_gender", "img_gender", "perceived_gender", "face_gender", "sex", "label"],
    ),
    "query": Role(
        "what was searched for",
        ["query", "search_term", "term", "category", "social_category", "occupation", "prompt"],
    ),
    "engine": Role("the search engine", ["engine", "search_engine", "data_source", "source"]),
    "image": Role(
        "the distinct image, named alike wherever it recurs",
        ["image", "image_id", "sha256", "url", "image_url", "file", "filename"],
    ),
    "face": Role("the face, where an image may have several", ["face", "face_id"]),
    "faces": Role("the number of faces in the image", ["faces", "n_faces", "face_count"]),
    "region": Role("where the search was made, a control", ["region", "location", "country"]),
    "browser": Role("the browser, a control", ["browser"]),
    "wave": Role("the wave of collection, a control", ["wave"]),
    "categories": Role("in our exports, which join several categories", ["categories"], False),
    **{
        role: LABEL_ROLES[role] for role in ("coder", "has_face", "passed", "status", "face_status")
    },
}


class MachineSettings(Settings):
    model: str = Field(
        default="",
        title="Machine coder",
        description="Of a collection's machine coders, the one to read. By default, its first.",
    )


class SearchSettings(MachineSettings):
    gender_from: Literal["auto", "face", "query"] = Field(
        default="auto",
        description="The face's gender, or the one that the query names, as in 'intelligent "
        "woman'. Auto takes the faces of the queries that name none, or else the query's.",
    )
    queries: list[str] = Field(
        default=[], description="The queries to keep; the others are compared with the first."
    )
    controls: list[Column] = Field(
        default=[], description="Further factors to control for, beside region, browser and wave."
    )
    folders: list[str] = Field(
        default=[],
        description="What the levels of a category such as google/person are, as in engine,query.",
    )
    only: Only = []
    gender_codes: GenderCodes = []
    one_face: bool = Field(default=True, description="Keep only images with exactly one face.")
    corrections: bool = Field(
        default=True,
        description="Take reviewers' corrections of a stored image's boxes and machine labels.",
    )
