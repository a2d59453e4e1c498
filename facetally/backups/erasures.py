"""Erase again, in restored data, whatever was erased after its backup was made."""

from collections.abc import Callable, Iterator
from pathlib import Path

import analysis.models
import analysis.web.uploads
from corpus.moderation import takedowns
from crowd.models import Person
from crowd.participants import duplicates, withdrawal
from experiments.models import Upload
from experiments.uploads.erasure import erase_replaced
from facetally.backups import archive
from foundation.accounts import researchers
from foundation.errors import UserError
from foundation.files import erasure_log
from foundation.files.erasure_log import Erasure
from foundation.models import Project

BY = "a restore"


def read(source: Path) -> Iterator[Erasure]:
    """From a later backup, a data folder, or a copy of the folder of records."""
    if not source.is_dir():
        archive.verify(source, {})
        for name, content, _ in archive.read_members(source):
            if name.startswith(f"{archive.FILES}{erasure_log.FOLDER}/"):
                yield erasure_log.parse(name, content.read())
        return
    folders = [source / archive.FILES / erasure_log.FOLDER, source / erasure_log.FOLDER, source]
    paths = sorted(next(filter(Path.is_dir, folders)).glob("?" * 64 + ".json"))
    # A data folder has none until something is erased. Any other empty folder is a mistake.
    if not paths and not (source / archive.FILES).is_dir():
        raise UserError(f"{source} holds no record of erasures.")
    for path in paths:
        yield erasure_log.parse(str(path), path.read_bytes())


def reapply(records: list[Erasure]) -> int:
    """Apply the records, and return how many found something to erase."""
    erasers: dict[str, Callable[[list[Erasure]], int]] = {
        erasure_log.PERSON: _erase_people,
        erasure_log.IMAGE: lambda images: sum(map(_erase_image, images)),
        erasure_log.TABLE: _erase_tables,
        erasure_log.UPLOAD: _erase_uploads,
    }
    if any(record["kind"] not in erasers for record in records):
        raise UserError("A newer release recorded some of the erasures. Upgrade Facetally.")
    return sum(erase([r for r in records if r["kind"] == kind]) for kind, erase in erasers.items())


def _erase_people(records: list[Erasure]) -> int:
    withdrew = {record["token_hash"]: record["withdrew"] for record in records}
    present = Person.objects.filter(withdrawn=False)
    tokens = present.values_list("pk", "token").iterator()
    found = {
        pk: withdrew[key]
        for pk, token in tokens
        if (key := researchers.hash_token(token)) in withdrew
    }
    if ids := {record["id_hash"] for record in records if "id_hash" in record}:
        for person in present.filter(number=None).exclude(id_key=None).select_related("study"):
            if duplicates.hash_id(person.study, person.recruiter_id) in ids:
                found[person.pk] = False
    for pk in found:
        if (record := present.filter(pk=pk).first()) is None:  # Erased with their other record.
            continue
        # When the backup was made, they may not have consented yet.
        if found[pk] and record.number:
            withdrawal.withdraw(record)
        else:
            withdrawal.erase(record, by=BY)
    return len(found)


def _erase_image(record: Erasure) -> bool:
    project = Project.objects.filter(pk=record["project"]).first()
    hashes = set(record["hashes"])
    if project is None or takedowns.find_taken_down(project, hashes) == hashes:
        return False
    takedowns.take_down_all(project, record["hashes"], record.get("sizes"), by=BY)
    return True


def _erase_tables(records: list[Erasure]) -> int:
    names = {record["stored_name"] for record in records}
    found = [table for table in analysis.models.Upload.objects.all() if table.stored_name in names]
    for upload in found:
        analysis.web.uploads.delete(upload, by=BY)
    return len(found)


def _erase_uploads(records: list[Erasure]) -> int:
    """Images that their participants changed. The answers in the backup stay."""
    names = {record["stored_name"] for record in records}
    stored = Upload.objects.values_list("pk", "stored_name").iterator() if names else ()
    found = [pk for pk, name in stored if name in names]
    for pk in found:
        erase_replaced(Upload.objects.get(pk=pk))
    return len(found)
