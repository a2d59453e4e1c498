"""The console's form for a new audit, made from its kind's entries."""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.core.files import File

from audits.interface import AuditKind, Entry
from foundation import documents, names
from foundation.errors import UserError
from foundation.web.fields import FilesField

LONGEST_DOCUMENT = 500_000


class AuditForm(forms.Form):
    name = forms.CharField(max_length=names.MAX_LENGTH, help_text="Letters, digits and hyphens.")
    toml = forms.CharField(
        label="The whole document, as TOML",
        help_text="The fields above, where you fill them in, override it.",
        required=False,
        max_length=LONGEST_DOCUMENT,
        widget=forms.Textarea({"class": "toml", "rows": 24, "spellcheck": "false"}),
    )
    further = FilesField(label="Other files that the document names", required=False)

    def __init__(self, kind: AuditKind, *posted: Any) -> None:
        super().__init__(*posted)
        self.initial["toml"] = kind.preset.read_text("utf-8")
        self.kind = kind
        self.fields.update({key: _field(entry) for key, entry in kind.fields.items()})

    def entries(self) -> list[forms.BoundField]:
        return [self[name] for name in ["name", *self.kind.fields]]

    def layers(self) -> list[Mapping[str, Any]]:
        entered: dict[str, Any] = {}
        for key, entry in self.kind.fields.items():
            if (value := _meant(entry, self.cleaned_data[key])) not in (None, "", []):
                *sections, last = key.split(".")
                within = entered
                for section in sections:
                    within = within.setdefault(section, {})
                within[last] = value
        written = documents.parse(self.cleaned_data["toml"], "The document")
        return [written, self.kind.form_settings(entered)]

    def uploads(self) -> dict[str, File]:
        found: dict[str, File] = {}
        for value in self.cleaned_data.values():
            for file in value if isinstance(value, list) else [value]:
                if isinstance(file, File) and found.setdefault(str(file.name), file) is not file:
                    raise UserError(f"Two of the files are called {file.name}. Rename one.")
        return found


def _field(entry: Entry) -> forms.Field:
    shared: dict[str, Any] = {"label": entry.label, "help_text": entry.hint, "required": False}
    if entry.choices:
        choices = [("", "Default"), *((one, one) for one in entry.choices())]
        return forms.ChoiceField(choices=choices, **shared)
    if entry.shape == "lines":
        return forms.CharField(widget=forms.Textarea({"rows": 3}), **shared)
    plain: dict[str, type[forms.Field]] = {
        "integer": forms.IntegerField,
        "number": forms.FloatField,
        "file": forms.FileField,
        "files": FilesField,
    }
    return plain.get(entry.shape, forms.CharField)(**shared)


def _meant(entry: Entry, value: Any) -> Any:
    if entry.shape == "lines":
        return [line.strip() for line in value.splitlines() if line.strip()]
    if entry.shape == "files":
        return [file.name for file in value]
    return value.name if entry.shape == "file" and value else value
