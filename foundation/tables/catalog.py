"""List and look up the tables of any study, collection or audit."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from foundation.errors import UserError, suggest
from foundation.tables.spec import Table, TableSpec


@dataclass(frozen=True)
class Catalog:
    """The tables of one model's instances. Each function takes such an instance: the owner."""

    specs: Callable[[Any], Iterable[TableSpec[Any]]]
    size: Callable[[Any], int]
    """Roughly how many faces, people or calls it has, from a running total."""
    finish: Callable[[Any, Table], Table] = lambda owner, table: table
    """Applied to each of its tables, such as to add the columns that name the owner."""


catalogs: dict[Any, Catalog] = {}
"""By model. Each app adds its own."""


def list_tables(owner: Any) -> dict[str, TableSpec[Any]]:
    return {spec.name: spec for spec in catalogs[type(owner)].specs(owner)}


def listed_tables(owner: Any) -> list[TableSpec[Any]]:
    """Those that the owner's page offers."""
    return [spec for spec in list_tables(owner).values() if spec.is_listed(owner)]


def get_table(
    owner: Any, name: str, *, recruiter_ids: bool = False, is_editor: bool = True
) -> Table:
    """A viewer's table has nothing by which a person could be paid or found."""
    if recruiter_ids and not is_editor:
        raise UserError("Only an owner or an editor can export recruiter ids.")
    if name not in (specs := list_tables(owner)):
        raise UserError(f"'{owner.name}' has no table '{name}'. {suggest(name, specs)}")
    table = catalogs[type(owner)].finish(owner, specs[name](owner))
    ids = {key for key, column in table.columns.items() if column.sensitive == "recruiter_id"}
    if recruiter_ids and not ids:
        raise UserError("Only a study's table of coders or participants holds recruiter ids.")
    visible = {key for key, column in table.columns.items() if is_editor or not column.editors_only}
    return table.select(visible if recruiter_ids else visible - ids)


def find_owner(name: str, table: str) -> Any:
    """An audit, a collection and a study may share a name. The first with that table is meant."""
    models = sorted(catalogs, key=lambda model: model.__name__)
    owners = [owner for model in models for owner in model.objects.filter(name=name)]
    if not owners:
        known = {own for model in models for own in model.objects.values_list("name", flat=True)}
        hint = suggest(name, sorted(known))
        raise UserError(f"There is no study, audit or collection '{name}'. {hint}")
    for owner in owners:
        if table in list_tables(owner):
            return owner
    tables = [own for owner in owners for own in list_tables(owner)]
    raise UserError(f"'{name}' has no table '{table}'. {suggest(table, tables)}")
