from analysis.datasets.search_options import ROLES, SearchOptions
from analysis.interface import LABELLING, Kind, Role

KIND = Kind(
    title="Representation",
    purpose="Whether searches show women as often as men, by query and engine.",
    roles={
        **ROLES,
        "female": Role("in counts: the women", ["female", "women", "n_female", "females", "woman"]),
        "male": Role("in counts: the men", ["male", "men", "n_male", "males", "man"]),
        "count": Role("in counts: how many faces the row stands for", ["n", "count", "freq"]),
    },
    reads="labels",
    options=SearchOptions,
    studies={LABELLING: "consensus"},
    collections=True,
    order=80,
)
