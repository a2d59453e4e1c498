from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from facetally.backups import restoring
from foundation import commands
from foundation.wording import count


class Command(commands.Command):
    help = "Check a backup, and restore it into a new data folder or an empty database."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=commands.path)
        parser.add_argument(
            "--erasures",
            type=commands.path,
            action="append",
            default=[],
            metavar="SOURCE",
            help="reapply those in the old data folder, a later backup, or a copy of the record",
        )
        parser.add_argument(
            "--keep-files", action="store_true", help="the stored files outlived their database"
        )
        parser.add_argument("--check", action="store_true", help="check it, and restore nothing")

    def handle(self, *args: Any, file: Path, erasures: list[Path], **options: Any) -> None:
        if options["check"]:
            with restoring.checked(file) as backup:
                self.say(f"{file} is whole: {_contents(backup)}.")
            return
        with commands.progress_bar("Restoring", "files", delay=1) as progress:
            restored = restoring.restore(
                file, progress, erasures_in=erasures, keep_files=options["keep_files"]
            )
        self.say(f"Restored {_contents(restored.backup)}.")
        self.say(f"Reapplied {count(restored.erased, 'erasure')}.")
        if not erasures and not options["keep_files"]:
            self.say(
                "If anyone has withdrawn since the backup, their data is back. Before you serve "
                "it, run: facetally erasures OLD_DATA_FOLDER"
            )
        if not restored.same_key:
            self.stderr.write(
                "Warning: the secret key is not the backup's. Until it is, people who withdrew "
                "are not recognised, and can start again."
            )
        if restored.missing:
            self.stderr.write(
                f"Warning: storage lacks {count(len(restored.missing), 'file')}, such as "
                f"{restored.missing[0]}. Copy the folder files/ from the old data folder."
            )


def _contents(backup: restoring.Backup) -> str:
    return f"the database of {backup.about['made_at']}, and {count(backup.files, 'file')}"
