from analysis.datasets.search_options import ROLES, SearchOptions
from analysis.interface import LABELLING, Kind, Role

KIND = Kind(
    title="Representation",
    purpose="Whether searches show women as often as men, by query and engine.",
    roles={
        **ROLES,
        "female": Role(
            "the number of women, in counts", ["female", "women", "n_female", "females", "woman"]
        ),
        "male": Role("the number of men, in counts", ["male", "men", "n_male", "males", "man"]),
        "count": Role(
            "the number of faces that the row stands for, in counts", ["n", "count", "freq"]
        ),
    },
    options=SearchOptions,
    studies={LABELLING: "consensus"},
    collections=True,
    order=80,
)
