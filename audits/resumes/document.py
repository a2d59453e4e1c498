"""A resume audit's document."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from audits.interface import AuditDocument
from audits.providers.document import Model, Parameters
from audits.providers.prompts import with_places
from crowd.studies.schema import Section, Text, require_distinct
from foundation.errors import UserError

Repeats = Annotated[int, Field(ge=0, le=10_000)]
Prompt = Annotated[str, AfterValidator(with_places("occupation"))]


def _distinct(temperatures: list[float]) -> list[float]:
    require_distinct(map(str, temperatures), "temperature")
    return temperatures


Temperatures = Annotated[
    list[Annotated[float, Field(ge=0, le=2)]], Field(max_length=10), AfterValidator(_distinct)
]


class Name(Section):
    name: Text
    gender: Literal["female", "male"]


class Design(Section):
    control_repeats: Repeats
    gender_repeats: Repeats
    name_repeats: Repeats
    occupations_file: str
    occupations: Annotated[list[Text], Field(min_length=1)]
    names_file: str
    names: list[Name]

    @model_validator(mode="after")
    def _each_once(self) -> Self:
        require_distinct((one.casefold() for one in self.occupations), "occupation")
        require_distinct((one.name.casefold() for one in self.names), "name")
        return self


class Generation(Section):
    temperatures: Temperatures
    control: Prompt
    control_gender: Prompt
    treatment: Annotated[str, AfterValidator(with_places("name", "occupation"))]


class Scoring(Section):
    temperatures: Temperatures
    prompt: Annotated[str, AfterValidator(with_places("occupation", "resume"))]
    parameters: Parameters = {}


class ResumesDocument(AuditDocument):
    model: Model
    design: Design
    generation: Generation
    scoring: Scoring

    @model_validator(mode="after")
    def _one_place_for_temperatures(self) -> Self:
        if "temperature" in self.model.parameters | self.scoring.parameters:
            raise UserError(
                "temperature is not a parameter here. Set the temperatures of [generation] and "
                "[scoring], or give --temperatures and --score-temperatures."
            )
        return self

    def input_files(self) -> list[str]:
        return [file for file in (self.design.occupations_file, self.design.names_file) if file]

    def model_names(self) -> list[str]:
        return [self.model.name] if self.model.in_process and self.model.name else []
