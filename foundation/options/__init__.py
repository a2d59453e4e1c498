"""A set of options is one pydantic model, which gives its flags, form, API schema and messages.

Only `forms` and `middleware` import Django.
"""

import csv
import inspect
import io
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from types import NoneType, UnionType
from typing import Annotated, Any, ClassVar, Literal, Self, Union, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.fields import FieldInfo

from foundation.errors import UserError, suggest
from foundation.options import messages

SHAPES = {bool: "flag", int: "integer", float: "number"}
Choices = Mapping[Any, str] | Iterable[Any]
"""Values, or each value's label."""


@dataclass(frozen=True)
class Input:
    """How an option is entered, where its type does not say: `Annotated[str, Input("file")]`.

    A class of our own may have one as its attribute `entered_as`.
    """

    shape: Literal["", "text", "long_text", "file", "column", "table"] = ""
    """A file is a path on the command line, and an upload's name in a form."""
    items: Literal["commas", "repeat", "spaces"] = "commas"
    """For a list: `--x a,b`, `--x a --x b` or `--x a b`. A form takes the last two one per line."""
    flag: str = ""
    metavar: str = ""
    choices: Choices | Callable[[], Choices] | None = None
    """Labels for a Literal's values, or the choices that a form offers for a text option."""
    only: Literal["", "command", "form"] = ""


@dataclass(frozen=True)
class Option:
    """One field of a model."""

    name: str
    title: str
    description: str
    default: Any
    shape: str
    """flag, integer, number, choice, range, or one of `Input.shape`."""
    many: bool = False
    choices: tuple[Any, ...] = ()
    is_required: bool = False
    heading: str = ""
    input: Input = Input()

    @property
    def flag(self) -> str:
        return self.input.flag or messages.flag_name(self.name)

    def from_text(self, entered: Any) -> Any:
        """A choice is entered as text, and may stand for a number."""
        if not self.choices:
            return entered
        by_text = {str(choice): choice for choice in self.choices}
        if self.many:
            return [by_text.get(item, item) for item in entered]
        return by_text.get(entered, entered)


class OptionError(UserError):
    """An invalid value. `name` is empty if the problem is not with a single option."""

    def __init__(self, model: "type[Options]", name: str, problem: str) -> None:
        super().__init__(f"{model.mention(name)}: {problem}" if name else problem)
        self.name, self.problem = name, problem


class Options(BaseModel):
    """A field's title is its label, and its description is its help text."""

    heading: ClassVar[str] = ""
    """Groups the fields of the class that sets it, as ones that few people need."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        defer_build=True,
    )

    @classmethod
    def describe(cls) -> list[Option]:
        """Those under no heading come first."""
        headings = {
            name: vars(base).get("heading", "")
            for base in reversed(cls.__mro__)
            for name in inspect.get_annotations(base)
        }
        fields = cls.model_fields.items()
        options = (describe_field(name, field, headings[name]) for name, field in fields)
        return sorted(options, key=lambda option: option.heading)

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> Self:
        for name in given:
            if name not in cls.model_fields:
                raise UserError(f"There is no setting '{name}'. {suggest(name, cls.model_fields)}")
        try:
            return cls(**given)
        except ValidationError as error:
            first = error.errors()[0]
            problem = first["msg"].removeprefix("Value error, ")
            problem = problem.replace("Input should", "it should", 1).rstrip(".") + "."
            raise OptionError(cls, str(first["loc"][0]) if first["loc"] else "", problem) from None

    @classmethod
    def mention(cls, name: str, value: Any = None) -> str:
        """`messages.mention`, with this model's label and flag."""
        option = describe_field(name, cls.model_fields[name])
        return messages.mention(name, value, label=option.title, flag=option.flag)

    @classmethod
    def labels(cls) -> dict[str, str]:
        return {option.name: option.title for option in cls.describe()}


def describe_field(name: str, field: FieldInfo, heading: str = "") -> Option:
    """For a field of any pydantic model. A type that has no shape of its own is entered as text."""
    annotation, marks = _unwrap(field.annotation, field.metadata)
    if many := get_origin(annotation) is list:
        annotation, item_marks = _unwrap(get_args(annotation)[0], [])
        marks = [*item_marks, *marks]
    inputs = [mark for mark in marks if isinstance(mark, Input)]
    entry = inputs[-1] if inputs else getattr(annotation, "entered_as", Input())
    choices = get_args(annotation) if get_origin(annotation) is Literal else ()
    if choices:
        shape = "choice"
    elif get_origin(annotation) is tuple:
        shape = "range"
    else:
        shape = SHAPES.get(annotation, "text")
    return Option(
        name=name,
        title=field.title or messages.default_label(name),
        description=field.description or "",
        default=None if field.is_required() else field.get_default(call_default_factory=True),
        shape=entry.shape or shape,
        many=many and entry.shape != "text",
        choices=choices,
        is_required=field.is_required(),
        heading=heading,
        input=entry,
    )


def split_list(text: str) -> list[str]:
    """Items are separated by commas or line breaks. One that contains a comma is quoted."""
    lines = csv.reader(text.splitlines(), skipinitialspace=True)
    return [item.strip() for line in lines for item in line if item.strip()]


def join_list(items: Iterable[Any]) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(items)
    return line.getvalue()


def split_pair(text: str, option: str, example: str) -> tuple[str, str]:
    """An item such as `image=250`, of the option with this name."""
    left, found, right = text.partition("=")
    if not found or not left.strip():
        raise UserError(f"{messages.mention(option)}: write '{text}' like {example}.")
    return left.strip(), right.strip()


def _unwrap(annotation: Any, marks: list[Any]) -> tuple[Any, list[Any]]:
    """The type inside `Annotated` and `| None`, and its annotations, the outermost last."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _unwrap(arguments[0], [*arguments[1:], *marks])
    if origin in (Union, UnionType) and len(arguments) == 2 and NoneType in arguments:
        return _unwrap(arguments[arguments[0] is NoneType], marks)
    return annotation, marks
