from typing import Any

from django.conf import settings

from facetally.backups import move
from foundation import commands
from foundation.files import data_folder
from foundation.progress import progress_bar
from foundation.wording import count


class Command(commands.Command):
    help = (
        "Move the data folder's studies from SQLite to the empty database at DATABASE_URL, and "
        "its files to FACETALLY_S3_BUCKET if that is set."
    )

    def handle(self, *args: Any, **options: Any) -> None:
        with progress_bar("files", delay=1) as progress:
            moved = move.move(progress)
        files = f" and {count(moved.files, 'file')} to the bucket" if moved.files else ""
        self.say(f"Moved {count(moved.rows, 'row')} to PostgreSQL{files}.")
        left = [
            data_folder.folder() / data_folder.MOVED_FILE,
            *([settings.MEDIA_ROOT] if moved.files else []),
        ]
        self.say(
            "Withdrawals and erasures will not reach the old copy. Once you have checked the "
            f"studies, delete {' and '.join(map(str, left))}."
        )
        if moved.missing:
            self.stderr.write(
                f"Warning: storage lacks {count(len(moved.missing), 'file')}, such as "
                f"{moved.missing[0]}."
            )
