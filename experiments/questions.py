"""The question types that a step can ask, and how each parses its answer."""

from decimal import Decimal
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, PlainValidator, model_validator

from crowd.studies.schema import Check, Choice, Key, LongText, Option
from foundation.documents import Section, Text, require_distinct
from foundation.errors import suggest
from foundation.tables import values
from foundation.tables.spec import Column, choice_type

Answer = str | int | float
Bound = Annotated[float, Field(ge=-1e12, le=1e12)]


class Question(Section):
    type: str
    key: Key
    prompt: LongText
    hint: str = ""
    required: bool = True

    control: ClassVar[str] = "radios"
    """The name of its template."""
    missing_message: ClassVar[str] = "Choose an answer."

    def read(self, text: str) -> Answer:
        """Raises ValueError with what the participant should do."""
        raise NotImplementedError

    def column(self) -> Column:
        return Column(self.prompt)

    def texts(self) -> list[str]:
        """The wording in which placeholders are filled."""
        return [self.prompt, self.hint]


class ImageQuestion(Question):
    """Its answer is an upload, which is checked as it arrives."""

    control: ClassVar[str] = "image"
    missing_message: ClassVar[str] = "Add an image."

    def column(self) -> Column:
        return Column(f"{self.prompt} (the file's name among the study's images)")


class ChoiceQuestion(Question, Choice):
    def read(self, text: str) -> Answer:
        if text not in self.values:
            raise ValueError("Choose one of the answers.")
        return text

    def column(self) -> Column:
        return Column(f"{self.prompt} ({', '.join(self.values)})", choice_type(self.values))

    def texts(self) -> list[str]:
        return [*super().texts(), *(option.label for option in self.options)]


class AttentionQuestion(ChoiceQuestion, Check):
    required: Literal[True] = True


class Scale(Question):
    """Numbered points, of which one is picked."""

    @property
    def options(self) -> list[Option]:
        raise NotImplementedError

    def read(self, text: str) -> Answer:
        if text not in [option.value for option in self.options]:
            raise ValueError("Choose one of the answers.")
        return int(text)

    def column(self) -> Column:
        first, *_, last = (f"{option.value} = {option.label}" for option in self.options)
        return Column(f"{self.prompt} ({first}; {last})", "integer")

    def texts(self) -> list[str]:
        return [*super().texts(), *(option.label for option in self.options)]


class LikertQuestion(Scale):
    labels: Annotated[list[Text], Field(min_length=2, max_length=11)]
    first: int = 1

    @model_validator(mode="after")
    def _distinct_labels(self) -> Self:
        require_distinct(self.labels, "label")
        return self

    @property
    def options(self) -> list[Option]:
        numbered = enumerate(self.labels, self.first)
        return [Option(value=str(number), label=label) for number, label in numbered]


class LadderQuestion(Scale):
    rungs: Annotated[int, Field(ge=2, le=20)] = 10
    top: Text = "Highest"
    bottom: Text = "Lowest"

    @property
    def options(self) -> list[Option]:
        """From the top down."""
        ends = {self.rungs: f"{self.rungs}: {self.top}", 1: f"1: {self.bottom}"}
        rungs = range(self.rungs, 0, -1)
        return [Option(value=str(rung), label=ends.get(rung, str(rung))) for rung in rungs]

    def column(self) -> Column:
        return Column(f"{self.prompt} (1 = {self.bottom}; {self.rungs} = {self.top})", "integer")


class NumberQuestion(Question):
    min: Bound
    max: Bound
    step: Annotated[float, Field(ge=1e-6)] = 1
    unit: str = ""

    control: ClassVar[str] = "number"
    missing_message: ClassVar[str] = "Enter a number."

    @model_validator(mode="after")
    def _has_a_range(self) -> Self:
        if self.max < self.min + self.step:
            raise ValueError(
                f"max must be at least one step above min ({_format_number(self.min)})."
            )
        return self

    @property
    def limits(self) -> dict[str, str]:
        return {name: _format_number(getattr(self, name)) for name in ("min", "max", "step")}

    @property
    def is_whole(self) -> bool:
        return self.min % 1 == 0 and self.step % 1 == 0

    def read(self, text: str) -> Answer:
        low, high, step = self.limits.values()
        kind = "a whole number" if self.is_whole else "a number"
        steps = "" if self.is_whole and self.step == 1 else f", in steps of {step}"
        advice = f"Enter {kind} from {low} to {high}{steps}."
        try:
            number = values.number(text)
        except ValueError:
            raise ValueError(advice) from None
        # In decimals, since 0.3 is no multiple of 0.1 in binary.
        above_min = Decimal(str(number)) - Decimal(low)
        if not self.min <= number <= self.max or above_min % Decimal(step):
            raise ValueError(advice)
        return int(number) if self.is_whole else number

    def nearest(self, number: float) -> str:
        """The allowed answer that is closest to a number."""
        low, high, step = map(Decimal, self.limits.values())
        steps = min(max(0, round((number - self.min) / self.step)), int((high - low) // step))
        return f"{low + steps * step:f}"

    def column(self) -> Column:
        span = f"{self.limits['min']} to {self.limits['max']} {self.unit}".strip()
        return Column(f"{self.prompt} ({span})", "integer" if self.is_whole else "number")


class SliderQuestion(NumberQuestion):
    low: str = ""
    high: str = ""

    control: ClassVar[str] = "slider"
    missing_message: ClassVar[str] = "Move the slider, or type a number."


class TextQuestion(Question):
    max_length: Annotated[int, Field(ge=1, le=5000)] = 200

    control: ClassVar[str] = "text"
    missing_message: ClassVar[str] = "Write an answer."

    def read(self, text: str) -> Answer:
        if len(text) > self.max_length:
            raise ValueError(f"Shorten this to {self.max_length} characters; it has {len(text)}.")
        return text

    def column(self) -> Column:
        return Column(self.prompt, sensitive="free_text")


TYPES: dict[str, type[Question]] = {
    "image": ImageQuestion,
    "choice": ChoiceQuestion,
    "likert": LikertQuestion,
    "number": NumberQuestion,
    "slider": SliderQuestion,
    "ladder": LadderQuestion,
    "text": TextQuestion,
    "attention": AttentionQuestion,
}


def _validate_by_type(data: Any) -> Question:
    if not isinstance(data, dict) or "type" not in data:
        raise ValueError(f"a question needs a type. Add one of: {', '.join(TYPES)}.")
    if (name := str(data["type"])) not in TYPES:
        raise ValueError(f"type = '{name}' is not a question type. {suggest(name, TYPES)}")
    return TYPES[name].model_validate(data)


AnyQuestion = Annotated[Question, PlainValidator(_validate_by_type)]


def _format_number(number: float) -> str:
    return f"{Decimal(str(number)).normalize():f}"
