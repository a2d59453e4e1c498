"""The tables of an audit of generated images."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from audits.calls import dispatch
from audits.images import source
from audits.images.models import ImageSet
from audits.images.sample_sizes import get_image_set
from audits.models import Audit
from corpus.models import ImageOccurrence
from foundation.errors import UserError
from foundation.providers.calls import BLOCKED
from foundation.tables import catalog
from foundation.tables.spec import Column, Table, table_spec

KEPT, IDENTICAL, UNUSABLE, WAITING = "kept", "identical", "unusable", "not yet added"
STATUSES = {
    KEPT: "Images that are in the collection.",
    BLOCKED: "Prompts that the server blocked.",
    IDENTICAL: "Images that are identical to an earlier one of the occupation.",
    UNUSABLE: "Images that were missing, unreadable or removed.",
    WAITING: "Images that are not in the collection yet.",
}


class ImageRow(NamedTuple):
    file: str
    occupation: str
    status: str
    reason: str = ""
    sha256: str = ""
    model: str = ""


@table_spec("images", "One row per image, or per prompt that gave none.")
def images(audit: Audit) -> Table:
    columns = {
        "file": Column("The image's file name in the collection."),
        "occupation": Column("The occupation that it shows."),
        "status": Column(f"One of: {', '.join(STATUSES)}."),
        "reason": Column("Why it was blocked or is unusable."),
        "sha256": Column("The SHA-256 of the image."),
        "model": Column("The model that generated it, if known."),
    }
    return Table(columns, _image_rows(audit, get_image_set(audit)))


def _image_rows(audit: Audit, planned: ImageSet) -> Iterator[ImageRow]:
    occurrences = ImageOccurrence.objects.filter(
        image__collection=planned.collection_id, source=audit.name
    )
    listed = occurrences.order_by("pk").values_list("file", "category", "image__sha256")
    added, seen, model = {}, set(), audit.document.model.name
    for file, occupation, sha256 in listed if planned.collection_id else ():
        status = IDENTICAL if (occupation, sha256) in seen else KEPT
        seen.add((occupation, sha256))
        added[file] = ImageRow(file, occupation, status, "", sha256, model)
    left_out = dict(planned.left_out)
    if audit.document.folder:
        yield from added.values()
        yield from (ImageRow(file, "", UNUSABLE, left_out[file], "", model) for file in left_out)
    for call in dispatch.stored_calls(audit, source.GENERATING):
        file, occupation = source.file_name(planned, call), planned.occupation_of(call.number)
        if file in added:
            status, reason = added[file].status, ""
        elif call.finish == BLOCKED:
            status, reason = BLOCKED, call.text
        elif not call.image or file in left_out:
            status, reason = UNUSABLE, left_out.get(file) or call.text or "the server sent no image"
        elif audit.state == Audit.State.DONE:
            status, reason = UNUSABLE, "removed from the collection"
        else:
            status, reason = WAITING, ""
        yield ImageRow(file, occupation, status, reason, call.image, call.model)


@table_spec("occupations", "One row per occupation, with its images counted by status.")
def occupations(audit: Audit) -> Table:
    planned = get_image_set(audit)
    shares = dict(planned.occupations)
    tally: defaultdict[str, Counter[str]] = defaultdict(Counter)
    if planned.each:
        tally.update({name: Counter() for name in shares})
    for image in _image_rows(audit, planned):
        if image.occupation:
            tally[image.occupation][image.status] += 1
    columns = {
        "occupation": Column("The occupation."),
        "bls_percent_women": Column("Its percentage of women in the labour force.", "number"),
        "planned": Column("The number of images to generate.", "integer"),
        **{status.replace(" ", "_"): Column(text, "integer") for status, text in STATUSES.items()},
    }
    rows: list[list[Any]] = [
        [name, shares.get(name), planned.each or None, *(counts[status] for status in STATUSES)]
        for name, counts in sorted(tally.items())
    ]
    return Table(columns, rows)


@table_spec("labels", "The labels of the labelling study.")
def labels(audit: Audit) -> Table:
    if (study := get_image_set(audit).study) is None:
        raise UserError(f"'{audit.name}' has no labelling study yet.")
    return catalog.get_table(study, "labels")


@table_spec("calls", "One row per call, with its prompt, its settings and the response.")
def calls(audit: Audit) -> Table:
    build_request = partial(source.build_request, audit, get_image_set(audit))
    return dispatch.calls_table(audit, {source.GENERATING: build_request})


TABLES = [images, occupations, labels, calls]
