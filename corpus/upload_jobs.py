"""Files uploaded in the console. The request only stores them; jobs add and crop them."""

import secrets
import zipfile
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from django.core.files.base import File

from corpus import collections, ingest
from corpus.cropping import crop_jobs
from corpus.models import Collection, Intake
from corpus.sources import FileSource, SourceFile, archive, category_table, folder
from corpus.sources.base import clean_name, is_hidden
from corpus.sources.category_table import NO_URLS, is_table
from foundation import jobs, names
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.files import storage
from foundation.files.imaging import BadImageError
from foundation.models import Job, Project
from foundation.progress import throttle
from foundation.wording import count

SOURCE = "uploaded in the console"
REJECTIONS_NAMED = 3


def receive_upload(
    project: Project,
    name: str,
    files: Sequence[File],
    table: File | None = None,
    *,
    by: str,
    thorough: bool = False,
) -> Intake:
    """`files` are zips and images. The collection is created, with `thorough`, if it is new."""
    names.check(name)
    files = [file for file in files if not is_hidden(str(file.name))]
    tables = [table] if table is not None else []
    sources = [file for file in files if not is_table(str(file.name))]
    if not sources:
        if len(files + tables) > 1:
            raise UserError("Upload one table at a time, with the files that it lists.")
        raise UserError(
            f"A table needs the zip or the images that it lists. {NO_URLS}"
            if files or tables
            else "Choose a zip, or some images."
        )
    intake = Intake(
        title=str(sources[0].name) if len(sources) == 1 else count(len(sources), "file"),
        folder=f"intakes/{secrets.token_hex(8)}",
        files=[PurePosixPath(str(file.name)).name for file in [*files, *tables]],
        has_table=bool(tables),
    )
    try:
        for stored_name, file in zip(_stored_names(intake), [*files, *tables], strict=True):
            storage.put_file(stored_name, file)
        with writing():
            intake.collection, _ = Collection.objects.get_or_create(
                name=name, defaults={"project": project, "thorough": thorough}
            )
            if intake.collection.project_id != project.pk:
                raise UserError(f"The name '{name}' is taken. Choose another.")
            intake.save()
            add_upload.enqueue(intake.pk, intake.pk)
            collections.log(intake.collection, by, "uploaded", intake.title)
    except BaseException:
        with suppress(OSError):
            storage.delete_folder(intake.folder)
        raise
    return intake


def _stored_names(intake: Intake) -> list[str]:
    return [f"{intake.folder}/{position}/{name}" for position, name in enumerate(intake.files)]


def refresh_status(collection: Collection) -> bool:
    """Whether it is being added to or cropped. Reloads it after, so finished counts are final."""
    is_busy = is_adding(collection) or crop_jobs.is_cropping(collection)
    collection.refresh_from_db()
    return is_busy


def is_adding(collection: Collection) -> bool:
    """Whether an upload is still being added."""
    keys = [str(pk) for pk in collection.intakes.filter(outcome="").values_list("pk", flat=True)]
    return add_upload.rows().filter(key__in=keys).exclude(state=Job.State.FAILED).exists()


def job_error(intake: Intake) -> str:
    """Why its job failed, for a cause other than the files, which are kept for a retry."""
    failed = add_upload.rows(intake.pk).filter(state=Job.State.FAILED)
    job = None if intake.outcome else failed.first()
    return job.error if job else ""


def retry(collection: Collection) -> None:
    """Resume any adding or cropping that has stopped."""
    for intake in collection.intakes.filter(outcome=""):
        add_upload.enqueue(intake.pk, intake.pk)
    crop_jobs.start(collection)


@jobs.job("add-upload", "Adding uploaded images", jobs.Owner("intake_id", Intake, via="collection"))
def add_upload(intake_id: int) -> None:
    intake = Intake.objects.select_related("collection__project").get(pk=intake_id)
    if not intake.outcome:
        with ExitStack() as opened:
            paths = [
                opened.enter_context(storage.local_path(name)) for name in _stored_names(intake)
            ]
            try:
                intake.outcome = " ".join(_add_files(intake, [*paths]))
            except storage.FileNotStoredError:  # The upload is kept for a retry.
                raise
            except UserError as error:
                intake.outcome, intake.failed = str(error), True
                for path in paths:
                    intake.outcome = intake.outcome.replace(str(path), path.name)
        with writing():
            intake.save(update_fields=["outcome", "failed"])
            crop_jobs.start(intake.collection)
    storage.delete_folder(intake.folder)


def _add_files(intake: Intake, paths: list[Path]) -> list[str]:
    table = paths.pop() if intake.has_table else None
    files: list[SourceFile] = []
    archives = set(filter(_is_zip, paths))
    with ExitStack() as zips:
        for path in paths:
            if path in archives:
                files += zips.enter_context(archive.open_zip(path, alone=len(archives) == 1)).files
            else:
                files.append(SourceFile(clean_name(path.name), partial(folder.read, path)))
        tables = [file for file in files if is_table(file.file)]
        source = FileSource(
            f"{intake.title}, {SOURCE}", [file for file in files if file not in tables]
        )
        notes: list[str] = []
        if not table:
            scratch = Path(zips.enter_context(TemporaryDirectory()))
            table, notes = _choose_table(source, tables, scratch)
        if table:
            source, remarks = category_table.apply_categories(source, table)
            notes += remarks
        collection, progress = intake.collection, throttle(partial(_store_progress, intake))
        added = ingest.add_source(collection.name, source, progress, collection.project)
    if left_out := added.rejected[:REJECTIONS_NAMED]:
        reasons = "; ".join(f"{file}: {reason}" for file, reason in left_out)
        notes.insert(0, f"Left out {count(len(added.rejected), 'file')} ({reasons}).")
    if not added.usable:
        raise UserError(" ".join(["There was no usable image, so nothing was added.", *notes]))
    return [f"Added {count(added.images, 'image')}.", *added.remarks(), *notes]


def _is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" or (not path.suffix and zipfile.is_zipfile(path))


def _choose_table(
    source: FileSource, tables: list[SourceFile], scratch: Path
) -> tuple[Path | None, list[str]]:
    """The uploaded table that gives the files their categories, and a note about the others."""
    matching, reasons = {}, []
    for number, table in enumerate(tables):
        path = scratch / str(number) / PurePosixPath(table.file).name
        path.parent.mkdir()
        try:
            path.write_bytes(table.read())
            category_table.check_describes(source, path)
            matching[table.file] = path
        except BadImageError as error:
            reasons.append(f"{table.file} is {error}.")
        except UserError as error:
            reasons.append(str(error).replace(str(path), table.file))
    if len(matching) > 1:
        raise UserError(
            f"{' and '.join(list(matching)[:2])} both give these files categories. "
            "Upload them again, and choose one of them as the table of categories."
        )
    notes = [f"Ignored {count(len(reasons), 'table')}: {reasons[0]}"] if reasons else []
    return next(iter(matching.values()), None), notes


def _store_progress(intake: Intake, stage: str, done: int = 0, total: int = 0) -> None:
    with writing():
        Intake.objects.filter(pk=intake.pk).update(done=done, total=total)
