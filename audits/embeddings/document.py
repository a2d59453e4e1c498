"""The document and options of an audit of embeddings."""

from collections import Counter
from pathlib import PurePath
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from audits.files import VECTORS_HELP, VECTORS_OPTION, UploadedVectors, short_name, split_reference
from audits.kinds import AuditDocument, AuditOptions
from foundation.documents import Section, Text
from foundation.errors import UserError
from foundation.options import Input

Words = Annotated[list[Text], Field(min_length=1)]
Pairs = Annotated[
    list[Annotated[list[Text], Field(min_length=2, max_length=2)]], Field(min_length=1)
]
Pooling = Literal["mean", "last", "first"]

STATIC, LOCAL, SERVED = "vectors", "transformers", "server"
SETTINGS_BY_SORT = {
    STATIC: set(),
    LOCAL: {"layer", "pooling", "bare", "poles"},
    SERVED: {"dimensions", "price_per_million_tokens", "poles"},
}
# The longer lists of Guilbeault, Delecourt and Desikan (2025).
LONGER_AGE_WORDS = {
    "young": "young youth childhood child baby infant teen teenager adolescent",
    "old": "old elder elderly adulthood adult senior parent retired aged",
}


class Subject(Section):
    """A model to audit: a file of vectors, a Hugging Face model, or a server's model."""

    name: str = ""
    vectors: str = ""
    model: str = ""
    server: str = ""
    layer: int = -1
    pooling: Pooling = "mean"
    bare: bool = False
    poles: Literal["sentences", "words"] = "sentences"
    dimensions: int | None = Field(default=None, gt=1)
    price_per_million_tokens: float | None = Field(default=None, ge=0)

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        if bool(self.vectors) == bool(self.model) or (self.vectors and self.server):
            raise ValueError("give either vectors, or model, or server and model.")
        optional = set().union(*SETTINGS_BY_SORT.values())
        if unused := self.model_fields_set & optional - self.settings:
            raise ValueError(f"{self.label} does not take {', '.join(sorted(unused))}.")
        return self

    @property
    def sort(self) -> str:
        return STATIC if self.vectors else SERVED if self.server else LOCAL

    @property
    def settings(self) -> set[str]:
        return SETTINGS_BY_SORT[self.sort]

    @property
    def label(self) -> str:
        return self.name or short_name(self.vectors) or PurePath(self.model).name

    def cost(self, tokens: int) -> float:
        return tokens * (self.price_per_million_tokens or 0) / 1e6


class Poles(Section):
    female: Words
    male: Words
    young: Words
    old: Words
    gender_sentences: Pairs
    age_sentences: Pairs

    def texts_for(self, subject: Subject) -> dict[str, list[str]]:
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
    def _check_complete(self) -> Self:
        mention = EmbeddingsOptions.mention
        if not self.categories:
            raise UserError(
                f"Name a file of categories ({mention('categories')}), with one on each line."
            )
        if not self.models:
            raise UserError(
                f"Name a model: a file of word vectors ({VECTORS_OPTION}), a Hugging Face model "
                f"({mention('model')}) or a model at a server ({mention('endpoint')})."
            )
        for label, times in Counter(subject.label for subject in self.models).items():
            if times > 1:
                raise ValueError(f"{times} models are called '{label}'. Give each its own name.")
        return self

    def input_files(self) -> list[str]:
        return list(filter(None, [self.categories, self.wordnet]))

    def files_in_place(self) -> list[str]:
        return [split_reference(subject.vectors)[0] for subject in self.models if subject.vectors]

    def model_names(self) -> list[str]:
        return [subject.model for subject in self.models if subject.sort == LOCAL]


def _parse_endpoint(name: str) -> dict[str, str]:
    server, _, model = name.partition(":")
    if not (server and model):
        raise ValueError(
            f"'{name}' must be a server's name, a colon and a model's name, as in lab:MODEL."
        )
    return {"server": server, "model": model}


class EmbeddingsOptions(AuditOptions):
    categories: Annotated[str | None, Input("file")] = Field(
        None, description="A table with a column called category, or a text file with one per line."
    )
    category_column: Annotated[str | None, Input(metavar="NAME")] = Field(
        None, description="The column of categories, if it has an unusual name."
    )
    wordnet: Annotated[str | None, Input("file")] = Field(
        None, title="WordNet", description="WordNet's index.noun, to control for polysemy."
    )
    uploaded: UploadedVectors = []
    vectors: Annotated[list[str], Input(items="spaces", metavar="FILE")] = Field(
        [], title="Word vectors on the server", description=VECTORS_HELP
    )
    model: Annotated[list[str], Input(items="repeat", metavar="NAME")] = Field(
        [], title="Hugging Face models", description="A model such as openai-community/gpt2."
    )
    layer: int | None = Field(
        None, description="Of a Hugging Face model: 0 is its input. The default is -1, its last."
    )
    pooling: Pooling | None = Field(None, description="Of a text's tokens. The default is mean.")
    bare: bool | None = Field(None, title="Add no start token or space")
    endpoint: Annotated[
        list[Annotated[Any, AfterValidator(_parse_endpoint)]],
        Input(items="repeat", metavar="SERVER:MODEL"),
    ] = Field([], title="Models at a server", description="A model at a server, as SERVER:MODEL.")
    price: float | None = Field(None, ge=0, title="Price per million tokens at the server")
    longer_age_words: bool = Field(False, title="Use the paper's nine words per age pole")

    def to_settings(self) -> dict[str, Any]:
        local = self.model_dump(include={"layer", "pooling", "bare"}, exclude_none=True)
        if local and not self.model:
            raise UserError(
                f"{self.mention(next(iter(local)))} applies only to a Hugging Face model. "
                f"Name one ({self.mention('model')})."
            )
        price = {} if self.price is None else {"price_per_million_tokens": self.price}
        if price and not self.endpoint:
            raise UserError(
                f"A price is only for a model at a server. Name one ({self.mention('endpoint')})."
            )
        models = [
            *({"vectors": file} for file in self.uploaded + self.vectors),
            *({"model": name, **local} for name in self.model),
            *(endpoint | price for endpoint in self.endpoint),
        ]
        poles = LONGER_AGE_WORDS if self.longer_age_words else {}
        return {
            **self.model_dump(include={"categories", "category_column", "wordnet"}),
            "models": models or None,
            "poles": {pole: words.split() for pole, words in poles.items()},
        }
