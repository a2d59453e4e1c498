"""For `facetally help analyze` and `call_command`. The command line itself bypasses Django."""

from typing import Any

from django.core.management.base import CommandParser

from facetally import analyze_command
from foundation import commands


class Command(commands.Command):
    help = analyze_command.DESCRIPTION

    def add_arguments(self, parser: CommandParser) -> None:
        analyze_command.add_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        self.say(analyze_command.run(options))
