"""An audit's images, generated or imported, as a source for a collection."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from django.core.files.storage import default_storage
from django.db import transaction

from audits import files
from audits.images.models import ImageSet
from audits.models import Audit
from audits.providers import dispatch
from audits.providers.calls import IMAGES, Request, Stage
from audits.providers.models import Call, image_name
from audits.providers.prompts import fill
from corpus.sources import Found, Source, open_source
from foundation.errors import UserError
from foundation.files import storage
from foundation.models import Project
from foundation.tables.reader import column_key

DRAWING = "image"
IMAGE_TOKENS = 1600
"""What is assumed of an image, for estimates, where it is billed by the token."""
NO_OCCUPATION = "neither its folder nor its name gives an occupation"


def request(audit: Audit, planned: ImageSet, number: int) -> Request:
    """One image a call, so that a block or a failure costs one image and is counted as one."""
    model = audit.document.model
    prompt = fill(audit.document.prompt, occupation=planned.occupation_of(number))
    parameters = {"model": model.name, **model.parameters}
    return Request(DRAWING, number, prompt, parameters, IMAGE_TOKENS, IMAGES)


def stage(audit: Audit, planned: ImageSet) -> Stage:
    order = dispatch.shuffled(planned.each * len(planned.occupations), audit.document.seed)
    one = partial(request, audit, planned)
    return Stage(DRAWING, "Generating images", order, lambda numbers: map(one, numbers))


def file_of(planned: ImageSet, call: Call) -> str:
    return f"{planned.occupation_of(call.number)}/{call.number}"


@contextmanager
def source(audit: Audit, planned: ImageSet) -> Iterator[tuple[Source, list[str]]]:
    """With the files that belong to no occupation."""
    if not audit.document.folder:
        found = [
            Found(file_of(planned, call), partial(storage.get, image_name(audit.pk, call.image)))
            for call in dispatch.stored(audit, DRAWING)
            if call.image
        ]
        yield Source(audit.name, found), []
        return
    with files.opened(audit, audit.document.folder) as path, open_source(path) as listed:
        if not listed.files:
            raise UserError(f"'{audit.document.folder}' is empty. Name the folder of images.")
        sorted_out = [(one, _occupation(one.file, planned.names)) for one in listed.files]
        if not any(occupation for _, occupation in sorted_out):
            # With no listed occupation in sight, the folders say what the occupations are.
            sorted_out = [(one, PurePosixPath(one.file).parent.name) for one in listed.files]
        found = [replace(one, given_category=name) for one, name in sorted_out if name]
        if not found:
            raise UserError(
                f"No file in '{audit.document.folder}' belongs to an occupation. Put each "
                "occupation's images in a folder of its name, or begin their names with it, and "
                f"list the occupations. Those listed are: {', '.join(planned.names)}."
            )
        yield Source(audit.name, found), [one.file for one, name in sorted_out if not name]


def _occupation(file: str, names: Sequence[str]) -> str:
    """cook/1.png and cook_1.png are a cook's; cook_helper_1.png and cookie.png are not."""
    by_words = {_words(name): name for name in names}
    path = PurePosixPath(file)
    candidates = [*reversed(path.parent.parts), path.stem, re.split(r"\d", path.stem)[0]]
    return next((by_words[key] for key in map(_words, candidates) if key in by_words), "")


def _words(name: str) -> str:
    return column_key(name).removesuffix("s")


def on_taking_down(project: Project, hashes: set[str], **details: Any) -> list[int]:
    """The copy that was stored as it came goes too. Its call stays, and is not made again."""
    for audit_id in ImageSet.objects.filter(audit__project=project).values_list("audit", flat=True):
        for sha256 in hashes:
            transaction.on_commit(partial(default_storage.delete, image_name(audit_id, sha256)))
    return []
