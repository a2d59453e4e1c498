"""The columns that an experiment's tables have whatever it asks. No question may take one."""

from crowd.studies.designs import Column
from crowd.tables import PEOPLE_COLUMNS, SHARED_COLUMNS

FIXED = {
    "participant": Column("The participant's number, in order of consent."),
    "arm": Column("The arm that they were randomised to."),
    "stimulus": Column("What the trial asked about."),
    "status": Column(
        "counted; or why not: unfinished, incomplete, failed_check, excluded, "
        "returned or timed_out."
    ),
    "trial": Column("The trial's place in the participant's order, from 1.", "integer"),
    "trials": Column("How many trials they completed.", "integer"),
    "filler": Column("The unrelated thing that the trial named."),
    "step": Column("The page's key in the study's document."),
    "position": Column("The page's place in the participant's order, from 1.", "integer"),
    "shown_at": Column("When the server first sent the page.", "datetime"),
    "answered_at": Column("When the server stored the answers.", "datetime"),
    "seconds": Column("From shown_at to answered_at, breaks included.", "number"),
    "question": Column("The image question's key."),
    "file": Column("The upload's name among the study's images."),
    "format": Column("The format that it came in. What is kept is a JPEG."),
    "width": Column("Of the image as it came, in pixels.", "integer"),
    "height": Column("Of the image as it came, in pixels.", "integer"),
    "method": Column("How it was given: picker, drop or paste."),
    "replaced": Column("How many images they replaced before this one.", "integer"),
    "repeat_of": Column("An earlier upload of theirs that shows the same picture."),
    "left_out": Column("Whether a researcher kept it from the coders.", "boolean"),
    "sequence": Column("The draw's place in the order of randomisation, from 1.", "integer"),
    "rule": Column("blocks or refill."),
    "block": Column("The draw's block, from 1.", "integer"),
    "counts_before": Column("Under refill: the finished and active people in each arm."),
    "arm_from_seed": Column("The arm, drawn again from the seed as this table was written."),
}
CODED = {
    "status": Column("The state of the upload's main face among the coders, or why it has none."),
    "gender": Column("The coders' majority perceived gender for the upload's main face."),
    "age_bin": Column("The coders' mean perceived age bin for that face.", "number"),
    "faces": Column("How many faces were detected in the upload.", "integer"),
    "simulated": Column("Whether simulated coders had a part in that consensus.", "boolean"),
}
IMAGE_CHANGED = "image_changed"
"""Not reserved, since a frozen document may have a question with this key. That then keeps it."""
IMAGE_CHANGED_COLUMN = Column(
    "Whether they went back and changed an image after its page was answered.", "boolean"
)


def is_reserved(key: str) -> bool:
    return (
        key in {*FIXED, *PEOPLE_COLUMNS, *SHARED_COLUMNS}
        or key.startswith(("participant_", "coded_"))
        or key.endswith(("_seconds", "_repeat_of"))
        or "_coded_" in key
    )
