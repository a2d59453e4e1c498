from typing import Any

from django import forms

from corpus.gathering.documents import Document
from corpus.sources.engines import ENGINES
from foundation import names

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

    def __init__(self, data: Any, initial: dict[str, Any]) -> None:
        super().__init__(data, initial=initial, label_suffix="")
        for name, label in LABELS.items():
            setting = Document.model_fields[name]
            usual = self.initial.get(name, setting.default)
            self.initial[name] = ",".join(usual) if isinstance(usual, list) else usual
            self.fields[name] = FIELDS.get(setting.annotation, forms.CharField)(
                label=label, help_text=setting.description or "", required=False
            )

    def document(self) -> dict[str, Any]:
        given = self.cleaned_data.items()
        return {name: value for name, value in given if name != "name" and value not in (None, "")}
