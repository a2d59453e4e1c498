"""A set of options as command-line flags."""

from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, BooleanOptionalAction
from collections.abc import Collection, Mapping
from itertools import groupby
from typing import Any

from foundation.options import Option, Options, join_list, messages, split_list

METAVARS = {"integer": "N", "number": "X", "column": "COLUMN", "table": "FILE", "file": "FILE"}
DEST_PREFIX = "option_"
"""Keeps an option apart from the command's own arguments."""


def add_flags(parser: ArgumentParser, model: type[Options], omit: Collection[str] = ()) -> None:
    offered = (
        option
        for option in model.describe()
        if option.input.only != "form" and option.name not in omit
    )
    for heading, options in groupby(offered, lambda option: option.heading):
        group = parser.add_argument_group(heading.lower() or "settings")
        for option in options:
            group.add_argument(
                option.flag,
                dest=DEST_PREFIX + option.name,
                default=SUPPRESS,
                required=option.is_required,
                help=_help_text(option),
                **_syntax(option),
            )


def read_flags(model: type[Options], arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The values of the flags that were given, for `model.parse`."""
    return {
        option.name: option.from_text(arguments[DEST_PREFIX + option.name])
        for option in model.describe()
        if DEST_PREFIX + option.name in arguments
    }


def to_arguments(option: Option, value: Any) -> list[str]:
    """What to type to give the option this value."""
    if option.shape == "flag":
        return [option.flag if value else f"--no-{option.flag[2:]}"]
    if option.shape == "range":
        return [option.flag, *map(str, value)]
    if option.many and option.input.items != "commas":
        return [f"{option.flag}={item}" for item in value]
    return [f"{option.flag}={join_list(value) if option.many else value}"]


def _help_text(option: Option) -> str:
    text = messages.for_command(option.description or option.title).rstrip(".")
    if option.default not in (None, [], "", False):
        default = ",".join(map(str, option.default)) if option.many else option.default
        text += f" (default: {default})"
    return text.replace("%", "%%")


def _syntax(option: Option) -> dict[str, Any]:
    if option.shape == "flag":
        return {"action": "store_true" if option.flag[:5] == "--no-" else BooleanOptionalAction}
    if option.shape == "range":
        return {"nargs": 2, "metavar": ("LOW", "HIGH")}
    metavar = option.input.metavar or "|".join(map(str, option.choices))
    metavar = metavar or METAVARS.get(option.shape, "TEXT")
    parse: Any = require_path if option.shape == "file" else str
    syntax: dict[str, Any] = {"metavar": metavar, "type": parse}
    if not option.many:
        return syntax
    if option.input.items == "commas":
        return {"metavar": f"{metavar},...", "action": "extend", "type": split_list}
    if option.input.items == "spaces":
        return {**syntax, "action": "extend", "nargs": "+"}
    return {**syntax, "action": "append"}


def require_path(text: str) -> str:
    """An unset shell variable must not be taken to mean no file, or the current folder."""
    if not text.strip():
        raise ArgumentTypeError("the path is empty")
    return text
