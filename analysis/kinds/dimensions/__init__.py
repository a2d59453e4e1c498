from pydantic import Field

from analysis.datasets.labour.settings import ReferenceSettings
from analysis.interface import Kind, Role, Source
from audits.embeddings.categories import NAMES

FEATURE_ROLES = {
    "category": Role("the category", NAMES["category"]),
    "frequency": Role("how often it is used, as a count or on a log scale", NAMES["frequency"]),
    "polysemy": Role("its number of senses", NAMES["polysemy"]),
}


class DimensionsSettings(ReferenceSettings):
    features: Source | None = Field(
        default=None, description="A table of category with frequency, polysemy or both."
    )
    wordnet: Source | None = Field(
        default=None, title="WordNet", description="WordNet's index.noun, which gives polysemy."
    )
    named: int = Field(
        default=8, ge=0, le=15, description="How many categories to name at each extreme."
    )


KIND = Kind(
    title="Age and gender in embeddings",
    purpose="Whether a model places what is male with what is old, and whether its axes are valid.",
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
    settings=DimensionsSettings,
    audits={"embeddings": "scores"},
    mixed_files=True,
    order=110,
)
