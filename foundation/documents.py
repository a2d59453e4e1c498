"""The loader of study documents, audit documents and search plans.

    TOML text or file  ->  `parse`, `read`  ->  settings
    preset + settings  ->  `compose`        ->  the text to store, identified by `hash_text`
    settings           ->  `validate`       ->  a `Section`, or a `DocumentError`

A syntax error names its line, and an invalid setting names its key.
"""

import hashlib
import re
import tomllib
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, MutableMapping, Sequence
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeVar, get_args

import tomlkit
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails
from tomlkit.exceptions import ParseError, TOMLKitError

from foundation.errors import UserError, suggest
from foundation.files.text import read_text
from foundation.options.messages import by_audience

Model = TypeVar("Model", bound=BaseModel)
KeyPath = tuple[str | int, ...]
Text = Annotated[str, Field(min_length=1)]

MAX_QUOTED_CHARACTERS = 80
STRING_LITERAL = re.compile(r"\"[^\"]*\"|'[^']*'")
SYNTAX_HINTS = {
    r"^\{\\rtf": "This is rich text. Save the file again as plain text.",
    r"^```": "Remove the lines of ``` around the document.",
    r"[“”„‘’«»]": 'It has a curly quotation mark. Replace it with a straight one: ".',
    r"[^\S \t]|[\u200b-\u200f\ufeff]": "It has a no-break space, or an invisible character. "
    "Delete its spaces, and type them again.",
    r"=\s*(?!true\b|false\b)(?i:true|false|yes|no)\s*(#|$)": "Write true or false, in lower case.",
    r"=\s*\d+,\d": "Write a number with a decimal point, and no thousands separator.",
    r"=\s*(?!true\b|false\b)[^\W\d]": 'Put text in quotation marks, "like this".',
    r"^\s*[\w.]+\s*:": "Put = between a setting and its value.",
}
"""Keyed by a pattern that matches the invalid line, ignoring its strings."""
BACKSLASH_HINT = "In double quotation marks, write each backslash twice, or use / instead."
VALUE_MESSAGES = {
    "missing": "is missing. Add it.",
    "int_type": "must be a whole number, without quotation marks.",
    "float_type": "must be a number, without quotation marks.",
    "bool_type": "must be true or false, without quotation marks.",
    "string_type": "must be text in quotation marks.",
    "list_type": "must be a list in square brackets.",
    "model_type": "must be a table of settings.",
    "string_too_short": "is empty. Fill it in.",
    "too_short": "must list at least {min_length}. Add more.",
    "too_long": "must list at most {max_length}.",
    "greater_than": "must be greater than {gt}.",
    "greater_than_equal": "must be at least {ge}.",
    "less_than": "must be less than {lt}.",
    "less_than_equal": "must be at most {le}.",
    "literal_error": "must be {expected}.",
}
"""Keyed by pydantic's error type. Each follows the name of the setting."""


class Problem(NamedTuple):
    path: KeyPath
    """Empty if the message is about the document as a whole."""
    message: str
    is_predicate: bool = False
    """Whether the message continues the setting's name, as "must be at least 1." does."""

    def describe(self, name: str | None = None) -> str:
        """A form passes its label as `name`. The default is the key, with entries from 1."""
        if name is None:
            parts = (f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in self.path)
            name = "".join(parts).lstrip(".")
        separator = " " if self.is_predicate else ": "
        return f"{name}{separator}{self.message}" if name else self.message


class DocumentError(UserError):
    def __init__(self, noun: str, problems: Sequence[Problem]) -> None:
        lines = (f"  {problem.describe()}" for problem in problems)
        super().__init__("\n".join([f"The {noun} has errors:", *lines]))
        self.problems = problems


class UnknownSettingError(ValueError):
    def __init__(self, key: str, known: Iterable[str]) -> None:
        super().__init__(f"'{key}' is not a setting. {suggest(key, known)}")
        self.key = key


class Section(BaseModel):
    """A document, or one of its tables.

    Stored documents are read with today's classes, so a new setting needs a default.
    """

    model_config = ConfigDict(strict=True, frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _reject_unknown_keys(cls, data: Any) -> Any:
        for key in data if isinstance(data, dict) else ():
            if key not in cls.model_fields:
                raise UnknownSettingError(key, cls.model_fields)
        return data

    @classmethod
    def find_field(cls, key: str) -> FieldInfo:
        """For a dotted key, in which a number is an index into a list: `arms.0.name`."""
        field = FieldInfo.from_annotation(cls)
        for part in key.split("."):
            model: Any = field.annotation
            is_index = part.isdecimal()
            field = (
                FieldInfo.from_annotation(get_args(model)[0])
                if is_index
                else model.model_fields[part]
            )
        return field

    @classmethod
    def mention(cls, key: str) -> str:
        """For a message: the setting's label on a page, and its key everywhere else."""
        return by_audience(command=key, page=f"“{cls.find_field(key).title or key}”")


def require_distinct(values: Iterable[str], noun: str) -> None:
    for value, times in Counter(values).items():
        if times > 1:
            raise ValueError(f"the {noun} '{value}' is used {times} times. Each must be unique.")


def read(path: Path) -> dict[str, Any]:
    return parse(read_text(path), path.name)


def parse(text: str, name: str) -> dict[str, Any]:
    """For text that a user typed. Stored and packaged documents need only `tomllib`."""
    # Accents are normalised as in tables, so that a stimulus matches its category.
    text = unicodedata.normalize("NFC", text).replace("\r\n", "\n").lstrip("\ufeff")
    try:
        return tomlkit.parse(text).unwrap()
    except TOMLKitError as error:
        raise UserError(f"{name} is not valid TOML. {_explain_syntax(error, text)}") from None


def merge(target: MutableMapping[str, Any], *layers: Mapping[str, Any]) -> None:
    """Tables merge key by key. Any other value, including a list, is replaced."""
    for layer in layers:
        for key, value in layer.items():
            if isinstance(value, Mapping) and isinstance(target.get(key), MutableMapping):
                merge(target[key], value)
            else:
                target[key] = value


def compose(model: type[BaseModel], preset: str, *layers: Mapping[str, Any], noun: str) -> str:
    """The validated text of `preset` with each layer merged in, keeping the preset's comments.

    The whole text is stored, so a later change to a preset never changes a stored document.
    """
    document = tomlkit.parse(preset)
    settings = document.unwrap()
    merge(settings, *layers)
    validate(model, settings, noun=noun)  # First: tomlkit's error for a wrong type is obscure.
    _apply_changes(document, settings)
    text = tomlkit.dumps(document)
    # Keeping the preset's layout must never change what the document means.
    return text if tomllib.loads(text) == settings else tomlkit.dumps(settings)


def hash_text(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def validate(model: type[Model], settings: Mapping[str, Any], *, noun: str) -> Model:
    """`noun` names the document in the error, such as "study file"."""
    try:
        return model.model_validate(dict(settings))
    except ValidationError as error:
        problems = [_explain_value(details, model) for details in error.errors()]
        raise DocumentError(noun, problems) from None


def _apply_changes(document: MutableMapping[str, Any], settings: Mapping[str, Any]) -> None:
    for key, value in settings.items():
        if isinstance(value, Mapping) and key in document:
            _apply_changes(document[key], value)
        elif key not in document or document[key] != value:
            document[key] = value


def _explain_syntax(error: TOMLKitError, text: str) -> str:
    cause = re.sub(r"\.?( at line \d+ col \d+)?$", "", str(error))
    # tomlkit notices a repeated key only some lines later, so its line number would mislead.
    if not isinstance(error, ParseError) or "already exists" in cause:
        return f"{cause}. Give each setting and each [heading] once."
    lines = text.splitlines()
    number = min(error.line, len(lines))
    line = lines[number - 1]
    if re.search(r"end of file|'\\(x00|n)'", cause):
        cause = "A value, a closing quotation mark or a closing bracket is missing"
    without_strings = STRING_LITERAL.sub('""', line)
    hints = (hint for pattern, hint in SYNTAX_HINTS.items() if re.search(pattern, without_strings))
    hint = next(hints, BACKSLASH_HINT if "\\" in line else f"{cause}.")
    return f"See line {number}: {line.strip()[:MAX_QUOTED_CHARACTERS]}\n{hint}"


def _explain_value(details: ErrorDetails, model: type[BaseModel]) -> Problem:
    path, kind, value = details["loc"], details["type"], details["input"]
    context = details.get("ctx", {})
    if kind == "value_error":
        return _find_misplaced(context["error"], path, model) or Problem(
            path, str(context["error"])
        )
    if kind == "list_type" and isinstance(value, dict):
        heading = ".".join(part for part in path if isinstance(part, str))
        message = f"must be a list. Head each entry with double brackets: [[{heading}]]"
    elif kind == "int_type" and isinstance(value, float):
        message = f"must be a whole number, not {value}."
    elif kind in VALUE_MESSAGES:
        message = VALUE_MESSAGES[kind].format(**context)
    else:
        return Problem(path, f"{details['msg']}.")
    return Problem(path, message, is_predicate=True)


def _find_misplaced(error: Exception, path: KeyPath, model: type[BaseModel]) -> Problem | None:
    """In TOML a line belongs to the heading above it, which is easily overlooked."""
    if not isinstance(error, UnknownSettingError) or len(path) > 1:
        return None
    if error.key in model.model_fields:
        return Problem((), f"{error.key} is under [{path[0]}]. Move it above the first heading.")
    headings = " or ".join(
        f"[{name}]"
        for name, field in model.model_fields.items()
        if error.key in getattr(field.annotation, "model_fields", ())
    )
    return Problem((), f"{error.key} is misplaced. Put it under {headings}.") if headings else None
