from annotation.assignment import ledger
from annotation.models import Tally
from annotation.scheme import scheme_of
from crowd.models import Study
from crowd.studies.designs import StudyProgress
from foundation.tables.statuses import FaceState, Status
from foundation.wording import count

FACE_WORDS = {
    FaceState.RESOLVED: "Resolved",
    FaceState.OPEN: "Still open",
    FaceState.NO_FACE: "Not a face",
    FaceState.NON_BINARY: "Seen as non-binary",
    FaceState.WITHHELD: "Reported, awaiting review",
    FaceState.REMOVED: "Discarded, or removed after a report",
}
LABEL_WORDS = {
    Status.COUNTED: "Counted",
    Status.PENDING: "Pending the attention check",
    Status.SURPLUS: "Surplus",
    Status.NON_BINARY: "Non-binary",
    Status.NO_FACE: "“Not a face”",
    Status.OUTVOTED: "Outvoted by “not a face” or non-binary",
    Status.ABANDONED: "Left before the check",
    Status.FAILED_CHECK: "Failed the check",
    Status.EXCLUDED: "Excluded",
    Status.RETURNED: "Returned or timed out",
    Status.BARRED: "On the coder’s own images, or answered twice by one person",
    Status.REMOVED: "On removed images",
    Status.SKIPPED: "Skipped",
    Status.REPORTED: "Reported",
}


class LabellingProgress(StudyProgress):
    """Read from the running tallies, at the same cost for any size of pool."""

    def __init__(self, study: Study, tally: dict[str, int] | None = None) -> None:
        if tally is None:
            tally = Tally.of(study.pk)
        self.scheme = scheme_of(study)
        self.changes = tally.get(ledger.CHANGES, 0)
        self.faces = {state: tally.get(f"face:{state}", 0) for state in FACE_WORDS}
        self.labels = {status: tally.get(f"label:{status}", 0) for status in LABEL_WORDS}
        self.total = sum(self.faces.values())
        self.resolved = self.faces[FaceState.RESOLVED]
        self.withheld = self.faces[FaceState.WITHHELD]
        self.done = self.total - self.faces[FaceState.OPEN] - self.withheld
        self.in_play = self.total - self.faces[FaceState.REMOVED]
        self.done_in_play = self.done - self.faces[FaceState.REMOVED]
        self.reported = self.labels[Status.REPORTED]

    @property
    def labels_to_go(self) -> int:
        """Fewer are needed if some faces close without a consensus."""
        wanted = self.faces[FaceState.OPEN] + self.resolved + self.withheld
        return wanted * self.scheme.labels_per_face - self.labels[Status.COUNTED]

    def face_rows(self) -> list[tuple[str, int]]:
        return [(FACE_WORDS[state], n) for state, n in self.faces.items() if n]

    def label_rows(self) -> list[tuple[str, int]]:
        return [(LABEL_WORDS[status], n) for status, n in self.labels.items() if n]

    def lines(self) -> list[str]:
        summary = f"{self.resolved:,} of {count(self.in_play, self.scheme.unit)} resolved"
        parts = {
            f"{self.scheme.unit.capitalize()}s": self.face_rows(),
            "Answers": self.label_rows(),
        }
        return [summary] + [
            f"{title}: " + "; ".join(f"{words.lower()} {n:,}" for words, n in rows)
            for title, rows in parts.items()
            if rows
        ]
