"""A machine coder gives ages only once they are calibrated on people's labels."""

from dataclasses import asdict
from typing import Any, NamedTuple

from django.utils import timezone

from annotation import tables
from annotation.machine import scenes
from annotation.machine.models import MachineCoder
from annotation.models import Pool
from annotation.scheme import AGE, GENDER, scheme_of
from annotation.spellings import labels_of
from corpus import collections
from corpus.bodies import totals
from crowd.models import Study
from foundation import jobs, vocabulary
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.tables.statuses import FaceState
from foundation.wording import count

GROUPS = {"female": "Perceived women", "male": "Perceived men"}


class HumanLabel(NamedTuple):
    gender: str
    age_bin: float


def calibrate(coder: MachineCoder, study: Study | None, *, by: str) -> dict[str, Any]:
    """On a study's consensus, or else on the ages that were given in review."""
    import numpy as np

    from annotation.machine import ages

    bins = _bins(coder, study)
    judged = _labels_of_study(study) if study else _labels_of_reviewers(coder)
    labels = coder.labels.filter(raw_age__isnull=False).order_by("face")
    fields = ("face", "raw_age", "gender", "face__image__sha256")
    rows = [row for row in labels.values_list(*fields).iterator() if row[0] in judged]
    years, images = np.array([row[1] for row in rows]), np.array([row[3] for row in rows])
    female = np.array([row[2] == "female" for row in rows], dtype=bool)
    people = np.array([judged[row[0]].age_bin for row in rows])
    seen_as = np.array([judged[row[0]].gender for row in rows])

    by_line, by_mean = ages.cross_validate(years, female, people, images, len(bins))
    errors, guessing = by_line - people, by_mean - people
    # Compared by squared error, which both minimise.
    if np.square(errors).mean() >= np.square(guessing).mean() - 1e-9:
        raise UserError(
            f"On {count(len(rows), 'face')} the ages of {coder.name} predict people's no better "
            "than their mean does, so they stay hidden. Label more faces, of more varied ages."
        )
    groups = {"All": np.full(len(rows), True)} | {GROUPS[g]: seen_as == g for g in GROUPS}
    coder.calibration = {
        "line": asdict(ages.fit(years, female, people, len(bins))),
        "bins": bins,
        "on": f"the study {study.name}" if study else "the reviewers' ages",
        "at": timezone.now().isoformat(timespec="seconds"),
        "folds": ages.FOLDS,
        "errors": [
            {
                "faces_of": name,
                "faces": int(own.sum()),
                "mean_absolute_error": float(np.abs(errors[own]).mean()),
                "bias": float(errors[own].mean()),
                "error_of_guessing_the_mean": float(np.abs(guessing[own]).mean()),
            }
            for name, own in groups.items()
            if own.any()
        ],
    }
    with writing():
        coder.save(update_fields=["calibration"])
        totals.add(coder.collection_id)
        detail = f"The ages of {coder.name}, on {coder.calibration['on']}"
        collections.log(coder.collection, by, "calibrated", detail)
    return coder.calibration


def describe(calibration: dict[str, Any] | None) -> str:
    if not calibration:
        return "Its ages stay hidden until they are calibrated on people's."
    overall, *groups = calibration["errors"]
    biases = "".join(f" {group['faces_of']}: bias {group['bias']:+.2f}." for group in groups)
    return (
        f"Ages are calibrated on {count(overall['faces'], 'face')} from {calibration['on']}. "
        f"In {calibration['folds']}-fold cross-validation they are off by "
        f"{overall['mean_absolute_error']:.2f} bins on average, against "
        f"{overall['error_of_guessing_the_mean']:.2f} for guessing the mean.{biases}"
    )


def start(coder: MachineCoder, study: Study | None, *, by: str) -> None:
    _bins(coder, study)
    study_id = study.pk if study else None
    key = f"{coder.collection_id}:{coder.pk}:{study_id}"
    calibrate_ages.enqueue(key, coder_id=coder.pk, study_id=study_id, by=by)


@jobs.job(
    "machine-calibration",
    "Calibrating ages",
    jobs.Owner("coder_id", MachineCoder, via="collection"),
)
def calibrate_ages(coder_id: int, study_id: int | None, by: str) -> None:
    study = Study.objects.get(pk=study_id) if study_id else None
    calibrate(MachineCoder.objects.get(pk=coder_id), study, by=by)


def _bins(coder: MachineCoder, study: Study | None) -> list[str]:
    if study is None:
        return vocabulary.AGE_BINS
    if not Pool.objects.filter(pk=study.pk, collection=coder.collection_id).exists():
        raise UserError(f"'{study.name}' has not labelled the faces of '{coder.collection.name}'.")
    scheme = scheme_of(study)
    if scheme.unit != "face" or not (question := scheme.question(AGE)):
        raise UserError(f"'{study.name}' does not ask for the age of each face.")
    return labels_of(question)


def _labels_of_study(study: Study) -> dict[int, HumanLabel]:
    labels, any_simulated = {}, False
    for row in tables.consensus(study).records():
        if row["status"] == FaceState.RESOLVED:
            any_simulated |= row["simulated"]
            if not row["simulated"]:
                labels[row["face"]] = HumanLabel(row.get(GENDER, ""), row[AGE])
    if any_simulated and not labels:
        raise UserError(f"The labels of '{study.name}' are simulated. Calibrating needs people's.")
    return labels


def _labels_of_reviewers(coder: MachineCoder) -> dict[int, HumanLabel]:
    return {
        face.face: HumanLabel(face.gender, face.age_bin)
        for scene in scenes.stream_scenes(coder.collection, None, only_reviewed=True)
        if scene.visible and (reviewed := scene.reviewed)
        for face in reviewed.faces
        if face.face and face.age_bin and not face.discarded
    }
