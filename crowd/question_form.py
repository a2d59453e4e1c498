"""A list of choice questions, as a form."""

import re
from collections.abc import Mapping
from itertools import zip_longest
from typing import Any

from django import forms

BLANK_QUESTIONS = 3
OPTIONS_HINT = "One a line: the wording alone, or stored value | wording | shortcut key."


class Lines(forms.CharField):
    """A browser sends every line break as two characters."""

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class QuestionForm(forms.Form):
    prompt = forms.CharField(label="Question")
    key = forms.CharField(
        label="Column", required=False, help_text="Its name in exports, such as smiling."
    )
    hint = forms.CharField(required=False)
    options = Lines(label="Answers", widget=forms.Textarea({"rows": 4}), help_text=OPTIONS_HINT)

    def question(self) -> dict[str, Any]:
        given = self.cleaned_data
        key = given["key"] or "_".join(re.findall(r"[a-z0-9]+", given["prompt"].lower()))[:40]
        lines = filter(str.strip, given["options"].splitlines())
        question = {"key": key, "prompt": given["prompt"], "options": list(map(_option, lines))}
        return question | ({"hint": given["hint"]} if given["hint"] else {})


class Questions:
    def __init__(self, prefix: str, stored: list[dict[str, Any]], data: Any) -> None:
        self.stored = stored
        initial = [{**one, "options": "\n".join(map(_line, one["options"]))} for one in stored]
        formset = forms.formset_factory(
            QuestionForm, extra=BLANK_QUESTIONS, can_delete=True, can_delete_extra=False
        )
        self.formset = formset(data, initial=initial, prefix=prefix)

    def value(self) -> list[dict[str, Any]]:
        """Call once the formset is valid. A question that was not touched stays as written."""
        questions = []
        for form, stored in zip_longest(self.formset.forms, self.stored):
            if form is None or form.cleaned_data.get("DELETE"):
                continue
            if form.has_changed():
                questions.append(form.question())
            elif stored:
                questions.append(stored)
        return questions


def _line(option: Any) -> str:
    if not isinstance(option, Mapping):
        return str(option)
    parts = [option["value"], option["label"], option.get("shortcut", "")]
    return " | ".join(str(part) for part in parts if part != "")


def _option(line: str) -> Any:
    value, *rest = (part.strip() for part in line.split("|", 2))
    if not rest:
        return value
    return {"value": value, "label": rest[0]} | ({"shortcut": rest[1].lower()} if rest[1:] else {})
