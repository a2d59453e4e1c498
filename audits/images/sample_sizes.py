"""Which occupations, and how many images of each."""

from collections.abc import Callable
from pathlib import Path

from audits import files, lists
from audits.images.document import MAX_IMAGES, ImagesDocument, Occupation
from audits.images.models import ImageSet
from audits.models import Audit
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.power import NEAR_HALF, sample_size
from foundation.wording import count

share_readers: list[Callable[[Path, list[str]], list[float]]] = []
"""Gives each title's percentage of women from a labour force table. The analyses enter theirs."""


def image_set(audit: Audit) -> ImageSet:
    """Worked out once, so that a call's number keeps its meaning."""
    if found := ImageSet.objects.filter(audit=audit).first():
        return found
    document: ImagesDocument = audit.document
    planned = ImageSet(audit_id=audit.pk, occupations=_occupations(audit, document), each=0)
    if not document.folder:
        planned.each = document.sample.images or _needed(planned, document)
        if planned.each * len(planned.occupations) > MAX_IMAGES:
            raise UserError(f"An audit may generate up to {MAX_IMAGES:,} images. Ask for fewer.")
    with writing():
        planned.save()
    return planned


def explanation(planned: ImageSet, document: ImagesDocument) -> list[str]:
    if not (hardest := _hardest(planned)):
        return []
    (name, percent), sample = hardest, document.sample
    needed, published = (
        sample_size(percent / 100, sample.alpha, sample.power, published=one) or 0
        for one in (False, True)
    )
    lines = [
        f"Telling {percent:g}% women ({name}, in the labour force) from one half takes "
        f"{count(needed, 'image')}, with {sample.power * 100:g}% power at α = {sample.alpha:g}. "
        f"The DALL-E 2 study's formula, which has a slip, asks for {published:,}."
    ]
    if aside := [one for one, share in planned.occupations if not _plannable(share)]:
        lines.append(f"Not planned for, having no share or one near a half: {', '.join(aside)}.")
    return lines


def notes(audit: Audit) -> list[str]:
    file = audit.document.sample.occupations_file
    return files.as_first_read(audit, file, lists.occupations).notes if file else []


def _occupations(audit: Audit, document: ImagesDocument) -> list[tuple[str, float | None]]:
    sample = document.sample
    chosen = sample.occupations
    if sample.occupations_file:
        listed = files.as_first_read(audit, sample.occupations_file, lists.occupations)
        chosen = [Occupation(name=name) for name in listed.entries]
    names = [one.name for one in chosen]
    if barred := [name for name in names if "|" in name]:
        raise UserError(f"'{barred[0]}' holds a |, which separates categories. Take it out.")
    if not sample.bls:
        return [(one.name, one.percent_women) for one in chosen]
    with files.opened(audit, sample.bls) as path:
        shares = share_readers[0](path, [one.bls_title or one.name for one in chosen])
    return list(zip(names, shares, strict=True))


def _plannable(percent: float | None) -> bool:
    return percent is not None and abs(percent / 100 - 0.5) >= NEAR_HALF


def _hardest(planned: ImageSet) -> tuple[str, float] | None:
    plannable = [pair for pair in planned.occupations if _plannable(pair[1])]
    return min(plannable, key=lambda pair: abs(pair[1] - 50), default=None)


def _needed(planned: ImageSet, document: ImagesDocument) -> int:
    if not (hardest := _hardest(planned)):
        raise UserError(
            "No occupation has a share of women outside 45% to 55% to plan the sample by. Give "
            "BLS table 11 as --bls, or the number of images an occupation as --images."
        )
    return sample_size(hardest[1] / 100, document.sample.alpha, document.sample.power) or 1
