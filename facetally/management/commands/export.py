from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

import audits.tables
import corpus.tables
import crowd.tables
from audits.models import Audit
from corpus.models import Collection
from crowd.models import Study
from crowd.studies import lifecycle
from foundation import commands
from foundation.accounts import audit_log
from foundation.errors import UserError, suggest
from foundation.files import zips
from foundation.models import Project
from foundation.tables import writer
from foundation.wording import count


class Command(commands.Command):
    help = "Write a table of a study, an audit or a collection to a file."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", help="a study, an audit or a collection")
        parser.add_argument("table", help="such as labels, trials or faces; or images, to a zip")
        parser.add_argument(
            "-o",
            "--output",
            type=commands.path,
            required=True,
            help=f"ends in {', '.join(writer.FORMATS)}",
        )
        parser.add_argument(
            "--recruiter-ids", action="store_true", help="add them to the table of people"
        )

    def handle(self, *args: Any, name: str, table: str, output: Path, **options: Any) -> None:
        if table == "images" and not Audit.objects.filter(name=name).exists():
            study = lifecycle.find(name)
            written = zips.save(crowd.tables.images(study), output)
            audit_log.record_saved(study.project, name, "images.zip")
            self.say(f"Wrote {count(written, 'image')} to {output}.")
            return
        project, rows = _find_table(name, table, options["recruiter_ids"])
        with commands.progress_bar("Exporting", "rows", delay=1) as progress:
            written = writer.save(rows, output, progress)
        with_ids = ", with recruiter ids" if options["recruiter_ids"] else ""
        audit_log.record_saved(project, name, f"{table}{output.suffix}{with_ids}")
        self.say(f"Wrote {count(written, 'row')} to {output}.")
        if not written and Study.objects.filter(name=name, state=Study.State.DRAFT).exists():
            self.say(f"'{name}' is a draft. Open it with: facetally study open {name}")


def _find_table(name: str, table: str, recruiter_ids: bool) -> tuple[Project, writer.Table]:
    """A study and a collection may share a name; the table tells which is meant."""
    if found := Audit.objects.filter(name=name).first():
        return found.project, audits.tables.table(found, table)
    study = Study.objects.filter(name=name).first()
    collection = Collection.objects.filter(name=name).first()
    of_study = crowd.tables.table_names(study) if study else []
    of_collection = list(corpus.tables.TABLES) if collection else []
    if study and table in of_study:
        return study.project, crowd.tables.table(study, table, recruiter_ids=recruiter_ids)
    if collection and table in of_collection:
        return collection.project, corpus.tables.TABLES[table](collection)
    if study or collection:
        raise UserError(
            f"'{name}' has no table '{table}'. {suggest(table, of_study + of_collection)}"
        )
    names = (model.objects.values_list("name", flat=True) for model in (Study, Audit, Collection))
    known = sorted(set().union(*names))
    raise UserError(f"There is no study, audit or collection '{name}'. {suggest(name, known)}")
