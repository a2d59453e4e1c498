"""Compare recruiter ids. If one person were taken for two, their work would count twice."""

import unicodedata
from typing import Any

from django.db import models

IMPORTED = "imported:"
"""Starts an imported coder's id. No link may hold a colon, so nobody can arrive as that record."""


def id_key(recruiter_id: str) -> str:
    """Equal for ids that differ only in letter case, spacing or how Unicode writes a letter."""
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", recruiter_id).casefold())
    return " ".join(folded.split())


def both_keys(recruiter_id: str) -> tuple[str, str]:
    """The keys of a person's two possible records: the one that arrived, and the imported one."""
    key = id_key(recruiter_id).removeprefix(IMPORTED)
    return key, IMPORTED + key


class KeyField(models.TextField):
    """The `id_key` of another field, or NULL. `save` and `bulk_create` fill it in."""

    def __init__(self, of: str) -> None:
        self.of = of
        super().__init__(null=True, editable=False)

    def deconstruct(self) -> Any:
        name, path, _, _ = super().deconstruct()
        return name, path, [self.of], {}

    def pre_save(self, model_instance: models.Model, add: bool) -> str | None:
        key = id_key(str(getattr(model_instance, self.of))) or None
        setattr(model_instance, self.attname, key)
        return key
