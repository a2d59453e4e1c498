"""The form for a kind of analysis, built from its roles and options."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

from django import forms
from django.core.files import File
from django.forms import BoundField
from django.http import HttpRequest

from analysis.interface import STUDY_OR_FILE
from analysis.models import PACK, Upload
from analysis.web import access, uploads
from analysis.web.analysis_request import AnalysisRequest, Stored
from corpus.models import Collection
from corpus.views.collections import visible_collections
from crowd.models import Study
from crowd.views.console import visible_studies
from foundation.accounts.access import editable_projects
from foundation.errors import UserError
from foundation.models import Project
from foundation.options import Option, OptionError
from foundation.options.forms import choice_field, form_field
from foundation.options.messages import default_label, for_page
from foundation.web.shortcuts import get_editable_project
from foundation.web.uploaded_files import FilesField

Rows = list[tuple[BoundField, BoundField | None]]

FILES = Option("files", "Files", "", [], "table", many=True)
INPUTS = replace(FILES, title="Files, studies and collections")
NO_COLUMN = " "
"""A column's name has no outer spaces."""
OPTION_PREFIX, ROLE_PREFIX, UPLOAD_SUFFIX = "set_", "role_", "_new"


class AnalysisForm(forms.Form):
    """Opens with the values of `start`, and offers the columns that a run's `outcome` lists."""

    def __init__(
        self, request: HttpRequest, start: AnalysisRequest, outcome: dict[str, Any]
    ) -> None:
        is_posted = request.method == "POST"
        super().__init__(request.POST if is_posted else None, request.FILES if is_posted else None)
        self.request, self.start = request, start
        self.options = start.kind.options.describe()
        self.stored = self._stored_tables()
        columns = outcome.get("offered", [])
        self.role_fields: dict[str, dict[str, str]] = {}
        """By input, or "" for all of them: each role's field."""
        if start.kind.reads != "table" and not start.audit:
            self._add_table("files", INPUTS, [*start.more, *start.files])
        elif not start.subject:
            self._add_table("files", FILES, start.files)
        if not start.inputs:
            self._add_project()
        for option in self.options:
            name = OPTION_PREFIX + option.name
            value = start.settings.get(option.name, option.default)
            if option.shape == "table":
                self._add_table(name, option, value)
            elif option.shape == "column" and columns:
                # The chosen columns come first, since their order may matter.
                choices = [*_as_list(option, value), *columns]
                self.fields[name] = form_field(option, choices, initial=value, blank="None")
            elif option.name == "sheet" and (value or len(outcome.get("sheets", [])) > 1):
                self.fields[name] = form_field(
                    option, [*value, *outcome.get("sheets", [])], initial=value
                )
            else:
                self.fields[name] = form_field(option, initial=value)
        inputs = outcome.get("inputs", [])
        if len(inputs) > 1 and start.kind.reads != "table":
            self._add_roles("", [], {})
            for one in inputs:
                self._add_roles(one["name"], one["offered"], one["found"])
        else:
            self._add_roles("", columns, inputs[0]["found"] if inputs else {})

    def _stored_tables(self) -> dict[str, Stored]:
        if self.start.kind.name == PACK:
            return {}
        within = {"project": self.start.project} if self.start.inputs else {}
        files = access.visible_uploads(self.request).filter(**within)
        studies = visible_studies(self.request).filter(**within).order_by("-pk")
        tables: list[Stored] = [*files, *studies]
        if self.start.kind.collections:
            tables += visible_collections(self.request).filter(**within).order_by("-pk")
        return {_key(table): table for table in tables}

    def _add_project(self) -> None:
        if len(projects := editable_projects(self.request.user)) > 1:
            self.fields["project"] = forms.ModelChoiceField(
                projects,
                required=False,
                empty_label=None,
                label="Project for new files",
                help_text="Its members will see them. If you also select an earlier file, "
                "they go to that file's project.",
            )

    def _add_table(self, name: str, option: Option, value: Any) -> None:
        # The chosen tables come first and in their order, since a later file's answer may count.
        chosen = _as_list(option, value)
        others = (table for table in self.stored.values() if self._takes(option, table))
        self.fields[name] = form_field(
            option,
            {_key(table): _label(table) for table in [*chosen, *others]},
            initial=list(map(_key, chosen)) if option.many else value and _key(value),
            blank="None",
        )
        upload = FilesField if option.many else forms.FileField
        self.fields[name + UPLOAD_SUFFIX] = upload(
            required=False, label="Upload files" if option.many else "Or upload a file"
        )

    def _takes(self, option: Option, table: Stored) -> bool:
        if option is not INPUTS:
            return isinstance(table, Upload | Study if option.input == STUDY_OR_FILE else Upload)
        is_readable = (
            not isinstance(table, Study) or table.document.design in self.start.kind.studies
        )
        return is_readable and table != self.start.subject

    def _add_roles(self, scope: str, columns: list[str], found: dict[str, str]) -> None:
        """`scope` is the name of the input that they are for, or "" for all."""
        prefix = f"{ROLE_PREFIX}{len(self.role_fields)}_" if scope else ROLE_PREFIX
        fields = self.role_fields[scope] = {}
        # The roles that a column has come first.
        for name, role in sorted(self.start.kind.roles.items(), key=lambda r: r[0] not in found):
            chosen = self.start.columns.get(f"{scope}:{name}" if scope else name)
            if chosen is None and not (role.listed and columns):
                continue
            automatic = f" ({found[name]})" if chosen is None and name in found else ""
            choices = {column: column for column in filter(None, [*columns, chosen])}
            fields[name] = prefix + name
            self.fields[prefix + name] = choice_field(
                choices | {NO_COLUMN: "None"},
                blank=f"Automatic{automatic}",
                label=default_label(name),
                help_text=f"{role.description[0].upper()}{role.description[1:]}.",
                initial=NO_COLUMN if chosen == "" else chosen,
            )

    def _rows(self, names: Iterable[str]) -> Rows:
        """Each field, with the field that uploads a new table for it."""
        return [
            (self[name], self[upload] if (upload := name + UPLOAD_SUFFIX) in self.fields else None)
            for name in names
        ]

    def input_rows(self) -> Rows:
        return self._rows(name for name in ("files", "project") if name in self.fields)

    def option_rows(self) -> Rows:
        return self._rows(OPTION_PREFIX + o.name for o in self.options if not o.heading)

    def option_groups(self) -> Iterator[tuple[str, Rows, bool]]:
        """Each heading, its fields, and whether any of them is in use."""
        for heading, group in groupby(self.options, lambda option: option.heading):
            names = [option.name for option in group]
            if heading:
                in_use = not self.start.settings.keys().isdisjoint(names)
                yield heading, self._rows(OPTION_PREFIX + name for name in names), in_use

    def role_groups(self) -> list[tuple[str, Rows]]:
        groups = self.role_fields.items()
        return [(scope, self._rows(fields.values())) for scope, fields in groups if fields]

    def save(self) -> AnalysisRequest | None:
        """Stores the new files and returns the request. If it is None, the form has errors."""
        if not self.is_valid():
            return None
        try:
            project = self._project()
            # First with placeholders, so that a rejected form stores nothing.
            draft = self._build_request(lambda file: _placeholder(project, file))
            access.require_permission(self.request, draft)
            draft.validate()
            by = self.request.user.get_username()
            analysis = self._build_request(lambda file: uploads.add(project, file, by=by))
            analysis.validate()
        except UserError as error:
            labels = self.start.kind.options.labels()
            if isinstance(error, OptionError) and error.name:
                self.add_error(OPTION_PREFIX + error.name, for_page(error.problem, labels))
            else:
                self.add_error(None, for_page(error, labels))
            return None
        return analysis

    def _project(self) -> Project:
        if self.start.inputs:
            return self.start.project
        if keys := self.cleaned_data["files"]:
            return self.stored[keys[0]].project
        return self.cleaned_data.get("project") or get_editable_project(self.request, None)

    def _build_request(self, store: Callable[[File], Upload]) -> AnalysisRequest:
        given = self.cleaned_data

        def read(name: str, option: Option) -> Any:
            if option.shape != "table":
                return option.from_text(given[name])
            new = given[name + UPLOAD_SUFFIX]
            if option.many:
                return [*(self.stored[key] for key in given[name]), *map(store, new)]
            return store(new) if new else self.stored.get(given[name])

        values = {o.name: read(OPTION_PREFIX + o.name, o) for o in self.options}
        settings = {name: value for name, value in values.items() if value not in (None, "")}
        tables = read("files", FILES) if "files" in self.fields else []
        if not (tables or self.start.subject):
            raise UserError("Upload a file, or select one that you uploaded before.")
        names = tuple(one.name for one in filter(None, [self.start.subject, *tables]))
        columns = {
            f"{scope}:{role}" if scope else role: given[name].strip()
            for scope, fields in self.role_fields.items()
            for role, name in fields.items()
            if given[name] and (not scope or scope.startswith(names))  # Its input may be gone.
        }
        files = [table for table in tables if isinstance(table, Upload)]
        more = [table for table in tables if not isinstance(table, Upload)]
        return replace(self.start, files=files, more=more, columns=columns, settings=settings)


def _as_list(option: Option, value: Any) -> list[Any]:
    return [] if not value else value if option.many else [value]


def _placeholder(project: Project, file: File) -> Upload:
    return Upload(project=project, name=str(file.name), sha256=str(id(file)))


def _key(table: Stored) -> str:
    return f"{'file' if isinstance(table, Upload) else table._meta.model_name}-{table.pk}"


def _label(table: Stored) -> str:
    if isinstance(table, Study | Collection):
        return f"The {table._meta.model_name} {table.name}"
    return f"{table.name} ({table.created_at.day} {table.created_at:%b %Y, %H:%M})"
