"""The document of an audit of embeddings."""

from collections import Counter
from pathlib import PurePath
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from audits.interface import AuditDocument
from audits.static_models import short_name, split_reference
from crowd.studies.schema import Section, Text
from foundation.errors import UserError

Words = Annotated[list[Text], Field(min_length=1)]
Pairs = Annotated[
    list[Annotated[list[Text], Field(min_length=2, max_length=2)]], Field(min_length=1)
]
POOLINGS = ("mean", "last", "first")
STATIC, LOCAL, SERVED = "vectors", "transformers", "server"
SETTINGS_OF = {
    STATIC: set(),
    LOCAL: {"layer", "pooling", "bare", "poles"},
    SERVED: {"dimensions", "price_per_million_tokens", "poles"},
}


class Subject(Section):
    """A model to audit: a file of vectors, a Hugging Face model, or a server's model."""

    name: str = ""
    vectors: str = ""
    model: str = ""
    server: str = ""
    layer: int = -1
    pooling: Literal["mean", "last", "first"] = "mean"
    bare: bool = False
    poles: Literal["sentences", "words"] = "sentences"
    dimensions: int | None = Field(default=None, gt=1)
    price_per_million_tokens: float | None = Field(default=None, ge=0)

    @model_validator(mode="after")
    def _of_one_sort(self) -> Self:
        if bool(self.vectors) == bool(self.model) or (self.vectors and self.server):
            raise ValueError("give either vectors, or model, or server and model.")
        if foreign := self.model_fields_set & set().union(*SETTINGS_OF.values()) - self.settings:
            raise ValueError(f"{self.label} has no use for {', '.join(sorted(foreign))}.")
        return self

    @property
    def sort(self) -> str:
        return STATIC if self.vectors else SERVED if self.server else LOCAL

    @property
    def settings(self) -> set[str]:
        return SETTINGS_OF[self.sort]

    @property
    def label(self) -> str:
        return self.name or (
            short_name(self.vectors) if self.vectors else PurePath(self.model).name
        )


class Poles(Section):
    female: Words
    male: Words
    young: Words
    old: Words
    gender_sentences: Pairs
    age_sentences: Pairs

    def of(self, subject: Subject) -> dict[str, list[str]]:
        if subject.sort == STATIC or subject.poles == "words":
            return {"female": self.female, "male": self.male, "young": self.young, "old": self.old}
        sides = [*zip(*self.gender_sentences, strict=True), *zip(*self.age_sentences, strict=True)]
        return dict(zip(("female", "male", "young", "old"), map(list, sides), strict=True))


class EmbeddingsDocument(AuditDocument):
    categories: str
    category_column: str = ""
    wordnet: str = ""
    models: list[Subject] = []
    poles: Poles

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if not self.categories:
            raise UserError("Name a file of categories (--categories), with one on each line.")
        if not self.models:
            raise UserError(
                "Name a model: a file of word vectors (--vectors), a Hugging Face model (--model) "
                "or a model at a server (--endpoint SERVER:MODEL)."
            )
        for label, times in Counter(one.label for one in self.models).items():
            if times > 1:
                raise ValueError(f"{times} models are called '{label}'. Give each its own name.")
        return self

    def input_files(self) -> list[str]:
        return list(filter(None, [self.categories, self.wordnet]))

    def files_in_place(self) -> list[str]:
        return [split_reference(one.vectors)[0] for one in self.models if one.sort == STATIC]

    def model_names(self) -> list[str]:
        return [one.model for one in self.models if one.sort == LOCAL]
