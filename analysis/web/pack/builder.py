"""Build a study's replication pack."""

import json
import shutil
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

from django.template.loader import render_to_string
from django.utils import timezone

from analysis.web.pack import PackOptions, analyses, codebook
from crowd.models import Study
from foundation.errors import UserError
from foundation.files import zips
from foundation.files.atomic import atomic_write
from foundation.files.data_folder import RELEASE
from foundation.progress import Progress, no_progress
from foundation.tables import catalog


def folder_name(study: Study) -> str:
    return f"{study.name}-pack"


def check_is_opened(study: Study) -> None:
    if study.frozen_at is None:
        raise UserError(f"'{study.name}' is a draft, so it has no frozen design and no data yet.")


def build(study: Study, options: PackOptions, path: Path, progress: Progress = no_progress) -> None:
    check_is_opened(study)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with (
            atomic_write(path) as file,
            zipfile.ZipFile(file, "w") as archive,
            TemporaryDirectory() as scratch,
        ):
            _write(study, options, Path(scratch), progress)
            progress("Compressing")
            for part in sorted(filter(Path.is_file, Path(scratch).rglob("*"))):
                _compress(archive, part, folder_name(study) / part.relative_to(scratch))
            images = study.design.images(study) if options.images else ()
            for done, (name, content) in enumerate(images):
                progress("Adding the images", done)
                archive.writestr(zips.member(f"{folder_name(study)}/images/{name}"), content)
    except OSError as error:
        raise UserError(f"{path.name} cannot be written: {error.strerror}.") from error


def _compress(archive: zipfile.ZipFile, path: Path, name: Path) -> None:
    member = zips.member(name.as_posix(), zipfile.ZIP_DEFLATED)
    member.file_size = path.stat().st_size  # A large file needs a ZIP64 header.
    with path.open("rb") as source, archive.open(member, "w") as target:
        shutil.copyfileobj(source, target)


def _write(study: Study, options: PackOptions, folder: Path, progress: Progress) -> None:
    changes = study.design.progress(study).changes
    names, tables = list(catalog.list_tables(study)), []
    for done, name in enumerate(names):
        progress("Writing the tables", done, len(names))
        tables.append(codebook.write_table(study, name, options, folder))
    contents = _contents(study)
    has_changed = study.design.progress(study).changes != changes
    package = {
        "name": codebook.identifier(study.name),
        "title": contents.title,
        "description": contents.methods,
        "created": timezone.now().isoformat(timespec="seconds"),
        "resources": [*(table.resource for table in tables), codebook.write_design(study, folder)],
        "facetally": contents.model_dump(),
    }
    context = {"pack": contents, "tables": tables, "options": options, "has_changed": has_changed}
    for name, text in {
        codebook.PACKAGE_FILE: json.dumps(package, indent=2, ensure_ascii=False),
        "methods.txt": contents.methods,
        "README.md": render_to_string("analysis/pack/README.md", context).strip(),
    }.items():
        (folder / name).write_text(text + "\n", encoding="utf-8")
    analyses.write_results(contents, folder, folder, progress)


def _contents(study: Study) -> analyses.Contents:
    flags = {
        "This is a pilot study.": study.document.pilot,
        "It contains simulated answers.": study.people.filter(simulated=True).exists(),
    }
    return analyses.Contents(
        release=RELEASE,
        study=study.name,
        study_hash=study.hash,
        title=f"{study.name}: {study.document.title}",
        mark=" ".join(text for text, applies in flags.items() if applies),
        methods=study.design.methods(study),
        analyses=analyses.list_recipes(study),
    )
