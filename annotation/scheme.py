"""A labelling study's document, and the validation of answers against it."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, cast

from pydantic import Field, model_validator

from annotation.assignment.rules import Kind
from crowd.models import Study
from crowd.studies.schema import ChoiceQuestion, StudyDocument
from foundation.documents import Section, Text, require_distinct
from foundation.errors import UserError
from foundation.options import Input
from foundation.options.messages import by_audience
from foundation.vocabulary import NON_BINARY

# The questions that the rules and the analyses know by their keys.
HAS_FACE, DRAWING, GENDER, AGE = "has_face", "drawing", "gender", "age_bin"

UNIT_LABELS = {"face": "Each face, cropped", "image": "Each whole image"}
PAGE_SHORTCUTS = {"s": "skip", "r": "report", "u": "undo"}
EXPORT_COLUMNS = {
    *("face", "coder", "status", "face_status", "file", "category", "categories", "labels"),
    *("revision", "answered_at", "milliseconds", "action", "perceived_gender", "perceived_age"),
    *("simulated", "study", "study_hash", "pilot", "face_size", "face_score"),
    *("imported", "true_gender", "true_age", "true_age_bin"),
}


class Example(Section):
    picture: Literal["portrait", "neighbours", "cartoon", "animal"]
    caption: Text


class Scheme(Section):
    collection: str = Field(title="Collection")
    unit: Annotated[Literal["face", "image"], Input(choices=UNIT_LABELS)] = Field(
        default="face", title="Coders see"
    )
    labels_per_face: int = Field(
        ge=1,
        le=25,
        title="Labels per face",
        description="How many different coders label each face or image.",
    )
    quota: int = Field(ge=1, le=100_000, title="Quota", description="Faces or images per coder.")
    count_non_binary: bool
    min_face_pixels: int = Field(
        ge=0,
        title="Minimum face size",
        description="Its height in pixels. Smaller faces are left out.",
    )
    hold_seconds: Annotated[int, Field(ge=1, le=10**7)]
    idle_seconds: Annotated[int, Field(ge=1, le=10**7)]
    known_every: Annotated[int, Field(ge=2, le=1000)] = 20
    examples: list[Example] = Field(title="Examples in the instructions")
    questions: list[ChoiceQuestion] = Field(min_length=1, title="Questions")

    @model_validator(mode="after")
    def _usable_keys(self) -> Self:
        keys = [question.key for question in self.questions]
        require_distinct(keys, "key")
        if taken := {*EXPORT_COLUMNS, *(f"{key}_votes" for key in keys)}.intersection(keys):
            raise ValueError(f"the key '{min(taken)}' is a column of the exports. Choose another.")
        shortcuts = [o.shortcut for q in self.questions for o in q.options if o.shortcut]
        require_distinct(shortcuts, "shortcut")
        if key := min(PAGE_SHORTCUTS.keys() & shortcuts, default=""):
            raise ValueError(f"the shortcut '{key}' means {PAGE_SHORTCUTS[key]}. Choose another.")
        return self

    @model_validator(mode="after")
    def _known_questions_keep_their_meaning(self) -> Self:
        for key in (HAS_FACE, DRAWING):
            if (question := self.question(key)) and set(question.values) != {"yes", "no"}:
                raise ValueError(f"the question '{key}' must have the values 'yes' and 'no'.")
        age = self.question(AGE)
        if age and age.values != [str(number + 1) for number in range(len(age.values))]:
            raise ValueError(f"the values of '{AGE}' must count 1, 2, 3… from the youngest.")
        if (gender := self.question(GENDER)) and not {"female", "male"} <= set(gender.values):
            raise ValueError(f"the question '{GENDER}' must have the values 'female' and 'male'.")
        return self

    def question(self, key: str) -> ChoiceQuestion | None:
        return next((question for question in self.questions if question.key == key), None)

    def own_questions(self) -> list[ChoiceQuestion]:
        """The questions to analyse, in a scheme that asks for neither gender nor age."""
        if self.question(GENDER) or self.question(AGE):
            return []
        return [question for question in self.questions if question.key != HAS_FACE]

    def check_answers(self, given: Mapping[str, Any]) -> dict[str, str]:
        """The answers in the scheme's order, or UserError."""
        if unknown := given.keys() - {question.key for question in self.questions}:
            raise UserError(f"This study has no question '{min(unknown)}'.")
        answers = {}
        for question in self.questions:
            value = given.get(question.key)
            if value is None or value == "":
                if given.get(HAS_FACE) != "no":
                    raise UserError(f"“{question.prompt}” needs an answer.")
            elif str(value) in question.values:
                answers[question.key] = str(value)
            else:
                raise UserError(f"'{value}' is not an answer to “{question.prompt}”.")
        return answers

    def kind_of(self, answers: Mapping[str, str]) -> Kind:
        if answers.get(HAS_FACE) == "no":
            return Kind.NO_FACE
        if answers.get(GENDER) == NON_BINARY and not self.count_non_binary:
            return Kind.NON_BINARY
        return Kind.LABEL


class LabellingDocument(StudyDocument):
    labelling: Scheme


def is_labelling(study: Study) -> bool:
    return isinstance(study.document, LabellingDocument)


def require_labelling(study: Study) -> None:
    if not is_labelling(study):
        raise UserError(
            f"'{study.name}' is not a labelling study."
            + by_audience(command=" To see each study's design, run: facetally study list")
        )


def scheme_of(study: Study) -> Scheme:
    return cast(LabellingDocument, study.document).labelling
