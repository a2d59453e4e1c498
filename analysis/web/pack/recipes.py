"""The analyses of a pack. They read only its own tables, both when it is built and later."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from analysis import kinds, parameters, reports
from analysis.interface import LABELLING
from analysis.reports import Report
from analysis.results import Step
from analysis.stored import loaders
from analysis.web.pack.codebook import table_path
from annotation.scheme import scheme_of
from crowd.models import Study
from foundation.errors import UserError

if TYPE_CHECKING:
    from analysis.datasets.dataset import Dataset


class Recipe(BaseModel):
    kind: str
    table: str
    further_tables: dict[str, str] = {}
    settings: dict[str, Any] = {}
    columns: dict[str, str] = {}
    """By role."""

    @property
    def command(self) -> str:
        words = ["facetally", "analyze", self.kind, self.table]
        for role, column in self.columns.items():
            words += ["--column", f"{role}={column}"]
        for one in parameters.of(kinds.named(self.kind)):
            if one.name in self.further_tables:
                words += [one.flag, self.further_tables[one.name]]
            elif one.name in self.settings:
                words += one.as_arguments(self.settings[one.name])
        return shlex.join(words)


def for_study(study: Study) -> list[Recipe]:
    design = study.document.design
    asked = scheme_of(study).own_questions() if design == LABELLING else []
    return [
        Recipe(
            kind=kind.name,
            table=table_path(kind.studies[design]),
            further_tables={name: table_path(table) for name, table in kind.pack_settings.items()},
            settings=loaders.pack_options(kind, study),
            columns={"label": asked[0].key} if asked and "label" in kind.roles else {},
        )
        for kind in kinds.for_design(design)
        if kind.runs_unasked(study)
    ]


def follow(
    recipes: list[Recipe], pack: Path, step: Step
) -> Iterator[tuple[Recipe, Report | UserError]]:
    last_read: dict[tuple[str, object], Dataset] = {}
    for recipe in recipes:
        kind = kinds.named(recipe.kind)
        many = {one.name for one in parameters.of(kind) if one.many}
        paths = {name: inside(pack, path) for name, path in recipe.further_tables.items()}
        tables = {name: [path] if name in many else path for name, path in paths.items()}
        settings = parameters.settings(kind, {**recipe.settings, **tables})
        reading = recipe.table, getattr(kind.code, "read_inputs", None)
        source = [inside(pack, recipe.table)]
        try:
            if reading not in last_read:
                last_read.clear()
                last_read[reading] = reports.read(kind, source, settings, {}, step)
            data = reports.prepare(kind, last_read[reading].copy(), recipe.columns, step)
            yield recipe, Report.of(kind, data, settings)
        except UserError as error:
            yield recipe, error


def inside(pack: Path, path: str) -> Path:
    if not (pack / path).resolve().is_relative_to(pack.resolve()):
        raise UserError(f"The pack names a file that lies outside it: {path}")
    return pack / path
