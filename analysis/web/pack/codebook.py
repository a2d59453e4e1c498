"""A pack's tables, and their description as a Frictionless data package."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from analysis.web.pack import PackOptions
from crowd.models import Study
from crowd.studies import documents
from foundation.tables import catalog, writer

PACKAGE_FILE = "datapackage.json"
DESIGN_FILE = "study.toml"


@dataclass(frozen=True)
class Written:
    resource: dict[str, Any]
    rows: int
    left_out: list[str]


def table_path(name: str) -> str:
    return f"data/{name}.csv"


def write_table(study: Study, name: str, settings: PackOptions, folder: Path) -> Written:
    allowed = {"": True, "free_text": settings.free_text, "demographic": settings.demographics}
    table = catalog.get_table(study, name)
    columns, description = table.columns, catalog.list_tables(study)[name].description
    # A recruiting site knows when each person began and ended.
    kept = {
        key: column
        for key, column in columns.items()
        if allowed[column.sensitive] and column.type != "datetime"
    }
    written = writer.save(table.select(kept), folder / table_path(name))
    fields = [
        {"name": key, "type": column.type, "description": column.description}
        for key, column in kept.items()
    ]
    resource = {
        **_file(name, description, folder, table_path(name)),
        "profile": "tabular-data-resource",
        "format": "csv",
        "mediatype": "text/csv",
        "dialect": {"delimiter": ",", "doubleQuote": True, "skipInitialSpace": False},
        "schema": {"fields": fields, "missingValues": [""]},
    }
    return Written(resource, written, [key for key in columns if key not in kept])


def write_design(study: Study, folder: Path) -> dict[str, Any]:
    (folder / DESIGN_FILE).write_bytes(documents.without_codes(study.text).encode())
    description = (
        "The study's questions, rules and seed. Its hash is every row's study_hash, unless "
        "completion codes or return addresses had to be blanked."
    )
    return {**_file("design", description, folder, DESIGN_FILE), "format": "toml"}


def _file(name: str, description: str, folder: Path, path: str) -> dict[str, Any]:
    return {
        "name": identifier(name),
        "description": description,
        "path": path,
        "encoding": "utf-8",
        "bytes": (folder / path).stat().st_size,
        "hash": digest(folder / path),
    }


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return f"sha256:{hashlib.file_digest(file, 'sha256').hexdigest()}"


def identifier(name: str) -> str:
    """The standard allows only these characters in a name."""
    return re.sub(r"[^a-z0-9._-]+", "-", name.lower()).strip("-") or "study"
