"""A row for each place of each image: the faces that the detector found, and that coders saw."""

from collections import defaultdict
from statistics import median_low

import pandas as pd

from analysis.datasets import dataset as tables
from analysis.datasets.dataset import Data
from analysis.kinds.detection import KIND, DetectionSettings
from analysis.stored import search_results as stored
from annotation.assignment.rules import FaceState, Status
from annotation.models import Pool
from annotation.scheme import scheme_of
from corpus.models import Collection, Face, Image
from crowd.models import Study
from foundation.errors import UserError

SEEN = "faces_seen"
PERCEIVED = ["perceived_gender", "perceived_age"]


def from_collection(collection: Collection, settings: DetectionSettings) -> Data:
    data = Data(collection.name, pd.DataFrame(), KIND.roles)
    stored.joined(data, _images(collection), stored.places(collection))
    return data


def from_study(study: Study, settings: DetectionSettings) -> Data:
    wanted = ["face", "status", *PERCEIVED]
    data = tables.from_study(study, "consensus", KIND.roles, [*wanted, "simulated"])
    pool, scheme = Pool.objects.filter(pk=study.pk).first(), scheme_of(study)
    if not pool or scheme.unit != "image" or not (question := scheme.question(SEEN)):
        data.frame = data.frame.iloc[:0]
        return data
    if not all(value.isdecimal() for value in question.values):
        raise UserError(f"The values of the question '{SEEN}' must be numbers of faces.")
    counts = _counts_seen(study)
    wholes = Face.with_wholes.filter(collection=pool.collection_id, whole=True)
    image_of = dict(wholes.values_list("pk", "image"))
    rows = []
    cells = data.frame.reindex(columns=wanted, fill_value="")
    for face, status, *perceived in cells.itertuples(index=False):
        if status == FaceState.NO_FACE:
            rows.append([image_of.get(int(face)), 0, "", ""])
        elif status == FaceState.RESOLVED and face in counts:
            seen = median_low(counts[face])
            # With several faces, nobody can say whether the one described is the one missed.
            rows.append([image_of.get(int(face)), seen, *(perceived if seen == 1 else ["", ""])])
    coded = pd.DataFrame(rows, columns=["image_key", SEEN, *PERCEIVED], dtype=object)
    images = _images(pool.collection).merge(coded, on="image_key", how="left")
    stored.joined(data, images, stored.places(pool.collection))
    data.notes.append(
        "The faces in an image are the median of its coders' counts. Perceived gender and age "
        "are of the images in which they saw one face."
    )
    return data


def _counts_seen(study: Study) -> dict[str, list[int]]:
    labels = tables.from_study(study, "labels", KIND.roles, ["face", "status", SEEN]).frame
    counted = labels[labels["status"] == Status.COUNTED]
    counts = defaultdict(list)
    for face, seen in zip(counted["face"], counted[SEEN], strict=True):
        counts[face].append(int(seen))
    return counts


def _images(collection: Collection) -> pd.DataFrame:
    visible = collection.images.filter(visibility=Image.Visibility.VISIBLE).order_by("pk")
    rows = visible.values_list("pk", "sha256", "face_count", "height").iterator()
    return pd.DataFrame(rows, columns=["image_key", "image", "faces", "image_height"], dtype=object)
