from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from facetally.backups import create
from foundation import commands
from foundation.progress import progress_bar
from foundation.wording import count


class Command(commands.Command):
    help = "Write the database and the stored files to one file. Studies can keep running."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=commands.path, help="a new .tar, .tar.gz or .zip")
        parser.add_argument(
            "--no-files", action="store_true", help="only the database and the record of erasures"
        )

    def handle(self, *args: Any, file: Path, no_files: bool, **options: Any) -> None:
        with progress_bar("files", delay=1) as progress:
            result = create.create_backup(file, progress, with_files=not no_files)
        size = f"{file.stat().st_size / 1e6:,.1f} MB"
        self.say(f"Wrote the database and {count(result.files, 'file')} to {file} ({size}).")
        self.say("It holds people's data and their links. Keep it as safe as the data folder.")
        if result.missing:
            self.stderr.write(
                f"Warning: storage lacks {count(len(result.missing), 'picture')}, such as "
                f"{min(result.missing)}, and so does the backup. Keep your earlier backups."
            )
