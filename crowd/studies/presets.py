"""The documents from which a form, the editor or a clone starts."""

import tomllib
from collections.abc import Iterator, Mapping
from copy import deepcopy
from pathlib import Path
from typing import Any

import tomlkit

from crowd.studies import designs, documents
from foundation.documents import merge
from foundation.errors import UserError

# Placeholders for the settings that a base preset leaves to its user.
OUTLINE = {
    "title": "[A title]",
    "consent": {"text": "[What people will do, what is stored, and that they may stop]"},
    "instructions": {"text": "[What to do]"},
    "completion": {"debrief": "[What the study is about]"},
}


def list_presets() -> dict[str, designs.Design]:
    """With their variants, in the order in which the console offers them."""
    every = dict.fromkeys(
        map(designs.get_design, sorted(designs.preset_names(), key="custom".__eq__))
    )
    return {name: design for design in every for name in [*design.summaries, *design.presets]}


def load_preset(name: str) -> dict[str, Any]:
    """Without a seed, so that each study draws its own."""
    design = list_presets()[name]
    overrides = load_variant(name)
    base = _load_file(design.presets[overrides.get("design", name)])
    document = deepcopy(OUTLINE)
    merge(document, base, _load_file(documents.DEMOGRAPHICS), overrides)
    del document["seed"]
    design.fill_in(document)
    return document


def load_variant(name: str) -> dict[str, Any]:
    """A variant's overrides of its design. Empty for any other name."""
    design = list_presets().get(name)
    return _load_file(design.variants[name]) if design and name in design.variants else {}


def _load_file(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text("utf-8"))


def to_toml(document: Mapping[str, Any]) -> str:
    """With the preset's comments if the document is valid, and otherwise as it is."""
    try:
        return documents.compose(document)
    except UserError:
        return tomlkit.dumps(document)


def set_pilot(document: dict[str, Any], pilot: bool) -> None:
    """Add or remove a pilot's small quota and short time-outs, unless the user has set them."""
    if pilot == document.get("pilot", False):
        return
    document["pilot"] = pilot
    ordinary = load_preset(document["design"])
    for key, short in _flatten(designs.get_design(document["design"]).pilot_settings):
        usual = documents.get_setting(ordinary, key)
        old, new = (usual, short) if pilot else (short, usual)
        if documents.get_setting(document, key) == old:
            documents.set_setting(document, key, new)


def _flatten(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
