"""What a researcher asks to have analysed, checked and in the form that a run stores."""

import hashlib
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from analysis import kinds, parameters, reports
from analysis.interface import Kind, Settings, Source
from analysis.models import PACK, Run, Upload
from analysis.stored import loaders
from analysis.web.pack import PACK_KIND
from audits.models import Audit
from corpus.models import Collection
from crowd.models import Study
from foundation.errors import UserError
from foundation.models import Project

Stored = Study | Upload


def kind_named(name: str) -> Kind:
    return PACK_KIND if name == PACK else kinds.named(name)


@dataclass(frozen=True)
class AnalysisRequest:
    kind: Kind
    study: Study | None = None
    files: list[Upload] = field(default_factory=list)
    columns: dict[str, str] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    """One that takes a table holds a study or an upload."""
    audit: Audit | None = None
    collection: Collection | None = None

    @classmethod
    def of(cls, run: Run) -> "AnalysisRequest":
        studies = {study.name: study for study in run.studies_read.all()}
        uploads = run.uploads_read.in_bulk()

        def found(value: Any) -> Any:
            if isinstance(value, dict):
                return uploads[value["file"]] if "file" in value else studies[value["study"]]
            return list(map(found, value)) if isinstance(value, list) else value

        kind = kind_named(run.kind)
        # An earlier release may have had other settings.
        known = run.order["settings"].keys() & kind.settings.model_fields.keys()
        settings = {name: found(run.order["settings"][name]) for name in sorted(known)}
        files = [uploads[pk] for pk in run.order["files"]]
        return cls(
            kind, run.study, files, run.order["columns"], settings, run.audit, run.collection
        )

    @property
    def subject(self) -> Study | Audit | Collection | None:
        return self.study or self.audit or self.collection

    @property
    def project(self) -> Project:
        return (self.subject or self.files[0]).project

    @property
    def source_name(self) -> str:
        return self.subject.name if self.subject else ", ".join(file.name for file in self.files)

    def read(self) -> Iterator[Stored]:
        values = [self.study, self.files, *self.settings.values()]
        for value in values:
            for one in value if isinstance(value, list) else [value]:
                if isinstance(one, Stored):
                    yield one

    def parsed(self, path_of: Callable[[Upload], Path]) -> Settings:
        def source(one: Stored) -> Source:
            return (
                Source(study=one, read_study=partial(loaders.load_table, one))
                if isinstance(one, Study)
                else Source(path_of(one))
            )

        given = {name: _swapped(value, source) for name, value in self.settings.items()}
        return parameters.settings(self.kind, given)

    def checked(self) -> dict[str, Any]:
        """As JSON. Two orders that mean the same give the same."""
        if sum(map(bool, [self.study, self.audit, self.collection, self.files])) != 1:
            raise UserError("Choose a study or files to analyse, but not both.")
        if self.subject and self.kind is not PACK_KIND:
            loaders.check_readable(self.kind, self.subject)
        if len({file.sha256 for file in self.files}) < len(self.files):
            raise UserError("Two of the files are the same, which would count their rows twice.")
        if any(one.project_id != self.project.pk for one in self.read()):
            raise UserError("The studies and files of one analysis must belong to one project.")
        reports.check_roles(self.kind, self.columns)
        parsed = self.parsed(lambda upload: Path(upload.name))
        settings = {
            one.name: _swapped(self.settings[one.name], _reference)
            if one.shape == "table"
            else reports.plain(getattr(parsed, one.name))
            for one in parameters.of(self.kind)
            if getattr(parsed, one.name) != one.default
        }
        files = [file.pk for file in self.files]
        return {"files": files, "columns": self.columns, "settings": settings}

    def key(self) -> str:
        parts = [self.kind.name, self.study and self.study.pk, self.checked()]
        if self.audit:
            parts.append(self.audit.pk)
        if self.collection:
            parts.append(self.collection.name)
        return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()

    def in_words(self) -> str:
        titles = {one.name: one.title for one in parameters.of(self.kind)}
        parts = [f"{titles[name]}: {_words(value)}" for name, value in self.settings.items()]
        return "; ".join(parts + [f"{role} is {name}" for role, name in self.columns.items()])


def _swapped(value: Any, swap: Callable[[Stored], Any]) -> Any:
    if isinstance(value, list):
        return [_swapped(one, swap) for one in value]
    return swap(value) if isinstance(value, Stored) else value


def _reference(one: Stored) -> dict[str, Any]:
    return {"study": one.name} if isinstance(one, Study) else {"file": one.pk}


def _words(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_words, value)) or "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.15g}"
    return value.name if isinstance(value, Stored) else str(value)
