"""Form fields that several apps use."""

from typing import Any

from django import forms


class Files(forms.FileInput):
    allow_multiple_selected = True


class FilesField(forms.FileField):
    widget = Files

    def clean(self, data: Any, initial: Any = None) -> list[Any]:
        return [super(FilesField, self).clean(file) for file in data or []]
