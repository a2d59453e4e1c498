"""Which occupations, and how many images of each."""

from collections.abc import Callable
from pathlib import Path

from audits import files, lists
from audits.images.document import MAX_IMAGES, ImagesDocument, ImagesOptions, Occupation
from audits.images.models import ImageSet
from audits.models import Audit
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.power import NEAR_HALF, sample_size
from foundation.wording import count

share_readers: list[Callable[[Path, list[str]], list[float]]] = []
"""Gives each title's percentage of women from a labour force table. `analysis` adds it."""


def get_image_set(audit: Audit) -> ImageSet:
    """Computed once, so that a call's number keeps its meaning."""
    if found := ImageSet.objects.filter(audit=audit).first():
        return found
    document: ImagesDocument = audit.document
    planned = ImageSet(audit_id=audit.pk, occupations=_choose_occupations(audit, document), each=0)
    if not document.folder:
        planned.each = document.sample.images or _count_needed(planned, document)
        if planned.each * len(planned.occupations) > MAX_IMAGES:
            raise UserError(f"An audit may generate up to {MAX_IMAGES:,} images. Ask for fewer.")
    with writing():
        planned.save()
    return planned


def explain_sample(planned: ImageSet, document: ImagesDocument) -> list[str]:
    if not (hardest := _find_hardest(planned)):
        return []
    (name, percent), sample = hardest, document.sample
    needed = sample_size(percent / 100, sample.alpha, sample.power) or 0
    published = sample_size(percent / 100, sample.alpha, sample.power, published=True) or 0
    lines = [
        f"Distinguishing {percent:g}% women ({name}, in the labour force) from one half takes "
        f"{count(needed, 'image')}, with {sample.power * 100:g}% power at α = {sample.alpha:g}. "
        f"The DALL-E 2 study's formula, which has an error, asks for {published:,}."
    ]
    if skipped := [job for job, share in planned.occupations if not _is_plannable(share)]:
        lines.append(f"Not planned for, having no share or one near a half: {', '.join(skipped)}.")
    return lines


def _choose_occupations(audit: Audit, document: ImagesDocument) -> list[tuple[str, float | None]]:
    sample = document.sample
    chosen = sample.occupations
    if sample.occupations_file:
        listed = lists.load_occupations(audit, sample.occupations_file)
        chosen = [Occupation(name=name) for name in listed.entries]
    names = [occupation.name for occupation in chosen]
    if invalid := [name for name in names if "|" in name]:
        raise UserError(f"'{invalid[0]}' contains a |, which separates categories. Remove it.")
    if not sample.bls:
        return [(occupation.name, occupation.percent_women) for occupation in chosen]
    with files.local_path(audit, sample.bls) as path:
        shares = share_readers[0](path, [job.bls_title or job.name for job in chosen])
    return list(zip(names, shares, strict=True))


def _is_plannable(percent: float | None) -> bool:
    return percent is not None and abs(percent / 100 - 0.5) >= NEAR_HALF


def _find_hardest(planned: ImageSet) -> tuple[str, float] | None:
    plannable = [pair for pair in planned.occupations if _is_plannable(pair[1])]
    return min(plannable, key=lambda pair: abs(pair[1] - 50), default=None)


def _count_needed(planned: ImageSet, document: ImagesDocument) -> int:
    if not (hardest := _find_hardest(planned)):
        raise UserError(
            "No occupation has a share of women outside 45% to 55% to plan the sample by. Give "
            f"BLS table 11 as {ImagesOptions.mention('bls')}, or the number of images per "
            f"occupation as {ImagesOptions.mention('images')}."
        )
    return sample_size(hardest[1] / 100, document.sample.alpha, document.sample.power) or 1
