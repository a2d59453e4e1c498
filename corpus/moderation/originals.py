"""Recognise the file behind an upload that was removed on request, where no hash names it.

An upload is stored re-encoded. Its original's hash may be unrecorded, or that of a clipboard's
copy, so files of the same size in pixels are encoded in the same way, and compared.
"""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

from django.db.models import Q, QuerySet

from corpus import signals
from corpus.models import Image, Takedown
from corpus.moderation import visibility
from foundation.files import storage
from foundation.models import Project

ANY_SIZE = "any"
"""For a removal that recorded no size."""


def size_of(one: Image | signals.Uploaded) -> str:
    return f"{one.width}x{one.height}"


def as_uploaded(stored_name: str) -> set[str]:
    """The hashes that this file would have as an upload."""
    try:
        content = storage.get(stored_name)
    except FileNotFoundError:
        return set()
    return {form for make in signals.other_forms if (form := make(content))}


def candidates(project_id: int, sizes: Iterable[str]) -> QuerySet[Image]:
    images, fitting = visibility.in_project(project_id), Q(pk__in=[])
    for size in sizes:
        if size == ANY_SIZE:
            return images
        width, height = size.split("x")
        fitting |= Q(width=width, height=height)
    return images.filter(fitting)


class Screen:
    """Tells which files must not join a project.

    Make it before the transaction that adds them, since that is slow, and ask it within.
    """

    def __init__(
        self, project: Project, images: Iterable[Image], threads: ThreadPoolExecutor
    ) -> None:
        self.takedowns = Takedown.objects.filter(project=project)
        self.images, self.threads = list(images), threads
        self.forms: dict[str, set[str]] = {}
        self._encode()

    def _encode(self) -> None:
        sizes = set(self.takedowns.values_list("original_size", flat=True).distinct())
        new = {
            image.sha256: image.stored_name
            for image in self.images
            if sizes & {size_of(image), ANY_SIZE} and image.sha256 not in self.forms
        }
        self.forms.update(zip(new, self.threads.map(as_uploaded, new.values()), strict=True))

    def barred(self, hashes: Iterable[str]) -> set[str]:
        self._encode()  # An upload may have been removed meanwhile.
        forms = {one: {one, *self.forms.get(one, ())} for one in hashes}
        found = self.takedowns.filter(sha256__in=set().union(*forms.values()))
        removed = set(found.values_list("sha256", flat=True))
        return {one for one in forms if forms[one] & removed}
