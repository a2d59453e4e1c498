"""The document of an audit of job postings."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from audits.interface import AuditDocument
from audits.postings.tokenizer import one_word
from audits.static_models import short_name, split_reference
from crowd.studies.schema import Section, Text
from foundation.errors import UserError

Word = Annotated[str, AfterValidator(one_word)]
ARCHITECTURE = re.compile(r"[A-Za-z][A-Za-z0-9-]{0,39}")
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
    def _fit_for_a_column(self) -> Self:
        if self.architecture and not ARCHITECTURE.fullmatch(self.architecture):
            raise ValueError("an architecture's name is letters, digits and hyphens, such as cbow.")
        return self

    @property
    def group(self) -> str:
        """The architecture, or what the file's name suggests: NILC's are cbow_s50 and skip_s50."""
        name = short_name(self.vectors).lower()
        family = [one for one in FAMILIES if one in name]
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
    def _complete(self) -> Self:
        if not self.postings:
            raise UserError("Name a table of postings (--postings), with a column called text.")
        if not self.models:
            raise UserError("Name a file of word vectors (--vectors), such as GloVe's or NILC's.")
        if bool(self.feminine_file) != bool(self.masculine_file):
            raise UserError("Give both word lists (--feminine and --masculine), or neither.")
        return self

    def input_files(self) -> list[str]:
        return list(filter(None, [self.postings, self.feminine_file, self.masculine_file]))

    def files_in_place(self) -> list[str]:
        return [split_reference(one.vectors)[0] for one in self.models]
