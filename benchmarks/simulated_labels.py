"""Label a synthetic study as a crowd would: mixed coders, each with a skill and a leaning."""

import json
from typing import TYPE_CHECKING

import numpy as np

from benchmarks.support import PAPER_CATEGORIES, PAPER_FACES, execute

if TYPE_CHECKING:
    from crowd.models import Study

PAPER_CODERS = 6_392
AT_ONCE = 32
PLANTED_GAP = 0.4
REPLACED = 0.01
"""The share of labels that follow a non-binary answer, which is stored as well."""
INSERT = """INSERT INTO annotation_label
    (item_id, coder_id, slot_id, kind, status, noted, revision, answered_at, answers)
    VALUES (%s, %s, %s, %s, %s, %s, 1, %s, %s)"""


def label_everything(study: "Study") -> None:
    """Rows are written directly, in the order in which a real study would write them."""
    from django.db import connection

    from annotation.assignment import ledger
    from annotation.models import Item, Slot
    from foundation.db.transactions import writing

    random = np.random.default_rng(0)
    slot, item = np.array(Slot.objects.order_by("turn").values_list("pk", "item")).T
    faces = len(np.unique(item))
    extra = np.flatnonzero(random.random(len(slot)) < REPLACED)
    replaced = np.insert(np.zeros(len(slot), dtype=bool), extra, True)
    slot, item = np.insert(slot, extra, 0), np.insert(item, extra, item[extra])
    people = _people(study, max(2 * AT_ONCE, round(PAPER_CODERS * faces / PAPER_FACES)))
    coder = _coders(random, item, len(people))
    gender, age = _answers(random, item, coder)
    texts = [
        [
            json.dumps({"has_face": "yes", "drawing": "no", "gender": word, "age_bin": str(number)})
            for number in range(8)
        ]
        for word in ("female", "male", "non-binary")
    ]
    moments = np.datetime64("2025-01-01", "us") + np.arange(len(item)) * 250_001
    columns = (item, people[coder], slot, replaced, moments, np.where(replaced, 2, gender), age)
    rows = (
        (face, who, None if aside else place)
        + (("non_binary", "non_binary") if aside else ("label", "counted"))
        + (aside, str(moment), texts[said][seen])
        for face, who, place, aside, moment, said, seen in zip(
            *(column.tolist() for column in columns), strict=True
        )
    )
    with writing(), connection.cursor() as cursor:
        cursor.executemany(INSERT, list(rows))
        Slot.objects.update(free=False)
        Item.objects.update(state="resolved")
        labels = {"label:counted": int((~replaced).sum()), "label:non_binary": len(extra)}
        ledger.add_to_tally(study.pk, {"face:open": -faces, "face:resolved": faces, **labels})


def add_revisions() -> None:
    """For the labels that have none yet."""
    execute(
        """UPDATE annotation_label SET milliseconds = 2500 + random() % 1500
            WHERE id > (SELECT coalesce(max(label_id), 0) FROM annotation_revision)""",
        """INSERT INTO annotation_revision
                (label_id, number, request, kind, answers, milliseconds, answered_at)
            SELECT id, 1, 'synthetic', kind, answers, milliseconds, answered_at
            FROM annotation_label
            WHERE id > (SELECT coalesce(max(label_id), 0) FROM annotation_revision) ORDER BY id""",
        """UPDATE annotation_coder
            SET answered = (SELECT COUNT(*) FROM annotation_label WHERE coder_id = person_id)""",
    )


def _people(study: "Study", coders: int) -> np.ndarray:
    from annotation.models import Coder
    from crowd.models import Person

    done = dict.fromkeys(("consented_at", "started_at", "finished_at"), study.created_at)
    people = Person.objects.bulk_create(
        Person(
            study=study,
            number=number + 1,
            simulated=True,
            attention="passed",
            demographics={
                question.key: question.values[number // (place + 1) % len(question.values)]
                for place, question in enumerate(study.document.demographics.questions)
            },
            **done,
        )
        for number in range(coders)
    )
    Coder.objects.bulk_create(Coder(person=person, pool_id=study.pk) for person in people)
    return np.array([person.pk for person in people])


def _coders(random: np.random.Generator, item: np.ndarray, coders: int) -> np.ndarray:
    """Each label goes to one of the coders at work just then, never the same twice for a face."""
    coder, again = np.zeros(len(item), dtype=np.int64), np.arange(len(item))
    while len(again):
        coder[again] = (
            again * coders // len(item) + random.integers(0, AT_ONCE, len(again))
        ) % coders
        first = np.unique(item * coders + coder, return_index=True)[1]
        again = np.setdiff1d(np.arange(len(item)), first, assume_unique=True)
    return coder


def _answers(
    random: np.random.Generator, item: np.ndarray, coder: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    faces, coders = item.max() + 1, coder.max() + 1
    seniority = random.normal(0, 0.5, PAPER_CATEGORIES)[np.arange(faces) % PAPER_CATEGORIES]
    male = random.random(faces) < 1 / (1 + np.exp(-seniority))
    age = 4 + seniority + PLANTED_GAP * male + random.normal(0, 0.8, faces)
    mistaken = random.random(len(item)) < random.beta(1.5, 25, coders)[coder]
    seen = age[item] + random.normal(0, 0.25, coders)[coder] + random.normal(0, 0.6, len(item))
    return (male[item] ^ mistaken).astype(int), seen.round().clip(1, 7).astype(int)
