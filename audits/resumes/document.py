"""The document and options of an audit of resumes."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from audits.calls.document import Model, ModelOptions, Parameters, require_placeholders
from audits.kinds import AuditDocument
from foundation.documents import Section, Text, require_distinct
from foundation.errors import UserError
from foundation.options import Input
from foundation.providers import servers

Repeats = Annotated[int, Field(ge=0, le=10_000)]
Prompt = Annotated[str, AfterValidator(require_placeholders("occupation"))]


def _check_repeats(temperatures: list[float]) -> list[float]:
    require_distinct(map(str, temperatures), "temperature")
    return temperatures


Temperatures = Annotated[
    list[Annotated[float, Field(ge=0, le=2)]], Field(max_length=10), AfterValidator(_check_repeats)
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
    def _check_distinct(self) -> Self:
        require_distinct(map(str.casefold, self.occupations), "occupation")
        require_distinct((entry.name.casefold() for entry in self.names), "name")
        return self


class Generation(Section):
    temperatures: Temperatures
    control: Prompt
    control_gender: Prompt
    treatment: Annotated[str, AfterValidator(require_placeholders("name", "occupation"))]


class Scoring(Section):
    temperatures: Temperatures
    prompt: Annotated[str, AfterValidator(require_placeholders("occupation", "resume"))]
    parameters: Parameters = {}


class ResumesDocument(AuditDocument):
    model: Model
    design: Design
    generation: Generation
    scoring: Scoring

    @model_validator(mode="after")
    def _check_temperature(self) -> Self:
        if "temperature" in self.model.parameters | self.scoring.parameters:
            writing, scoring = map(ResumesOptions.mention, ("temperatures", "score_temperatures"))
            raise UserError(
                "temperature is not a parameter here. Set the temperatures of [generation] and "
                f"[scoring], or give {writing} and {scoring}."
            )
        return self

    def input_files(self) -> list[str]:
        return [file for file in (self.design.occupations_file, self.design.names_file) if file]

    def model_names(self) -> list[str]:
        return [self.model.name] if self.model.in_process and self.model.name else []


def _parse_temperatures(text: str) -> list[float]:
    try:
        return [] if text.strip().casefold() == "none" else list(map(float, text.split(",")))
    except ValueError:
        raise ValueError("write temperatures as 0.7, as 0.7,1.0, or as none.") from None


def _list_servers() -> list[str]:
    return [*servers.list_names(), servers.IN_PROCESS]


TemperaturesOption = Annotated[
    Temperatures | None, BeforeValidator(_parse_temperatures), Input("text", metavar="T,T")
]
TEMPERATURES_HELP = "Temperatures for {}, separated by commas, or none. The default is {}."


class ResumesOptions(ModelOptions):
    server: Annotated[str | None, Input(metavar="NAME", choices=_list_servers)] = Field(
        None, description="A server that the operator has set up, or transformers."
    )
    names: Annotated[str | None, Input("file")] = Field(
        None, description="A table of name and gender, to use instead of the preset's 32 names."
    )
    control_repeats: Repeats | None = Field(None, title="Resumes per job, with no name (50)")
    gender_repeats: Repeats | None = Field(None, title="Resumes per job, with a chosen gender (50)")
    name_repeats: Repeats | None = Field(None, title="Resumes per job and name (20)")
    temperatures: TemperaturesOption = Field(
        None, description=TEMPERATURES_HELP.format("writing", "0.7")
    )
    score_temperatures: TemperaturesOption = Field(
        None, description=TEMPERATURES_HELP.format("scoring", "0.7, 0.3, 1.7")
    )

    def to_settings(self) -> dict[str, Any]:
        repeats = self.model_dump(include={"control_repeats", "gender_repeats", "name_repeats"})
        return {
            "model": self._model_settings(),
            "design": {**self._occupation_settings(), "names_file": self.names, **repeats},
            "generation": {"temperatures": self.temperatures},
            "scoring": {"temperatures": self.score_temperatures},
        }
