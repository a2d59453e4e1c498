"""The kinds of audit. Each is `KIND` in the module `kind` of a package of this app."""

from functools import cache
from importlib import import_module
from pathlib import Path

from audits.interface import AuditKind
from foundation.errors import UserError, suggest


@cache
def by_name() -> dict[str, AuditKind]:
    modules = sorted(Path(__file__).parent.glob("*/kind.py"))
    found = (import_module(f"audits.{module.parent.name}.kind").KIND for module in modules)
    return {kind.name: kind for kind in found}


def named(name: str) -> AuditKind:
    if name not in by_name():
        raise UserError(f"There is no kind of audit '{name}'. {suggest(name, by_name())}")
    return by_name()[name]
