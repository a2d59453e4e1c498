"""The document and options of an audit of job postings."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from audits.files import VECTORS_HELP, VECTORS_OPTION, UploadedVectors, short_name, split_reference
from audits.kinds import AuditDocument, AuditOptions
from audits.postings.tokenizer import normalise_word
from foundation.documents import Section, Text
from foundation.errors import UserError
from foundation.options import Input

Word = Annotated[str, AfterValidator(normalise_word)]
ARCHITECTURE = re.compile(r"[A-Za-z][A-Za-z0-9-]{0,39}")
LANGUAGES = {"en": "English", "pt": "Portuguese"}
FAMILIES = ("fasttext", "wang2vec")


class Lists(Section):
    base: list[Word] = Field(min_length=1)
    pronouns: list[Word]
    reduced: list[Word] = Field(min_length=1)


class Language(Section):
    feminine: Lists
    masculine: Lists


class Languages(Section):
    en: Language
    pt: Language


class Subject(Section):
    vectors: Text
    architecture: str = ""

    @model_validator(mode="after")
    def _check_architecture(self) -> Self:
        if self.architecture and not ARCHITECTURE.fullmatch(self.architecture):
            raise ValueError("an architecture's name is letters, digits and hyphens, such as cbow.")
        return self

    @property
    def group(self) -> str:
        """The architecture, or what the file's name suggests: NILC's are cbow_s50 and skip_s50."""
        name = short_name(self.vectors).lower()
        family = [known for known in FAMILIES if known in name]
        trained = ["cbow"] if "cbow" in name else ["skipgram"] if "skip" in name else []
        first = re.findall(r"[a-z][a-z0-9]*", name)[:1] or ["vectors"]
        return self.architecture.lower() or "-".join(family + trained or first)


class PostingsDocument(AuditDocument):
    postings: str
    text_column: str = ""
    language: Literal["auto", "en", "pt"]
    repeats: Literal["text", "words"]
    feminine_file: str = ""
    masculine_file: str = ""
    models: list[Subject] = []
    words: Languages

    @model_validator(mode="after")
    def _check_complete(self) -> Self:
        mention = PostingsOptions.mention
        if not self.postings:
            raise UserError(
                f"Name a table of postings ({mention('postings')}), with a column called text."
            )
        if not self.models:
            raise UserError(f"Name a file of word vectors ({VECTORS_OPTION}), such as GloVe's.")
        if bool(self.feminine_file) != bool(self.masculine_file):
            both = f"{mention('feminine_file')} and {mention('masculine_file')}"
            raise UserError(f"Give both word lists ({both}), or neither.")
        return self

    @property
    def word_files(self) -> list[str]:
        return [self.feminine_file, self.masculine_file] if self.feminine_file else []

    def input_files(self) -> list[str]:
        return [self.postings, *self.word_files]

    def files_in_place(self) -> list[str]:
        return [split_reference(subject.vectors)[0] for subject in self.models]


class PostingsOptions(AuditOptions):
    postings: Annotated[str | None, Input("file")] = Field(
        None, description="A table with a column called text or description."
    )
    text_column: Annotated[str | None, Input(metavar="NAME")] = Field(
        None, description="The column of text, if it has an unusual name."
    )
    language: Annotated[Literal["en", "pt"] | None, Input(choices=LANGUAGES)] = Field(
        None, description="By default, the language of most postings."
    )
    repeats: Literal["text", "words"] | None = Field(
        None, description="What a repeated posting has in common. The default is text."
    )
    uploaded: UploadedVectors = []
    vectors: Annotated[list[str], Input(items="spaces", metavar="[ARCHITECTURE=]FILE")] = Field(
        [],
        title="Word vectors on the server",
        description=f"{VECTORS_HELP} Two architectures or more are best.",
    )
    feminine_file: Annotated[str | None, Input("file", flag="--feminine")] = Field(
        None, title="Feminine words", description="Your own base list of feminine words."
    )
    masculine_file: Annotated[str | None, Input("file", flag="--masculine")] = Field(
        None, title="Masculine words", description="Your own base list of masculine words."
    )

    def to_settings(self) -> dict[str, Any]:
        models = [{"vectors": name} for name in self.uploaded]
        for given in self.vectors:
            name, _, file = given.partition("=")
            has_name = file and ARCHITECTURE.fullmatch(name)
            models += [{"architecture": name, "vectors": file} if has_name else {"vectors": given}]
        return {**self.model_dump(exclude={"uploaded", "vectors"}), "models": models or None}
