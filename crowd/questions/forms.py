"""A list of choice questions, as a form."""

from collections.abc import Mapping
from itertools import zip_longest
from typing import Any

from django import forms
from django.utils.text import slugify

from foundation.options.forms import TextField

BLANK_QUESTIONS = 5
MAX_KEY_LENGTH = 40
QUESTION_PARTS = {"prompt": "question", "key": "column", "options": "answers"}
"""What this form calls each key of a question."""
OPTIONS_HINT = "One per line: the wording alone, or stored value | wording | shortcut key."


class QuestionForm(forms.Form):
    prompt = forms.CharField(label="Question")
    key = forms.CharField(
        label="Column", required=False, help_text="Its name in exports, such as smiling."
    )
    hint = forms.CharField(required=False)
    options = TextField(label="Answers", widget=forms.Textarea({"rows": 4}), help_text=OPTIONS_HINT)

    def question(self, number: int) -> dict[str, Any]:
        given = self.cleaned_data
        key = _make_key(given["key"]) or _make_key(given["prompt"]) or f"question_{number}"
        lines = filter(str.strip, given["options"].splitlines())
        question = {
            "key": key,
            "prompt": given["prompt"],
            "options": list(map(_parse_option, lines)),
        }
        return question | ({"hint": given["hint"]} if given["hint"] else {})


class StoredQuestionForm(QuestionForm):
    DELETE = forms.BooleanField(label="Remove this question", required=False)


class QuestionListEditor:
    """Fields are named by their question's key, not its position.

    Otherwise, after a question was removed, a checkbox that the browser restored or that an old
    page sent would apply to the next question.
    """

    def __init__(self, prefix: str, stored: list[dict[str, Any]], data: Any) -> None:
        def create(kind: type[QuestionForm], name: str, initial: dict[str, Any]) -> QuestionForm:
            # A question that the page did not show, since it was added elsewhere, is left alone.
            sent = data if data and f"{prefix}-{name}-prompt" in data else None
            options: dict[str, Any] = {"use_required_attribute": False, "empty_permitted": True}
            return kind(sent, initial=initial, prefix=f"{prefix}-{name}", **options)

        self.stored = stored
        self.forms = [
            *(
                create(StoredQuestionForm, question["key"], _initial(question))
                for question in stored
            ),
            *(create(QuestionForm, f"new-{n}", {}) for n in range(1, BLANK_QUESTIONS + 1)),
        ]

    def is_valid(self) -> bool:
        return not any(form.errors and not _is_removed(form) for form in self.forms)

    def value(self) -> list[dict[str, Any]]:
        """Call once it is valid. A question that was not touched stays as written."""
        questions: list[dict[str, Any]] = []
        for form, stored in zip_longest(self.forms, self.stored):
            if _is_removed(form):
                continue
            if form.is_bound and form.has_changed():
                questions.append(form.question(len(questions) + 1))
            elif stored:
                questions.append(stored)
        return questions


def _is_removed(form: QuestionForm) -> bool:
    return "DELETE" in form.fields and bool(form["DELETE"].value())


def _initial(question: dict[str, Any]) -> dict[str, Any]:
    return {**question, "options": "\n".join(map(_format_option, question["options"]))}


def _make_key(words: str) -> str:
    """'Is it smiling?' becomes is_it_smiling."""
    return slugify(words).replace("-", "_").lstrip("0123456789_")[:MAX_KEY_LENGTH]


def _format_option(option: Any) -> str:
    if not isinstance(option, Mapping):
        return str(option)
    parts = [option["value"], option["label"], option.get("shortcut", "")]
    return " | ".join(str(part) for part in parts if part != "")


def _parse_option(line: str) -> Any:
    value, *rest = (part.strip() for part in line.split("|", 2))
    if not rest:
        return value
    return {"value": value, "label": rest[0]} | ({"shortcut": rest[1].lower()} if rest[1:] else {})
