from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from audits.models import Audit
from crowd.models import Study
from crowd.studies import lifecycle
from foundation import commands
from foundation.accounts import audit_log
from foundation.files import zips
from foundation.progress import progress_bar
from foundation.tables import catalog, writer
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
            "--recruiter-ids", action="store_true", help="add recruiter ids to the table of people"
        )

    def handle(self, *args: Any, name: str, table: str, output: Path, **options: Any) -> None:
        if table == "images" and not Audit.objects.filter(name=name).exists():
            study = lifecycle.find(name)
            written = zips.save(study.design.images(study), output)
            audit_log.record_command_export(study.project, name, "images.zip")
            self.say(f"Wrote {count(written, 'image')} to {output}.")
            return
        owner = catalog.find_owner(name, table)
        rows = catalog.get_table(owner, table, recruiter_ids=options["recruiter_ids"])
        with progress_bar("rows", delay=1) as progress:
            written = writer.save(rows, output, progress)
        with_ids = ", with recruiter ids" if options["recruiter_ids"] else ""
        audit_log.record_command_export(owner.project, name, f"{table}{output.suffix}{with_ids}")
        self.say(f"Wrote {count(written, 'row')} to {output}.")
        if not written and Study.objects.filter(name=name, state=Study.State.DRAFT).exists():
            self.say(f"'{name}' is a draft. Open it with: facetally study open {name}")
