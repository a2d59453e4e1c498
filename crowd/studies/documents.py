"""Compose and read study documents, and get or set a setting by its dotted key."""

import secrets
import tomllib
from collections.abc import Mapping
from functools import lru_cache, reduce
from pathlib import Path
from typing import Any, cast

import tomlkit

from crowd.studies import designs
from crowd.studies.schema import StudyDocument
from foundation import documents
from foundation.errors import UserError, suggest

DEMOGRAPHICS = Path(__file__).parents[1] / "presets" / "demographics.toml"
READY_CHECKS = DEMOGRAPHICS.with_name("checks.toml")
NOUN = "study file"


def compose(settings: Mapping[str, Any]) -> str:
    """The text that a study stores: its design's preset with `settings` merged in."""
    design = designs.get_design(settings.get("design"))
    files = (design.presets[settings["design"]], DEMOGRAPHICS)
    preset = "\n".join(file.read_text("utf-8") for file in files)
    pilot = design.pilot_settings if settings.get("pilot") is True else {}
    layers = [pilot, {"seed": secrets.randbelow(10**9)}, _expand_checks(settings)]
    return documents.compose(design.document_type, preset, *layers, noun=NOUN)


def ready_checks() -> dict[str, dict[str, Any]]:
    """By the name that stands for each in `attention.checks`."""
    return tomllib.loads(READY_CHECKS.read_text("utf-8"))


def _expand_checks(settings: Mapping[str, Any]) -> Mapping[str, Any]:
    attention = settings.get("attention")
    if not isinstance(attention, dict) or not isinstance(checks := attention.get("checks"), list):
        return settings
    ready = ready_checks()
    for name in checks:
        if isinstance(name, str) and name not in ready:
            raise UserError(f"There is no ready-made check '{name}'. {suggest(name, ready)}")
    expanded = [ready[check] if isinstance(check, str) else check for check in checks]
    return {**settings, "attention": {**attention, "checks": expanded}}


@lru_cache(maxsize=64)
def parse(text: str) -> StudyDocument:
    settings = tomllib.loads(text)
    return documents.validate(
        designs.get_design(settings["design"]).document_type, settings, noun=NOUN
    )


def split_key(key: str) -> documents.KeyPath:
    return tuple(int(part) if part.isdecimal() else part for part in key.split("."))


def get_setting(document: Mapping[str, Any], key: str, default: Any = None) -> Any:
    try:
        return reduce(lambda table, part: table[part], split_key(key), cast(Any, document))
    except KeyError:
        return default


def set_setting(document: dict[str, Any], key: str, value: Any) -> None:
    *parents, last = split_key(key)
    table: Any = document
    for part in parents:
        table = table[part] if isinstance(part, int) else table.setdefault(part, {})
    table[last] = value


def without_codes(text: str) -> str:
    """For viewers, who must not be able to claim payment: no codes and no return URLs."""
    document = tomlkit.parse(text)
    for section, ending in (("completion", "_code"), ("recruiting", "_url")):
        settings = document.get(section, {})
        for key in [key for key in settings if key.endswith(ending) and settings[key]]:
            settings[key] = ""
    return tomlkit.dumps(document)
