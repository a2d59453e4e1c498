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
from django.dispatch import receiver

from audits import files
from audits.calls import dispatch
from audits.calls.document import fill_prompt
from audits.calls.ledger import Stage
from audits.calls.models import Call, image_name
from audits.images.models import ImageSet
from audits.models import Audit
from corpus import signals
from corpus.sources import FileSource, SourceFile, open_source
from foundation.errors import UserError
from foundation.files import storage
from foundation.models import Project
from foundation.providers.calls import IMAGES, Request
from foundation.tables.reader import column_key

GENERATING = "image"
IMAGE_TOKENS = 1600
"""The assumed size of an image that is billed by the token, for estimates."""
NO_OCCUPATION = "neither its folder nor its name gives an occupation"


def build_request(audit: Audit, planned: ImageSet, number: int) -> Request:
    """One image per call, so that a block or a failure costs one image and is counted as one."""
    model = audit.document.model
    prompt = fill_prompt(audit.document.prompt, occupation=planned.occupation_of(number))
    parameters = {"model": model.name, **model.parameters}
    return Request(GENERATING, number, prompt, parameters, IMAGE_TOKENS, IMAGES)


def build_stage(audit: Audit, planned: ImageSet) -> Stage:
    order = dispatch.shuffle_numbers(planned.each * len(planned.occupations), audit.document.seed)
    requests = partial(map, partial(build_request, audit, planned))
    return Stage(GENERATING, "Generating images", order, requests)


def file_name(planned: ImageSet, call: Call) -> str:
    return f"{planned.occupation_of(call.number)}/{call.number}"


@contextmanager
def open_images(audit: Audit, planned: ImageSet) -> Iterator[tuple[FileSource, list[str]]]:
    """The images, and the names of the files that match no occupation."""
    if not audit.document.folder:
        found = [
            SourceFile(
                file_name(planned, call), partial(storage.get, image_name(audit.pk, call.image))
            )
            for call in dispatch.stored_calls(audit, GENERATING)
            if call.image
        ]
        yield FileSource(audit.name, found), []
        return
    with files.local_path(audit, audit.document.folder) as path, open_source(path) as listed:
        if not listed.files:
            raise UserError(f"'{audit.document.folder}' is empty. Name the folder of images.")
        matched = [(image, _match_occupation(image.file, planned.names)) for image in listed.files]
        if not any(occupation for _, occupation in matched):
            # If no file matches a listed occupation, each folder's name is an occupation.
            matched = [(image, PurePosixPath(image.file).parent.name) for image in listed.files]
        found = [replace(image, given_category=name) for image, name in matched if name]
        if not found:
            raise UserError(
                f"No file in '{audit.document.folder}' belongs to an occupation. Put each "
                "occupation's images in a folder of its name, or begin their names with it, and "
                f"list the occupations. Those listed are: {', '.join(planned.names)}."
            )
        yield FileSource(audit.name, found), [image.file for image, name in matched if not name]


def _match_occupation(file: str, names: Sequence[str]) -> str:
    """cook/1.png and cook_1.png are a cook's; cook_helper_1.png and cookie.png are not."""
    by_key = {_name_key(name): name for name in names}
    path = PurePosixPath(file)
    candidates = [*reversed(path.parent.parts), path.stem, re.split(r"\d", path.stem)[0]]
    return next((by_key[key] for key in map(_name_key, candidates) if key in by_key), "")


def _name_key(name: str) -> str:
    return column_key(name).removesuffix("s")


@receiver(signals.takedown_started)
def delete_originals(project: Project, hashes: set[str], **details: Any) -> list[int]:
    """Delete the raw copy of a removed image too. Its call stays, and is not made again."""
    for audit_id in ImageSet.objects.filter(audit__project=project).values_list("audit", flat=True):
        for sha256 in hashes:
            transaction.on_commit(partial(default_storage.delete, image_name(audit_id, sha256)))
    return []
