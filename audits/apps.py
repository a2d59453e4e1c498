from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

from django.apps import AppConfig


class AuditsConfig(AppConfig):
    name = "audits"

    def ready(self) -> None:
        # Each declares a job, a signal receiver or a catalog of tables.
        from audits import drafts, runner, tables  # noqa: F401
        from audits.images import source  # noqa: F401
        from audits.postings import explanations  # noqa: F401

    @cached_property
    def kinds(self) -> dict[str, Any]:
        """Each is `KIND` in the `kind` module of a package of this app."""
        paths = sorted(Path(self.path).glob("*/kind.py"))
        kinds = (import_module(f"audits.{path.parent.name}.kind").KIND for path in paths)
        return {kind.name: kind for kind in kinds}
