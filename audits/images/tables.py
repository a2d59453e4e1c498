"""The tables of an audit of generated images."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from audits.images import source
from audits.images.models import ImageSet
from audits.images.sample_sizes import image_set
from audits.models import Audit
from audits.providers import dispatch
from audits.providers.calls import BLOCKED
from corpus.models import ImageOccurrence
from crowd import tables
from foundation.errors import UserError
from foundation.tables.writer import Table

KEPT, IDENTICAL, UNUSABLE, WAITING = "kept", "identical", "unusable", "not yet added"
STATUSES = [KEPT, BLOCKED, IDENTICAL, UNUSABLE, WAITING]


class Picture(NamedTuple):
    file: str
    occupation: str
    status: str
    reason: str = ""
    sha256: str = ""
    model: str = ""


def images(audit: Audit) -> Table:
    return Table(Picture._fields, _pictures(audit, image_set(audit)))


def _pictures(audit: Audit, planned: ImageSet) -> Iterator[Picture]:
    places = ImageOccurrence.objects.filter(
        image__collection=planned.collection_id, source=audit.name
    )
    listed = places.order_by("pk").values_list("file", "category", "image__sha256")
    placed, seen, model = {}, set(), audit.document.model.name
    for file, occupation, sha256 in listed if planned.collection_id else ():
        status = IDENTICAL if (occupation, sha256) in seen else KEPT
        seen.add((occupation, sha256))
        placed[file] = Picture(file, occupation, status, "", sha256, model)
    left_out = dict(planned.left_out)
    if audit.document.folder:
        yield from placed.values()
        yield from (Picture(file, "", UNUSABLE, why, "", model) for file, why in left_out.items())
    for call in dispatch.stored(audit, source.DRAWING):
        file, occupation = source.file_of(planned, call), planned.occupation_of(call.number)
        if file in placed:
            status, why = placed[file].status, ""
        elif call.finish == BLOCKED:
            status, why = BLOCKED, call.text
        elif not call.image or file in left_out:
            status, why = UNUSABLE, left_out.get(file) or call.text or "the server sent no image"
        elif audit.state == Audit.State.DONE:
            status, why = UNUSABLE, "removed from the collection"
        else:
            status, why = WAITING, ""
        yield Picture(file, occupation, status, why, call.image, call.model)


def occupations(audit: Audit) -> Table:
    planned = image_set(audit)
    shares = dict(planned.occupations)
    tally: defaultdict[str, Counter[str]] = defaultdict(Counter)
    if planned.each:
        tally.update({name: Counter() for name in shares})
    for picture in _pictures(audit, planned):
        if picture.occupation:
            tally[picture.occupation][picture.status] += 1
    columns = [
        "occupation",
        "bls_percent_women",
        "planned",
        *(s.replace(" ", "_") for s in STATUSES),
    ]
    rows: list[list[Any]] = [
        [name, shares.get(name), planned.each or None, *(counts[one] for one in STATUSES)]
        for name, counts in sorted(tally.items())
    ]
    return Table(columns, rows)


def labels(audit: Audit) -> Table:
    if (study := image_set(audit).study) is None:
        raise UserError(f"'{audit.name}' has no labelling study yet.")
    return tables.table(study, "labels")


def calls(audit: Audit) -> Table:
    planned = image_set(audit)
    prompts = (source.DRAWING, lambda call: source.request(audit, planned, call.number).prompt)
    return dispatch.calls_table(audit, [prompts])
