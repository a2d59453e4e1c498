"""The document and options of an audit of generated images."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from audits.calls.document import Model, ModelOptions, require_placeholders
from audits.kinds import AuditDocument
from foundation.documents import Section, Text, require_distinct
from foundation.errors import UserError
from foundation.options import Input
from foundation.options.messages import by_audience
from foundation.tables.reader import column_key

MAX_IMAGES = 100_000

Power = Annotated[float, Field(ge=0.6, le=0.999999)]
Coders = Annotated[int, Field(ge=1, le=25)]


class Occupation(Section):
    name: Text
    percent_women: Annotated[float, Field(ge=0, le=100)] | None = None
    bls_title: str = ""
    """Its row in BLS's table, if that has another name."""


def _expand_name(occupation: Any) -> Any:
    return {"name": occupation} if isinstance(occupation, str) else occupation


class Sample(Section):
    images: Annotated[int, Field(ge=0, le=MAX_IMAGES)]
    alpha: Annotated[float, Field(ge=1e-9, le=0.5)]
    power: Power
    bls: str
    occupations_file: str
    occupations: Annotated[
        list[Annotated[Occupation, BeforeValidator(_expand_name)]], Field(min_length=1)
    ]

    @model_validator(mode="after")
    def _check_distinct(self) -> Self:
        require_distinct((column_key(entry.name) for entry in self.occupations), "occupation")
        return self


class Labelling(Section):
    coders: Coders
    pilot: bool


class ImagesDocument(AuditDocument):
    prompt: Annotated[str, AfterValidator(require_placeholders("occupation"))]
    folder: str
    model: Model
    sample: Sample
    labelling: Labelling

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        if self.folder and self.model.server:
            raise UserError("Give a folder of images or a server to generate them, not both.")
        return self

    def input_files(self) -> list[str]:
        return [file for file in (self.sample.bls, self.sample.occupations_file) if file]

    def files_in_place(self) -> list[str]:
        return [self.folder] if self.folder else []


class ImagesOptions(ModelOptions):
    folder: Annotated[str | None, Input("file", metavar="PATH")] = Field(
        None,
        title="Images to import",
        description="Import these instead of generating images, with one folder per occupation. "
        + by_audience(command="Give a folder or a zip.", page="Upload them as a zip."),
    )
    prompt: str | None = Field(
        None, description="It must contain {occupation}. The default is the occupation alone."
    )
    bls: Annotated[str | None, Input("file")] = Field(
        None,
        title="Labour force",
        description="BLS table 11, for each occupation's share of women.",
    )
    images: int | None = Field(None, ge=1, le=MAX_IMAGES, title="Images per occupation")
    power: Power | None = Field(None, description="To plan the sample for. The default is 0.99.")
    coders: Coders | None = Field(None, title="Coders per image (5)")
    pilot: bool | None = Field(None, title="Label them in a pilot study that opens at once")

    def to_settings(self) -> dict[str, Any]:
        sample = self.model_dump(include={"bls", "images", "power"})
        return {
            "folder": self.folder,
            "prompt": self.prompt,
            "model": self._model_settings(),
            "sample": sample | self._occupation_settings(),
            "labelling": {"coders": self.coders, "pilot": self.pilot},
        }
