"""The parts of a study document that every design shares.

Stored documents are read with these classes for ever, so a new setting needs a default.
"""

from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from foundation.errors import suggest

LONGEST_VALUE = 100


def _number_as_text(value: Any) -> Any:
    return str(value) if type(value) is int else value


def _as_a_form_sends_it(value: Any) -> Any:
    """An answer is trimmed, and a browser rewrites line breaks: such a value could never match."""
    if not isinstance(value := _number_as_text(value), str):
        return value
    if len(value := " ".join(value.split())) > LONGEST_VALUE:
        raise ValueError(
            f"a stored value has at most {LONGEST_VALUE} characters. "
            'Write the option as { value = "a short name", label = "the long wording" }.'
        )
    return value


Text = Annotated[str, Field(min_length=1)]
Value = Annotated[str, Field(min_length=1), BeforeValidator(_as_a_form_sends_it)]
Key = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,39}$")]
Code = Annotated[str, BeforeValidator(_number_as_text), Field(max_length=40)]


class Section(BaseModel):
    model_config = ConfigDict(strict=True, frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _no_unknown_keys(cls, data: Any) -> Any:
        for key in data if isinstance(data, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"'{key}' is not a setting. {suggest(key, cls.model_fields)}")
        return data


def require_distinct(values: Iterable[str], what: str) -> None:
    for value, times in Counter(values).items():
        if times > 1:
            raise ValueError(f"the {what} '{value}' is used {times} times. Give each its own.")


class Option(Section):
    value: Value
    label: Text
    shortcut: Annotated[str, BeforeValidator(_number_as_text), Field(pattern=r"^[a-z0-9]?$")] = ""


def _plain_option(option: Any) -> Any:
    """`"Female"` is short for `{ value = "Female", label = "Female" }`."""
    return (
        {"value": option, "label": str(option)} if isinstance(option, str | int | float) else option
    )


class Choice(Section):
    prompt: Text
    hint: str = ""
    options: Annotated[list[Annotated[Option, BeforeValidator(_plain_option)]], Field(min_length=2)]

    @model_validator(mode="after")
    def _distinct_values(self) -> Self:
        require_distinct(self.values, "value")
        return self

    @property
    def values(self) -> list[str]:
        return [option.value for option in self.options]


class ChoiceQuestion(Choice):
    key: Key


class Check(Choice):
    correct: Value

    @model_validator(mode="after")
    def _correct_is_an_option(self) -> Self:
        if self.correct not in self.values:
            raise ValueError(
                f"correct = '{self.correct}' is not an option. {suggest(self.correct, self.values)}"
            )
        return self


class Attention(Section):
    checks: list[Check]
    fail_after: Annotated[int, Field(ge=1)] = 1
    earliest: Annotated[int, Field(ge=1)]
    latest: Annotated[int, Field(ge=1)]

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.latest < self.earliest:
            raise ValueError(f"latest must be at least earliest ({self.earliest}).")
        return self


class Consent(Section):
    text: Text
    content_warning: str = ""
    contact: str = ""


class Demographics(Section):
    questions: list[ChoiceQuestion]

    @model_validator(mode="after")
    def _distinct_keys(self) -> Self:
        require_distinct((question.key for question in self.questions), "key")
        return self


class Instructions(Section):
    text: Text


class Completion(Section):
    debrief: Text
    success_code: Code = ""
    failed_code: Code = ""

    @model_validator(mode="after")
    def _distinct_codes(self) -> Self:
        require_distinct(filter(None, [self.success_code, self.failed_code]), "code")
        return self


class StudyDocument(Section):
    design: str
    title: Text
    seed: Annotated[int, Field(ge=0)]
    pilot: bool = False
    require_id: bool = False
    consent: Consent
    demographics: Demographics
    instructions: Instructions
    attention: Attention
    completion: Completion

    @model_validator(mode="after")
    def _checks_can_be_failed(self) -> Self:
        if 0 < (checks := self.most_checks()) < self.attention.fail_after:
            raise ValueError(
                f"nobody could fail {self.attention.fail_after} checks of {checks}. "
                "Lower attention.fail_after, or add a check."
            )
        return self

    def most_checks(self) -> int:
        return len(self.attention.checks)
