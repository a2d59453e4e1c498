from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from facetally.backups import origin, restore
from foundation import commands
from foundation.progress import progress_bar
from foundation.wording import count


class Command(commands.Command):
    help = "Check a backup, and restore it into a new data folder or an empty database."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=commands.path)
        later = parser.add_mutually_exclusive_group()
        later.add_argument(
            "--erasures",
            type=commands.path,
            action="append",
            default=[],
            metavar="SOURCE",
            help="reapply those in the old data folder, a later backup, or a copy of the record",
        )
        later.add_argument(
            "--no-erasures",
            action="store_true",
            help="the old data folder is not here, and nothing was erased after the backup",
        )
        parser.add_argument(
            "--keep-files", action="store_true", help="the stored files outlived their database"
        )
        parser.add_argument("--check", action="store_true", help="check it, and restore nothing")

    def handle(self, *args: Any, file: Path, erasures: list[Path], **options: Any) -> None:
        if options["check"]:
            with restore.open_backup(file) as backup:
                self.say(f"{file} is intact: {_contents(backup)}.")
                if found := origin.find(file, backup.about):
                    self.say(f"A restore would reapply the erasures in {_join_paths(found)}.")
                elif not origin.is_our_bucket(backup.about):
                    self.say(f"A restore needs more. {restore.explain_missing_erasures(backup)}")
            return
        with progress_bar("files", delay=1) as progress:
            restored = restore.restore(
                file,
                progress,
                erasures_in=erasures,
                no_erasures=options["no_erasures"],
                keep_files=options["keep_files"],
            )
        self.say(f"Restored {_contents(restored.backup)}.")
        looked = f" It read those in {_join_paths(restored.sources)}." if restored.sources else ""
        self.say(f"Reapplied {count(restored.erased, 'erasure')}.{looked}")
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


def _join_paths(paths: list[Path]) -> str:
    return " and ".join(map(str, paths))


def _contents(backup: restore.Backup) -> str:
    return f"the database of {backup.about['made_at']}, and {count(backup.files, 'file')}"
