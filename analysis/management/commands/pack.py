from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from analysis import parameters
from analysis.management import steps_shown
from analysis.pack import PACK_KIND, PackSettings, building
from crowd import studies
from foundation import audit, commands
from foundation.errors import UserError


class Command(commands.Command):
    help = PACK_KIND.purpose

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", help="a study")
        parser.add_argument(
            "-o", "--output", type=Path, metavar="FILE", help="default: NAME-pack.zip"
        )
        for one in parameters.of(PACK_KIND):
            parser.add_argument(one.flag, action="store_true", help=one.description)

    def handle(self, *args: Any, name: str, output: Path | None, **options: Any) -> None:
        study = studies.find(name)
        output = output or Path(f"{building.folder_name(study)}.zip")
        if output.suffix.lower() != ".zip":
            raise UserError(f"A pack is a zip file, so '{output.name}' must end in .zip.")
        settings = PackSettings(**{key: options[key] for key in PackSettings.model_fields})
        with steps_shown() as step:
            building.build(study, settings, output, step)
        asked = [key.replace("_", " ") for key, chosen in settings if chosen]
        detail = "pack" + (f", with {', '.join(asked)}" if asked else "")
        audit.record_saved(study.project, name, detail)
        self.say(f"Wrote {output}.")
        if unasked := [one.flag for one in parameters.of(PACK_KIND) if not options[one.name]]:
            self.say(f"Left out, unless you ask for them: {', '.join(unasked)}")
