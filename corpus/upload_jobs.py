"""Files uploaded in the console. The request only stores them; jobs add and crop them."""

import secrets
import zipfile
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from django.core.files.base import File
from django.core.files.storage import default_storage

from corpus.cropping import crop_jobs
from corpus.models import Collection, Intake
from foundation import jobs, names
from foundation.accounts import audit_log
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.files import storage
from foundation.models import Job, Project
from foundation.wording import count

if TYPE_CHECKING:
    from corpus.sources import Found, Source

JOB_KIND = "add-upload"
SOURCE = "uploaded in the console"
REJECTIONS_NAMED = 3


def receive(
    project: Project,
    name: str,
    files: Sequence[File],
    table: File | None = None,
    *,
    by: str,
    thorough: bool = False,
) -> Intake:
    """`files` are zips and images. The collection is created, with `thorough`, if it is new."""
    from corpus.sources.base import is_hidden
    from corpus.sources.category_table import ENDINGS, NO_URLS

    names.check(name)
    files = [file for file in files if not is_hidden(str(file.name))]
    tables = [table] if table is not None else []
    if not (others := [file for file in files if not str(file.name).lower().endswith(ENDINGS)]):
        if len(files + tables) > 1:
            raise UserError("Upload one table at a time, with the files that it lists.")
        raise UserError(
            f"A table needs the zip or the images that it lists. {NO_URLS}"
            if files or tables
            else "Choose a zip, or some images."
        )
    intake = Intake(
        title=str(others[0].name) if len(others) == 1 else count(len(others), "file"),
        folder=f"intakes/{secrets.token_hex(8)}",
        files=[PurePosixPath(str(file.name)).name for file in [*files, *tables]],
        has_table=bool(tables),
    )
    try:
        _store(intake, [*files, *tables])
        with writing():
            intake.collection, _ = Collection.objects.get_or_create(
                name=name, defaults={"project": project, "thorough": thorough}
            )
            if intake.collection.project_id != project.pk:
                raise UserError(f"The name '{name}' is taken. Choose another.")
            intake.save()
            jobs.enqueue(JOB_KIND, str(intake.pk), intake_id=intake.pk)
            audit_log.record(project, by=by, action="uploaded", subject=name, detail=intake.title)
    except BaseException:
        with suppress(OSError):
            storage.delete_folder(intake.folder)
        raise
    return intake


def _store(intake: Intake, files: Sequence[File]) -> None:
    for position, (name, file) in enumerate(zip(intake.files, files, strict=True)):
        try:
            default_storage.save(f"{intake.folder}/{position}/{name}", file)
        except OSError as error:
            raise UserError(f"{name} could not be stored: {error.strerror}.") from error


def under_way(collection: Collection) -> bool:
    """Whether an upload is still being added."""
    keys = [str(pk) for pk in collection.intakes.filter(outcome="").values_list("pk", flat=True)]
    return jobs.unfinished().filter(kind=JOB_KIND, key__in=keys).exists()


def stopped(intake: Intake) -> str:
    """Why its job gave up for a cause that is not in the files. They are kept, to try again."""
    job = Job.objects.filter(kind=JOB_KIND, key=str(intake.pk), state=Job.State.FAILED).first()
    return job.error if job else ""


def retry(collection: Collection) -> None:
    """Take up whatever adding or cropping has stopped."""
    for intake in collection.intakes.filter(outcome=""):
        jobs.enqueue(JOB_KIND, str(intake.pk), intake_id=intake.pk)
    crop_jobs.start(collection)


def run_job(intake_id: int) -> None:
    intake = Intake.objects.select_related("collection__project").get(pk=intake_id)
    if not intake.outcome:
        with ExitStack() as opened:
            stored = [f"{intake.folder}/{n}/{name}" for n, name in enumerate(intake.files)]
            paths = [opened.enter_context(storage.on_disk(name)) for name in stored]
            try:
                intake.outcome = " ".join(_add(intake, [*paths]))
            except storage.NotStored:  # The upload is kept, to be tried again.
                raise
            except UserError as error:
                intake.outcome, intake.failed = str(error), True
                for path in paths:
                    intake.outcome = intake.outcome.replace(str(path), path.name)
        with writing():
            intake.save(update_fields=["outcome", "failed"])
            crop_jobs.start(intake.collection)
    storage.delete_folder(intake.folder)


def _add(intake: Intake, paths: list[Path]) -> list[str]:
    from corpus import ingest
    from corpus.sources import Found, Source, archive, category_table, folder
    from corpus.sources.base import clean_name

    table = paths.pop() if intake.has_table else None
    files: list[Found] = []
    archives = set(filter(_is_zip, paths))
    with ExitStack() as zips:
        for path in paths:
            if path in archives:
                files += zips.enter_context(archive.open_zip(path, alone=len(archives) == 1)).files
            else:
                files.append(Found(clean_name(path.name), partial(folder.read, path)))
        tables = [found for found in files if found.file.lower().endswith(category_table.ENDINGS)]
        source = Source(f"{intake.title}, {SOURCE}", [one for one in files if one not in tables])
        notes: list[str] = []
        if not table:
            table, notes = _choose_table(
                source, tables, Path(zips.enter_context(TemporaryDirectory()))
            )
        if table:
            source, remarks = category_table.categorised(source, table)
            notes += remarks
        added = ingest.add_source(
            intake.collection.name,
            source,
            partial(_note_progress, intake),
            intake.collection.project,
        )
    if left_out := added.rejected[:REJECTIONS_NAMED]:
        reasons = "; ".join(f"{file}: {reason}" for file, reason in left_out)
        notes.insert(0, f"Left out {count(len(added.rejected), 'file')} ({reasons}).")
    if not added.usable:
        raise UserError(" ".join(["There was no usable image, so nothing was added.", *notes]))
    return [f"Added {count(added.images, 'image')}.", *added.remarks(), *notes]


def _is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" or (not path.suffix and zipfile.is_zipfile(path))


def _choose_table(
    source: "Source", tables: list["Found"], scratch: Path
) -> tuple[Path | None, list[str]]:
    """Of the tables among the files, the one that gives them categories; and a note of the rest."""
    from corpus.sources import category_table
    from foundation.files.imaging import BadImage

    fitting, reasons = {}, []
    for number, table in enumerate(tables):
        path = scratch / str(number) / PurePosixPath(table.file).name
        path.parent.mkdir()
        try:
            path.write_bytes(table.read())
            category_table.check_describes(source, path)
            fitting[table.file] = path
        except BadImage as error:
            reasons.append(f"{table.file} is {error}.")
        except UserError as error:
            reasons.append(str(error).replace(str(path), table.file))
    if len(fitting) > 1:
        raise UserError(
            f"{' and '.join(list(fitting)[:2])} both give these files categories. "
            "Upload them again, and choose the table of categories beside them."
        )
    passed_over = [f"Passed over {count(len(reasons), 'table')}: {reasons[0]}"] if reasons else []
    return next(iter(fitting.values()), None), passed_over


def _note_progress(intake: Intake, done: int, total: int) -> None:
    with writing():
        Intake.objects.filter(pk=intake.pk).update(done=done, total=total)
