"""A search plan's settings, which are also its flags and its form."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, ValidationInfo, field_validator, model_validator

from corpus.sources.search_engines import ENGINES
from foundation.documents import Section
from foundation.errors import suggest
from foundation.options import Input, Options
from foundation.tables import reader

PLAIN = "plain"
REGION = re.compile(r"([a-z]{2,3})[-_]([a-z]{2})", re.IGNORECASE)
ENGINE_TITLES = {key: engine.title for key, engine in ENGINES.items()}


class PlanDocument(Section, Options):  # type: ignore[misc]  # Both define `mention`.
    model_config = ConfigDict(strict=False)

    engines: Annotated[list[str], Input(choices=ENGINE_TITLES, metavar="|".join(ENGINES))] = Field(
        default=[], validate_default=True
    )
    modifiers: list[str] = Field(
        default=[PLAIN],
        min_length=1,
        max_length=100,
        title="Words before each category",
        description="Such as plain,female,male. Write {} to put the category somewhere else.",
    )
    top: int = Field(default=100, ge=1, le=2000, title="Results per search")
    repeats: int = Field(
        default=1, ge=1, le=100, description="How many times each search runs per wave."
    )
    regions: list[str] = Field(
        default=[], max_length=100, description="Language and country, such as en-US,de-DE."
    )
    devices: list[Literal["desktop", "tablet", "mobile"]] = Field(
        default=["desktop"], min_length=1, description="Only for SerpApi."
    )
    waves: int = Field(default=1, ge=1, le=1000, description="How many times the whole plan runs.")
    days_between: float = Field(
        default=0,
        ge=0,
        le=366,
        title="Days between waves",
        description="The server starts each wave this many days after the last. "
        "With 0, you start them.",
    )
    pause: float = Field(
        default=2, ge=0, le=600, description="Seconds between two requests to one engine."
    )
    safe_search: bool = Field(default=False, description="Ask engines to filter explicit images.")
    thumbnails: bool = Field(
        default=False, description="Download the engine's thumbnails instead of the originals."
    )
    categories: Annotated[list[str], Input("text", only="command")] = Field(
        default=[], description="Search for these instead of the collection's categories."
    )

    @field_validator("engines", "modifiers", "regions", "devices", "categories", mode="before")
    @classmethod
    def _clean_list(cls, value: Any, info: ValidationInfo) -> Any:
        items = re.split(r"[,;\n]", value) if isinstance(value, str) else value
        if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
            return value
        if info.field_name != "categories":  # Flags and forms split only at commas.
            items = [part for item in items for part in item.split(";")]
        cleaned = map(reader.clean, items)
        return list({item.casefold(): item for item in cleaned if item}.values())

    @field_validator("engines")
    @classmethod
    def _check_engines(cls, engines: list[str]) -> list[str]:
        if not engines:
            raise ValueError(f"choose at least one of {', '.join(ENGINES)}.")
        engines = [engine.casefold() for engine in engines]
        for engine in engines:
            if engine not in ENGINES:
                raise ValueError(f"there is no engine '{engine}'. {suggest(engine, ENGINES)}")
        return engines

    @field_validator("regions")
    @classmethod
    def _normalise_regions(cls, regions: list[str]) -> list[str]:
        normalised = []
        for region in regions:
            if not (parts := REGION.fullmatch(region)):
                raise ValueError(f"'{region}' must be a language and a country, such as en-US.")
            normalised.append(f"{parts[1].lower()}-{parts[2].upper()}")
        return list(dict.fromkeys(normalised))

    @model_validator(mode="after")
    def _check_region_support(self) -> Self:
        for engine in self.engines:
            if self.regions and not ENGINES[engine].has_regions:
                raise ValueError(f"{engine} cannot search by region. Give it a separate plan.")
        return self
