from pydantic import Field

from analysis.datasets.labour.options import ReferenceOptions
from analysis.interface import Kind, Role, Source
from foundation.word_lists import CATEGORY_COLUMNS

FEATURE_ROLES = {
    "category": Role("the category", CATEGORY_COLUMNS["category"]),
    "frequency": Role(
        "how often it is used, as a count or on a log scale", CATEGORY_COLUMNS["frequency"]
    ),
    "polysemy": Role("its number of senses", CATEGORY_COLUMNS["polysemy"]),
}


class DimensionsOptions(ReferenceOptions):
    features: Source | None = Field(
        default=None, description="A table of category with frequency, polysemy or both."
    )
    wordnet: Source | None = Field(
        default=None, title="WordNet", description="WordNet's index.noun, which gives polysemy."
    )
    named: int = Field(
        default=8, ge=0, le=15, description="How many categories to label at each extreme."
    )


KIND = Kind(
    title="Age and gender in embeddings",
    purpose="Whether a model associates maleness with old age, and whether its axes are valid.",
    roles={
        **FEATURE_ROLES,
        "gender": Role("its score from female to male", ["gender_score", "gender.main", "gender"]),
        "age": Role("its score from young to old", ["age_score", "age.main", "age"]),
        "model": Role("the model, if there are several", ["model", "source"]),
        **{
            name: Role(name, [name], listed=False)
            for name in ("role", "tokens", "unknown", "audit")
        },
    },
    options=DimensionsOptions,
    audits={"embeddings": "scores"},
    mixed_files=True,
    order=110,
)
