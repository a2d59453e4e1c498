"""The document of an audit of generated images."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from audits.interface import AuditDocument
from audits.providers.document import Model
from audits.providers.prompts import with_places
from crowd.studies.schema import Section, Text, require_distinct
from foundation.errors import UserError
from foundation.tables.reader import column_key

MAX_IMAGES = 100_000


class Occupation(Section):
    name: Text
    percent_women: Annotated[float, Field(ge=0, le=100)] | None = None
    bls_title: str = ""
    """Its row in BLS's table, if that has another name."""


def _plain(occupation: Any) -> Any:
    return {"name": occupation} if isinstance(occupation, str) else occupation


class Sample(Section):
    images: Annotated[int, Field(ge=0, le=MAX_IMAGES)]
    alpha: Annotated[float, Field(ge=1e-9, le=0.5)]
    power: Annotated[float, Field(ge=0.6, le=0.999999)]
    bls: str
    occupations_file: str
    occupations: Annotated[
        list[Annotated[Occupation, BeforeValidator(_plain)]], Field(min_length=1)
    ]

    @model_validator(mode="after")
    def _each_once(self) -> Self:
        require_distinct((column_key(one.name) for one in self.occupations), "occupation")
        return self


class Labelling(Section):
    coders: Annotated[int, Field(ge=1, le=25)]
    pilot: bool


class ImagesDocument(AuditDocument):
    prompt: Annotated[str, AfterValidator(with_places("occupation"))]
    folder: str
    model: Model
    sample: Sample
    labelling: Labelling

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if self.folder and self.model.server:
            raise UserError("Give a folder of images or a server to generate them, not both.")
        return self

    def input_files(self) -> list[str]:
        return [file for file in (self.sample.bls, self.sample.occupations_file) if file]

    def files_in_place(self) -> list[str]:
        return [self.folder] if self.folder else []
