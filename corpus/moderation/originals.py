"""Recognise the original of an upload that was removed on request, when its hash is unknown.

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


def format_size(image: Image | signals.UploadInfo) -> str:
    return f"{image.width}x{image.height}"


def upload_hashes(stored_name: str) -> set[str]:
    """The hashes that this file would have as an upload."""
    try:
        content = storage.get(stored_name)
    except FileNotFoundError:
        return set()
    return {sha256 for hash_file in signals.upload_hashers if (sha256 := hash_file(content))}


def find_candidates(project_id: int, sizes: Iterable[str]) -> QuerySet[Image]:
    images, same_size = visibility.project_images(project_id), Q(pk__in=[])
    for size in sizes:
        if size == ANY_SIZE:
            return images
        width, height = size.split("x")
        same_size |= Q(width=width, height=height)
    return images.filter(same_size)


class TakedownCheck:
    """Finds the files that a takedown keeps out of a project.

    Creating it is slow, so do that before the transaction that adds them, and query it inside.
    """

    def __init__(
        self, project: Project, images: Iterable[Image], threads: ThreadPoolExecutor
    ) -> None:
        self.takedowns = Takedown.objects.filter(project=project)
        self.images, self.threads = list(images), threads
        self.encoded: dict[str, set[str]] = {}
        self._encode()

    def _encode(self) -> None:
        sizes = set(self.takedowns.values_list("original_size", flat=True).distinct())
        new = {
            image.sha256: image.stored_name
            for image in self.images
            if sizes & {format_size(image), ANY_SIZE} and image.sha256 not in self.encoded
        }
        self.encoded.update(zip(new, self.threads.map(upload_hashes, new.values()), strict=True))

    def find_blocked(self, hashes: Iterable[str]) -> set[str]:
        self._encode()  # An upload may have been removed meanwhile.
        aliases = {sha256: {sha256, *self.encoded.get(sha256, ())} for sha256 in hashes}
        found = self.takedowns.filter(sha256__in=set().union(*aliases.values()))
        removed = set(found.values_list("sha256", flat=True))
        return {sha256 for sha256 in aliases if aliases[sha256] & removed}
