from analysis.interface import LABELLING, Kind
from analysis.roles import LABEL_ROLES

KIND = Kind(
    title="Consensus",
    purpose="Each face's majority perceived gender and mean perceived age.",
    roles=LABEL_ROLES,
    studies={LABELLING: "labels"},
    automatic=[LABELLING],
    order=20,
)
