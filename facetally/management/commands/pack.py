from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from analysis.web.pack import PACK_KIND, PackOptions, builder
from crowd.studies import lifecycle
from foundation import commands
from foundation.accounts import audit_log
from foundation.errors import UserError
from foundation.options import flags
from foundation.progress import progress_bar


class Command(commands.Command):
    help = PACK_KIND.purpose

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", help="a study")
        parser.add_argument(
            "-o", "--output", type=Path, metavar="FILE", help="default: NAME-pack.zip"
        )
        flags.add_flags(parser, PackOptions)

    def handle(self, *args: Any, name: str, output: Path | None, **arguments: Any) -> None:
        study = lifecycle.find(name)
        output = output or Path(f"{builder.folder_name(study)}.zip")
        if output.suffix.lower() != ".zip":
            raise UserError(f"A pack is a zip file, so '{output.name}' must end in .zip.")
        options = PackOptions.parse(flags.read_flags(PackOptions, arguments))
        with progress_bar(delay=2, keep=False) as progress:
            builder.build(study, options, output, progress)
        included = [key.replace("_", " ") for key, is_included in options if is_included]
        detail = "pack" + (f", with {', '.join(included)}" if included else "")
        audit_log.record_command_export(study.project, name, detail)
        self.say(f"Wrote {output}.")
        if omitted := [options.mention(key) for key, is_included in options if not is_included]:
            self.say(f"Left out, unless you ask for them: {', '.join(omitted)}")
