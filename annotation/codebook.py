"""What others need to reuse a labelling study: its columns' meanings, its method, its crops."""

from collections.abc import Iterator

from django.db.models import Count, Q

from annotation.consensus import TIE
from annotation.models import Coder, ImportedLabel, Item, Pool
from annotation.progress import FACE_WORDS, LABEL_WORDS, LabellingProgress
from annotation.quality import known, validation
from annotation.scheme import AGE, GENDER, HAS_FACE, NON_BINARY, Scheme, scheme_of
from annotation.tables import pooled_collection
from corpus import metadata
from corpus.moderation import visibility
from corpus.tables import CATEGORY_SEPARATOR
from crowd.models import Person, Study
from crowd.studies.designs import Column
from crowd.studies.schema import ChoiceQuestion
from foundation.files import storage
from foundation.tables.statuses import FaceState, Status
from foundation.wording import count

FACE_STATUSES = ", ".join(FACE_WORDS)
COLUMNS = {
    "face": Column("The face's number. Its crop is faces/NUMBER.jpg among the images.", "integer"),
    "status": Column(
        f"In labels and known-answers, 'counted' or why not: {', '.join(LABEL_WORDS)}. "
        f"In consensus, the face's: {FACE_STATUSES}."
    ),
    "face_status": Column(
        f"One of {FACE_STATUSES}. Only a resolved face has a consensus. A face is non_binary if "
        "as many coders saw it so as it needed labels."
    ),
    "labels": Column("How many of the face's labels count.", "integer"),
    "perceived_gender": Column(f"'{GENDER}', in the words that coders saw."),
    "perceived_age": Column(f"'{AGE}', in the words that coders saw. A mean is rounded."),
    "file": Column("Where the photograph was first found."),
    "category": Column(f"The photograph's categories, joined by '{CATEGORY_SEPARATOR}'."),
    "categories": Column("How many categories the photograph is in.", "integer"),
    "face_size": Column("The height of the face's box, in pixels.", "integer"),
    "face_score": Column("The detector's confidence in the face, from 0 to 1.", "number"),
    "revision": Column("1 for a coder's first answer to a face, then 2, 3, …", "integer"),
    "action": Column("answer, skip or report."),
    "answered_at": Column(
        "When the server stored the answer. For an imported label, its table's time, if any.",
        "datetime",
    ),
    "imported": Column(
        "Whether the label came from an imported table. In consensus, whether any counted one did.",
        "boolean",
    ),
    "milliseconds": Column("From seeing the face to answering, by the browser's clock.", "integer"),
}


def columns(study: Study) -> dict[str, Column]:
    described = _facts(study) | COLUMNS | validation.COLUMNS
    for question in scheme_of(study).questions:
        described[question.key] = _answer_column(question)
        votes = f"How many counted labels gave the commonest answer to '{question.key}'."
        described.setdefault(f"{question.key}_votes", Column(votes, "integer"))
    return described


def _facts(study: Study) -> dict[str, Column]:
    described: dict[str, Column] = {}
    for name in metadata.columns(pooled_collection(study)):
        meaning = metadata.MEANINGS.get(name, "From the source that listed the photograph.")
        column = Column(f"{meaning} Several values are joined by '{CATEGORY_SEPARATOR}'.")
        described |= {name: column, f"given_{name}": column}
    return described


def _answer_column(question: ChoiceQuestion) -> Column:
    options = "; ".join(f"{option.value} = {option.label}" for option in question.options)
    asked = f"The answer to “{question.prompt}”: {options}."
    if question.key == AGE:
        return Column(f"{asked} In consensus, the mean of the counted labels.", "number")
    if question.key == HAS_FACE:
        return Column(asked)
    return Column(f"{asked} In consensus, the commonest answer, or '{TIE}'.")


def methods(study: Study) -> str:
    progress = LabellingProgress(study)
    sentences = [
        *_task(study, progress),
        *known.methods(study),
        *_rules(progress.scheme),
        *_coders(study),
        *_outcome(progress),
    ]
    return " ".join(sentences)


def _task(study: Study, progress: LabellingProgress) -> Iterator[str]:
    scheme = progress.scheme
    pool = Pool.objects.select_related("collection").filter(pk=study.pk).first()
    name = pool.collection.detector if pool else ""
    detector = f", found by the detector {name}" if name else ""
    large = f" at least {scheme.min_face_pixels} pixels high" if scheme.min_face_pixels else ""
    held = f"{count(progress.total, 'cropped face')}{large}{detector}"
    if scheme.unit == "image":
        held = count(progress.total, "whole image")
    yield f"The study held {held}."
    prompts = ", ".join(f"“{question.prompt}”" for question in scheme.questions)
    yield (
        f"Each coder saw up to {count(scheme.quota, scheme.unit)} in random order, without "
        f"category or file name, and was asked: {prompts}."
    )


def _rules(scheme: Scheme) -> Iterator[str]:
    places = scheme.labels_per_face
    yield f"A face was resolved by {count(places, 'label')}, each from another coder."
    if scheme.question(HAS_FACE):
        yield f"It was dropped once {count(places // 2 + 1, 'coder')} saw no human face in it."
    if (gender := scheme.question(GENDER)) and NON_BINARY in gender.values:
        yield (
            "Non-binary answers were counted."
            if scheme.count_non_binary
            else "Non-binary answers were kept, and another label was collected in their place, "
            f"until {count(places, 'coder')} had given that answer and so closed the face as "
            "non-binary."
        )
    if gender:
        yield "A face's perceived gender is the commonest answer; ties are marked."
    if scheme.question(AGE):
        yield "A face's perceived age is the mean of its age bins."


def _coders(study: Study) -> Iterator[str]:
    excluded = Q(person__excluded=True)
    returned = ~excluded & ~Q(person__returned="") & ~Q(person__attention=Person.Attention.FAILED)
    kept = ~excluded & ~returned
    coders = Coder.objects.filter(pool=study.pk, answered__gt=0).aggregate(
        total=Count("pk"),
        simulated=Count("pk", filter=Q(person__simulated=True)),
        excluded=Count("pk", filter=excluded),
        returned=Count("pk", filter=returned),
        **{name: Count("pk", filter=kept & Q(person__attention=name)) for name in Person.Attention},
    )
    simulated = f" ({coders['simulated']:,} simulated)" if coders["simulated"] else ""
    checks = (
        f"{coders['failed']:,} failed the attention check, {coders['pending']:,} had not "
        "completed it and "
        if study.document.attention.checks
        else ""
    )
    gave_up = f"{coders['returned']:,} returned or timed out, " if coders["returned"] else ""
    yield (
        f"Of {count(coders['total'], 'coder')} who answered{simulated}, {gave_up}{checks}"
        f"the researchers excluded {coders['excluded']:,}, which left {coders['passed']:,}."
    )
    if withdrew := study.people.filter(withdrawn=True).count():
        yield f"The data of {count(withdrew, 'more coder')} was erased on request."
    if imported := ImportedLabel.objects.filter(source__pool=study.pk).count():
        yield (
            f"Imported tables gave {count(imported, 'answer')}, to which the study's instructions, "
            "order and attention check did not apply."
        )


def _outcome(progress: LabellingProgress) -> Iterator[str]:
    faces = progress.faces
    others = {
        "dropped as not a face": faces[FaceState.NO_FACE],
        "closed as non-binary": faces[FaceState.NON_BINARY],
        "withheld or removed": progress.withheld + faces[FaceState.REMOVED],
        "still open": faces[FaceState.OPEN],
    }
    rest = "".join(f", {number:,} {words}" for words, number in others.items() if number)
    yield (
        f"With {count(progress.labels[Status.COUNTED], 'counted label')}, the faces stood at "
        f"{progress.resolved:,} resolved{rest}."
    )


def crops(study: Study) -> Iterator[tuple[str, bytes]]:
    """Those that are withheld or removed are left out."""
    items = Item.objects.filter(visibility.shown_faces("face__"), pool=study.pk)
    for face, crop in items.order_by("face").values_list("face", "face__crop").iterator():
        yield f"faces/{face}.jpg", storage.get(crop)
