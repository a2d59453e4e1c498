"""One row per image occurrence, with how many faces the detector found and coders saw."""

import pandas as pd

from analysis.datasets.dataset import Dataset
from analysis.kinds.detection import PERCEIVED, DetectionOptions
from analysis.stored import tables
from analysis.stored.occurrences import load_with_occurrences
from annotation.models import Pool
from annotation.scheme import scheme_of
from corpus.models import Collection, Face, Image
from crowd.models import Study
from foundation.errors import UserError
from foundation.tables.statuses import FaceState, Status

SEEN = "faces_seen"


def from_collection(collection: Collection, options: DetectionOptions) -> Dataset:
    return load_with_occurrences(collection.name, _read_images(collection), collection)


def from_study(study: Study, options: DetectionOptions) -> Dataset:
    columns = ["face", "status", *PERCEIVED]
    consensus = tables.read_table(study, "consensus", columns)
    pool, scheme = Pool.objects.filter(pk=study.pk).first(), scheme_of(study)
    if not pool or scheme.unit != "image" or not (question := scheme.question(SEEN)):
        consensus.frame = consensus.frame.iloc[:0]
        return consensus
    if not all(value.isdecimal() for value in question.values):
        raise UserError(f"The values of the question '{SEEN}' must be numbers of faces.")
    medians = _median_counts(study)
    wholes = Face.with_wholes.filter(collection=pool.collection_id, whole=True)
    image_of = dict(wholes.values_list("pk", "image"))
    rows = []
    for face, status, *perceived in consensus.frame.reindex(columns=columns).to_numpy(object):
        if status == FaceState.NO_FACE:
            rows.append([image_of.get(face), 0, None, None])
        elif status == FaceState.RESOLVED and (seen := medians.get(face)) is not None:
            # With several faces, nobody can say whether the one described is the one missed.
            rows.append([image_of.get(face), seen, *(perceived if seen == 1 else [None, None])])
    coded = pd.DataFrame(rows, columns=["image_key", SEEN, *PERCEIVED], dtype=object)
    images = _read_images(pool.collection).merge(coded, on="image_key", how="left")
    data = load_with_occurrences(study.name, images, pool.collection)
    data.is_pilot, data.is_simulated = consensus.is_pilot, consensus.is_simulated
    data.notes.append(
        "The number of faces in an image is the median of its coders' counts. Perceived gender and "
        "age come from the images in which they saw one face."
    )
    return data


def _median_counts(study: Study) -> pd.Series:
    """By the id of the face that stands for the whole image."""
    labels = tables.read_table(study, "labels", ["face", "status", SEEN])
    labels.frame = labels.frame[labels.text("status") == Status.COUNTED]
    by_face = labels.counts(SEEN).groupby(labels.frame["face"].to_numpy())
    return by_face.quantile(0.5, interpolation="lower")


def _read_images(collection: Collection) -> pd.DataFrame:
    visible = collection.images.filter(visibility=Image.Visibility.VISIBLE).order_by("pk")
    rows = visible.values_list("pk", "sha256", "face_count", "height").iterator()
    return pd.DataFrame(rows, columns=["image_key", "image", "faces", "image_height"], dtype=object)
