import hashlib
import json
from typing import Any

from django import forms

from corpus.gathering.documents import Document
from corpus.sources.engines import ENGINES
from foundation import names

OWN = ("name", "version")
CHANGED_MEANWHILE = (
    "This plan was saved elsewhere after you opened this page. Save again to replace that version."
)
LABELS = {
    "modifiers": "Words before each category",
    "top": "Results of each search",
    "repeats": "Repeats",
    "regions": "Regions",
    "devices": "Devices",
    "waves": "Waves",
    "days_between": "Days between waves",
    "pause": "Pause, in seconds",
    "safe_search": "Safe search",
    "thumbnails": "Thumbnails",
}
FIELDS: dict[Any, type[forms.Field]] = {
    bool: forms.BooleanField,
    int: forms.IntegerField,
    float: forms.FloatField,
}


class PlanForm(forms.Form):
    """It only gathers the settings; `documents` judges them."""

    name = forms.CharField(max_length=names.MAX_LENGTH, help_text="Such as google-march.")
    engines = forms.MultipleChoiceField(
        choices=[(key, engine.title) for key, engine in ENGINES.items()],
        widget=forms.CheckboxSelectMultiple,
    )
    version = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(self, data: Any, initial: dict[str, Any]) -> None:
        version = hashlib.sha256(json.dumps(initial, sort_keys=True).encode()).hexdigest()
        self.sent = data and data.copy()
        super().__init__(self.sent, initial={**initial, "version": version}, label_suffix="")
        for name, label in LABELS.items():
            setting = Document.model_fields[name]
            usual = self.initial.get(name, setting.default)
            self.initial[name] = ",".join(usual) if isinstance(usual, list) else usual
            self.fields[name] = FIELDS.get(setting.annotation, forms.CharField)(
                label=label, help_text=setting.description or "", required=False
            )

    def clean(self) -> None:
        if self.cleaned_data.get("version") not in ("", self.initial["version"]):
            self.sent["version"] = self.initial["version"]
            raise forms.ValidationError(CHANGED_MEANWHILE)

    def document(self) -> dict[str, Any]:
        given = self.cleaned_data.items()
        return {name: value for name, value in given if name not in OWN and value not in (None, "")}
