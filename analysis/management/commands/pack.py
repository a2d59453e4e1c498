from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from analysis import parameters
from analysis.management import steps_shown
from analysis.web.pack import PACK_KIND, PackSettings, builder
from crowd.studies import lifecycle
from foundation import commands
from foundation.accounts import audit_log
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
        study = lifecycle.find(name)
        output = output or Path(f"{builder.folder_name(study)}.zip")
        if output.suffix.lower() != ".zip":
            raise UserError(f"A pack is a zip file, so '{output.name}' must end in .zip.")
        settings = PackSettings(**{key: options[key] for key in PackSettings.model_fields})
        with steps_shown() as step:
            builder.build(study, settings, output, step)
        asked = [key.replace("_", " ") for key, chosen in settings if chosen]
        detail = "pack" + (f", with {', '.join(asked)}" if asked else "")
        audit_log.record_saved(study.project, name, detail)
        self.say(f"Wrote {output}.")
        if unasked := [one.flag for one in parameters.of(PACK_KIND) if not options[one.name]]:
            self.say(f"Left out, unless you ask for them: {', '.join(unasked)}")
