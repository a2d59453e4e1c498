"""A researcher confirms or corrects an image's boxes and labels. The models' own are kept."""

import random
from collections import Counter
from typing import Annotated, Any, Literal

from django.dispatch import receiver
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from annotation.machine.models import Review
from corpus import collections
from corpus.bodies import totals
from corpus.bodies.models import Scan
from corpus.models import Collection, Image
from corpus.moderation.erasure import images_erasing
from foundation.db.transactions import writing
from foundation.errors import UserError

REVIEWED = "reviewed"
GENDERS = {"female": "Female", "male": "Male", "non-binary": "Non-binary", "unclear": "Cannot tell"}
MAX_BOXES = 3000

Corner = Annotated[int, Field(ge=0)]
Size = Annotated[int, Field(ge=1)]
Pixels = tuple[Corner, Corner, Size, Size]


class ReviewConflictError(UserError):
    pass


class ReviewedFace(BaseModel):
    model_config = ConfigDict(extra="forbid")

    face: int | None = None
    box: Pixels
    gender: Literal["", "female", "male", "non-binary", "unclear"] = ""
    age_bin: Annotated[int, Field(ge=1, le=7)] | None = None


class Correction(BaseModel):
    model_config = ConfigDict(extra="forbid")

    after: int = 0
    """The number of the review that the page showed."""
    scanned: bool
    """Whether it showed the model's persons, or a reviewer's."""
    faces: Annotated[list[ReviewedFace], Field(max_length=MAX_BOXES)]
    persons: Annotated[list[Pixels], Field(max_length=MAX_BOXES)]


def parse(content: bytes) -> Correction:
    try:
        return Correction.model_validate_json(content)
    except ValidationError as error:
        first = error.errors()[0]
        where = " ".join(str(part + 1 if isinstance(part, int) else part) for part in first["loc"])
        raise UserError(f"The review cannot be saved: {where}: {first['msg']}.") from None


def save(image: Image, correction: Correction, *, by: str) -> Review:
    """Saving the same review again adds nothing."""
    for x, y, w, h in [*(face.box for face in correction.faces), *correction.persons]:
        if x + w > image.width or y + h > image.height:
            raise UserError(f"A box reaches outside the image's {image.width} × {image.height}.")
    given = correction.model_dump(mode="json")
    faces = given["faces"]
    persons = given["persons"] if correction.scanned or correction.persons else None
    with writing():
        if not Image.objects.filter(pk=image.pk, face_count__isnull=False).exists():
            raise UserError("The image is not cropped yet, so there is nothing to review.")
        named = Counter(face.face for face in correction.faces if face.face is not None)
        if named - Counter(image.faces.values_list("pk", flat=True)):
            raise UserError("The review names a face twice, or one that is not in this image.")
        latest = image.reviews.order_by("number").last()
        if latest and (latest.faces, latest.persons) == (faces, persons):
            return latest
        if latest and latest.number != correction.after:
            raise ReviewConflictError(
                f"{latest.by} reviewed this image while you had it open. "
                "Reload the page to see their review."
            )
        if persons and not correction.scanned and Scan.objects.filter(pk=image.pk).exists():
            raise ReviewConflictError(
                "The model has just searched this image. Reload the page to see that."
            )
        number = latest.number + 1 if latest else 1
        review = image.reviews.create(number=number, faces=faces, persons=persons, by=by)
        totals.add(image.collection_id, {REVIEWED: int(number == 1)})
        detail = f"The boxes and labels of image {image.sha256[:12]}"
        collections.log(image.collection, by, "reviewed", detail)
    return review


def next_image(collection: Collection, besides: int = 0) -> Image | None:
    """Starts at a random image, so that the reviewed ones represent the collection."""
    ids = collection.images.order_by("pk").values_list("pk", flat=True)
    pivot = random.randint(ids.first() or 0, ids.last() or 0)
    waiting = collection.images.filter(
        face_count__isnull=False, visibility=Image.Visibility.VISIBLE, reviews=None
    ).exclude(pk=besides)
    return waiting.filter(pk__gte=pivot).order_by("pk").first() or waiting.order_by("pk").first()


@receiver(images_erasing)
def on_images_erasing(image_ids: list[int], **signal: Any) -> None:
    firsts = Review.objects.filter(image__in=image_ids, number=1)
    for pk, number in Counter(firsts.values_list("image__collection", flat=True)).items():
        totals.add(pk, {REVIEWED: -number})
