"""A labelling study's tables. Each is read by one query, so it is of one moment."""

import json
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import cache, lru_cache
from itertools import groupby
from operator import itemgetter
from statistics import fmean
from typing import Any

from django.db.models import BooleanField, ExpressionWrapper, F, FilteredRelation, Q, TextField
from django.db.models.functions import Cast

from annotation.assignment.rules import ANSWERS
from annotation.consensus import TIE, vote
from annotation.models import Item, Label, Pool, Revision
from annotation.scheme import AGE, GENDER, HAS_FACE, Scheme, scheme_of
from corpus.tables import Origin, origin_finder, with_facts
from crowd.models import Study, pseudonym
from foundation.db.sql import as_stored
from foundation.tables import subprocess_export
from foundation.tables.statuses import FaceState, Status
from foundation.tables.writer import Table

PERCEIVED = {GENDER: "perceived_gender", AGE: "perceived_age"}
MARKS = ("simulated", "imported")


def labels(study: Study) -> Table:
    """A row a coder and face: the latest answer, and whether it counts."""
    scheme = scheme_of(study)
    keys = [question.key for question in scheme.questions]
    first = [key for key in (HAS_FACE, GENDER, AGE) if key in keys]
    others = [key for key in keys if key not in first]
    wording = _wording(scheme)
    query = (
        Label.objects.filter(item__pool=study.pk, revision__gt=0)
        .annotate(text=Cast("answers", TextField()), at=Cast("answered_at", TextField()))
        .order_by("item__face", "answered_at", "pk")
        .values_list(
            *("item__face", "item__state", "item__face__h", "item__face__score"),
            *("coder__person__number", "text", "status", "revision", "at", "milliseconds"),
            *("coder__person__simulated", _exists("imported")),
        )
    )
    named = cache(pseudonym)

    @lru_cache(maxsize=4096)
    def verdict(text: str | None, status: str) -> list[Any]:
        answers = _parse(text)
        perceived = (words.get(answers.get(key, "")) for key, words in wording.items())
        return [*map(answers.get, first), status, *map(answers.get, others), *perceived]

    def rows() -> Iterator[list[Any]]:
        origin_of = _origins(study)
        stored = as_stored(
            query, large=study.design.progress(study).total >= subprocess_export.LARGE
        )
        for (face, state, *box), group in groupby(stored, itemgetter(0, 1, 2, 3)):
            about = [state, *origin_of(face), *box]
            for _, _, _, _, coder, text, status, revision, at, time, simulated, imported in group:
                record = (revision, _moment(at), time, bool(simulated), bool(imported))
                yield [face, named(coder), *verdict(text, status), *about, *record]

    columns = ["face", "coder", *first, "status", *others, *map(PERCEIVED.__getitem__, wording)]
    of_the_face = ["face_status", *Origin._fields, "face_size", "face_score"]
    record_columns = ["revision", "answered_at", "milliseconds", *MARKS]
    return with_facts(
        Table([*columns, *of_the_face, *record_columns], rows()), pooled_collection(study)
    )


def consensus(study: Study) -> Table:
    """A row a face. Only a resolved face has a consensus."""
    scheme = scheme_of(study)
    wording = _wording(scheme)
    keys = [question.key for question in scheme.questions if question.key != HAS_FACE]
    summary_columns = [
        *(name for key in keys for name in ([key] if key == AGE else [key, f"{key}_votes"])),
        *map(PERCEIVED.__getitem__, wording),
    ]
    query = (
        Item.objects.filter(pool=study.pk)
        .annotate(counted=FilteredRelation("label", condition=Q(label__status=Status.COUNTED)))
        .annotate(text=Cast("counted__answers", TextField()))
        .order_by("face", "counted__answered_at")
        .values_list(
            "face", "state", "text", F("counted__coder__person__simulated"), F("counted__imported")
        )
    )

    def rows() -> Iterator[list[Any]]:
        origin_of = _origins(study)
        for (face, state), group in groupby(query.iterator(), key=lambda row: row[:2]):
            counted = [row[2:] for row in group if row[2]]
            summary = {}
            if state == FaceState.RESOLVED:
                summary = _summarise([_parse(text) for text, *_ in counted], keys, wording)
            yield [
                face,
                state,
                len(counted),
                *map(summary.get, summary_columns),
                *origin_of(face),
                any(simulated for _, simulated, _ in counted),
                any(imported for *_, imported in counted),
            ]

    columns = ["face", "status", "labels", *summary_columns, *Origin._fields, *MARKS]
    return with_facts(Table(columns, rows()), pooled_collection(study))


def revisions(study: Study) -> Table:
    """Every answer as it was given, the corrected ones included."""
    keys = [question.key for question in scheme_of(study).questions]
    query = (
        Revision.objects.filter(label__item__pool=study.pk)
        .order_by("label__item__face", "label", "number")
        .values_list(
            *("label__item__face", "label__coder__person__number", "number", "kind", "answers"),
            *("answered_at", "milliseconds", "label__coder__person__simulated"),
            _exists("label__imported"),
        )
    )
    rows = (
        [
            face,
            pseudonym(coder),
            number,
            "answer" if kind in ANSWERS else kind,
            *map((answers or {}).get, keys),
            *record,
        ]
        for face, coder, number, kind, answers, *record in query.iterator()
    )
    record_columns = ["answered_at", "milliseconds", *MARKS]
    return Table(["face", "coder", "revision", "action", *keys, *record_columns], rows)


def _moment(text: str | None) -> datetime | None:
    """SQLite's text names no time zone, and is in UTC."""
    return datetime.fromisoformat(text if "+" in text else text + "Z") if text else None


def _exists(relation: str) -> ExpressionWrapper:
    return ExpressionWrapper(Q(**{f"{relation}__isnull": False}), BooleanField())


def _summarise(
    counted: list[dict[str, Any]], keys: list[str], wording: dict[str, dict[Any, str]]
) -> dict[str, Any]:
    summary: dict[str, Any] = {}
    for key in keys:
        answers = [label[key] for label in counted]
        if key == AGE:
            summary[key] = fmean(answers)
            shown: int | str = int(summary[key] + 0.5)
        else:
            outcome = vote(answers)
            shown = summary[key] = TIE if outcome.tied else outcome.leader
            summary[f"{key}_votes"] = outcome.votes
        if key in wording:
            summary[PERCEIVED[key]] = wording[key].get(shown)
    return summary


def _wording(scheme: Scheme) -> dict[str, dict[Any, str]]:
    """The words that coders saw for each gender and age bin."""
    return {
        key: {int(o.value) if key == AGE else o.value: o.label for o in question.options}
        for key in PERCEIVED
        if (question := scheme.question(key))
    }


@lru_cache(maxsize=4096)
def _parse(text: str | None) -> dict[str, Any]:
    """Millions of labels share a few dozen combinations of answers."""
    answers = json.loads(text) if text else {}
    return {key: int(value) if key == AGE else value for key, value in answers.items()}


def _origins(study: Study) -> Callable[[int], Origin]:
    return origin_finder(pooled_collection(study))


def pooled_collection(study: Study) -> int:
    """0 before the study opens."""
    return Pool.objects.filter(pk=study.pk).values_list("collection", flat=True).first() or 0
