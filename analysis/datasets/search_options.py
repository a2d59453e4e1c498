"""The options and column roles that representation and faceism share. Every page imports this."""

from typing import Literal

from pydantic import Field

from analysis.datasets.roles import LABEL_ROLES, ShapeOptions
from analysis.interface import Column, InputOptions, Role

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
        "the distinct image, with the same name wherever it recurs",
        ["image", "image_id", "sha256", "url", "image_url", "file", "filename"],
    ),
    "face": Role("the face, where an image may have several", ["face", "face_id"]),
    "faces": Role("the number of faces in the image", ["faces", "n_faces", "face_count"]),
    "region": Role("where the search was made, a control", ["region", "location", "country"]),
    "browser": Role("the browser, a control", ["browser"]),
    "wave": Role("the wave of collection", ["wave", "round", "timepoint", "period"]),
    "categories": Role("several categories joined together, in our exports", ["categories"], False),
    **{
        role: LABEL_ROLES[role] for role in ("coder", "has_face", "passed", "status", "face_status")
    },
}


class MachineOptions(InputOptions):
    model: str = Field(
        default="",
        title="Machine coder",
        description="Which of a collection's machine coders to read. By default, the first.",
    )


class SearchOptions(MachineOptions, ShapeOptions):
    gender_from: Literal["auto", "face", "query"] = Field(
        default="auto",
        description="Use the face's gender, or the gender that the query names, as in 'intelligent "
        "woman'. Auto uses the faces of queries that name no gender if there are any, and "
        "otherwise the query.",
    )
    queries: list[str] = Field(
        default=[], description="The queries to keep; the others are compared with the first."
    )
    controls: list[Column] = Field(
        default=[], description="Other factors to control for, besides region, browser and wave."
    )
    by: list[Column] = Field(
        default=[],
        description="Test whether the result differs between the values of these columns, within "
        "searches. Waves are always compared, and so by default are several inputs.",
    )
    folders: list[str] = Field(
        default=[],
        description="What the parts of a category such as google/person mean, as in engine,query.",
    )
    one_face: bool = Field(default=True, description="Keep only images with exactly one face.")
    corrections: bool = Field(
        default=True,
        description="Apply reviewers' corrections to a stored image's boxes and machine labels.",
    )
