"""The independent coders' consensus for each upload."""

from typing import Any, NamedTuple

from django.db.models import F

from annotation import tables
from annotation.scheme import AGE, GENDER
from corpus.models import Face, Image
from crowd.models import Study
from experiments.models import Experiment, Upload
from foundation.tables.statuses import FaceState

STATUS_LABELS = {
    "open": "Sent to coders",
    "no_face": "Coders: not a face",
    "non_binary": "Coders: non-binary",
    "none_detected": "No face detected",
}


class UploadLabels(NamedTuple):
    status: str
    gender: str | None = None
    age_bin: float | None = None
    faces: int | None = None
    simulated: bool | None = None

    @property
    def summary(self) -> str:
        if self.status != FaceState.RESOLVED:
            return STATUS_LABELS.get(self.status, self.status.capitalize())
        who = "Simulated coders" if self.simulated else "Coders"
        return f"{who}: {self.gender}, age bin {self.age_bin:.1f}"


class Consensus:
    """An upload's main face is its largest that is neither discarded nor called "no face"."""

    def __init__(self, study: Study) -> None:
        self.by_content: dict[str, UploadLabels] = {}
        if experiment := Experiment.objects.filter(pk=study.pk).exclude(collection=None).first():
            self._read(experiment)

    def get_labels(self, upload: Upload) -> UploadLabels:
        if not upload.sent:
            return UploadLabels("left_out" if upload.left_out else "not_sent")
        return self.by_content.get(upload.sha256, UploadLabels(FaceState.OPEN.value))

    def _read(self, experiment: Experiment) -> None:
        outcomes: dict[int, dict[str, Any]] = {}
        if experiment.labelling:
            table = tables.consensus(experiment.labelling)
            records = table.select(["face", "status", GENDER, AGE, "simulated"]).records()
            outcomes = {record["face"]: record for record in records}
        images = Image.objects.filter(collection__experiment=experiment, face_count__isnull=False)
        for sha256, faces in images.values_list("sha256", "face_count"):
            self.by_content[sha256] = UploadLabels(
                "no_face" if faces else "none_detected", faces=faces
            )
        found = Face.objects.filter(collection__experiment=experiment)
        # Later rows overwrite earlier ones, so the main face comes last.
        in_order = found.order_by("-discarded", F("w") * F("h"), "pk")
        for face, sha256, faces in in_order.values_list("pk", "image__sha256", "image__face_count"):
            outcome = outcomes.get(face, {"status": FaceState.OPEN.value})
            if outcome["status"] != FaceState.NO_FACE:
                gender, age, simulated = map(outcome.get, (GENDER, AGE, "simulated"))
                self.by_content[sha256] = UploadLabels(
                    outcome["status"], gender, age, faces, simulated
                )
