"""Write a pack's results, figures and report."""

import base64
from pathlib import Path
from typing import Any

from django.template.loader import render_to_string
from pydantic import BaseModel

from analysis import kinds
from analysis.results import Step
from analysis.web.pack import recipes
from analysis.web.pack.recipes import Recipe
from foundation.errors import UserError

REPORT_FILE = "report.html"


class Contents(BaseModel):
    """Kept in the data package, under `facetally`."""

    release: str
    study: str
    study_hash: str
    title: str
    mark: str
    methods: str
    analyses: list[Recipe]


def numbers_path(kind: str) -> str:
    return f"results/{kind}/{kind}.json"


def write(contents: Contents, pack: Path, output: Path, step: Step) -> None:
    sections = []
    for recipe, report in recipes.follow(contents.analyses, pack, step):
        section: dict[str, Any] = {"title": kinds.named(recipe.kind).title, "recipe": recipe}
        if isinstance(report, UserError):
            section["error"] = str(report)
        else:
            folder = (output / numbers_path(recipe.kind)).parent
            report.save(folder)
            section["report"] = page = report.for_page()
            section["figures"] = [
                {"description": description, "source": _embedded(folder / f"{name}.svg")}
                for name, description in page["figures"].items()
            ]
        sections.append(section)
    html = render_to_string("analysis/pack/report.html", {"pack": contents, "sections": sections})
    (output / REPORT_FILE).write_text(html, encoding="utf-8")


def _embedded(svg: Path) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg.read_bytes()).decode()
