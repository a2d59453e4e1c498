"""The form of a kind of analysis, made from its roles and settings."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

from django import forms
from django.core.files import File
from django.forms import BoundField
from django.http import HttpRequest

from analysis import parameters
from analysis.models import PACK, Upload
from analysis.parameters import Parameter, SettingError
from analysis.web import fields, uploads, visible
from analysis.web.analysis_request import AnalysisRequest, Stored
from crowd.models import Study
from crowd.views.console import visible_studies
from foundation.accounts import access
from foundation.errors import UserError
from foundation.models import Project
from foundation.web.fields import FilesField

Rows = list[tuple[BoundField, BoundField | None]]

INPUT = Parameter("", "Files", "", [], "table", many=True)
SETTING, ROLE, NEW = "set_", "role_", "_new"


class OrderForm(forms.Form):
    """`start` gives the values that it opens with; `outcome` the columns that a run has seen."""

    def __init__(
        self, request: HttpRequest, start: AnalysisRequest, outcome: dict[str, Any]
    ) -> None:
        posted = request.method == "POST"
        super().__init__(request.POST if posted else None, request.FILES if posted else None)
        self.request, self.start = request, start
        self.parameters = parameters.of(start.kind)
        self.stored = self._stored()
        columns = outcome.get("offered", [])
        if not start.subject:
            self._add_table("files", INPUT, start.files)
        if not (start.subject or start.files):
            self._add_project()
        for one in self.parameters:
            value = start.settings.get(one.name, one.default)
            if one.shape == "table":
                self._add_table(SETTING + one.name, one, value)
            else:
                self.fields[SETTING + one.name] = fields.for_setting(one, value, columns)
        self._add_roles(columns, outcome.get("found", {}))

    def _stored(self) -> dict[str, Stored]:
        if self.start.kind.name == PACK:
            return {}
        known = self.start.subject or self.start.files
        within = {"project": self.start.project} if known else {}
        files = visible.uploads(self.request).filter(**within)
        studies = visible_studies(self.request).filter(**within).order_by("-pk")
        stored: list[Stored] = [*files, *studies]
        return {_key(one): one for one in stored}

    def _add_project(self) -> None:
        if len(projects := access.editable_projects(self.request.user)) > 1:
            self.fields["project"] = forms.ModelChoiceField(
                projects,
                required=False,
                empty_label=None,
                label="Project for new files",
                help_text="Its members will see them. Beside a ticked file, they join its project.",
            )

    def _add_table(self, name: str, one: Parameter, value: Any) -> None:
        # What is chosen comes first and in its order, since a later file's answer may count.
        held = (value or []) if one.many else [value] if value else []
        others = (s for s in self.stored.values() if one.may_be_a_study or isinstance(s, Upload))
        self.fields[name] = fields.picker(
            [(_key(stored), _label(stored)) for stored in dict.fromkeys([*held, *others])],
            many=one.many,
            label=one.title,
            help_text=one.description,
            initial=list(map(_key, held)) if one.many else value and _key(value),
        )
        upload = FilesField if one.many else forms.FileField
        self.fields[name + NEW] = upload(
            required=False, label="Upload files" if one.many else "Or upload a file"
        )

    def _add_roles(self, columns: list[str], found: dict[str, str | None]) -> None:
        for name, role in self.start.kind.roles.items():
            chosen = self.start.columns.get(name)
            if chosen or (role.listed and columns):
                automatic = "" if chosen or not found.get(name) else f" ({found[name]})"
                self.fields[ROLE + name] = fields.picker(
                    fields.as_choices(filter(None, [*columns, chosen])),
                    many=False,
                    blank=f"Automatic{automatic}",
                    label=name.replace("_", " ").capitalize(),
                    help_text=f"{role.description[0].upper()}{role.description[1:]}.",
                    initial=chosen,
                )

    def _rows(self, names: Iterable[str]) -> Rows:
        """Each field, with the one that uploads a new table for it."""
        return [(self[n], self[n + NEW] if n + NEW in self.fields else None) for n in names]

    def input_rows(self) -> Rows:
        return self._rows(name for name in ("files", "project") if name in self.fields)

    def setting_rows(self) -> Rows:
        return self._rows(SETTING + one.name for one in self.parameters if not one.heading)

    def folded(self) -> Iterator[tuple[str, Rows, bool]]:
        """Each heading, its fields, and whether any of them is in use."""
        for heading, group in groupby(self.parameters, lambda one: one.heading):
            names = [one.name for one in group]
            if heading:
                in_use = not self.start.settings.keys().isdisjoint(names)
                yield heading, self._rows(SETTING + name for name in names), in_use

    def role_rows(self) -> Rows:
        return self._rows(name for name in self.fields if name.startswith(ROLE))

    def order(self) -> AnalysisRequest | None:
        """What was asked for, with its new files stored; or None, and the form has the errors."""
        if not self.is_valid():
            return None
        try:
            project = self._project()
            # First with stand-ins, so that a refused form stores nothing.
            draft = self._order(lambda file: _stand_in(project, file))
            visible.require_right_to_ask(self.request, draft)
            draft.checked()
            by = self.request.user.get_username()
            order = self._order(lambda file: uploads.add(project, file, by=by))
            order.checked()
        except SettingError as error:
            self.add_error(SETTING + error.name if error.name else None, error.problem)
        except UserError as error:
            self.add_error(None, str(error))
        else:
            return order
        return None

    def _project(self) -> Project:
        if self.start.subject or self.start.files:
            return self.start.project
        if keys := self.cleaned_data["files"]:
            return self.stored[keys[0]].project
        return self.cleaned_data.get("project") or visible.first_project(self.request)

    def _order(self, keep: Callable[[File], Upload]) -> AnalysisRequest:
        given = self.cleaned_data

        def tables(name: str, many: bool) -> Any:
            if many:
                return [*map(self.stored.__getitem__, given[name]), *map(keep, given[name + NEW])]
            return keep(given[name + NEW]) if given[name + NEW] else self.stored.get(given[name])

        settings = {}
        for one in self.parameters:
            name = SETTING + one.name
            value = tables(name, one.many) if one.shape == "table" else one.meant(given[name])
            if value not in (None, ""):
                settings[one.name] = value
        files = [] if self.start.subject else tables("files", many=True)
        if not (files or self.start.subject):
            raise UserError("Upload a file, or tick one that you uploaded before.")
        roles = self.start.kind.roles
        columns = {role: given[ROLE + role] for role in roles if given.get(ROLE + role)}
        return replace(self.start, files=files, columns=columns, settings=settings)


def _stand_in(project: Project, file: File) -> Upload:
    return Upload(project=project, name=str(file.name), sha256=str(id(file)))


def _key(one: Stored) -> str:
    return f"study-{one.pk}" if isinstance(one, Study) else f"file-{one.pk}"


def _label(one: Stored) -> str:
    if isinstance(one, Study):
        return f"The study {one.name}"
    return f"{one.name} ({one.created_at.day} {one.created_at:%b %Y, %H:%M})"
