"""A labelling study's tables, each read from one snapshot, and the crops that they name."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import groupby
from operator import itemgetter, methodcaller
from statistics import fmean
from typing import Any

from django.db.models import BooleanField, ExpressionWrapper, F, FilteredRelation, Q, TextField
from django.db.models.functions import Cast

from annotation.assignment.rules import ANSWERS
from annotation.models import Item, KnownFace, Pool, Revision
from annotation.progress import FACE_WORDS, LABEL_WORDS
from annotation.quality import validation
from annotation.scheme import AGE, GENDER, HAS_FACE, Scheme, scheme_of
from corpus import metadata
from corpus.moderation import visibility
from corpus.tables import ORIGIN_COLUMNS, add_metadata, metadata_columns, origin_finder
from crowd.models import Study, pseudonym
from crowd.studies.schema import ChoiceQuestion
from crowd.tables import SIMULATED, demographic_columns, demographic_reader, describe_person
from foundation.files import storage
from foundation.tables.spec import Cells, Column, Table, choice_type, table_spec
from foundation.tables.statuses import FaceState, Status
from foundation.vocabulary import TIE

FACE = Column("The face's number. Its crop is faces/NUMBER.jpg among the images.", "integer")
CODER = describe_person("coder")
LABEL_STATUS = Column(f"'counted', or why not. One of {', '.join(LABEL_WORDS)}.")
FACE_STATUS = Column(
    f"The face's status: one of {', '.join(FACE_WORDS)}. Only a resolved face has a consensus. "
    "A face is non_binary if it got as many non-binary answers as it needed labels."
)
REVISION = Column("1 for a coder's first answer to a face, then 2, 3, …", "integer")
ANSWERED_AT = Column(
    "When the server stored the answer. For an imported label, its table's time, if any.",
    "datetime",
)
ANSWER_RECORD = {
    "answered_at": ANSWERED_AT,
    "milliseconds": Column("From seeing the face to answering, by the browser's clock.", "integer"),
    "simulated": SIMULATED,
    "imported": Column("Whether the label came from an imported table.", "boolean"),
}
TRUTH = {
    "true_gender": Column("The person's gender, from the researcher's table of known answers."),
    "true_age": Column("Their age in years, from the same table.", "number"),
    "true_age_bin": Column(f"That age, as a value of '{AGE}'.", "integer"),
}
PERCEIVED = {GENDER: "perceived_gender", AGE: "perceived_age"}


@table_spec(
    "labels", "One row per coder and face: perceived gender and age, and whether the label counts."
)
def labels(study: Study) -> Table:
    return _labels(study, for_analysis=False)


def labels_for_analysis(study: Study) -> Table:
    """With each image's source and each coder's demographics, and without what no analysis uses."""
    table = _labels(study, for_analysis=True)
    unused = {*PERCEIVED.values(), "revision", "answered_at", "milliseconds"}
    return table.select(table.columns.keys() - unused)


def _labels(study: Study, *, for_analysis: bool) -> Table:
    scheme = scheme_of(study)
    answers = _answer_columns(scheme)
    demographics = demographic_columns(study) if for_analysis else {}
    columns = {
        "face": FACE,
        "coder": CODER,
        **{key: answers[key] for key in (HAS_FACE, GENDER, AGE) if key in answers},
        "status": LABEL_STATUS,
        **answers,
        **_perceived_columns(scheme),
        "face_status": FACE_STATUS,
        **ORIGIN_COLUMNS,
        "face_size": Column("The height of the face's box, in pixels.", "integer"),
        "face_score": Column("The detector's confidence in the face, from 0 to 1.", "number"),
        "revision": REVISION,
        **ANSWER_RECORD,
    }
    if for_analysis:
        columns["added_from"] = Column("The source from which the photograph was first added.")
        columns |= demographics
    collection = pooled_collection(study)
    facts = metadata_columns(collection, columns)
    sources = dict(zip(facts, metadata.column_names(collection), strict=False))

    def read(names: Sequence[str]) -> Iterator[Mapping[str, Cells]]:
        from annotation import label_query

        wording, read_demographics = _wording(scheme), demographic_reader(study)
        people = study.people.only("study", "number", "simulated", "demographics")
        coders: dict[int, dict[str, Any]] = {}
        wanted = {*names, "answers"}
        for batch in label_query.read_batches(study.pk, wanted, sources, is_large=for_analysis):
            coders = coders or {  # Here, so that they come from the labels' snapshot.
                person.pk: {"coder": person.pseudonym, "simulated": person.simulated}
                | read_demographics(person)
                for person in people.exclude(number=None)
            }
            given, coder = batch["answers"], batch["coder"].map(coders.__getitem__)
            for key, column in answers.items():
                batch[key] = given.map(methodcaller("get", key)).map(column.parse)
            for key, words in wording.items():
                batch[PERCEIVED[key]] = batch[key].map(words.get)
            for name in ("coder", "simulated", *demographics):
                batch[name] = coder.map(itemgetter(name))
            yield batch

    return Table.from_batches(columns | facts, read)


@table_spec(
    "consensus", "One row per face: its majority perceived gender and its mean perceived age bin."
)
def consensus(study: Study) -> Table:
    scheme, collection = scheme_of(study), pooled_collection(study)
    summary_columns = _summary_columns(scheme)
    columns = {
        "face": FACE,
        "status": FACE_STATUS,
        "labels": Column("How many of the face's labels count.", "integer"),
        **summary_columns,
        **ORIGIN_COLUMNS,
        "simulated": Column("Whether a program made up any of the counted labels.", "boolean"),
        "imported": Column("Whether any counted label came from an imported table.", "boolean"),
    }
    query = (
        Item.objects.filter(pool=study.pk)
        .annotate(counted=FilteredRelation("label", condition=Q(label__status=Status.COUNTED)))
        .annotate(text=Cast("counted__answers", TextField()))
        .order_by("face", "counted__answered_at")
        .values_list(
            "face", "state", "text", F("counted__coder__person__simulated"), F("counted__imported")
        )
    )

    @lru_cache(maxsize=4096)  # Millions of labels share a few dozen combinations of answers.
    def summarise(*texts: str) -> list[Any]:
        summary = _summarise(list(map(json.loads, texts)), scheme)
        return [summary[name] for name in summary_columns]

    def rows() -> Iterator[list[Any]]:
        origin_of, blank = origin_finder(collection), [None] * len(summary_columns)
        for (face, state), group in groupby(query.iterator(), itemgetter(0, 1)):
            counted = [row[2:] for row in group if row[2]]
            is_resolved = state == FaceState.RESOLVED
            yield [
                face,
                state,
                len(counted),
                *(summarise(*(text for text, *_ in counted)) if is_resolved else blank),
                *origin_of(face),
                any(simulated for _, simulated, _ in counted),
                any(imported for *_, imported in counted),
            ]

    return add_metadata(Table(columns, rows()), collection)


def _summary_columns(scheme: Scheme) -> dict[str, Column]:
    columns = {}
    for question in scheme.questions:
        key, asked = question.key, _describe(question)
        if key == AGE:
            columns[key] = Column(f"The mean of the counted answers to {asked}", "number")
        elif key != HAS_FACE:
            columns[key] = Column(f"'{TIE}', or the commonest counted answer to {asked}")
            votes = f"How many counted labels gave the commonest answer to '{key}'."
            columns[f"{key}_votes"] = Column(votes, "integer")
    return columns | _perceived_columns(scheme)


def _summarise(counted: list[dict[str, str]], scheme: Scheme) -> dict[str, Any]:
    summary: dict[str, Any] = {}
    wording = _wording(scheme)
    for key in (question.key for question in scheme.questions if question.key != HAS_FACE):
        answers = [label[key] for label in counted]
        if key == AGE:
            summary[key] = fmean(map(int, answers))
            shown: int | str = int(summary[key] + 0.5)
        else:
            (leader, votes), *rest = Counter(answers).most_common()
            shown = summary[key] = TIE if rest and rest[0][1] == votes else leader
            summary[f"{key}_votes"] = votes
        if key in wording:
            summary[PERCEIVED[key]] = wording[key].get(shown)
    return summary


@table_spec("revisions", "Every answer as it was given, including those that were corrected.")
def revisions(study: Study) -> Table:
    answers = _answer_columns(scheme_of(study))
    columns = {
        "face": FACE,
        "coder": CODER,
        "revision": REVISION,
        "action": Column("answer, skip or report."),
        **answers,
        **ANSWER_RECORD,
    }
    query = (
        Revision.objects.filter(label__item__pool=study.pk)
        .order_by("label__item__face", "label", "number")
        .values_list(
            *("label__item__face", "label__coder__person__number", "number", "kind", "answers"),
            *("answered_at", "milliseconds", "label__coder__person__simulated"),
            ExpressionWrapper(Q(label__imported__isnull=False), BooleanField()),
        )
    )

    def rows() -> Iterator[list[Any]]:
        for face, coder, number, kind, given, *record in query.iterator():
            action = "answer" if kind in ANSWERS else kind
            yield [face, pseudonym(coder), number, action, *_cells(given or {}, answers), *record]

    return Table(columns, rows())


@table_spec(
    "known-answers", "One row per coder and known-answer face, with its true gender and age."
)
def known_answers(study: Study) -> Table:
    answers = _answer_columns(scheme_of(study))
    columns = {"face": FACE, "coder": CODER, **answers, "status": LABEL_STATUS, **TRUTH}
    query = (
        validation.known_answers(study)
        .order_by("item__face", "answered_at", "pk")
        .values_list(
            *("item__face", "coder__person__number", "answers", "outcome"),
            *("item__known__gender", "item__known__age", "item__known__age_bin"),
            *("answered_at", "coder__person__simulated"),
        )
    )
    rows = (
        [face, pseudonym(coder), *_cells(given, answers), *rest]
        for face, coder, given, *rest in query.iterator()
    )
    return Table({**columns, "answered_at": ANSWERED_AT, "simulated": SIMULATED}, rows)


@table_spec("known-faces", "One row per practice or known-answer face: its true gender and age.")
def known_faces(study: Study) -> Table:
    practice = Column("Whether the face was for practice, and not mixed in unannounced.", "boolean")
    known = KnownFace.objects.filter(study=study).order_by("item__face")
    rows = known.values_list("item__face", "gender", "age", "age_bin", "practice").iterator()
    return Table({"face": FACE, **TRUTH, "practice": practice}, rows)


TABLES = [labels, consensus, revisions, known_answers, known_faces]


def read_crops(study: Study) -> Iterator[tuple[str, bytes]]:
    """Withheld and removed faces are not included."""
    items = Item.objects.filter(visibility.shown_faces("face__"), pool=study.pk)
    for face, crop in items.order_by("face").values_list("face", "face__crop").iterator():
        yield f"faces/{face}.jpg", storage.get(crop)


def pooled_collection(study: Study) -> int:
    """The id of the study's collection, or 0 before the study opens."""
    return Pool.objects.filter(pk=study.pk).values_list("collection", flat=True).first() or 0


def _answer_columns(scheme: Scheme) -> dict[str, Column]:
    return {
        question.key: Column(f"The answer to {_describe(question)}", choice_type(question.values))
        for question in scheme.questions
    }


def _describe(question: ChoiceQuestion) -> str:
    options = "; ".join(f"{option.value} = {option.label}" for option in question.options)
    return f"“{question.prompt}”: {options}."


def _cells(given: Mapping[str, str], columns: Mapping[str, Column]) -> list[Any]:
    return [column.parse(given.get(key)) for key, column in columns.items()]


def _perceived_columns(scheme: Scheme) -> dict[str, Column]:
    notes = {GENDER: "", AGE: " A mean is rounded."}
    return {
        name: Column(f"'{key}', in the words that coders saw.{notes[key]}")
        for key, name in PERCEIVED.items()
        if scheme.question(key)
    }


def _wording(scheme: Scheme) -> dict[str, dict[Any, str]]:
    """The words that coders saw for each gender and age bin."""
    return {
        key: {int(o.value) if key == AGE else o.value: o.label for o in question.options}
        for key in PERCEIVED
        if (question := scheme.question(key))
    }
