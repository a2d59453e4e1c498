"""A kind's settings, described once for the command line, the form and the API."""

import csv
import inspect
import io
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import ValidationError
from pydantic.fields import FieldInfo

from analysis.interface import MAY_BE_A_STUDY, NAMES_A_COLUMN, Kind, Settings, Source
from foundation.errors import UserError, suggest

SHAPES = {bool: "flag", int: "integer", float: "number", str: "text", Source: "table"}
FLAG = re.compile(r"--[a-z][a-z0-9-]*")
COLUMN_FLAG = re.compile(r"--column (\w+)=NAME")


class SettingError(UserError):
    def __init__(self, name: str, problem: str) -> None:
        super().__init__(f"{flag(name)}: {problem}" if name else problem)
        self.name, self.problem = name, problem


@dataclass(frozen=True)
class Parameter:
    name: str
    title: str
    description: str
    default: Any
    shape: str
    """flag, integer, number, text, choice, column, range or table."""
    many: bool = False
    choices: tuple[Any, ...] = ()
    may_be_a_study: bool = False
    heading: str = ""

    @property
    def flag(self) -> str:
        return flag(self.name)

    def meant(self, typed: Any) -> Any:
        """A choice is typed as text, and may stand for a number."""
        if self.shape != "choice":
            return typed
        choices = {str(choice): choice for choice in self.choices}
        return [choices.get(one, one) for one in typed] if self.many else choices.get(typed, typed)

    def as_arguments(self, value: Any) -> list[str]:
        """What to type on the command line to give it this value."""
        if self.shape == "flag":
            return [self.flag if value else flag(f"no_{self.name}")]
        if self.shape == "range":
            return [self.flag, *map(str, value)]
        return [f"{self.flag}={join_list(value) if self.many else value}"]


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def of(kind: Kind) -> list[Parameter]:
    """Those under no heading come first."""
    headings = {
        name: vars(declaring).get("heading", "")
        for declaring in reversed(kind.settings.__mro__)
        for name in inspect.get_annotations(declaring)
    }
    fields = kind.settings.model_fields
    found = (_parameter(name, field, headings[name]) for name, field in fields.items())
    return sorted(found, key=lambda one: one.heading)


def split_list(text: str) -> list[str]:
    """Commas or new lines part the items. One that holds a comma goes in quotation marks."""
    lines = csv.reader(text.splitlines(), skipinitialspace=True)
    return [item.strip() for line in lines for item in line if item.strip()]


def split_at(text: str, sign: str, option: str, example: str) -> tuple[str, str]:
    left, found, right = text.partition(sign)
    if not found or not left.strip():
        raise UserError(f"{option}: write '{text}' like {example}.")
    return left.strip(), right.strip()


def join_list(items: Iterable[Any]) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(items)
    return line.getvalue()


def settings(kind: Kind, given: Mapping[str, Any]) -> Settings:
    known = kind.settings.model_fields
    for name in given:
        if name not in known:
            raise UserError(f"{kind.name} has no setting '{name}'. {suggest(name, known)}")
    try:
        return kind.settings(**given)
    except ValidationError as error:
        first = error.errors()[0]
        problem = first["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        name = str(first["loc"][0]) if first["loc"] else ""
        raise SettingError(name, problem.rstrip(".") + ".") from None


def without_flags(kind: Kind, message: str) -> str:
    """For a page, where a setting is known by its title."""
    titles = {one.flag: f"“{one.title}”" for one in of(kind)}
    message = COLUMN_FLAG.sub(lambda m: f"“{m[1].replace('_', ' ').capitalize()}”", message)
    return FLAG.sub(lambda found: titles.get(found[0], found[0]), message)


def _parameter(name: str, field: FieldInfo, heading: str) -> Parameter:
    annotation, marks = _unwrapped(field.annotation, field.metadata)
    if many := get_origin(annotation) is list:
        annotation, marks = _unwrapped(get_args(annotation)[0], [])
    choices = get_args(annotation) if get_origin(annotation) is Literal else ()
    if choices:
        shape = "choice"
    elif get_origin(annotation) is tuple:
        shape = "range"
    else:
        shape = "column" if NAMES_A_COLUMN in marks else SHAPES[annotation]
    title = field.title or name.replace("_", " ").capitalize()
    default = field.get_default(call_default_factory=True)
    words, studies = field.description or "", MAY_BE_A_STUDY in marks
    return Parameter(name, title, words, default, shape, many, choices, studies, heading)


def _unwrapped(annotation: Any, marks: list[Any]) -> tuple[Any, list[Any]]:
    """The type inside `Annotated` and `| None`, with what it was annotated with."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _unwrapped(arguments[0], [*marks, *arguments[1:]])
    if origin in (Union, UnionType):
        (only,) = (argument for argument in arguments if argument is not NoneType)
        return _unwrapped(only, marks)
    return annotation, marks
