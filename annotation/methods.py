"""The methods paragraph of a labelling study's replication pack."""

from collections.abc import Iterator

from django.db.models import Count, Q

from annotation.models import Coder, ImportedLabel, Pool
from annotation.progress import LabellingProgress
from annotation.quality import known
from annotation.scheme import AGE, GENDER, HAS_FACE, Scheme
from crowd.models import Person, Study
from foundation.tables.statuses import FaceState, Status
from foundation.vocabulary import NON_BINARY
from foundation.wording import count


def write_methods(study: Study) -> str:
    progress = LabellingProgress(study)
    sentences = [
        *_task(study, progress),
        *known.describe_methods(study),
        *_rules(progress.scheme),
        *_coders(study),
        *_outcome(progress),
    ]
    return " ".join(sentences)


def _task(study: Study, progress: LabellingProgress) -> Iterator[str]:
    scheme = progress.scheme
    name = Pool.objects.filter(pk=study.pk).values_list("collection__detector", flat=True).first()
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
    slot_count = scheme.labels_per_face
    yield f"A face was resolved by {count(slot_count, 'label')}, each from another coder."
    if scheme.question(HAS_FACE):
        yield f"It was dropped once {count(slot_count // 2 + 1, 'coder')} saw no human face in it."
    if (gender := scheme.question(GENDER)) and NON_BINARY in gender.values:
        yield (
            "Non-binary answers were counted."
            if scheme.count_non_binary
            else "Non-binary answers were kept, and another label was collected instead, "
            f"until {count(slot_count, 'coder')} had given that answer and so closed the face as "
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
