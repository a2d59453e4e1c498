"""What a search plan says."""

import re
from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from corpus.sources.engines import ENGINES
from foundation.errors import UserError, suggest
from foundation.tables import reader

PLAIN = "plain"
REGION = re.compile(r"([a-z]{2,3})[-_]([a-z]{2})", re.IGNORECASE)


class Document(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    engines: list[str] = Field(min_length=1, description=f"Any of {', '.join(ENGINES)}.")
    modifiers: list[str] = Field(
        default=[PLAIN],
        min_length=1,
        max_length=100,
        description="Words to put before each category, such as plain,female,male. "
        "{} marks another place for the category.",
    )
    top: int = Field(default=100, ge=1, le=2000, description="How many results of each search.")
    repeats: int = Field(
        default=1, ge=1, le=100, description="How often each search is made in a wave."
    )
    regions: list[str] = Field(
        default=[], max_length=100, description="Language and country, such as en-US,de-DE."
    )
    devices: list[Literal["desktop", "tablet", "mobile"]] = Field(
        default=["desktop"], min_length=1, description="For SerpApi: desktop, tablet or mobile."
    )
    waves: int = Field(default=1, ge=1, le=1000, description="How often the whole plan is run.")
    days_between: float = Field(
        default=0,
        ge=0,
        le=366,
        description="The server starts each wave this many days after the last. With 0, you do.",
    )
    pause: float = Field(
        default=2, ge=0, le=600, description="Seconds between two requests to one engine."
    )
    safe_search: bool = Field(default=False, description="Ask engines to filter explicit images.")
    thumbnails: bool = Field(
        default=False, description="Download the engine's thumbnails in place of the originals."
    )
    categories: list[str] = Field(
        default=[], description="Search for these, in place of the collection's categories."
    )

    @field_validator("engines", "modifiers", "regions", "devices", "categories", mode="before")
    @classmethod
    def _listed(cls, given: Any) -> Any:
        parts = re.split(r"[,;\n]", given) if isinstance(given, str) else given
        if not isinstance(parts, list) or not all(isinstance(part, str) for part in parts):
            return given
        tidy = filter(None, map(reader.clean, parts))
        return list({part.casefold(): part for part in tidy}.values())

    @field_validator("engines")
    @classmethod
    def _known(cls, engines: list[str]) -> list[str]:
        engines = [engine.casefold() for engine in engines]
        for engine in engines:
            if engine not in ENGINES:
                raise ValueError(f"there is no engine '{engine}'. {suggest(engine, ENGINES)}")
        return engines

    @field_validator("regions")
    @classmethod
    def _locales(cls, regions: list[str]) -> list[str]:
        spelt = []
        for region in regions:
            if not (parts := REGION.fullmatch(region)):
                raise ValueError(f"'{region}' must be a language and a country, such as en-US")
            spelt.append(f"{parts[1].lower()}-{parts[2].upper()}")
        return list(dict.fromkeys(spelt))

    @model_validator(mode="after")
    def _regions_can_be_asked(self) -> Self:
        for engine in self.engines:
            if self.regions and not ENGINES[engine].has_regions:
                raise ValueError(f"{engine} cannot search by region. Give it a plan of its own")
        return self


def validated(given: Mapping[str, Any]) -> Document:
    try:
        return Document(**given)
    except ValidationError as error:
        raise UserError(" ".join(map(_problem, error.errors()))) from None


def _problem(error: Mapping[str, Any]) -> str:
    name = str(error["loc"][0]) if error["loc"] else ""
    if error["type"] == "extra_forbidden":
        return f"A plan has no setting '{name}'. {suggest(name, Document.model_fields)}"
    if name == "engines" and error["type"] in ("missing", "too_short"):
        return f"A plan needs engines. Choose from: {', '.join(ENGINES)}."
    words = error["msg"].removeprefix("Value error, ")
    return f"{name}: " * bool(name) + words + ("" if words.endswith((".", "?")) else ".")
