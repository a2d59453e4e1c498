"""A study document as a form, built from its model. Only what the user changes is written back."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from decimal import Decimal
from typing import Any

from django import forms

from crowd.questions.forms import QUESTION_PARTS, QuestionListEditor
from crowd.studies import designs, documents, lists, presets
from crowd.studies.designs import FormField, FormSections
from foundation.documents import DocumentError, Problem
from foundation.errors import UserError
from foundation.models import Project
from foundation.options import Option, describe_field
from foundation.options.forms import choice_field, form_field

MAX_INTEGER = 10**9
REWARD, CHECKS = "recruiting.reward", "attention.checks"
RETURN_HEADING = "Returning people to Connect, SONA or another site"
SHARED_SECTIONS = {
    "Recruiting and payment": [
        *("recruiting.recruiter", REWARD, "recruiting.currency", "recruiting.minutes")
    ],
    RETURN_HEADING: [
        *("recruiting.id_parameter", "recruiting.id_placeholder"),
        *("recruiting.finished_url", "recruiting.no_consent_url"),
        *("recruiting.failed_check_url", "recruiting.no_work_url"),
        *("completion.success_code", "completion.no_consent_code"),
        *("completion.failed_code", "completion.no_work_code"),
    ],
    "Consent and instructions": [
        *("consent.text", "consent.content_warning", "consent.contact"),
        *("instructions.text", "completion.debrief"),
    ],
    "Attention checks": [CHECKS, "attention.fail_after"],
    "Demographics": ["demographics.questions"],
}


class StudyForm(forms.Form):
    """A field is named after its setting's key, with hyphens for dots."""

    def __init__(self, document: dict[str, Any], project: Project, data: Any = None) -> None:
        super().__init__(data, label_suffix="", use_required_attribute=False)
        self.document, design = document, designs.get_design(document["design"])
        sections: FormSections = {
            "The study": ["title", "pilot"],
            **design.form_sections(document, project),
            **SHARED_SECTIONS,
        }
        self.keys_by_heading: dict[str, list[str]] = {heading: [] for heading in sections}
        self.options: dict[str, Option] = {}
        self.questions: dict[str, QuestionListEditor] = {}
        for heading, entries in sections.items():
            for entry in entries:
                key, label, choices = FormField(entry) if isinstance(entry, str) else entry
                self.keys_by_heading[heading].append(key)
                option = describe_field(key, design.document_type.find_field(key))
                self.options[key] = replace(option, title=label or option.title)
                value = documents.get_setting(document, key, option.default)
                if key.endswith(".questions"):
                    self.questions[key] = QuestionListEditor(_field_name(key), value, data)
                else:
                    self.fields[_field_name(key)] = self._create_field(key, value, choices)

    def is_valid(self) -> bool:
        are_valid = [questions.is_valid() for questions in self.questions.values()]
        return super().is_valid() and all(are_valid)

    def sections(self) -> Iterator[dict[str, Any]]:
        for heading, keys in self.keys_by_heading.items():
            fields = [self[_field_name(key)] for key in keys if key not in self.questions]
            editors = [self.questions[key] for key in keys if key in self.questions]
            questions = [form for editor in editors for form in editor.forms]
            folded = heading == RETURN_HEADING and all(
                self[_field_name(key)].value() == self.options[key].default for key in keys
            )
            if keys:
                yield {
                    "heading": heading,
                    "fields": fields,
                    "questions": questions,
                    "folded": folded,
                }

    def changed_document(self) -> dict[str, Any]:
        document = deepcopy(self.document)
        presets.set_pilot(document, self.cleaned_data["pilot"])
        for key in self.options:
            if key in self.questions:
                documents.set_setting(document, key, self.questions[key].value())
            elif _field_name(key) in self.changed_data:
                documents.set_setting(document, key, self._read_value(key))
        return document

    def describe_error(self, error: UserError) -> str:
        """With this form's labels instead of the document's keys."""
        if not isinstance(error, DocumentError):
            return str(error)
        return "\n".join(problem.describe(self._label(problem)) for problem in error.problems)

    def _label(self, problem: Problem) -> str | None:
        for key, option in self.options.items():
            path = documents.split_key(key)
            if problem.path[: len(path)] == path:
                parts = (
                    f"number {part + 1}"
                    if isinstance(part, int)
                    else QUESTION_PARTS.get(part, part)
                    for part in problem.path[len(path) :]
                )
                return ", ".join([f"“{option.title}”", *parts])
        return None

    def _create_field(self, key: str, value: Any, choices: list[str] | None) -> forms.Field:
        option = self.options[key]
        arguments: dict[str, Any] = {"label": option.title, "help_text": option.description}
        if key == REWARD:
            amount = Decimal(value).scaleb(-2)
            return forms.DecimalField(
                initial=amount, min_value=0, max_digits=7, decimal_places=2, **arguments
            )
        if _is_checklist(option):
            titles = [_title(entry) for entry in value]
            return choice_field(list(self._checklist(key)), many=True, initial=titles, **arguments)
        arguments["required"] = option.shape != "flag" and option.default not in ("", [])
        if choices is not None or option.choices:
            arguments["blank"] = None
        elif option.shape == "integer":
            arguments |= {"min_value": 0, "max_value": MAX_INTEGER}
        elif option.many or option.shape == "long_text":
            text = "\n".join(value) if option.many else value
            rows = min(9, 2 + len(text) // 100 + text.count("\n"))
            arguments["widget"] = forms.Textarea({"rows": rows})
            arguments["validators"] = [_require_one_column] if option.many else []
        return form_field(option, choices, initial=value, **arguments)

    def _read_value(self, key: str) -> Any:
        value = self.cleaned_data[_field_name(key)]
        if key == REWARD:
            return int(value * 100)
        if _is_checklist(self.options[key]):
            return [self._checklist(key)[title] for title in value]
        return lists.clean_entries(value) if self.options[key].many else value

    def _checklist(self, key: str) -> dict[str, Any]:
        """By title: the document's entries, then its preset's, then the ready-made ones."""
        sources = (self.document, presets.load_preset(self.document["design"]))
        entries = [entry for source in sources for entry in documents.get_setting(source, key, [])]
        by_title: dict[str, Any] = {}
        for entry in [*entries, *(documents.ready_checks().values() if key == CHECKS else ())]:
            by_title.setdefault(_title(entry), entry)
        return by_title


def _field_name(key: str) -> str:
    return key.replace(".", "-")


def _is_checklist(option: Option) -> bool:
    """A list of tables. A list of text is typed with one entry per line."""
    return option.many and option.input.items != "repeat"


def _title(entry: dict[str, Any]) -> str:
    """On one line, since a browser rewrites line breaks."""
    return " ".join((entry.get("prompt") or entry["caption"]).split())


def _require_one_column(text: str) -> None:
    for number, line in enumerate(text.splitlines(), 1):
        if lists.has_columns(line):
            raise forms.ValidationError(f"Line {number} has several columns. Paste only one.")
