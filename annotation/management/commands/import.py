from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from annotation.importing import importer, layout, options
from annotation.scheme import require_labelling, scheme_of
from crowd.studies import lifecycle
from foundation import commands
from foundation.accounts import audit_log


class Command(commands.Command):
    help = "Import MTurk batch results, or any table with a row a label, into a labelling study."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("study")
        parser.add_argument("files", nargs="+", type=commands.path)
        repeated: dict[str, Any] = {"action": "append", "default": []}
        parser.add_argument(
            "--column",
            metavar="ROLE=NAME",
            help=f"the column of a question, or of one of: {', '.join(layout.ROLES)}",
            **repeated,
        )
        parser.add_argument(
            "--recode", metavar="QUESTION:CELL=ANSWER", help="such as gender:0=female", **repeated
        )
        parser.add_argument(
            "--assume",
            metavar="QUESTION=ANSWER",
            help="for a question that was not asked, such as drawing=no",
            **repeated,
        )
        parser.add_argument(
            "--skip-unknown", action="store_true", help="leave out faces that are not in the study"
        )
        parser.add_argument("--check", action="store_true", help="report, and store nothing")

    def handle(self, *args: Any, study: str, files: list[Path], **given: Any) -> None:
        found = lifecycle.find(study)
        require_labelling(found)
        how = options.parse(
            scheme_of(found),
            columns=given["column"],
            recode=given["recode"],
            assume=given["assume"],
            skip_unknown=given["skip_unknown"],
        )
        with commands.progress_bar("Importing", "batches", delay=1) as progress:
            outcome = importer.import_labels(
                found,
                files,
                how,
                by=audit_log.COMMAND_LINE,
                check_only=given["check"],
                progress=progress,
            )
        self.say("\n".join([*outcome.lines(), found.design.progress(found).lines()[0] + "."]))
