import hashlib
import json
from typing import Any

from django import forms

from corpus.gathering.documents import PlanDocument
from foundation import names
from foundation.options.forms import OptionsForm

EDIT_CONFLICT = (
    "This plan was saved elsewhere after you opened this page. Save again to replace that version."
)


class PlanForm(OptionsForm[PlanDocument]):
    name = forms.CharField(max_length=names.MAX_LENGTH, help_text="Such as google-march.")
    version = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(self, data: Any, initial: dict[str, Any]) -> None:
        version = hashlib.sha256(json.dumps(initial, sort_keys=True).encode()).hexdigest()
        self.posted = data and data.copy()
        super().__init__(PlanDocument, self.posted, initial={**initial, "version": version})

    def clean(self) -> None:
        if self.cleaned_data.get("version") not in ("", self.initial["version"]):
            self.posted["version"] = self.initial["version"]
            raise forms.ValidationError(EDIT_CONFLICT)
        super().clean()

    def entered(self) -> dict[str, Any]:
        """An empty list takes its default, as any other empty field does."""
        return {name: value for name, value in super().entered().items() if value != []}
