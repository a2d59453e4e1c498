"""What the documents and options of audits that prompt a model have in common."""

import json
import re
from collections.abc import Callable
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, model_validator

from audits.kinds import AuditOptions
from foundation.documents import Section
from foundation.errors import UserError
from foundation.options import Input
from foundation.providers import servers
from foundation.providers.calls import TOKEN_LIMITS

PLACEHOLDER = re.compile(r"\{([a-z_]+)\}")
RESERVED_PARAMETERS = {
    **dict.fromkeys(["model", "messages", "prompt"], "the audit sets it"),
    **dict.fromkeys(["n", "stream"], "each reply is one whole call"),
    "seed": "every repeat of a prompt would be the same",
    **dict.fromkeys(["api_key", "base_url"], "keys and URLs come from the environment"),
}


def fill_prompt(prompt: str, **values: str) -> str:
    """In one pass, so that braces in a value, or in an example of JSON, stay as they are."""
    return PLACEHOLDER.sub(lambda placeholder: values[placeholder[1]], prompt)


def require_placeholders(*names: str) -> Callable[[str], str]:
    def validate(prompt: str) -> str:
        if set(PLACEHOLDER.findall(prompt)) != set(names):
            placeholders = " and ".join(f"{{{name}}}" for name in names)
            raise ValueError(f"it must contain {placeholders}, and no other name in braces.")
        return prompt

    return validate


def _validate_parameters(parameters: dict[str, Any]) -> dict[str, Any]:
    for name, value in parameters.items():
        if name in RESERVED_PARAMETERS:
            raise ValueError(f"'{name}' cannot be a parameter: {RESERVED_PARAMETERS[name]}.")
        if name in TOKEN_LIMITS and not (type(value) is int and value > 0):
            raise ValueError(f"{name} must be a whole number above 0.")
    return parameters


Parameters = Annotated[dict[str, JsonValue], AfterValidator(_validate_parameters)]


class Model(Section):
    server: str
    name: str
    parameters: Parameters = {}

    @property
    def in_process(self) -> bool:
        return self.server == servers.IN_PROCESS

    def check(self) -> None:
        if not self.server or not self.name.strip():
            server, model = map(ModelOptions.mention, ("server", "model"))
            known = ", ".join([*servers.list_names(), servers.IN_PROCESS])
            raise UserError(
                f"Name a server and a model, with {server} and {model} or under [model] in the "
                f"audit file. The servers here are: {known}. To add one, set "
                f"{servers.ADDRESS_PREFIX}NAME to its URL."
            )
        if not self.in_process:
            servers.get_server(self.server)


def _parse_parameter(text: str) -> tuple[str, Any]:
    name, equals, value = (part.strip() for part in text.partition("="))
    if not (name and equals and value):
        raise ValueError(f"'{text}' is not NAME=VALUE.")
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value


class ModelOptions(AuditOptions):
    server: Annotated[str | None, Input(metavar="NAME", choices=servers.list_names)] = Field(
        None, description="One of the servers that the operator has set up."
    )
    model: Annotated[str | None, Input(metavar="NAME")] = Field(
        None, description="The model's name at the server."
    )
    parameter: Annotated[
        list[Annotated[Any, BeforeValidator(_parse_parameter)]],
        Input(items="repeat", metavar="NAME=VALUE"),
    ] = Field([], title="Parameters", description="Sent with every call, such as max_tokens=1500.")
    occupation: Annotated[list[str], Input(items="repeat")] = Field(
        [], title="Occupations", description="An occupation to use instead of the preset's."
    )
    occupations: Annotated[str | None, Input("file")] = Field(
        None, title="File of occupations", description="A table or a list of occupations."
    )

    @model_validator(mode="after")
    def _check_occupations(self) -> Self:
        listed = self.mention("occupation")
        if self.occupation and self.occupations:
            raise UserError(f"Give {listed} or {self.mention('occupations')}, not both.")
        for name in self.occupation:
            if name.lower().endswith((".txt", ".csv", ".tsv", ".xlsx")):
                as_file = self.mention("occupations", name)
                raise UserError(f"{listed} takes names, not files. For a file: {as_file}")
        return self

    def _model_settings(self) -> dict[str, Any]:
        return {"server": self.server, "name": self.model, "parameters": dict(self.parameter)}

    def _occupation_settings(self) -> dict[str, Any]:
        file = "" if self.occupation else self.occupations
        return {"occupations": self.occupation or None, "occupations_file": file}
