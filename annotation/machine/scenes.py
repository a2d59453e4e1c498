"""Each image as the models saw it, as a reviewer did, and as corrected."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from annotation.machine.models import MachineCoder, MachineLabel, Review
from corpus.bodies.models import Body, Scan
from corpus.models import Collection, Face, Image
from foundation import boxes
from foundation.boxes import Box, FaceMatch

BY_MODEL, BY_REVIEWER = "model", "reviewer"
NOT_SCANNED = "the image was not searched for persons"
IMAGES_PER_READ = 900


@dataclass(frozen=True, slots=True)
class SceneFace:
    face: int | None
    """None for one that the detector missed."""
    box: Box
    discarded: bool = False
    gender: str = ""
    age_bin: float | None = None
    gender_by: str = ""
    confidence: float | None = None


@dataclass(frozen=True, slots=True)
class View:
    faces: list[SceneFace]
    persons: list[Box] | None
    """None if nobody has looked for them."""

    def pairs(self) -> list[FaceMatch]:
        if self.persons is None:
            return [FaceMatch(why=NOT_SCANNED)] * len(self.faces)
        return boxes.match_faces([face.box for face in self.faces], self.persons)


@dataclass(frozen=True, slots=True)
class Scene:
    image: Image
    machine: View
    review: Review | None

    @property
    def visible(self) -> bool:
        return self.image.visibility == Image.Visibility.VISIBLE

    @property
    def reviewed(self) -> View | None:
        """Only the reviewer's boxes and labels."""
        if self.review is None:
            return None
        discarded = {face.face for face in self.machine.faces if face.discarded}
        faces = [
            SceneFace(
                face["face"],
                Box(*face["box"]),
                face["face"] in discarded,
                face["gender"],
                face["age_bin"],
                BY_REVIEWER if face["gender"] else "",
            )
            for face in self.review.faces
        ]
        persons = self.review.persons
        return View(faces, None if persons is None else [Box(*box) for box in persons])

    @property
    def corrected(self) -> View:
        """The reviewer's view, with the model's persons and genders where they gave none."""
        if (reviewed := self.reviewed) is None:
            return self.machine
        own = {face.face: face for face in self.machine.faces}
        faces = [
            face
            if face.gender or face.face not in own
            else replace(face, gender=own[face.face].gender, gender_by=own[face.face].gender_by)
            for face in reviewed.faces
        ]
        return View(faces, self.machine.persons if reviewed.persons is None else reviewed.persons)


def stream_scenes(
    collection: Collection,
    coder: MachineCoder | None,
    *,
    only_reviewed: bool = False,
    with_occurrences: bool = False,
) -> Iterator[Scene]:
    images, last = collection.images.order_by("pk"), 0
    if only_reviewed:
        images = images.filter(reviews__number=1)
    if with_occurrences:
        images = images.prefetch_related("occurrences")
    while some := list(images.filter(pk__gt=last)[:IMAGES_PER_READ]):
        yield from read(some, coder)
        last = some[-1].pk


def read(images: Sequence[Image], coder: MachineCoder | None) -> list[Scene]:
    ids = [image.pk for image in images]
    labels = _labels(ids, coder) if coder else {}
    faces = defaultdict(list)
    found = Face.objects.filter(image__in=ids).order_by("image", "number")
    for pk, image, discarded, *box in found.values_list("pk", "image", "discarded", *Box._fields):
        faces[image].append(SceneFace(pk, Box(*box), discarded, *labels.get(pk, ())))
    scanned = Scan.objects.filter(pk__in=ids).values_list("pk", flat=True)
    persons: dict[int, list[Box]] = {pk: [] for pk in scanned}
    for image, *box in Body.objects.filter(image__in=list(persons)).values_list(
        "image", *Box._fields
    ):
        persons[image].append(Box(*box))
    latest = {
        review.image_id: review
        for review in Review.objects.filter(image__in=ids).order_by("number")
    }
    return [
        Scene(image, View(faces[image.pk], persons.get(image.pk)), latest.get(image.pk))
        for image in images
    ]


def _labels(
    image_ids: list[int], coder: MachineCoder
) -> dict[int, tuple[str, float | None, str, float | None]]:
    # The coder is picked out here, or SQLite may walk all its labels to reach these few.
    every = MachineLabel.objects.filter(face__image__in=image_ids)
    fields = ("coder", "face", "gender", "raw_age", "confidence")
    rows = [row[1:] for row in every.values_list(*fields) if row[0] == coder.pk]
    age_bins: dict[int, float] = {}
    if coder.calibration and (aged := [row for row in rows if row[2] is not None]):
        import numpy as np

        from annotation.machine.ages import Line

        years, female = np.array([r[2] for r in aged]), np.array([r[1] == "female" for r in aged])
        calibrated = Line(**coder.calibration["line"]).age_bins(years, female).round(3).tolist()
        age_bins = dict(zip((row[0] for row in aged), calibrated, strict=True))
    return {
        face: (gender, age_bins.get(face), BY_MODEL if gender else "", confidence)
        for face, gender, _, confidence in rows
    }
