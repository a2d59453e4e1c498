from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from facetally.backups import erasures
from foundation import commands
from foundation.db.transactions import writing
from foundation.files import erasure_log
from foundation.wording import count


class Command(commands.Command):
    help = "Reapply recorded erasures to restored data. Doing it twice changes nothing."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "sources",
            nargs="*",
            type=commands.path,
            metavar="SOURCE",
            help="the old data folder, a later backup, or a copy of the record",
        )

    def handle(self, *args: Any, sources: list[Path], **options: Any) -> None:
        for record in [record for source in sources for record in erasures.read(source)]:
            erasure_log.store(record)
        records = list(erasure_log.read_all())
        with writing():
            erased = erasures.reapply(records)
        self.say(f"Reapplied {count(erased, 'erasure')}. Every recorded one is now in force.")
