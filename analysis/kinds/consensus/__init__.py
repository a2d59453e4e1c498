from pydantic import Field

from analysis.datasets.roles import LABEL_ROLES, ScaleOptions
from analysis.interface import LABELLING, Kind, Role, Source

TRUTH_ROLES = {
    "truth": Role("the known answer", ["truth", "gold", "true_label", "ground_truth"]),
    "true_gender": Role("the known gender", ["true_gender"]),
    "true_age": Role("the known age in years", ["true_age"]),
    "true_age_bin": Role("the known age, as a bin", ["true_age_bin"]),
}


class ConsensusOptions(ScaleOptions):
    truth: Source | None = Field(
        default=None,
        description="Known answers: one row per face or file, with its truth, gender or age.",
    )
    dawid_skene: bool = Field(
        default=True, title="Dawid-Skene", description="Also weight coders by their skill."
    )


KIND = Kind(
    title="Consensus",
    purpose="Each face's perceived gender and age, from all its labels.",
    roles=LABEL_ROLES | TRUTH_ROLES,
    reads="ratings",
    options=ConsensusOptions,
    studies={LABELLING: "labels"},
    automatic=[LABELLING],
    order=20,
)
