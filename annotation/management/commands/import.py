from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from annotation.importing import importer
from annotation.importing.options import ImportOptions
from annotation.scheme import require_labelling
from crowd.studies import lifecycle
from foundation import commands
from foundation.accounts import audit_log
from foundation.options import flags
from foundation.progress import progress_bar


class Command(commands.Command):
    help = "Import a labelling tool's export, or any table with one row per label, into a study."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("study")
        parser.add_argument("files", nargs="+", type=commands.path)
        flags.add_flags(parser, ImportOptions)
        parser.add_argument("--check", action="store_true", help="report, and store nothing")

    def handle(self, *args: Any, study: str, files: list[Path], **given: Any) -> None:
        found = lifecycle.find(study)
        require_labelling(found)
        options = ImportOptions.parse(flags.read_flags(ImportOptions, given))
        with progress_bar("batches", delay=1) as progress:
            outcome = importer.import_labels(
                found,
                files,
                options,
                by=audit_log.COMMAND_LINE,
                check_only=given["check"],
                progress=progress,
            )
        self.say("\n".join([*outcome.lines(), found.design.progress(found).lines()[0] + "."]))
