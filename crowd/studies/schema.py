"""The parts of a study document that every design shares."""

import hashlib
import re
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from foundation.documents import Section, Text, require_distinct
from foundation.errors import suggest
from foundation.options import Input

MAX_VALUE_LENGTH = 100
RECRUITER_LABELS = {
    "open": "Anyone with the link",
    "links": "Personal links, for your own coders",
    "prolific": "Prolific",
    "connect": "CloudResearch Connect",
    "sona": "SONA",
    "general": "Another site",
}


def _number_as_text(value: Any) -> Any:
    return str(value) if type(value) is int else value


def _normalise_value(value: Any) -> Any:
    """An answer is trimmed, and a browser rewrites line breaks: such a value could never match."""
    if not isinstance(value := _number_as_text(value), str):
        return value
    if len(value := " ".join(value.split())) > MAX_VALUE_LENGTH:
        raise ValueError(
            f"a stored value has at most {MAX_VALUE_LENGTH} characters. "
            'Write the option as { value = "a short name", label = "the long wording" }.'
        )
    return value


def _check_url(value: str) -> str:
    parts = urlsplit(value := value.strip())
    if value and not (parts.scheme in ("http", "https") and parts.hostname):
        raise ValueError(f"'{value}' is not a URL. Give the full URL, starting with https://.")
    return value


def _check_parameter(value: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,39}", value) or value == "simulated":
        raise ValueError(f"'{value}' cannot name a parameter. Use a name such as 'pid'.")
    return value


def _check_currency(value: str) -> str:
    if not re.fullmatch(r"[A-Za-z]{3}", value):
        raise ValueError(f"'{value}' is not a currency. Use three letters, such as 'USD'.")
    return value.upper()


def _reject_fraction(cents: Any) -> Any:
    if isinstance(cents, float):
        raise ValueError("the reward is in cents. For 4.50, write 450.")
    return cents


def require_pattern(pattern: str, description: str) -> AfterValidator:
    def check(value: str) -> str:
        if not re.fullmatch(pattern, value):
            raise ValueError(f"it must be {description}, in lower case, not '{value}'.")
        return value

    return AfterValidator(check)


Url = Annotated[str, AfterValidator(_check_url)]
LongText = Annotated[Text, Input("long_text")]
OptionalText = Annotated[str, Input("long_text")]
Value = Annotated[str, Field(min_length=1), BeforeValidator(_normalise_value)]
Key = Annotated[str, require_pattern(r"[a-z][a-z0-9_]{0,39}", "a name such as 'age_bin'")]
Code = Annotated[str, BeforeValidator(_number_as_text), Field(max_length=40)]


class Option(Section):
    value: Value
    label: Text
    shortcut: Annotated[
        str, BeforeValidator(_number_as_text), require_pattern(r"[a-z0-9]?", "one letter or digit")
    ] = ""


def _expand_option(option: Any) -> Any:
    """`"Female"` is short for `{ value = "Female", label = "Female" }`."""
    is_short = isinstance(option, str | int | float)
    return {"value": option, "label": str(option)} if is_short else option


class Choice(Section):
    prompt: Text
    hint: str = ""
    options: Annotated[
        list[Annotated[Option, BeforeValidator(_expand_option)]], Field(min_length=2)
    ]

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
    kind: Literal["knowledge", "instruction", "nonsense"] = "knowledge"
    correct: Value

    @model_validator(mode="after")
    def _correct_is_an_option(self) -> Self:
        if self.correct not in self.values:
            raise ValueError(
                f"correct = '{self.correct}' is not an option. {suggest(self.correct, self.values)}"
            )
        return self

    @model_validator(mode="after")
    def _scale_has_no_midpoint(self) -> Self:
        if self.kind == "nonsense" and len(self.options) % 2:
            raise ValueError(
                "a nonsense statement needs a scale with no midpoint. "
                "Give it an even number of options."
            )
        return self

    @property
    def passing(self) -> list[str]:
        """For a nonsense statement, the whole side of the scale on which `correct` lies."""
        if self.kind != "nonsense":
            return [self.correct]
        half = len(self.values) // 2
        return self.values[:half] if self.correct in self.values[:half] else self.values[half:]


class Attention(Section):
    checks: list[Check] = Field(title="Checks, each on its own page")
    fail_after: int = Field(default=1, ge=1, title="Wrong answers before a person fails")
    earliest: Annotated[int, Field(ge=1)]
    latest: Annotated[int, Field(ge=1)]

    @model_validator(mode="after")
    def _latest_follows_earliest(self) -> Self:
        if self.latest < self.earliest:
            raise ValueError(f"latest must be at least earliest ({self.earliest}).")
        return self


class Consent(Section):
    text: LongText = Field(title="Consent text")
    content_warning: OptionalText = Field(default="", title="Content warning")
    contact: OptionalText = Field(
        default="",
        title="Ethics contact",
        description="Who approved the study, and an email address or phone number for complaints.",
    )

    @property
    def version(self) -> str:
        """It changes with any word of the consent form."""
        words = "\0".join([self.text, self.content_warning, self.contact])
        return hashlib.sha256(words.encode()).hexdigest()[:16]


class Demographics(Section):
    questions: list[ChoiceQuestion] = Field(title="Optional questions")

    @model_validator(mode="after")
    def _distinct_keys(self) -> Self:
        require_distinct((question.key for question in self.questions), "key")
        return self


class Instructions(Section):
    text: LongText = Field(title="Instructions")


class Completion(Section):
    debrief: LongText = Field(title="Debrief", description="Shown at the end.")
    success_code: Code = Field(default="", title="Code for finishing")
    failed_code: Code = Field(default="", title="Code for a failed check")
    no_consent_code: Code = Field(default="", title="Code for no consent")
    no_work_code: Code = Field(default="", title="Code when no work is left")

    @model_validator(mode="after")
    def _distinct_codes(self) -> Self:
        codes = [self.success_code, self.failed_code, self.no_consent_code, self.no_work_code]
        require_distinct(filter(None, codes), "code")
        return self


class Recruiting(Section):
    recruiter: Annotated[
        Literal["open", "links", "prolific", "general", "connect", "sona"],
        Input(choices=RECRUITER_LABELS),
    ] = Field(default="open", title="Recruiter")
    reward: Annotated[int, Field(ge=0, le=10**7), BeforeValidator(_reject_fraction)] = Field(
        default=0, title="Payment per participant", description="Such as 4.50."
    )
    """In cents. The form shows it in pounds or dollars."""
    currency: Annotated[str, AfterValidator(_check_currency)] = Field(
        default="USD", title="Currency", description="Such as USD or GBP."
    )
    minutes: int = Field(
        default=0,
        ge=0,
        le=10**5,
        title="Minutes per participant",
        description="Prolific requires it. With 0, the draft's page shows an estimate.",
    )
    id_parameter: Annotated[str, AfterValidator(_check_parameter)] = Field(
        default="id", title="URL parameter that holds the id"
    )
    id_placeholder: str = Field(default="", title="The site's placeholder for the id")
    finished_url: Url = Field(default="", title="Return URL after finishing")
    no_consent_url: Url = Field(default="", title="Return URL after no consent")
    failed_check_url: Url = Field(default="", title="Return URL after a failed check")
    no_work_url: Url = Field(default="", title="Return URL when no work is left")

    @model_validator(mode="after")
    def _only_work_leads_to_success(self) -> Self:
        url = self.finished_url
        if url and "{code}" not in url and url in (self.no_consent_url, self.no_work_url):
            raise ValueError(
                f"{self.mention('finished_url')} is also the URL for people who did no work, so "
                "they would be paid. Give them another, or put {code} in it."
            )
        return self


class StudyDocument(Section):
    design: str
    title: Text = Field(title="Title", description="Shown to coders and participants.")
    seed: Annotated[int, Field(ge=0)]
    pilot: bool = Field(
        default=False,
        title="Pilot",
        description="A trial run with a small quota and short time-outs, marked in every export.",
    )
    require_id: bool = False
    recruiting: Recruiting = Recruiting()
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
                f"Lower {self.mention('attention.fail_after')}, or add a check."
            )
        return self

    def most_checks(self) -> int:
        return len(self.attention.checks)
