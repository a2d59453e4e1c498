"""Fill the data folder that the environment names. `folders` runs this in a process of its own.

python -m benchmarks.speed.building RECIPE FACES
"""

import json
import sys
from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING

from benchmarks import console, simulated_labels, support
from benchmarks.console import NAME

if TYPE_CHECKING:
    from crowd.models import Study

FACTS = "benchmark.json"
STORED_SHARE = 1_900_000 / (3 * support.PAPER_FACES)
LONG_QUOTA = 10_000


def fresh(faces: int) -> None:
    support.synthetic_study(NAME, faces)
    support.synthetic_study("alone", faces, quota=LONG_QUOTA)


def draft(faces: int) -> None:
    support.synthetic_draft(NAME, faces)


def laid_out(faces: int) -> None:
    """As opening leaves it, but by PostgreSQL's own generator, which is several times quicker."""
    from annotation.assignment import ledger, pools
    from annotation.models import SLOT_IDS_PER_ITEM, Pool
    from annotation.scheme import scheme_of
    from corpus.models import Face
    from crowd.studies import lifecycle

    support.execute("SET session_replication_role = replica")  # Foreign keys go unchecked.
    study = support.synthetic_draft(NAME, faces)
    lifecycle.freeze(study)
    scheme, last = scheme_of(study), Face.objects.latest("pk")
    places, window = scheme.labels_per_face, pools.QUOTAS_PER_WINDOW * scheme.quota
    Pool.objects.create(
        study=study, collection_id=last.collection_id, places=places, last_face_id=last.pk
    )
    support.execute(
        "SET maintenance_work_mem = '1GB'",
        f"""INSERT INTO annotation_item (pool_id, face_id, state)
            SELECT {study.pk}, id, 'open' FROM corpus_face ORDER BY id""",
        "DROP INDEX free_slots",
        f"""INSERT INTO annotation_slot (id, pool_id, item_id, turn, free)
            SELECT id * {SLOT_IDS_PER_ITEM} + generate_series(0, {places - 1}), pool_id, id,
                   position + random() * {window}, TRUE
            FROM (SELECT id, pool_id, random() * {faces} AS position FROM annotation_item) items""",
    )
    _restore_slot_index()
    ledger.add_to_tally(study.pk, {"face:open": faces})
    support.execute("ANALYZE", "CHECKPOINT")
    lifecycle.open_study(study)


def _restore_slot_index() -> None:
    from django.db import connection

    from annotation.models import Slot

    with connection.schema_editor() as editor:
        editor.add_index(Slot, Slot._meta.indexes[0])


def labelled(faces: int) -> None:
    from crowd.studies import lifecycle

    study = _study()
    lifecycle.open_study(study)
    simulated_labels.label_everything(study)
    simulated_labels.add_revisions()


def stored(faces: int) -> None:
    _unlabel_after(STORED_SHARE)


def ending(faces: int) -> None:
    _unlabel_after(0.99)


def furnished(faces: int) -> None:
    console.furnish(_study(), faces)


def _unlabel_after(share: float) -> None:
    """Wind the study back to when this share of its places had been filled."""
    from annotation.assignment import ledger
    from annotation.models import Item, Label, Revision, Slot
    from foundation.db.transactions import writing

    slots = Slot.objects.order_by("turn")
    turn = slots.values_list("turn", flat=True)[round(slots.count() * share)]
    late = Slot.objects.filter(turn__gte=turn)
    first = min(Label.objects.filter(slot__in=late).values_list("pk", flat=True))
    with writing():
        statuses = Counter(Label.objects.filter(pk__gte=first).values_list("status", flat=True))
        Revision.objects.filter(label__gte=first).delete()
        support.execute(f"DELETE FROM annotation_label WHERE id >= {first}")
        late.update(free=True)
        faces = Item.objects.filter(pk__in=late.values("item")).update(state="open")
        tally = {f"label:{status}": -number for status, number in statuses.items()}
        ledger.add_to_tally(_study().pk, {**tally, "face:open": faces, "face:resolved": -faces})


def _study() -> "Study":
    from crowd.studies import lifecycle

    return lifecycle.find(NAME)


def _facts() -> dict[str, object]:
    from annotation.models import Label
    from corpus.models import Face
    from crowd.models import Study
    from facetally import tokens
    from foundation.models import Researcher

    cookie = console.sign_in()
    return {
        "arrivals": {study.name: study.arrival_path for study in Study.objects.all()},
        "cookie": cookie,
        "token": tokens.issue(Researcher.objects.get(), f"benchmark-{cookie[-6:]}"),
        "faces": Face.objects.filter(collection__name=NAME).count(),
        "coders": _study().people.count(),
        "labels": Label.objects.count(),
    }


RECIPES: dict[str, Callable[[int], None]] = {
    one.__name__: one for one in (fresh, draft, laid_out, labelled, stored, ending, furnished)
}
STARTS_FROM = {"labelled": "draft", **dict.fromkeys(["stored", "ending", "furnished"], "labelled")}

if __name__ == "__main__":
    from django.db import connection

    home = support.set_up()
    RECIPES[sys.argv[1]](int(sys.argv[2]))
    (home / FACTS).write_text(json.dumps(_facts()))
    connection.close()
