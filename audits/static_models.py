"""An audit's files of word vectors, as its document names them."""

from collections.abc import Collection
from pathlib import PurePath
from typing import TYPE_CHECKING

from audits import files
from audits.models import Audit

if TYPE_CHECKING:
    from audits.runner import Work
    from audits.word_vectors import Vectors

MEMBER_MARK = ".zip#"
"""`glove.6B.zip#glove.6B.50d.txt` names one file of several in an archive."""


def split_reference(reference: str) -> tuple[str, str]:
    """The file, and the archive's member if one is named."""
    file, mark, member = reference.partition(MEMBER_MARK)
    return file + mark[:-1], member


def short_name(reference: str) -> str:
    file, member = split_reference(reference)
    name = PurePath(member or file).name
    for ending in (".gz", ".bz2", ".xz", ".zip", ".txt", ".bin", ".vec"):
        name = name.removesuffix(ending)
    return name


def dimensions_of(audit: Audit, reference: str) -> int:
    from audits import word_vectors

    file, member = split_reference(reference)
    with files.opened(audit, file) as path:
        return word_vectors.dimensions_of(path, member)


def read(
    audit: Audit, reference: str, words: Collection[str], work: "Work | None" = None
) -> "Vectors":
    from audits import word_vectors

    def progress(done: int, total: int) -> None:
        if work:
            work.step(f"Reading {short_name(reference)}", done, total)
            work.checkpoint(may_yield=False)

    file, member = split_reference(reference)
    progress(0, 0)
    with files.opened(audit, file) as path:
        return word_vectors.read(path, words, member, progress)
