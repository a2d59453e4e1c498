from importlib.metadata import version
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from analysis.web.pack import recompute
from foundation import commands
from foundation.errors import UserError
from foundation.progress import progress_bar
from foundation.wording import count

MAX_DIFFERENCES_SHOWN = 10


class Command(commands.Command):
    help = "Recompute an unzipped replication pack from its own tables, and compare the numbers."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("pack", type=Path, metavar="FOLDER")
        parser.add_argument(
            "-o", "--output", type=Path, metavar="FOLDER", help="default: recomputed/ in the pack"
        )

    def handle(self, *args: Any, pack: Path, output: Path | None, **options: Any) -> None:
        output = output or pack / "recomputed"
        with progress_bar(delay=2, keep=False) as progress:
            found = recompute.recompute(pack, output, progress)
        if found.release != version("facetally"):
            self.say(f"The pack is from release {found.release}; this is {version('facetally')}.")
        for path in found.altered_files:
            self.say(f"{path} has been changed since the pack was made.")
        for kind, numbers, differences in found.comparisons:
            verdict = f"{len(differences):,} different" if differences else "all the same"
            compared = f"{count(numbers, 'number')}, {verdict}"
            self.say(f"{kind}: {compared if numbers or differences else 'no numbers'}.")
            for difference in differences[:MAX_DIFFERENCES_SHOWN]:
                self.say(f"  {difference}")
        self.say(f"The results, figures and report are in {output}.")
        if any(comparison.differences for comparison in found.comparisons):
            raise UserError("The recomputed numbers differ from the pack's.")
