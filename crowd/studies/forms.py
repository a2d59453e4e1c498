"""A study's document as a form. Only what the user changes is written back."""

import re
from collections.abc import Iterator
from copy import deepcopy
from decimal import Decimal
from typing import Any

from django import forms

from crowd.questions.forms import Lines, Questions
from crowd.studies import designs, documents, lists, presets
from crowd.studies.form_fields import Groups, Setting
from foundation.models import Project

RECRUITERS = [
    ("open", "Anyone with the link"),
    ("links", "Personal links, for your own coders"),
    ("prolific", "Prolific"),
    ("connect", "CloudResearch Connect"),
    ("sona", "SONA"),
    ("general", "Another site"),
]
PILOT_HINT = "A trial run with a small quota and short time-outs, marked in every export."
PILOT = Setting(("pilot",), "Pilot", "tick", PILOT_HINT, default=False)
FIRST: Groups = {"The study": [Setting(("title",), "Title", hint="What people see."), PILOT]}
WORDS = [
    Setting(("consent", "text"), "Consent text", "text"),
    Setting(("consent", "content_warning"), "Content warning", "text", default=""),
    Setting(
        ("consent", "contact"),
        "Ethics contact",
        "text",
        "Who approved the study, and an email address or phone number for complaints.",
        default="",
    ),
    Setting(("instructions", "text"), "Instructions", "text"),
    Setting(("completion", "debrief"), "Debrief", "text", "Shown at the end."),
]
PAY = [
    Setting(("recruiting", "recruiter"), "Recruiter", "choice", "", RECRUITERS, default="open"),
    Setting(("recruiting", "reward"), "Pay a person", "money", "Such as 4.50.", default=0),
    Setting(("recruiting", "currency"), "Currency", hint="Such as USD or GBP.", default="USD"),
    Setting(
        ("recruiting", "minutes"),
        "Minutes a person",
        "number",
        "Prolific needs it. With 0, the draft's page gives a guess.",
        default=0,
    ),
]
RETURN_HEADING = "Returning people to Connect, SONA or another site"
RETURN = [
    Setting(("recruiting", "id_parameter"), "Parameter that holds the id", default="id"),
    Setting(("recruiting", "id_placeholder"), "The site's placeholder for it", default=""),
    Setting(("recruiting", "finished_url"), "Address after finishing", default=""),
    Setting(("recruiting", "no_consent_url"), "Address after no consent", default=""),
    Setting(("recruiting", "failed_check_url"), "Address after a failed check", default=""),
    Setting(("recruiting", "no_work_url"), "Address when no work is left", default=""),
    Setting(("completion", "success_code"), "Code for finishing", default=""),
    Setting(("completion", "no_consent_code"), "Code for no consent", default=""),
    Setting(("completion", "failed_code"), "Code for a failed check", default=""),
    Setting(("completion", "no_work_code"), "Code when no work is left", default=""),
]
FAIL_AFTER = Setting(
    ("attention", "fail_after"), "Wrong answers that end a person's part", "number", default=1
)
CHECKS = Setting(("attention", "checks"), "Checks, each on a page of its own", "ticks", default=[])
DEMOGRAPHICS = Setting(("demographics", "questions"), "Optional questions", "questions")
LAST: Groups = {
    "Recruiting and pay": PAY,
    RETURN_HEADING: RETURN,
    "Consent and instructions": WORDS,
    "Attention checks": [CHECKS, FAIL_AFTER],
    "Optional questions about each person": [DEMOGRAPHICS],
}
KEY = re.compile(r"\b([a-z]+\.[a-z_]+)(?:\[(\d+)\](?:\.([a-z_]+))?)?")
QUESTION_PARTS = {"prompt": "question", "key": "column", "options": "answers"}


def in_its_words(message: str, groups: Groups = LAST) -> str:
    """A message about the document, naming each setting as the form does."""
    labels = {".".join(map(str, one.path)): one.label for group in groups.values() for one in group}

    def reword(found: re.Match[str]) -> str:
        key, number, part = found.groups()
        if key not in labels:
            return found[0]
        entry = f", number {number}" if number else ""
        return f"“{labels[key]}”{entry}" + (f", {QUESTION_PARTS.get(part, part)}" if part else "")

    return KEY.sub(reword, message)


class StudyForm(forms.Form):
    def __init__(self, document: dict[str, Any], project: Project, data: Any = None) -> None:
        super().__init__(data, label_suffix="", use_required_attribute=False)
        self.document = document
        own = designs.named(document["design"]).offered(document, project)
        self.groups: Groups = {**FIRST, **own, **LAST}
        self.questions: dict[str, Questions] = {}
        for setting in self._settings():
            value = setting.read(document)
            if setting.kind == "questions":
                self.questions[setting.name] = Questions(setting.name, value, data)
            else:
                self.fields[setting.name] = field = self._field(setting, value)
                field.label, field.help_text = setting.label, setting.hint

    def is_valid(self) -> bool:
        valid = [one.is_valid() for one in self.questions.values()]
        return super().is_valid() and all(valid)

    def sections(self) -> Iterator[dict[str, Any]]:
        for heading, settings in self.groups.items():
            names = [setting.name for setting in settings]
            fields = [self[name] for name in names if name in self.fields]
            lists_here = [self.questions[name] for name in names if name in self.questions]
            asked = [form for one in lists_here for form in one.forms]
            folded = heading == RETURN_HEADING and not any(
                self[one.name].value() != one.default for one in settings
            )
            if names:
                yield {"heading": heading, "fields": fields, "questions": asked, "folded": folded}

    def changed_document(self) -> dict[str, Any]:
        document = deepcopy(self.document)
        presets.set_pilot(document, self.cleaned_data[PILOT.name])
        for setting in self._settings():
            if setting.kind == "questions":
                setting.write(document, self.questions[setting.name].value())
            elif setting.name in self.changed_data:
                setting.write(document, self._value(setting))
        return document

    def _settings(self) -> list[Setting]:
        return [setting for settings in self.groups.values() for setting in settings]

    def _tickable(self, setting: Setting) -> dict[str, Any]:
        """By title: the document's entries, then those of its preset and the ready-made ones."""
        spare = setting.read(presets.preset(self.document["design"]))
        ready = documents.ready_checks().values() if setting is CHECKS else ()
        entries: dict[str, Any] = {}
        for entry in [*setting.read(self.document), *spare, *ready]:
            entries.setdefault(_title(entry), entry)
        return entries

    def _field(self, setting: Setting, value: Any) -> forms.Field:
        match setting.kind:
            case "number":
                return forms.IntegerField(initial=value, min_value=0, max_value=10**9)
            case "money":
                amount = Decimal(value).scaleb(-2)
                return forms.DecimalField(
                    initial=amount, min_value=0, max_digits=7, decimal_places=2
                )
            case "tick":
                return forms.BooleanField(initial=value, required=False)
            case "choice":
                return forms.ChoiceField(initial=value, choices=setting.choices)
            case "ticks":
                return forms.MultipleChoiceField(
                    initial=[_title(one) for one in value],
                    choices=[(title, title) for title in self._tickable(setting)],
                    widget=forms.CheckboxSelectMultiple,
                    required=False,
                )
            case "text" | "list":
                text = "\n".join(value) if setting.kind == "list" else value
                widget = forms.Textarea({"rows": min(9, 2 + len(text) // 100 + text.count("\n"))})
                checks = [_one_column] if setting.kind == "list" else []
                required = setting.default is None
                return Lines(initial=text, widget=widget, required=required, validators=checks)
        return forms.CharField(initial=value, required=setting.default != "")

    def _value(self, setting: Setting) -> Any:
        given = self.cleaned_data[setting.name]
        match setting.kind:
            case "money":
                return int(given * 100)
            case "ticks":
                return [self._tickable(setting)[title] for title in given]
            case "list":
                return lists.entries(given.splitlines())
        return given


def _title(entry: dict[str, Any]) -> str:
    """On one line, since a browser rewrites line breaks."""
    return " ".join((entry.get("prompt") or entry["caption"]).split())


def _one_column(text: str) -> None:
    for number, line in enumerate(text.splitlines(), 1):
        if lists.has_columns(line):
            raise forms.ValidationError(f"Line {number} has several columns. Paste only one.")
