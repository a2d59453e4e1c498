"""The options and column roles that census, parity and status share. Every page imports this."""

from pydantic import Field

from analysis.datasets.roles import LABEL_ROLES, LabelOptions
from analysis.interface import InputOptions, Role, Source

_CATEGORY = LABEL_ROLES["category"]
IMAGE_ROLES = {
    **LABEL_ROLES,
    # The table by category that age-gap exports calls this column group.
    "category": Role(_CATEGORY.description, [*_CATEGORY.usual_names, "occupations", "group"]),
    "images": Role(
        "the number of images, in a table with one row per category",
        ["search_n", "n", "images", "total", "count"],
    ),
    "women": Role(
        "how many show women, in such a table",
        ["search_women", "women", "female", "n_female", "n_women", "females"],
    ),
    "men": Role(
        "how many show men, in such a table",
        ["search_men", "men", "male", "n_male", "n_men", "males"],
    ),
    "age_women": Role("the women's mean age, in such a table", ["age_women", "mean_female"]),
    "age_men": Role("the men's mean age, in such a table", ["age_men", "mean_male"]),
    "gap": Role("men's mean age minus women's, in such a table", ["age_gap", "gap"]),
}


class ReferenceOptions(InputOptions):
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


class LabourOptions(ReferenceOptions, LabelOptions):
    pass
