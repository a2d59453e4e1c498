"""The settings and columns that census, parity and status share. Pages import this."""

from pydantic import Field

from analysis.datasets.roles import LABEL_ROLES, LabelSettings
from analysis.interface import Role, Settings, Source

BY_CATEGORY_ROLES = {
    "images": Role(
        "in a table with a row a category: its images",
        ["search_n", "n", "images", "total", "count"],
    ),
    "women": Role(
        "in such a table: how many show women",
        ["search_women", "women", "female", "n_female", "n_women", "females"],
    ),
    "men": Role(
        "in such a table: how many show men",
        ["search_men", "men", "male", "n_male", "n_men", "males"],
    ),
    "age_women": Role("in such a table: the women's mean age", ["age_women", "mean_female"]),
    "age_men": Role("in such a table: the men's mean age", ["age_men", "mean_male"]),
    "gap": Role("in such a table: men's mean age minus women's", ["age_gap", "gap"]),
}
_CATEGORY = LABEL_ROLES["category"]
IMAGE_ROLES = {
    **LABEL_ROLES,
    # The age gap's table by category calls it a group.
    "category": Role(_CATEGORY.description, [*_CATEGORY.usual_names, "occupations", "group"]),
    **BY_CATEGORY_ROLES,
}


class ReferenceSettings(Settings):
    bls: list[Source] = Field(
        default=[],
        title="Labour force tables",
        description="BLS table 11, 11b or 39, as downloaded or re-saved, or a table of age by sex.",
    )
    matches: Source | None = Field(
        default=None,
        title="Confirmed matches",
        description="A table of category and occupation, such as a corrected matches.csv.",
    )
    year: int | None = Field(
        default=None, ge=1800, le=2200, description="Use the labour force of this year only."
    )


class LabourSettings(ReferenceSettings, LabelSettings):
    pass
