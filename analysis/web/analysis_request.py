"""What a researcher asks to analyse, validated and in the form that a run stores."""

import hashlib
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from analysis import kinds, runner
from analysis.interface import Kind, Source
from analysis.models import PACK, Run, Upload
from analysis.reports import to_plain
from analysis.stored import loaders, lookup
from analysis.web.pack import PACK_KIND
from audits.models import Audit
from corpus.models import Collection
from crowd.models import Study
from foundation.errors import UserError
from foundation.models import Project
from foundation.options import Options

Stored = Study | Collection | Upload


def get_kind_or_pack(name: str) -> Kind:
    return PACK_KIND if name == PACK else kinds.get_kind(name)


def automatic_kinds(study: Study) -> list[Kind]:
    """Those that the study's Results tab and replication pack run without being asked."""
    design, scheme = study.document.design, getattr(study.document, "labelling", None)
    return [
        kind
        for kind in kinds.for_design(design)
        if design in kind.automatic and (not scheme or all(map(scheme.question, kind.questions)))
    ]


@dataclass(frozen=True)
class AnalysisRequest:
    kind: Kind
    study: Study | None = None
    files: list[Upload] = field(default_factory=list)
    columns: dict[str, str] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    """The values of options. One that takes a table holds a study or an upload."""
    audit: Audit | None = None
    collection: Collection | None = None
    more: list[Study | Collection] = field(default_factory=list)
    """Further stored inputs, for an analysis of labels."""

    @classmethod
    def from_run(cls, run: Run) -> "AnalysisRequest":
        studies = {study.name: study for study in run.studies_read.all()}
        uploads = run.uploads_read.in_bulk()

        def resolve(value: Any) -> Any:
            if isinstance(value, dict) and "collection" in value:
                return run.collections_read.get(name=value["collection"])
            if isinstance(value, dict):
                return uploads[value["file"]] if "file" in value else studies[value["study"]]
            return list(map(resolve, value)) if isinstance(value, list) else value

        kind = get_kind_or_pack(run.kind)
        # An earlier release may have had other options.
        known = run.order["settings"].keys() & kind.options.model_fields.keys()
        settings = {name: resolve(run.order["settings"][name]) for name in sorted(known)}
        files = [uploads[pk] for pk in run.order["files"]]
        columns, more = run.order["columns"], resolve(run.order.get("more", []))
        return cls(kind, run.study, files, columns, settings, run.audit, run.collection, more)

    @property
    def subject(self) -> Study | Audit | Collection | None:
        return self.study or self.audit or self.collection

    @property
    def project(self) -> Project:
        return self.inputs[0].project

    @property
    def inputs(self) -> list[Stored | Audit]:
        return [*filter(None, [self.subject]), *self.more, *self.files]

    @property
    def source_name(self) -> str:
        return ", ".join(one.name for one in self.inputs)

    def stored_inputs(self) -> Iterator[Stored]:
        """Every study, upload and further collection that it reads, its settings' too."""
        for value in [self.study, self.more, self.files, *self.settings.values()]:
            for item in value if isinstance(value, list) else [value]:
                if isinstance(item, Stored):
                    yield item

    def parse_options(self, path_of: Callable[[Upload], Path]) -> Options:
        def source(table: Stored) -> Source:
            if isinstance(table, Study):
                return lookup.study_source(table)
            assert isinstance(table, Upload)
            return Source(path_of(table))

        given = {name: _map_stored(value, source) for name, value in self.settings.items()}
        return self.kind.options.parse(given)

    def validate(self) -> dict[str, Any]:
        """Returns it as JSON, which is equal for requests that mean the same."""
        if not self.inputs or sum(map(bool, [self.study, self.audit, self.collection])) > 1:
            raise UserError("Choose a study, a collection or files to analyse.")
        stored = [one for one in self.inputs if not isinstance(one, Upload)]
        for subject in stored if self.kind is not PACK_KIND else []:
            loaders.check_readable(self.kind, subject, is_alone=len(self.inputs) == 1)
        if len(set(stored)) < len(stored):
            raise UserError("An input is named twice, which would count its rows twice.")
        if len({file.sha256 for file in self.files}) < len(self.files):
            raise UserError("Two of the files are the same, which would count their rows twice.")
        if any(table.project_id != self.project.pk for table in self.stored_inputs()):
            raise UserError("The studies and files of one analysis must belong to one project.")
        runner.check_roles(self.kind, self.columns)
        options = self.parse_options(lambda upload: Path(upload.name))
        settings = {
            option.name: _map_stored(self.settings[option.name], _reference)
            if option.shape == "table"
            else to_plain(getattr(options, option.name))
            for option in options.describe()
            if getattr(options, option.name) != option.default
        }
        files = [file.pk for file in self.files]
        more = {"more": list(map(_reference, self.more))} if self.more else {}
        return {"files": files, "columns": self.columns, "settings": settings, **more}

    def cache_key(self) -> str:
        parts = [self.kind.name, self.study and self.study.pk, self.validate()]
        if self.audit:
            parts.append(self.audit.pk)
        if self.collection:
            parts.append(self.collection.name)
        return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()

    def describe(self) -> str:
        labels = self.kind.options.labels()
        parts = [f"{labels[name]}: {_format(value)}" for name, value in self.settings.items()]
        return "; ".join(
            parts + [f"{role} is {name or 'none'}" for role, name in self.columns.items()]
        )


def _map_stored(value: Any, convert: Callable[[Stored], Any]) -> Any:
    if isinstance(value, list):
        return [_map_stored(item, convert) for item in value]
    return convert(value) if isinstance(value, Stored) else value


def _reference(table: Stored) -> dict[str, Any]:
    if isinstance(table, Upload):
        return {"file": table.pk}
    return {"study" if isinstance(table, Study) else "collection": table.name}


def _format(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_format, value)) or "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.15g}"
    return value.name if isinstance(value, Stored) else str(value)
