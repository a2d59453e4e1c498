"""The kinds of analysis, one per package.

A package's `__init__` declares `KIND`, and imports nothing heavy, since every page and every help
text reads it. Its `run` module does the work, and is imported only when an analysis runs.
"""

import pkgutil
from dataclasses import replace
from functools import cache
from importlib import import_module

from analysis.interface import Kind
from foundation.errors import UserError, suggest


@cache
def all_kinds() -> dict[str, Kind]:
    """In the order in which pages list them."""
    found = [
        replace(import_module(f"{__name__}.{package}").KIND, name=package.replace("_", "-"))
        for _, package, is_package in pkgutil.iter_modules(__path__)
        if is_package
    ]
    return {kind.name: kind for kind in sorted(found, key=lambda kind: (kind.order, kind.name))}


def get_kind(name: str) -> Kind:
    if name not in all_kinds():
        raise UserError(f"There is no analysis '{name}'. {suggest(name, all_kinds())}")
    return all_kinds()[name]


def for_design(design: str) -> list[Kind]:
    return [kind for kind in all_kinds().values() if design in kind.studies]
