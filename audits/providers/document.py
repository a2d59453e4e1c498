"""The part of a document that says which model is called, and with what."""

import json
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import AfterValidator, JsonValue

from audits.interface import Entry
from audits.providers import servers
from audits.providers.calls import TOKEN_LIMITS
from crowd.studies.schema import Section
from foundation.errors import UserError

NOT_PARAMETERS = {
    **dict.fromkeys(["model", "messages", "prompt"], "the audit sets it"),
    **dict.fromkeys(["n", "stream"], "each reply is one whole call"),
    "seed": "every repeat of a prompt would be the same",
    **dict.fromkeys(["api_key", "base_url"], "keys and addresses come from the environment"),
}


def _usable(parameters: dict[str, Any]) -> dict[str, Any]:
    for name, value in parameters.items():
        if name in NOT_PARAMETERS:
            raise ValueError(f"'{name}' cannot be a parameter: {NOT_PARAMETERS[name]}.")
        if name in TOKEN_LIMITS and not (type(value) is int and value > 0):
            raise ValueError(f"{name} must be a whole number above 0.")
    return parameters


Parameters = Annotated[dict[str, JsonValue], AfterValidator(_usable)]


class Model(Section):
    server: str
    name: str
    parameters: Parameters = {}

    @property
    def in_process(self) -> bool:
        return self.server == servers.IN_PROCESS

    def check(self) -> None:
        if not self.server or not self.name.strip():
            known = ", ".join([*servers.configured(), servers.IN_PROCESS])
            raise UserError(
                "Name a server and a model, with --server and --model or under [model] in the "
                f"document. The servers here are: {known}. To add one, set "
                f"{servers.ADDRESS_PREFIX}NAME to its address."
            )
        if not self.in_process:
            servers.named(self.server)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--server", help=f"the NAME of a {servers.ADDRESS_PREFIX}NAME")
    parser.add_argument("--model", help="as the server names it")
    parser.add_argument(
        "--parameter",
        action="append",
        type=_flag,
        metavar="NAME=VALUE",
        help="sent with every call, such as max_completion_tokens=1500; repeat it for more",
    )
    either = parser.add_mutually_exclusive_group().add_argument
    either("--occupations", metavar="FILE", help="a table or a list, in place of the preset's")
    either("--occupation", action="append", help="one occupation; repeat it for more")


def from_flags(options: Mapping[str, Any]) -> dict[str, Any]:
    parameters = dict(options["parameter"] or [])
    return {"server": options["server"], "name": options["model"], "parameters": parameters}


def occupations_from_flags(options: Mapping[str, Any]) -> dict[str, Any]:
    for one in options["occupation"] or ():
        if one.lower().endswith((".txt", ".csv", ".tsv", ".xlsx")):
            raise UserError(f"--occupation takes one occupation. For a file: --occupations {one}")
    file = "" if options["occupation"] else options["occupations"]
    return {"occupations": options["occupation"], "occupations_file": file}


def entries(*other_servers: str) -> dict[str, Entry]:
    return {
        "model.server": Entry(
            "Server",
            "Those that this installation’s operator has set up.",
            choices=lambda: [*servers.configured(), *other_servers],
        ),
        "model.name": Entry("Model", "As the server names it."),
        "model.parameters": Entry(
            "Parameters", "One NAME=VALUE a line. Only these are sent.", "lines"
        ),
    }


def from_form(entered: dict[str, Any]) -> dict[str, Any]:
    model = dict(entered.get("model") or {})
    try:
        model["parameters"] = dict(map(_flag, model.get("parameters") or []))
    except ArgumentTypeError as error:
        raise UserError(f"{error}.") from None
    return {**entered, "model": model}


def _flag(text: str) -> tuple[str, Any]:
    name, equals, value = (part.strip() for part in text.partition("="))
    if not (name and equals and value):
        raise ArgumentTypeError(f"'{text}' is not NAME=VALUE")
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value
