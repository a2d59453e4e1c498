"""The bookkeeping columns of an experiment's tables, which no question may use as its key.

Frozen study documents are validated against these names, so none may be added.
"""

NAMES = frozenset(
    {
        *("study", "study_hash", "pilot", "simulated"),
        *("participant", "arm", "status", "attention", "trials", "exclusion_reason"),
        *("consented_at", "consent_version", "finished_at"),
        *("completion_code", "recruiter_id", "submission_id"),
        *("stimulus", "trial", "filler", "step", "position", "shown_at", "answered_at", "seconds"),
        *("question", "file", "format", "width", "height", "method"),
        *("replaced", "repeat_of", "left_out"),
        *("sequence", "rule", "block", "counts_before", "arm_from_seed"),
    }
)
IMAGE_CHANGED = "image_changed"
"""Not reserved: a frozen document may have a question with this key, which then keeps it."""


def is_reserved(key: str) -> bool:
    return (
        key in NAMES
        or key.startswith(("participant_", "coded_"))
        or key.endswith(("_seconds", "_repeat_of"))
        or "_coded_" in key
    )
