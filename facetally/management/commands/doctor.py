from collections import Counter
from typing import Any

from django.core.management.base import CommandParser

from facetally import doctor
from foundation import commands
from foundation.errors import UserError
from foundation.wording import count


class Command(commands.Command):
    help = "Report what is wrong with this installation. Exits with 1 if there is a problem."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--thorough", action="store_true", help="read the whole database, and find every file"
        )

    def handle(self, *args: Any, thorough: bool, **options: Any) -> None:
        levels: Counter[str] = Counter()
        for level, part, message in doctor.examine(thorough=thorough):
            self.say(f"{level:<9}{part:<16}{message}")
            levels[level] += 1
        warnings = count(levels[doctor.WARNING], "warning")
        if problems := levels[doctor.PROBLEM]:
            raise UserError(f"Found {count(problems, 'problem')} and {warnings}.")
        self.say(f"No problems, and {warnings}.")
