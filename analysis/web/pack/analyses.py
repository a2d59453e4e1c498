"""Run a pack's analyses, and write their results and its report.

They read only the pack's own tables, both when it is built and when it is recomputed.
"""

import base64
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.template.loader import render_to_string
from pydantic import BaseModel

from analysis import kinds, runner
from analysis.interface import LABELLING
from analysis.reports import Report, to_plain
from analysis.stored import loaders
from analysis.web.analysis_request import automatic_kinds
from analysis.web.pack.codebook import table_path
from annotation.scheme import scheme_of
from crowd.models import Study
from foundation.errors import UserError
from foundation.options import flags
from foundation.options.messages import for_command
from foundation.progress import Progress

if TYPE_CHECKING:
    from analysis.datasets.dataset import Dataset

REPORT_FILE = "report.html"


class Recipe(BaseModel):
    """One analysis of the pack."""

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
        for option in kinds.get_kind(self.kind).options.describe():
            if option.name in self.further_tables:
                words += [option.flag, self.further_tables[option.name]]
            elif option.name in self.settings:
                words += flags.to_arguments(option, self.settings[option.name])
        return shlex.join(words)


class Contents(BaseModel):
    """Stored in the data package, under `facetally`."""

    release: str
    study: str
    study_hash: str
    title: str
    mark: str
    methods: str
    analyses: list[Recipe]


def list_recipes(study: Study) -> list[Recipe]:
    design = study.document.design
    questions = scheme_of(study).own_questions() if design == LABELLING else []
    return [
        Recipe(
            kind=kind.name,
            table=table_path(kind.studies[design]),
            further_tables={name: table_path(table) for name, table in kind.pack_tables.items()},
            settings=loaders.pack_options(kind, study),
            columns={"label": questions[0].key} if questions and "label" in kind.roles else {},
        )
        for kind in automatic_kinds(study)
    ]


def write_results(contents: Contents, pack: Path, output: Path, progress: Progress) -> None:
    sections = []
    for recipe, report in _run_recipes(contents.analyses, pack, progress):
        section: dict[str, Any] = {"title": kinds.get_kind(recipe.kind).title, "recipe": recipe}
        if isinstance(report, UserError):
            section["error"] = for_command(str(report))
        else:
            folder = (output / numbers_path(recipe.kind)).parent
            report.save(folder, progress)
            # Each section ends with its command, so options are named as flags.
            section["report"] = page = to_plain(report.to_page(), for_command)
            section["figures"] = [
                {"description": description, "source": _data_url(folder / f"{name}.svg")}
                for name, description in page["figures"].items()
            ]
        sections.append(section)
    html = render_to_string("analysis/pack/report.html", {"pack": contents, "sections": sections})
    (output / REPORT_FILE).write_text(html, encoding="utf-8")


def numbers_path(kind: str) -> str:
    return f"results/{kind}/{kind}.json"


def path_in_pack(pack: Path, path: str) -> Path:
    if not (pack / path).resolve().is_relative_to(pack.resolve()):
        raise UserError(f"The pack names a file that lies outside it: {path}")
    return pack / path


def _run_recipes(
    recipes: list[Recipe], pack: Path, progress: Progress
) -> Iterator[tuple[Recipe, Report | UserError]]:
    last_read: dict[tuple[str, object], list[Dataset]] = {}
    for recipe in recipes:
        kind = kinds.get_kind(recipe.kind)
        tables = {name: path_in_pack(pack, path) for name, path in recipe.further_tables.items()}
        options = kind.options.parse({**recipe.settings, **tables})
        key = recipe.table, getattr(kind.code, "find_references", None)
        inputs = [path_in_pack(pack, recipe.table)]
        try:
            if key not in last_read:
                last_read.clear()
                last_read[key] = runner.read(kind, inputs, options, {}, progress)
            parts = [part.copy() for part in last_read[key]]
            data = runner.arrange(kind, parts, options, recipe.columns)
            yield recipe, runner.run(kind, data, options, progress)
        except UserError as error:
            yield recipe, error


def _data_url(svg: Path) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg.read_bytes()).decode()
