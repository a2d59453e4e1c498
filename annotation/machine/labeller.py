"""Label a collection's faces with the model. This runs only when a researcher asks for it."""

from collections import Counter
from typing import TYPE_CHECKING, Any

from django.db.models import Exists, OuterRef, QuerySet
from django.dispatch import receiver

from annotation.machine.models import MachineCoder, MachineLabel
from corpus.bodies import totals
from corpus.bodies.model_runs import ModelRun
from corpus.models import Collection, Face
from corpus.moderation.erasure import images_erasing
from foundation.db.transactions import writing
from foundation.errors import UserError, suggest
from foundation.options.messages import by_audience

if TYPE_CHECKING:
    from PIL.Image import Image as Pixels

MODEL = "google/siglip-base-patch16-224"


class LabelFaces(ModelRun):
    kind = "machine-labels"
    title = "The machine coder"
    batch = 32
    side = 224

    def load(self, device: str) -> Any:
        from annotation.machine.siglip import ZeroShotCoder

        return ZeroShotCoder(MODEL, device)

    def waiting(self, collection: Collection, one_face: bool) -> QuerySet[Face]:
        done = MachineLabel.objects.filter(face=OuterRef("pk"), coder__name=MODEL)
        faces = collection.faces.filter(~Exists(done))
        return faces.filter(image__face_count=1) if one_face else faces

    def stored_name_of(self, item: Face) -> str:
        return item.crop

    def process(self, model: Any, collection: Collection, items: dict[Any, "Pixels"]) -> None:
        judged = dict(zip((f.pk for f in items), model.judge(list(items.values())), strict=True))
        with writing():
            coder, _ = collection.machine_coders.get_or_create(name=MODEL)
            faces = Face.objects.filter(pk__in=judged).exclude(machine_labels__coder=coder)
            labels = MachineLabel.objects.bulk_create(
                _label(coder, pk, *judged[pk]) for pk in faces.values_list("pk", flat=True)
            )
            totals.add(collection.pk, {coder.total_key: len(labels)})


LABELS = LabelFaces()


def _label(coder: MachineCoder, face_id: int, female: float, years: float) -> MachineLabel:
    gender, confidence = ("female", female) if female > 0.5 else ("male", 1 - female)
    return MachineLabel(
        coder=coder, face_id=face_id, gender=gender, confidence=round(confidence, 4), raw_age=years
    )


def find_coder(collection: Collection, name: str = "") -> MachineCoder | None:
    """Without a name, the collection's first, so that a later import changes no result."""
    coders = {coder.name: coder for coder in collection.machine_coders.all()}
    if name and name not in coders:
        raise UserError(
            f"'{collection.name}' has no machine coder '{name}'. {suggest(name, coders)}"
        )
    return coders[name] if name else next(iter(coders.values()), None)


def require_coder(collection: Collection, name: str = "") -> MachineCoder:
    if coder := find_coder(collection, name):
        return coder
    raise UserError(
        f"No model has labelled '{collection.name}' yet. "
        + by_audience(
            command=f"Run: facetally machine label {collection.name}",
            page="Start that under “Persons and machine labels”.",
        )
    )


@receiver(images_erasing)
def on_images_erasing(image_ids: list[int], **signal: Any) -> None:
    labels = MachineLabel.objects.filter(face__image__in=image_ids).select_related("coder")
    for coder, number in Counter(label.coder for label in labels).items():
        totals.add(coder.collection_id, {coder.total_key: -number})
