"""Compose, read and check study documents."""

import secrets
import tomllib
from collections.abc import Mapping, MutableMapping
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import tomlkit
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from crowd.studies import designs
from crowd.studies.schema import StudyDocument, UnknownSetting
from foundation.errors import UserError, suggest

Checked = TypeVar("Checked", bound=BaseModel)

DEMOGRAPHICS = Path(__file__).parents[1] / "presets" / "demographics.toml"
READY_CHECKS = DEMOGRAPHICS.with_name("checks.toml")
TYPE_MENDS = {
    "missing": "is missing. Add it.",
    "int_type": "must be a whole number, without quotation marks.",
    "float_type": "must be a number, without quotation marks.",
    "bool_type": "must be true or false, without quotation marks.",
    "string_type": "must be text in quotation marks.",
    "list_type": "must be a list in square brackets.",
    "model_type": "must be a table of settings.",
    "string_too_short": "is empty. Fill it in.",
}


def compose(settings: Mapping[str, Any]) -> str:
    """The whole document: the design's preset, with `settings` laid over it.

    The whole is what a study stores, so a later change to a preset never changes a study.
    """
    design = designs.named(settings.get("design"))
    preset = design.presets[settings["design"]]
    document = tomlkit.parse(f"{preset.read_text('utf-8')}\n{DEMOGRAPHICS.read_text('utf-8')}")
    layers = [{"seed": secrets.randbelow(10**9)}, settings]
    if settings.get("pilot") is True:
        layers.insert(0, design.pilot_settings)
    plain = document.unwrap()
    for layer in layers:
        merge(plain, layer)
    _spell_out_checks(plain.get("attention"))
    _validate(plain)  # First, since tomlkit reports a value of the wrong shape obscurely.
    return laid_out(document, plain)


def laid_out(document: tomlkit.TOMLDocument, plain: dict[str, Any]) -> str:
    """`plain` as TOML, with the comments and layout of `document`."""
    _rewrite(document, plain)
    text = tomlkit.dumps(document)
    # Keeping the preset's layout must never change what the document means.
    return text if tomllib.loads(text) == plain else tomlkit.dumps(plain)


def ready_checks() -> dict[str, dict[str, Any]]:
    """By the name that stands for each in `attention.checks`."""
    return tomllib.loads(READY_CHECKS.read_text("utf-8"))


def _spell_out_checks(attention: Any) -> None:
    if not isinstance(attention, dict) or not isinstance(checks := attention.get("checks"), list):
        return
    ready = ready_checks()
    for name in checks:
        if isinstance(name, str) and name not in ready:
            raise UserError(f"There is no ready-made check '{name}'. {suggest(name, ready)}")
    attention["checks"] = [ready[one] if isinstance(one, str) else one for one in checks]


@lru_cache(maxsize=64)
def parse(text: str) -> StudyDocument:
    return _validate(tomllib.loads(text))


def without_codes(text: str) -> str:
    """For those who may read a study, but not claim its pay: no code, and no address back."""
    document = tomlkit.parse(text)
    for section, ending in (("completion", "_code"), ("recruiting", "_url")):
        settings = document.get(section, {})
        for key in [key for key in settings if key.endswith(ending) and settings[key]]:
            settings[key] = ""
    return tomlkit.dumps(document)


def merge(target: MutableMapping[str, Any], changes: Mapping[str, Any]) -> None:
    """Tables merge key by key; any other value, a list included, is replaced whole."""
    for key, value in changes.items():
        if isinstance(value, Mapping) and isinstance(target.get(key), MutableMapping):
            merge(target[key], value)
        else:
            target[key] = value


def _rewrite(document: MutableMapping[str, Any], wanted: Mapping[str, Any]) -> None:
    """Change only what differs, which keeps the preset's comments and layout."""
    for key, value in wanted.items():
        if isinstance(value, Mapping) and key in document:
            _rewrite(document[key], value)
        elif key not in document or document[key] != value:
            document[key] = value


def _validate(data: dict[str, Any]) -> StudyDocument:
    return validated(designs.named(data.get("design")).document_type, data, "study")


def validated(schema: type[Checked], data: dict[str, Any], noun: str) -> Checked:
    try:
        return schema.model_validate(data)
    except ValidationError as error:
        problems = "\n".join(
            f"  {_misplaced(one, schema) or _explain(one)}" for one in error.errors()
        )
        raise UserError(f"The {noun} document needs mending:\n{problems}") from None


def _misplaced(problem: ErrorDetails, schema: type[BaseModel]) -> str:
    """In TOML a line belongs to the heading above it, which is easily overlooked."""
    error = problem.get("ctx", {}).get("error")
    if not isinstance(error, UnknownSetting) or len(problem["loc"]) > 1:
        return ""
    if error.key in schema.model_fields:
        return f"{error.key} is under [{problem['loc'][0]}]. Move it above the first heading."
    homes = [
        f"[{name}]"
        for name, field in schema.model_fields.items()
        if error.key in getattr(field.annotation, "model_fields", ())
    ]
    return f"{error.key} is not in its place. Put it under {' or '.join(homes)}." if homes else ""


def _explain(problem: ErrorDetails) -> str:
    # People count list entries from 1.
    parts = (f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in problem["loc"])
    key = "".join(parts).lstrip(".")
    if problem["type"] == "list_type" and isinstance(problem["input"], dict):
        header = ".".join(part for part in problem["loc"] if isinstance(part, str))
        return f"{key} must be a list. Head each entry with double brackets: [[{header}]]"
    if key == "recruiting.reward" and isinstance(problem["input"], float):
        return f"{key} is in cents. For 4.50, write 450."
    if problem["type"] == "int_type" and isinstance(problem["input"], float):
        return f"{key} must be a whole number, not {problem['input']}."
    if problem["type"] == "too_short":
        return f"{key} must list at least {problem['ctx']['min_length']}. Add more."
    if problem["type"] in TYPE_MENDS:
        return f"{key} {TYPE_MENDS[problem['type']]}"
    if problem["type"] == "value_error":
        return f"{key or 'At the top'}: {problem['ctx']['error']}"
    if problem["type"] == "string_pattern_mismatch":
        form = "one letter or digit" if key.endswith("shortcut") else "a name such as 'age_bin'"
        return f"{key} must be {form}, in lower case, not '{problem['input']}'."
    return f"{key}: {problem['msg'].replace('Input', 'it')}."
