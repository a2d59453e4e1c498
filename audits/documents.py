"""Compose and read audit documents, as `crowd.studies.documents` does a study's."""

import secrets
import tomllib
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import tomlkit

from audits import kinds
from audits.interface import AuditDocument, AuditKind
from crowd.studies import documents
from foundation.errors import UserError


def compose(kind: AuditKind, *layers: Mapping[str, Any]) -> str:
    """The kind's preset with each layer laid over it."""
    preset = tomlkit.parse(kind.preset.read_text("utf-8"))
    plain = {**preset.unwrap(), "audit": kind.name, "seed": secrets.randbelow(10**9)}
    for layer in layers:
        documents.merge(plain, _given(layer))
    if plain["audit"] != kind.name:
        raise UserError(
            f"The document is of an audit of {plain['audit']}, not of {kind.name}. Create that "
            "kind with it, or give another document."
        )
    documents.validated(kind.document_type, plain, "audit")
    return documents.laid_out(preset, plain)


@lru_cache(maxsize=64)
def parse(text: str) -> AuditDocument:
    plain = tomllib.loads(text)
    return documents.validated(kinds.named(plain["audit"]).document_type, plain, "audit")


def _given(settings: Mapping[str, Any]) -> dict[str, Any]:
    given = {}
    for key, value in settings.items():
        if isinstance(value, Mapping):
            value = _given(value) or None
        if value is not None:
            given[key] = value
    return given
